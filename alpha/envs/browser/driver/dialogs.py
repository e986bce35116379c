"""`confirm`, `prompt` and the file chooser, each shown as a page of ours until it is answered.

DevTools cannot read Chromium's own dialogs, and its file chooser shows this machine's files.
"""

import base64
import mimetypes
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet
from playwright.sync_api import Dialog, Error, FileChooser, FilePayload, Page

T = TypeVar("T")

MAX_MESSAGE = 2000


class Dialogs:
    """The dialogs that wait for an answer, oldest first.

    Args:
        new_page: Opens a page that shares nothing with the task's.
        files: What a file chooser offers: each file's content in base64, by its name.
        notify: Puts a message in the status bar.
    """

    def __init__(
        self, new_page: Callable[[], Page], files: dict[str, str], notify: Callable[[str], None]
    ) -> None:
        self._new_page = new_page
        self._files = files
        self._notify = notify
        self._open: list[Dialog | FileChooser] = []
        self._page: Page | None = None
        self._waiting: greenlet | None = None
        self.attended = False
        """False while a task is set up or scored. Dialogs are then dismissed, as BrowserGym does."""

    def on_dialog(self, dialog: Dialog) -> None:
        # Its page may have been closed meanwhile.
        with suppress(Error):
            if dialog.type == "beforeunload":
                dialog.accept()
            elif dialog.type == "alert" or not self.attended:
                self._notify(f"A dialog was dismissed: {dialog.message[:200]}")
                dialog.dismiss()
            else:
                self._open.append(dialog)
                # Playwright gives each handler a greenlet. When this one ends, `unless_blocked` goes on.
                if self._waiting:
                    getcurrent().parent = self._waiting

    def on_file_chooser(self, chooser: FileChooser) -> None:
        if self._files:
            self._open.append(chooser)
        else:
            self._notify("This task has no file to upload.")

    def unless_blocked(self, page: Page, job: Callable[[Page], T]) -> T | None:
        """Run `job` on the page, or return None as soon as a dialog blocks that.

        A dialog blocks every call to its page, even the click that opened it. The job then stays suspended
        in a greenlet, and ends unobserved after the answer.
        """
        results, errors = [], []

        def work() -> None:
            try:
                results.append(job(page))
            except Exception as error:  # noqa: BLE001 - It is raised below, if the job is still awaited.
                errors.append(error)

        worker, self._waiting = greenlet(work), getcurrent()
        while not worker.dead and (page is self._page or not self._blocking):
            worker.switch()
        self._waiting = None
        if errors:
            raise errors[0]
        return results[0] if results else None

    @property
    def page(self) -> Page | None:
        """The page that shows the oldest open dialog."""
        if self._open and not self._page:
            self._page = self._new_page()
            self._page.set_content(Path(__file__).with_name("dialog.html").read_text())
            self._page.evaluate("show", self._describe(self._open[0]))
        return self._page

    def pass_on_answer(self) -> None:
        """Close the dialog that is shown, if it has been answered."""
        if self._page and (answer := self._page.evaluate("window.answer")):
            self._close(answer["values"])

    def dismiss_all(self) -> None:
        self.attended = False
        while self._open:
            self._close(None)

    @property
    def _blocking(self) -> bool:
        return any(isinstance(each, Dialog) for each in self._open)

    def _describe(self, dialog: Dialog | FileChooser) -> dict[str, Any]:
        if isinstance(dialog, FileChooser):
            kind, wanted = ("checkbox", "files") if dialog.is_multiple() else ("radio", "a file")
            return {"message": f"Choose {wanted} to upload.", "kind": kind, "files": [*self._files]}
        return {"message": dialog.message[:MAX_MESSAGE], "kind": dialog.type, "text": dialog.default_value}

    def _close(self, values: list[str] | None) -> None:
        """`values` are the typed text or the chosen files' names, or None for Cancel."""
        dialog, page, self._page = self._open.pop(0), self._page, None
        if page:
            page.close()
        try:
            if isinstance(dialog, Dialog):
                dialog.dismiss() if values is None else dialog.accept(*values)
            elif values:
                # The page may answer an upload with a dialog.
                files = [*map(self._payload, values)]
                self.unless_blocked(dialog.page, lambda _: dialog.set_files(files))
        except Error:
            self._notify("The page did not take the answer.")

    def _payload(self, name: str) -> FilePayload:
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return {"name": name, "mimeType": kind, "buffer": base64.b64decode(self._files[name])}
