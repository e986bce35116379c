"""The open pages, which of them is in front, and whether it has settled."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from playwright.sync_api import BrowserContext, CDPSession, Error, Page, Request

from .dialogs import Dialogs
from .display import Display, Popup

T = TypeVar("T")

QUIET_MS = 80
SETTLE_SECONDS = 3
# A page that has yet to arrive is worth a longer wait than one that never keeps still.
LOADING_SECONDS = 30
READ_ATTEMPTS = 3
ASK_IF_QUIET = """async ms => window.__alphaQuiet?.(ms) ?? {quiet: true}"""


class Tabs:
    def __init__(
        self, context: BrowserContext, session: CDPSession, display: Display, dialogs: Dialogs
    ) -> None:
        self.context = context
        self.dialogs = dialogs
        self._session = session
        self._display = display
        self._front: Page | None = None
        self._raised: Page | None = None
        self._requests: set[Request] = set()
        context.on("page", self._adopt)
        context.on("dialog", dialogs.on_dialog)
        context.on("request", lambda request: self._requests.add(request))
        context.on("requestfinished", lambda request: self._requests.discard(request))
        context.on("requestfailed", lambda request: self._requests.discard(request))

    @property
    def front(self) -> Page:
        if self._front is None or self._front.is_closed():
            self._front = self.context.pages[-1] if self.context.pages else self.context.new_page()
        return self._front

    def show(self, page: Page) -> None:
        self._front = page

    def turn(self, by: int) -> None:
        pages = self.context.pages
        self.show(pages[(pages.index(self.front) + by) % len(pages)])

    def close_front(self) -> None:
        if len(self.context.pages) > 1:
            self.front.close()

    def use(self, job: Callable[[Page], T]) -> T | None:
        """Run `job` on what is shown: a dialog, or else the tab in front. None if a dialog interrupts it."""
        page, result = self.dialogs.page or self.front, None
        if page is not self._raised:
            self._raised = self.dialogs.unless_blocked(page, self._fill_screen)
        if self._raised:
            result = self.dialogs.unless_blocked(page, job)
        self.dialogs.pass_on_answer()
        return result

    def settle(self) -> None:
        """Wait until no request, short timer or animation is pending, and the page and popups keep still."""
        began = time.monotonic()
        popups: list[Popup] = []
        while (waited := time.monotonic() - began) < SETTLE_SECONDS or (
            waited < LOADING_SECONDS and self._loading
        ):
            # The page may be replaced or closed while it is asked.
            with suppress(Error):
                page = self.front
                state = self.use(lambda shown: shown.evaluate(ASK_IF_QUIET, QUIET_MS))
                if self.dialogs.page:
                    return
                before, popups = popups, self._display.popups()
                if not (state and state["quiet"]) or (state.get("picker") and not popups):
                    continue
                still = popups == before and all(popup.painted for popup in popups)
                if still and not self._requests and not self._opening and page is self.front:
                    return
        # What is still open is a stream, which no later step should wait for.
        self._requests.clear()

    def read(self, read: Callable[[Page], T]) -> T:
        """Call `read` on what is shown, and retry if that navigates, closes or opens a dialog meanwhile."""
        for _ in range(READ_ATTEMPTS - 1):
            with suppress(Error):
                if (result := self.use(read)) is not None:
                    return result
            self.settle()
        while (result := self.use(read)) is None:
            self.settle()
        return result

    def _adopt(self, page: Page) -> None:
        page.on("filechooser", self.dialogs.on_file_chooser)
        self.show(page)

    def _fill_screen(self, page: Page) -> Page:
        """Put the page on top, with no toolbar, so that a point on it is the same point on the display."""
        session = page.context.new_cdp_session(page)
        window = {"windowId": session.send("Browser.getWindowForTarget")["windowId"]}
        session.detach()
        place = {"left": 0, "top": 0, **(page.viewport_size or {})}
        for bounds in ({"windowState": "normal"}, place, {"windowState": "fullscreen"}):
            self._session.send("Browser.setWindowBounds", window | {"bounds": bounds})
        page.bring_to_front()
        return page

    @property
    def _loading(self) -> bool:
        return self._opening or any(request.is_navigation_request() for request in self._requests)

    @property
    def _opening(self) -> bool:
        """Whether a tab is opening. Playwright may not report it until its page has begun to load."""
        targets = self._session.send("Target.getTargets")["targetInfos"]
        urls = [target["url"] for target in targets if target["type"] == "page" and "subtype" not in target]
        return sum(not url.startswith("chrome") for url in urls) > len(self.context.pages)
