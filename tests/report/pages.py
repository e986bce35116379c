"""Make runs, and open their reports."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from alpha import Config
from alpha.runs import runner
from tests import toy
from tests.command import alpha


def run(*arguments, **keywords):
    """Playwright keeps this thread's event loop busy."""
    with ThreadPoolExecutor() as threads:
        threads.submit(runner.run, *arguments, **keywords).result()


def search(*words, fields=(), **settings):
    run(toy.write_tasks(Path("words"), *words, **dict(fields)), Config(**toy.SETTINGS | settings, out="run"))


def open_report(page, task=None):
    page.goto(Path(json.loads(alpha("report", "run", "--json").stdout)["path"]).resolve().as_uri())
    if task:
        page.get_by_role("link", name=task, exact=True).click()
