"""The VM's password. Models, journals and messages see only a placeholder for it."""

import re
from dataclasses import dataclass

from alpha.actions import Action, Code, Program, Type
from alpha.search.records import Observation

PLACEHOLDER = "{CLIENT_PASSWORD}"
# OSWorld's default is public, and is also a word that screens show.
ORDINARY = ("", "password", "user")
# As in a proxy's address, which OSWorld's set-up commands hold.
_CREDENTIALS = re.compile(r"[^\s/:'\"]+:[^\s/@'\"]+@(?=[\w.-]+:\d)")


@dataclass(frozen=True, repr=False)
class Password:
    secret: str

    def fill(self, action: Action) -> Action:
        if isinstance(action, Type):
            return action.model_copy(update={"text": action.text.replace(PLACEHOLDER, self.secret)})
        if isinstance(action, Code | Program):
            return action.model_copy(update={"source": action.source.replace(PLACEHOLDER, self.secret)})
        return action

    def hide(self, text: str) -> str:
        return text if self.secret in ORDINARY else text.replace(self.secret, PLACEHOLDER)

    def show(self, text: str) -> str:
        """Undo `hide`."""
        return text if self.secret in ORDINARY else text.replace(PLACEHOLDER, self.secret)

    def hide_in_message(self, text: str) -> str:
        """Also remove logins from addresses, since a guest's message may quote a whole command."""
        return _CREDENTIALS.sub("", self.hide(text))

    def hide_in(self, observation: Observation) -> Observation:
        """Hide the password in an observation's text. Its screenshot is not changed."""
        elements = (
            e.model_copy(update={"name": self.hide(e.name), "text": self.hide(e.text)})
            for e in observation.elements
        )
        windows = map(self.hide, observation.windows)
        return observation.model_copy(update={"elements": tuple(elements), "windows": tuple(windows)})
