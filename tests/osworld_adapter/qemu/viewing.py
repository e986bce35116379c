"""Solve a task on a VM through `alpha open`. It is a program, so that it can be given no network."""

import json
import sys

from tests.viewer.pages import browsing, opening, result

with opening(*sys.argv[1:]) as (process, address):
    with browsing(address) as screen:
        screen.click(400, 300)
        # With no Shift, the last of these is a comma to the VM, as another layout's key might be.
        for key in ("Shift+H", "i", "Space", "Shift+Comma", "<"):
            screen.page.keyboard.press(key, delay=100)
        screen.page.keyboard.press("Control+s")
        screen.page.wait_for_timeout(3000)
        screen.page.screenshot(path="page.png")
        screen.finish()
    print(json.dumps(result(process)))
