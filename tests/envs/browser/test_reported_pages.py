"""The tasks in pages/. One with no script beside it is solved through its only mark."""

import json
from pathlib import Path

import pytest

from alpha.actions import Done

pytestmark = pytest.mark.heavy

TASKS = sorted(Path(__file__).with_name("pages").glob("*.json"))


@pytest.mark.parametrize("file", TASKS, ids=lambda file: file.stem)
async def test_each_is_solved_in_chromium(shop, visit, file):
    shop.pages["/page"] = file.with_suffix(".html").read_text()
    page = await visit(f"{shop.url}/page", {"expect": json.loads(file.read_text())["expect"]})
    assert await page.environment.evaluate(Done()) == 0
    if (script := file.with_suffix(".txt")).exists():
        for line in script.read_text().splitlines():
            await page.do(line)
    else:
        assert page.marks == ["Reserve seat"]
        await page.click("Reserve seat")
    assert await page.environment.evaluate(Done()) == 1
