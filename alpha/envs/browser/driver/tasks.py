"""BrowserGym's tasks, and users' own in the same shape. Only this file knows how any of them is scored."""

import functools
import json
import os
import re
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from playwright.sync_api import Error, Page

from .account import readable

# The longest that a browser's timer can wait: 24 days.
MAX_EPISODE_MS = 2**31 - 1
ARENAS = {
    "webarena": ("GenericWebArenaTask", "test.raw.json"),
    "visualwebarena": ("GenericVisualWebArenaTask", "test_raw.json"),
}


def catalogue(suite: str) -> dict[str, Any]:
    """A description of each of a suite's tasks, by name. It holds nothing of their answers."""
    if suite == "miniwob":
        return dict.fromkeys(_miniwob_types())
    # The packages are found and not imported, which would need their sites' addresses.
    distribution(f"browsergym-{suite}")
    return {
        str(task["task_id"]): {
            **{key: task.get(key) for key in ("intent", "sites", "image")},
            "graded": '"fuzzy_match":' in json.dumps(task["eval"]),
            # VisualWebArena's evaluators cannot even be imported without it.
            "needs_key": suite == "visualwebarena"
            or "fuzzy_match" in (task["eval"]["reference_answers"] or {}),
        }
        for task in json.loads(_file(f"lib{suite}", f"{suite}/{ARENAS[suite][1]}").read_bytes())
    }


def make(definition: dict[str, Any]) -> Any:
    suite = definition["suite"]
    if suite == "miniwob":
        pages = (readable(_file("miniwob", "miniwob/html")) / "miniwob").as_uri() + "/"
        kind = _miniwob_types()[definition["name"]]
        return kind(definition["seed"] % 2**32, base_url=pages, episode_max_time=MAX_EPISODE_MS)
    if suite not in ARENAS:
        return UserTask(definition["addresses"]["url"], **definition["expect"])
    os.environ.update(definition["addresses"])
    task = getattr(import_module(f"browsergym.{suite}.task"), ARENAS[suite][0])(0, int(definition["name"]))
    if suite == "visualwebarena":
        _caption_on_demand()
    return task


def validate(task: Any, page: Page, ending: dict[str, str] | None) -> tuple[float, bool]:
    """The reward, and whether the episode is over. An ending is a message in BrowserGym's chat."""
    chat = []
    if ending and ending["kind"] == "done":
        chat = [{"role": "assistant", "message": ending["answer"]}]
    elif ending:
        chat = [{"role": "infeasible", "message": ending["reason"]}]
    reward, over, *_ = task.validate(page, chat)
    return float(reward), bool(over)


class UserTask:
    timeout = 30_000

    def __init__(self, start: str, answer: str | None, url: str | None, script: str | None) -> None:
        self.viewport = {"width": 1280, "height": 720}
        self._start, self._answer, self._url, self._script = start, answer, url, script
        self._chat: list[dict[str, str]] = []

    def setup(self, page: Page) -> tuple[None, None]:
        page.goto(self._start)
        return None, None

    def validate(self, page: Page, chat: list[dict[str, str]]) -> tuple[bool, bool]:
        self._chat = chat
        return all(passed for *_, passed in self._checks(page)), True

    def explain(self, page: Page) -> list[dict[str, Any]]:
        checks = []
        try:
            for metric, expected, found, passed in self._checks(page):
                checks.append({"metric": metric, "expected": expected, "found": found, "score": passed})
        except Error as error:
            checks.append({"metric": "script", "expected": self._script, "output": str(error)})
        return checks

    def _checks(self, page: Page) -> Iterator[tuple[str, str, str, bool]]:
        """Each one's name, what it expected and found, and whether it passed."""
        last = self._chat[-1] if self._chat else {"role": "", "message": ""}
        if last["role"] == "infeasible":
            yield "ending", "anything but fail", "fail", False
        if (answer := self._answer) is not None:
            said = last["message"]
            yield "answer", answer, said, said.casefold().split() == answer.casefold().split()
        if self._url is not None:
            address = unquote(page.url)
            yield "url", self._url, address, bool(re.search(self._url, address, re.IGNORECASE))
        if self._script is not None:
            yield "script", self._script, *_evaluate(page, self._script)


def _evaluate(page: Page, script: str) -> tuple[str, bool]:
    """A script's value, and whether that is true."""
    try:
        value = page.evaluate(script)
    except Error as error:
        # What a script looks for is not there on the wrong page. Any other failure is the script's.
        if absent := re.search(r"TypeError: Cannot read properties of (null|undefined).*", str(error)):
            return absent[0], False
        raise
    # NaN is false in JavaScript, and true in Python.
    return json.dumps(value, default=str)[:1000], bool(value) and value == value


def _file(package: str, path: str) -> Path:
    return Path(str(distribution(package).locate_file(path)))


def _miniwob_types() -> dict[str, Any]:
    from browsergym.miniwob import ALL_MINIWOB_TASKS

    return {kind.subdomain: kind for kind in ALL_MINIWOB_TASKS}


@functools.cache
def _caption_on_demand() -> None:
    """Each set-up would load a 15 GB captioning model, which few evaluators use and no reset needs."""
    from visualwebarena.evaluation_harness import image_utils

    load = functools.cache(image_utils.get_captioning_fn)
    image_utils.get_captioning_fn = lambda **how: lambda *images, **more: load(**how)(*images, **more)
