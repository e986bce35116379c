"""The deny lists. A request is stopped before it is sent, and an input before the page is told of it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.sync_api import CDPSession, Error

# A notice names no address, which might differ from one replay to the next.
ADDRESS = "Blocked: that address is on the deny list."
ACTION = "Blocked: that action is on the deny list."
ELSEWHERE = "Blocked: that address is not on this task's sites."
TYPED_KEYS = {"\n": "enter", "\t": "tab", " ": "space"}


class Guards:
    """All rules but `keys` are regular expressions, which Python and JavaScript read alike."""

    def __init__(
        self, addresses: list[str], click: list[str], type: list[str], keys: list[list[str]]
    ) -> None:
        self._addresses = addresses
        self._texts = type
        self._chords = [set(chord) for chord in keys]
        self._hosts: set[str] | None = None
        self.for_pages = {"addresses": addresses, "labels": click, "address": ADDRESS, "action": ACTION}
        self.notices: set[str] = set()
        """The messages about the last step, for the status bar."""
        self.stopped_a_page = False

    def watch(self, session: CDPSession) -> None:
        """The browser as a whole is watched, since a page's own routes miss redirects and workers."""
        self._session = session
        session.on("Fetch.requestPaused", self._decide)
        session.send("Fetch.enable", {"patterns": [{} if self._addresses else {"resourceType": "Document"}]})

    def notify(self, notice: str) -> None:
        self.notices.add(notice)

    def confine(self, sites: list[str] | None) -> None:
        """Open pages only on the hosts of these addresses. Pictures and scripts may come from anywhere."""
        self._hosts = None if sites is None else {*map(_host, sites)}

    @contextmanager
    def unconfined(self) -> Iterator[None]:
        """Let an evaluator open any site. `stopped_a_page` then says whether the deny list was in its way."""
        hosts, self._hosts, self.stopped_a_page = self._hosts, None, False
        try:
            yield
        finally:
            self._hosts = hosts

    def allow(self, actions: list[dict[str, Any]], held: set[str]) -> bool:
        """Whether a step's keys and text may be sent. If one action may not, none is taken."""
        typed = "".join(action.get("text", "") for action in actions)
        pressed = [set(action.get("keys", ())) for action in actions]
        pressed += [{TYPED_KEYS.get(character, character.lower())} for character in set(typed)]
        held = held | {action["what"] for action in actions if action["kind"] == "hold" and action["down"]}
        # The left and right buttons have the names of keys.
        pressed = [keys | (held - {"left", "right"}) for keys in pressed]
        denied = _any(self._texts, typed) or any(rule <= keys for rule in self._chords for keys in pressed)
        if denied:
            self.notify(ACTION)
        return not denied

    def _decide(self, paused: dict[str, Any]) -> None:
        url, is_page = paused["request"]["url"], paused["resourceType"] == "Document"
        away = is_page and self._hosts is not None and _host(url) not in self._hosts
        notice = ADDRESS if _any(self._addresses, unquote(url)) else ELSEWHERE if away else None
        request = {"requestId": paused["requestId"]}
        # Its page may have been closed meanwhile.
        with suppress(Error):
            if notice:
                self.notify(notice)
                self.stopped_a_page |= is_page
                # Under any other reason, an error page would take the place of the present one.
                self._session.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})
                if is_page:
                    self._close_if_blank(paused["frameId"])
            else:
                self._session.send("Fetch.continueRequest", request)

    def _close_if_blank(self, frame: str) -> None:
        """Chromium may never draw a new tab whose first page was blocked. A tab's id is its main frame's."""
        target = self._session.send("Target.getTargetInfo", {"targetId": frame})["targetInfo"]
        if target["type"] == "page" and not target["url"]:
            self._session.send("Target.closeTarget", {"targetId": frame})


def _host(address: str) -> str:
    """As Chromium spells it: in lower case, and without its scheme's usual port."""
    parts = urlsplit(address.lower())
    return parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")


def _any(patterns: list[str], text: str) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)
