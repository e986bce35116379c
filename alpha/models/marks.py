"""Set-of-Marks (Yang et al., 2023): which widgets get a number, so that a model need not give points."""

import math

from alpha.actions.types import Box, Point, inside
from alpha.search.records import Element, Observation

Marks = tuple[tuple[int, Box], ...]

MAX_MARKS = 200
_CELLS = ("cell", "icon")
# A role is matched by its ending, so "button" covers "push button" and "radio button".
CONTROLS = ("button", "check box", "clickable", "combo box", "link", "page tab")
_USABLE = (*CONTROLS, *_CELLS, "entry", "item", "menu", "slider", "terminal")


def with_ancestors(observation: Observation) -> list[tuple[Element, list[Element]]]:
    """Each element with its ancestors, from its window down to its parent."""
    elements = observation.elements
    ancestors: list[list[Element]] = []
    for element in elements:
        parent = element.parent
        ancestors.append([] if parent is None else [*ancestors[parent], elements[parent]])
    return list(zip(elements, ancestors, strict=True))


def markable(observation: Observation) -> dict[int, Element]:
    """The widgets that a click would reach, by number. If there are too many, cells are dropped first."""
    elements = observation.elements
    numbers = sorted(_reachable(observation), key=lambda number: elements[number].role.endswith(_CELLS))
    return {number: elements[number] for number in sorted(numbers[:MAX_MARKS])}


def widget_at(observation: Observation, point: Point) -> Element | None:
    """The smallest widget that a click there would reach."""
    widgets = (observation.elements[number] for number in _reachable(observation, point))
    return min(widgets, key=lambda widget: math.prod((widget.box or ())[2:]), default=None)


def _reachable(observation: Observation, point: Point | None = None) -> list[int]:
    """The usable widgets that nothing covers at `point`, or else at their centres."""
    elements, tree = observation.elements, with_ancestors(observation)
    front = [window.box for window in elements if window.parent is None and "active" in window.states]
    menus = [element.box for element, above in tree if _in_open_menu(above)]

    def reachable(element: Element, above: list[Element]) -> bool:
        window = above[0] if above else element
        covers = [] if _in_open_menu(above) else menus + front * ("active" not in window.states)
        at = point or element.centre
        return at is not None and inside(at, element.box) and not any(inside(at, box) for box in covers)

    return [n for n, (element, above) in enumerate(tree) if _usable(element) and reachable(element, above)]


def marks(observation: Observation) -> Marks:
    return tuple((number, element.box) for number, element in markable(observation).items() if element.box)


def _usable(element: Element) -> bool:
    # A list's row is often several cells, all blank but one.
    by_role = element.role.endswith(_USABLE) and bool(element.name or not element.role.endswith(_CELLS))
    return (by_role or "editable" in element.states) and "disabled" not in element.states


def _in_open_menu(ancestors: list[Element]) -> bool:
    return bool(ancestors) and ancestors[-1].role == "menu"
