"""The object that the host calls through RPC."""

import base64
import json
import os
import re
import time
from contextlib import suppress
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from playwright import sync_api

from . import account, grader, tasks
from .dialogs import Dialogs
from .display import Display
from .elements import read_elements
from .guards import Guards
from .network import Proxy
from .tabs import Tabs
from .user import User

GRACE_SECONDS = 3
# The features to disable, in place of Playwright's list. The first two would double the work of a reset,
# by preloading pages for an address bar.
DISABLED = """WebUIOmniboxPopup WebUIOmniboxAimPopup SpareRendererForSitePerProcess AcceptCHFrame Translate
    AutofillServerCommunication DestroyProfileOnBrowserClose HttpsUpgrades MediaRouter PaintHolding
    WebRtcHideLocalIpsWithMdns IsolateSandboxedIframes OverlayScrollbars"""
# These are added to Playwright's flags. They stop background traffic and make rendering repeatable.
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    f"--disable-features={','.join(DISABLED.split())}",
    "--disable-gpu",
    "--disable-partial-raster",
    "--disable-quic",
    "--disable-smooth-scrolling",
    "--disable-sync",
    # One process for all frames, so that one snapshot and one hit test cover them.
    "--disable-site-isolation-trials",
    # No menu, prompt or toolbar of the browser's own.
    "--deny-permission-prompts",
    "--kiosk",
    "--ozone-platform=x11",
]


class Browser:
    """One Chromium, on a display of its own.

    Args:
        chromium: The program.
        rules: The arguments of `Guards`.
        screen: The size of a page's screenshot.
        scale: Its pixels for each CSS pixel.
    """

    def __init__(self, chromium: str, rules: dict[str, list[Any]], screen: list[int], scale: float) -> None:
        self._program, self._screen, self._scale = chromium, screen, scale
        self._guards = Guards(**rules)
        self._proxy = Proxy()
        self._flags = [*FLAGS, *self._proxy.flags, f"--force-device-scale-factor={scale}"]
        self._playwright = sync_api.sync_playwright().start()

    @cached_property
    def _display(self) -> Display:
        return Display(*self._screen)

    @cached_property
    def _chromium(self) -> sync_api.Browser:
        options = account.launch_options(self._program, self._display.variables)
        try:
            chromium = self._playwright.chromium.launch(headless=False, args=self._flags, **options)
        except sync_api.Error as error:
            if re.search("sandboxing failed|No usable sandbox|SUID sandbox|new namespace", str(error)):
                raise RuntimeError(account.NO_SANDBOX) from None
            raise
        self._session = chromium.new_browser_cdp_session()
        self._guards.watch(self._session)
        return chromium

    def versions(self) -> dict[str, str]:
        return {
            "browser": f"Chromium {self._chromium.version}",
            "driver": f"Playwright {version('playwright')}",
        }

    def catalogue(self, suite: str) -> dict[str, Any]:
        return tasks.catalogue(suite)

    def goals(self, definitions: list[dict[str, Any]]) -> list[str]:
        """MiniWoB++ draws each instruction at random, so only its page can say what a seed gives."""
        page = self._chromium.new_page(offline=True)
        return [tasks.make(definition).setup(page)[0] for definition in definitions]

    def try_grader(self, model: str, keys: dict[str, str]) -> str:
        os.environ.update(keys)
        return grader.ask(model, (("system", "You grade answers."), ("user", "Reply with one word.")))

    def trust(self, file: str, keys: list[str]) -> None:
        """Before the first reset, accept the sites that have these public keys, as SHA-256 in base64."""
        self._flags.append(f"--ignore-certificate-errors-spki-list={','.join(keys)}")
        # The arenas call their sites with requests too, and download models with it.
        with suppress(ImportError):
            import certifi

            bundle = Path("authorities.pem").absolute()
            bundle.write_bytes(b"\n".join(Path(each).read_bytes() for each in (certifi.where(), file)))
            os.environ["REQUESTS_CA_BUNDLE"] = str(bundle)

    def reset(
        self,
        definition: dict[str, Any],
        sites: list[str],
        keys: dict[str, str],
        grader_model: str | None,
    ) -> str | None:
        """Start the task with no cookie, storage or history. Returns its instruction, if the page has one.

        `keys` are the variables that its evaluator needs. They are set now, so Playwright has none.
        """
        os.environ.update(keys)
        self._proxy.admit(sites)
        self._task = tasks.make(definition)
        if grader_model:
            grader.install(definition["suite"], grader_model)
        screen = {"viewport": self._task.viewport, "device_scale_factor": self._scale, "locale": "en-US"}
        context = self._chromium.new_context(
            **screen, timezone_id="UTC", offline=not sites, accept_downloads=False
        )
        context.set_default_timeout(self._task.timeout)
        script = Path(__file__).with_name("page.js").read_text()
        context.add_init_script(f"({script})({json.dumps(self._guards.for_pages)})")
        context.expose_function("__alphaNotice", self._guards.notify)
        notify = self._guards.notify
        dialogs = Dialogs(
            partial(self._chromium.new_page, **screen, offline=True), definition["files"], notify
        )
        self._tabs = Tabs(context, self._session, self._display, dialogs)
        self._user = User(self._tabs, self._display, self._scale, notify, navigates=bool(sites))
        self._guards.confine(None)
        try:
            goal, _ = self._task.setup(context.new_page())
        except sync_api.Error as error:
            if refused := ", ".join(sorted(self._proxy.refused)):
                cause = str(error).partition("\n")[0]
                raise RuntimeError(f"{cause}. If the task needs {refused}, give it as --allow-site") from None
            raise
        dialogs.attended = True
        self._tabs.settle()
        # The site itself may have sent the first request elsewhere.
        self._guards.confine([*sites, *(page.url for page in context.pages)])
        self._guards.notices.clear()
        return goal if definition["suite"] == "miniwob" else None

    def close_pages(self) -> None:
        for context in self._chromium.contexts:
            context.close()

    def act(self, actions: list[dict[str, Any]]) -> None:
        self._guards.notices.clear()
        if self._guards.allow(actions, self._user.held):
            for action in actions:
                self._user.perform(action)
                self._tabs.settle()

    def observe(self) -> dict[str, Any]:
        return self._tabs.read(self._read_page)

    def settle(self) -> None:
        self._tabs.settle()

    def validate(self, ending: dict[str, str] | None) -> tuple[float, bool]:
        """The reward and whether the episode is over. Steps may follow, as they do in BrowserGym."""
        tabs, guards = self._tabs, self._guards
        # An evaluator reads the page, which an open dialog would block.
        tabs.dialogs.dismiss_all()
        front = tabs.front
        try:
            with guards.unconfined():
                return tasks.validate(self._task, front, ending)
        finally:
            tabs.show(front)
            tabs.dialogs.attended = True
            if guards.stopped_a_page:
                raise RuntimeError("the evaluator needs an address that is on the deny list")

    def explain(self) -> list[dict[str, Any]]:
        """BrowserGym's evaluators give only a reward."""
        return self._task.explain(self._tabs.front) if isinstance(self._task, tasks.UserTask) else []

    def has_dialog(self) -> bool:
        return self._tabs.dialogs.page is not None

    def interrupt(self) -> None:
        # A frozen page may block the main thread for ever. Playwright closes Chromium when this process ends.
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    def close(self) -> None:
        self._playwright.stop()

    def _read_page(self, page: sync_api.Page) -> dict[str, Any]:
        popups = self._display.popups()
        # Playwright's screenshot would close a popup.
        picture = self._display.pixels() if popups else page.screenshot()
        return {
            "elements": read_elements(page, self._display, popups, self._scale),
            "picture": base64.b64encode(picture).decode(),
            "raw_size": self._screen if popups else None,
            "location": self._user.location,
            "notices": sorted(self._guards.notices),
            "refused": sorted(self._proxy.refused),
        }
