"""OSWorld ignores the exit status of a set-up command. This module notes the commands that fail."""

import json
from contextlib import suppress
from typing import Any

from .wording import Json, failed_command

ROUTES = ("/setup/execute", "/setup/launch")


class SetUpCommands:
    """Watches every `requests.post` of this process, since versions of OSWorld differ in what they log."""

    def __init__(self) -> None:
        import requests

        self._post, requests.post = requests.post, self._watch
        self._latest: dict[str, Json | None] = {}

    def take_failures(self) -> list[Json]:
        """Those since the last call. A command that was repeated until it worked is not among them."""
        latest, self._latest = self._latest, {}
        return [*filter(None, latest.values())]

    def _watch(self, url: str, *arguments: Any, **keywords: Any) -> Any:
        response = self._post(url, *arguments, **keywords)
        if url.endswith(ROUTES):
            # A VM answers a launch with plain text.
            with suppress(ValueError, KeyError):
                command = (keywords.get("json") or json.loads(keywords["data"]))["command"]
                self._latest[str(command)] = failed_command(command, response.json())
        return response
