"""`alpha open`, and its page in Chromium."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Page, expect, sync_playwright

from tests.command import ALPHA


@contextmanager
def opening(*arguments):
    """Yields the process and the address that it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([ALPHA, "open", *arguments, "--json"], text=True, **pipes) as process:
        try:
            said = []
            for line in process.stderr:
                if found := re.search(r"http://\S+", line):
                    break
                said.append(line)
            else:
                raise AssertionError(said)
            yield process, found[0]
        finally:
            process.kill()


def result(process, status=0):
    stdout, stderr = process.communicate(timeout=300)
    assert (process.returncode, "Traceback" in stderr) == (status, False), stderr
    return json.loads(stdout)


@dataclass
class Screen:
    page: Page

    def move(self, x, y):
        """To a point of the desktop, which the page shows scaled."""
        canvas = self.page.locator("canvas").first
        box, width = canvas.bounding_box(), int(canvas.get_attribute("width"))
        scale = box["width"] / width
        self.page.mouse.move(box["x"] + x * scale, box["y"] + y * scale)

    def click(self, x, y):
        self.move(x, y)
        self.page.mouse.down()
        self.page.mouse.up()
        self.page.wait_for_timeout(1500)

    def finish(self, button="Finish and score"):
        self.page.get_by_role("button", name=button).click()
        expect(self.page.get_by_role("status")).to_contain_text("The terminal has", timeout=300_000)
        return self.page.get_by_role("status").text_content()


@contextmanager
def browsing(address):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 850})
        page.goto(address)
        expect(page.get_by_role("status")).to_have_text("Connected", timeout=60_000)
        yield Screen(page)
