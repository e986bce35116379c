"""The strategy `mcts`: Agent Alpha's loop."""

from collections.abc import Mapping
from typing import Any, Literal

from alpha.parts import Settings, setting
from alpha.search.events import Stop
from alpha.search.expansion import Search
from alpha.search.node import Node
from alpha.search.settings import BUDGETS, PAPER_CALLS, SearchSettings
from alpha.search.strategy import Strategy, Work

ADAPTIVE = {"anchor": True, "widen": 5, "first_width": 2, "doubt": 0.05, "refute": 0.12, "exploration": 0}
ADAPTIVE |= {"merge": True, "reflect_on_course": False, "anchor_endings": False}
# The presets that are strategies of their own.
STRATEGIES = {"long": "long"}


class PresetSettings(Settings):
    preset: Literal["paper", "adaptive", "long"] = setting("paper", "A set of defaults for the search.")


class MCTSSettings(PresetSettings):
    first_width: int | None = setting(None, "Proposals in a node's first expansion.", ge=1, le=16)


class MCTS(Strategy):
    Settings = MCTSSettings
    settings: MCTSSettings

    async def run(self, search: Search) -> tuple[Node, Stop]:
        """Grow the tree until a finished path is confirmed, nothing is left to try, or the budget ends."""
        tree, width = search.tree, search.settings.width
        first_width = min(self.settings.first_width or width, width)
        while tree.root.open:
            node = search.select()
            # Expansion, evaluation by the judge, and backup.
            children = await search.expand(node, width if node.expansions else first_width)
            if any(map(search.confirmed, children)):
                return tree.best, "confirmed"
        return tree.best, "exhausted"

    def work(self, settings: SearchSettings, iterations: int) -> Work:
        return Work(iterations, settings.width, first_width=self.settings.first_width)

    @classmethod
    def replacement(cls, given: Mapping[str, Any]) -> str | None:
        return STRATEGIES.get(str(given.get("preset")))

    @classmethod
    def defaults_for(cls, given: Mapping[str, Any]) -> Mapping[str, object]:
        if given.get("preset") != "adaptive":
            return super().defaults_for(given)
        return ADAPTIVE | ({"max_calls": PAPER_CALLS} if given.keys().isdisjoint(BUDGETS) else {})
