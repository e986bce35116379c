"""Checks on a saved .ods file. They use only the standard library, since a wheel brings no openpyxl."""

import math
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

OFFICE, TABLE, TEXT, CONFIG = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "config")
)
# A file may repeat an empty row a million times. The tasks' data ends long before this.
MOST_REPEATS = 50


def holds(file: str | None, expected: dict[str, Any]) -> bool:
    """Whether the `sheets` have these comma-separated rows, and the file opens on the `active` one."""
    if file is None:
        return False
    sheets = {
        sheet.get(f"{TABLE}name"): [line for row in _rows(sheet) if (line := _line(row))]
        for sheet in _part(file, "content.xml").iter(f"{TABLE}table")
    }
    active = _part(file, "settings.xml").findtext(f".//*[@{CONFIG}name='ActiveTable']")
    print(f"The sheets hold {sheets}, and the active one is {active}.")
    return bool(sheets == expected["sheets"] and active == expected.get("active", active))


def follows(file: str | None, expected: dict[str, Any]) -> bool:
    """Whether each of these cells of the first sheet gets its `value` from the cells that it `uses`."""
    if file is None:
        return False
    content = _part(file, "content.xml")
    rows = _rows(next(content.iter(f"{TABLE}table")))
    cells = {(y, x): cell for y, row in enumerate(rows) for x, cell in enumerate(row)}
    names = {
        name.attrib[f"{TABLE}name"]: name.attrib[f"{TABLE}cell-range-address"]
        for name in content.iter(f"{TABLE}named-range")
    }
    formulas = dict(_formulas(cells))
    for address, rule in expected.items():
        at = _position(address)
        formula, value = formulas.get(at, ""), cells.get(at, Element("")).get(f"{OFFICE}value")
        print(f"{address} has the formula {formula!r} and the value {value}.")
        if value is None or not math.isclose(float(value), rule["value"]):
            return False
        if not all(_refers(formula, names, used) for used in rule["uses"]):
            return False
    return True


def _part(file: str, name: str) -> Element:
    with ZipFile(file) as archive:
        return fromstring(archive.read(name)) if name in archive.namelist() else Element("")


def _rows(sheet: Element) -> list[list[Element]]:
    return [
        [cell for cell in row for _ in range(_count(cell, "columns-repeated"))]
        for row in sheet.iter(f"{TABLE}table-row")
        for _ in range(_count(row, "rows-repeated"))
    ]


def _count(element: Element, what: str) -> int:
    return min(int(element.get(f"{TABLE}number-{what}", 1)), MOST_REPEATS)


def _line(row: list[Element]) -> str:
    texts = ("".join(text for line in cell.findall(f"{TEXT}p") for text in line.itertext()) for cell in row)
    return ",".join(texts).rstrip(",")


def _formulas(cells: dict[tuple[int, int], Element]) -> Iterator[tuple[tuple[int, int], str]]:
    """Each cell's formula. An array formula is saved only in the top cell of its column."""
    for (y, x), cell in cells.items():
        if formula := cell.get(f"{TABLE}formula"):
            for below in range(_count(cell, "matrix-rows-spanned")):
                yield (y + below, x), formula


def _position(address: str) -> tuple[int, int]:
    return int(address[1:]) - 1, ord(address[0]) - ord("A")


def _refers(formula: str, names: dict[str, str], address: str) -> bool:
    """Whether a formula refers to a cell: directly, through a range or by a name."""
    text = re.sub(r"\w+", lambda word: names.get(word[0], word[0]), formula).replace("$", "")
    column, row = address[0], int(address[1:])
    return any(
        left <= column <= (right or left) and (not top or int(top) <= row <= int(bottom or top))
        for left, top, right, bottom in re.findall(r"\.([A-Z])(\d*)(?::\w*\.([A-Z])(\d*))?\b", text)
    )
