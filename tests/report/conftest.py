import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture
def page():
    """Fails the test if a page has an error, or asks for anything that is not on disk."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(offline=True, viewport={"width": 1280, "height": 720}), []
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("requestfailed", lambda request: faults.append(request.url))
        yield page
        browser.close()
    assert faults == []
