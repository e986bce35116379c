"""The rows of a `select`'s open list. DevTools gives them no boxes, so those come from the popup's pixels."""

from collections import Counter
from itertools import groupby
from typing import Any

from playwright.sync_api import CDPSession

from .display import Popup

# Chromium scrolls a longer list.
MOST_ROWS = 20
READ_ROWS = """function () {
  const shown = (row) => [row, row.parentElement].every((each) => getComputedStyle(each).display !== "none");
  return [...this.querySelectorAll("hr, optgroup, option")].filter(shown).map((row) => (
    {tag: row.localName, name: row.label, disabled: row.matches(":disabled"), selected: row.selected}));
}"""


def read_options(
    session: CDPSession, select: int, popup: Popup, screen_height: int, highlighted: str | None
) -> list[dict[str, Any]]:
    """An element for each option in sight, or else one for the whole list, if the rows cannot be placed.

    Args:
        session: The page's.
        select: The node whose list is open.
        popup: That list.
        screen_height: A list that reaches the top or bottom of the screen may have been cut short.
        highlighted: The name of the highlighted option, if it is known.
    """
    node = session.send("DOM.resolveNode", {"backendNodeId": select})["object"]["objectId"]
    call = {"objectId": node, "functionDeclaration": READ_ROWS, "returnByValue": True}
    rows = session.send("Runtime.callFunctionOn", call)["result"]["value"]
    if not (placed := _place(rows, popup, screen_height, highlighted)):
        names = ", ".join(row["name"] for row in rows if row["tag"] == "option")
        return [{"role": "list box", "name": "Options", "text": names, "box": popup.box}]
    (first, step), (left, top, width, height) = placed, popup.box
    elements = []
    for index, row in enumerate(rows):
        upper, lower = max(round(first + index * step), 0), min(round(first + (index + 1) * step), height)
        if lower - upper >= step / 2:
            role = "list item" if row["tag"] == "option" else "static"
            states = [state for state in ("disabled", "selected") if row.get(state)]
            box = left, top + upper, width, lower - upper
            elements.append({"role": role, "name": row["name"], "states": states, "box": box})
    return elements


def _place(
    rows: list[dict[str, Any]], popup: Popup, screen_height: int, highlighted: str | None
) -> tuple[float, float] | None:
    """Where the first row begins, from the popup's top, and the height of a row."""
    _, top, _, height = popup.box
    if not rows or any(row["tag"] == "hr" for row in rows):
        return None
    if len(rows) <= MOST_ROWS and top > 0 and top + height < screen_height:
        return 1, (height - 2) / len(rows)
    if not (band := _highlight(popup)):
        return None
    begins, step = band
    if abs(len(rows) * step - height) < step / 2:
        return 1, (height - 2) / len(rows)
    places = [
        index for index, row in enumerate(rows) if row["tag"] == "option" and row["name"] == highlighted
    ]
    return (begins - places[0] * step, step) if len(places) == 1 else None


def _highlight(popup: Popup) -> tuple[int, int] | None:
    """The top and height of the one band of another colour, just inside the left border."""
    column = [row[8:11] for row in popup.rows]
    [(background, _)] = Counter(column).most_common(1)
    runs = (([*ys], colour) for colour, ys in groupby(range(len(column)), column.__getitem__))
    bands = [(ys[0], len(ys)) for ys, colour in runs if colour != background and len(ys) > 4]
    return bands[0] if len(bands) == 1 else None
