"""Decide whether a VM is in a recorded state.

A VM never shows exactly the same screen twice, so only the parts that matter to a task are compared.
"""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from alpha.actions import Action, Click, Drag, Keys, Point, Type, readable
from alpha.actions.types import Box, inside
from alpha.search.events import Match
from alpha.search.records import Element, Observation, Screenshot
from osworld_adapter.screens import compare_screens

TILE = 8
# A screen is still when no more of its tiles change than a caret and a clock would cover.
STILL = 0.002
# The share of the text outside the front application that may differ, and how many widgets always may.
LIVE_SHARE, LIVE_WIDGETS = 0.3, 3
# The share of the tiles that may differ where something else shows that the agent's input arrived.
DRIFTING_TILES = 0.3
# A front window with fewer widgets than this does not describe itself.
FEW_WIDGETS = 5
# The width and height of the middle of GNOME's top bar, where its clock is.
GNOME_CLOCK = 240, 32
# The largest and smallest text cursor. A terminal's is a block.
CURSOR_WIDTH, CURSOR_HEIGHTS = 14, range(12, 49)
WEB_PAGE = "document web"
# A click on a widget of a larger area is judged by the share of the pixels around the click that differ.
SMALL_WIDGET, CHANGED_PIXELS = 40_000, 0.1

# A time of day, in which GNOME puts a direction mark, and what Chrome adds to a tab's name.
_TICKING = re.compile(r"\d{1,2}(\u200e?[:\u2236]\d\d){1,2}(\s*[AaPp][Mm])?| - (High m|M)emory usage - .*")
_PICKERS = {"combo box", "menu item", "radio button", "radio menu item", "spin button"}
_COUNTER = re.compile(r"\(\d+\)\s*")
# A long value with digits in an address's query, such as a session's number.
_TOKEN = re.compile(r"([?&][\w.-]+=)(?=[^&#\s]*\d)[^&#\s]{12,}")
# What follows a shell's prompt.
_COMMAND = re.compile(r"(?m)^\S*(?: \S+)?[$#] (.*\S)")
_CHOICES = ("checked", "expanded", "pressed", "selected")
_DIALOGS = ("alert", "dialog", "file chooser")

Pixels = NDArray[np.bool_]
Tiles = NDArray[np.float64]


def _differing(first: Screenshot, second: Screenshot) -> Pixels:
    """The pixels that plainly differ."""
    images = (Image.open(io.BytesIO(shot.png)).convert("RGB").resize(first.size) for shot in (first, second))
    return np.asarray(np.asarray(ImageChops.difference(*images)).max(axis=2) > 8)


def _tiles(pixels: Pixels) -> Tiles:
    """For each tile, the share of its pixels that are set."""
    return np.asarray(Image.fromarray(pixels).convert("L").reduce(TILE), dtype=np.float64) / 255


def _change(first: Screenshot, second: Screenshot) -> Tiles:
    return _tiles(_differing(first, second))


@dataclass(frozen=True)
class Noise:
    """The tiles and widgets that have been seen to change without any action."""

    tiles: NDArray[np.bool_] | None = None
    widgets: frozenset[tuple[str, Box]] = frozenset()
    """The role and the box of each."""

    def with_motion(self, samples: Sequence[Screenshot]) -> "Noise":
        """Add the tiles that change twice in three screenshots, as in a video but not a late repaint."""
        if len(samples) < 3:
            return self
        return self._with((_change(*samples[:2]) > 0) & (_change(*samples[1:]) > 0))

    def with_resets(self, first: Observation, second: Observation) -> "Noise":
        """Add what differs between two resets. If their windows differ, a set-up failed: add nothing."""
        if _titles(first) != _titles(second):
            return self
        one, other = _possible_noise(first), _possible_noise(second)
        widgets = {(content[0], box) for content, box in one ^ other} if one and other else set()
        return self._with(_change(first.screenshot, second.screenshot) > 0, widgets)

    def _with(self, tiles: NDArray[np.bool_], widgets: Iterable[tuple[str, Box]] = ()) -> "Noise":
        return Noise(tiles if self.tiles is None else tiles | self.tiles, self.widgets.union(widgets))

    def differing(self, first: Screenshot, second: Screenshot) -> Pixels:
        """The pixels that differ, apart from noise and GNOME's clock."""
        pixels = _differing(first, second)
        if self.tiles is not None:
            pixels &= ~self.tiles.repeat(TILE, 0).repeat(TILE, 1)[: pixels.shape[0], : pixels.shape[1]]
        return pixels & ~_area(first, [_gnome_clock(first)])

    def still(self, first: Screenshot, second: Screenshot) -> bool:
        return bool((_tiles(self.differing(first, second)) > 0).mean() <= STILL)

    def stable_widgets(self, observation: Observation) -> list[Element]:
        return [e if own else _without_transient_state(e) for e, own in self._stable(observation)]

    def own_text(self, observation: Observation) -> Counter[tuple[str, str, str]]:
        """The labels of the front window, outside any web page. Only the agent changes them."""
        labels = (e for e, own in self._stable(observation) if own and not _input(e))
        return Counter(_content(label) for label in labels if label.name or label.text)

    def _stable(self, observation: Observation) -> Iterator[tuple[Element, bool]]:
        """The visible widgets, except where one of the same role changes by itself.

        With each comes whether it is the front window's own, and not part of a web page.
        """
        on_a_page = _inside(observation.elements, lambda element: element.role == WEB_PAGE)
        in_front = _inside(observation.elements, lambda element: "active" in element.states)
        for element, front, page in zip(observation.elements, in_front, on_a_page, strict=True):
            noisy = (box for role, box in self.widgets if role == element.role)
            if element.centre and not any(inside(element.centre, box) for box in noisy):
                yield element, front and not page


def quick_compare(recorded: Observation, present: Observation) -> Match:
    """Compare titles and every pixel but clocks and a caret. `present` needs no accessibility tree."""
    if _titles(recorded) != _titles(present):
        return "diverged"
    clocks = [e.box for e in recorded.elements if e.box and _small(e) and _content(e) != _words(e)]
    return compare_screens(
        recorded.screenshot, present.screenshot, ignoring=[*clocks, _gnome_clock(recorded.screenshot)]
    )


def difference(
    recorded: Observation,
    present: Observation,
    noise: Noise,
    upcoming: Sequence[Action] = (),
    *,
    replayed: bool = True,
) -> str | None:
    """The first thing that matters and differs, or None if the states are equivalent.

    `replayed` is False for the very desktop that was recorded, or a fork of it. That cannot have missed an
    input, so it only has to look much as it did.
    """
    if _titles(recorded) != _titles(present):
        return "windows"
    pixels = noise.differing(recorded.screenshot, present.screenshot)
    has_trees = bool(recorded.elements and present.elements)
    before, after = (noise.stable_widgets(each) if has_trees else [] for each in (recorded, present))
    for name, part in {"dialogs": _dialog, "inputs": _input}.items():
        if Counter(filter(None, map(part, before))) != Counter(filter(None, map(part, after))):
            return name
    old, new = (Counter(_content(e) for e in each if e.name or e.text) for each in (before, after))
    if max((old - new).total(), (new - old).total()) > max(LIVE_WIDGETS, LIVE_SHARE * old.total()):
        return "text"
    if has_trees and replayed and noise.own_text(recorded) != noise.own_text(present):
        return "text"
    elements = recorded.elements if has_trees else ()
    if replayed and not _at_most_a_cursor(pixels & _undescribed(recorded.screenshot, elements)):
        return "pixels"
    pages = [element.box for element in elements if element.box and element.role == WEB_PAGE]
    if (_tiles(pixels & ~_area(recorded.screenshot, pages)) > 0).mean() > DRIFTING_TILES:
        return "pixels"
    missed = upcoming and not _same_target(readable(upcoming)[0], before, after, _tiles(pixels))
    return "target" if missed else None


def _gnome_clock(screenshot: Screenshot) -> Box:
    return (screenshot.size[0] - GNOME_CLOCK[0]) // 2, 0, *GNOME_CLOCK


def _area(screenshot: Screenshot, boxes: Iterable[Box]) -> Pixels:
    area = np.zeros(screenshot.size[::-1], bool)
    for left, top, width, height in boxes:
        area[top : top + height, left : left + width] = True
    return area


def _undescribed(screenshot: Screenshot, elements: Sequence[Element]) -> Pixels:
    """Where only the pixels can show what the agent did: on a canvas, or anywhere if there is no tree."""
    in_front = _inside(elements, lambda element: "active" in element.states)
    if sum(element.box is not None for element in compress(elements, in_front)) < FEW_WIDGETS:
        return ~_area(screenshot, [])
    parents, on_a_page = {e.parent for e in elements}, _inside(elements, lambda e: e.role == WEB_PAGE)
    canvases = (
        element.box
        for index, element in enumerate(elements)
        if in_front[index] and not on_a_page[index]
        # The tree has a sheet's cells, but not their formats.
        if index not in parents or element.role == "document spreadsheet"
        if element.box and not _small(element) and not element.text
    )
    return _area(screenshot, canvases)


def _at_most_a_cursor(pixels: Pixels) -> bool:
    """No count of pixels would do: "1.5" and "1,5" differ by fewer than a cursor has."""
    rows, columns = np.nonzero(pixels)
    if not len(rows):
        return True
    height, width = np.ptp(rows) + 1, np.ptp(columns) + 1
    return bool(width <= CURSOR_WIDTH and height in CURSOR_HEIGHTS and len(rows) >= 0.8 * width * height)


def _possible_noise(seen: Observation) -> set[tuple[tuple[str, str, str], Box]]:
    """The content and box of each widget except documents, which one slow load must not exempt for good."""
    return {
        (_content(e), e.box) for e in seen.elements if e.box and (_small(e) or "editable" not in e.states)
    }


def _same_target(action: Action, before: list[Element], after: list[Element], change: Tiles) -> bool:
    if isinstance(action, Type | Keys):
        return _focus(before) == _focus(after)
    point = action.at if isinstance(action, Click) else action.start if isinstance(action, Drag) else None
    if point is None:
        return True
    if aimed_at := _under(point, before):
        return aimed_at == _under(point, after)
    column, row = (coordinate // TILE for coordinate in point)
    patch = change[max(row - 2, 0) : row + 2, max(column - 4, 0) : column + 4]
    return bool(patch.sum() <= CHANGED_PIXELS * patch.size)


def _under(point: Point, elements: list[Element]) -> set[tuple[str, str]]:
    return {_content(e)[:2] for e in elements if e.name and e.box and _small(e) and inside(point, e.box)}


def _focus(elements: list[Element]) -> set[tuple[str, str]]:
    return {_content(element)[:2] for element in elements if "focused" in element.states}


def _titles(observation: Observation) -> list[str]:
    """The front window's title, then the others in no particular order."""
    titles = [_COUNTER.sub("", _TICKING.sub("", title)) for title in observation.windows]
    return titles[:1] + sorted(titles[1:])


def _dialog(element: Element) -> tuple[str, str] | None:
    return _content(element)[:2] if element.role in _DIALOGS else None


def _input(element: Element) -> tuple[object, ...] | None:
    """What only the agent changes: the text in fields and terminals, and what is ticked or selected."""
    if element.role == "terminal":
        # Output may hold process ids and speeds, but a command is as the agent typed it.
        last_lines = re.sub(r"\d+", "", element.text).strip().splitlines()[-2:]
        return *_COMMAND.findall(element.text), *last_lines
    if "editable" in element.states:
        return element.role, _TOKEN.sub(r"\1", element.text or element.name)
    chosen = [state for state in element.states if state in _CHOICES]
    return (*_content(element)[:2], *chosen) if chosen else None


def _words(element: Element) -> tuple[str, str, str]:
    return element.role, element.name, element.text


def _content(element: Element) -> tuple[str, str, str]:
    """A widget's role, name and text. Clocks are removed, unless the agent may have set the time."""
    if "editable" in element.states or element.role in _PICKERS:
        return _words(element)
    return element.role, _TICKING.sub("", element.name), _TICKING.sub("", element.text)


def _inside(elements: Sequence[Element], is_container: Callable[[Element], bool]) -> list[bool]:
    """For each widget, whether it is such a container or is in one."""
    inside: list[bool] = []
    for element in elements:
        inside.append(is_container(element) or (element.parent is not None and inside[element.parent]))
    return inside


def _without_transient_state(element: Element) -> Element:
    """Drop what web pages and background windows change by themselves: selections and alerts."""
    states = tuple(state for state in element.states if state not in ("expanded", "selected"))
    return element.model_copy(update={"states": states, "role": element.role.replace("alert", "label")})


def _small(element: Element) -> bool:
    return element.box is not None and element.box[2] * element.box[3] <= SMALL_WIDGET
