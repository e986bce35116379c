"""The baselines that never branch within an attempt: `greedy`, and Agent S3's `best-of-n`."""

from alpha.actions import Fail
from alpha.search.events import Stop
from alpha.search.expansion import Search
from alpha.search.node import Node
from alpha.search.settings import SPENDING, SearchSettings
from alpha.search.strategy import Strategy, Work


class Rollouts(Strategy):
    scores_steps = selects = False
    defaults = {"reflect": False}
    default_budget = {}


class Greedy(Rollouts):
    branches = False

    async def run(self, search: Search) -> tuple[Node, Stop]:
        """One rollout, with no judge."""
        return await _roll_out(search, search.tree.nodes[-1], [])

    def work(self, settings: SearchSettings, iterations: int) -> Work:
        return Work(min(iterations, settings.max_steps), 1, restores=0)


class BestOfN(Rollouts):
    default_judge = "trajectory"

    async def run(self, search: Search) -> tuple[Node, Stop]:
        """Whole rollouts, compared at the end: as many as a budget pays for, or else `width` of them."""
        tree, settings = search.tree, search.settings
        tips = [node for node in tree.nodes[1:] if not (node.children or node.lost)]
        stop: Stop = "finished"
        while _budgeted(settings) or len(tree.root.children) < settings.width:
            tip, stop = await _roll_out(search, tree.root, tips)
            if tip is tree.root:
                break
            tips += [] if tip.lost else [tip]
        best = await _best(search, tips or [tree.root])
        return best, stop if stop == "budget" else "finished" if best.ending else "exhausted"

    def work(self, settings: SearchSettings, iterations: int) -> Work:
        width, steps = settings.width, settings.max_steps
        if _budgeted(settings):
            # The judge has the most to do if every rollout ends after one chunk.
            return Work(iterations, 1, [[settings.chunk] * iterations])
        return Work(min(iterations, width * steps), 1, [[steps] * width], restores=width)


def _budgeted(settings: SearchSettings) -> bool:
    return any(getattr(settings, name) for name in SPENDING)


async def _best(search: Search, tips: list[Node]) -> Node:
    """A single rollout is judged only if it gives up. With no budget for that, its fail is left off."""
    if len(tips) == 1:
        [tip] = tips
        if not (tip.parent and isinstance(tip.ending, Fail)):
            return tip
        if not search.budget.pays_for(search.agent.judge.calls([tip.depth])):
            return tip.parent
    # A rollout that the budget cut short still counts, but loses a tie.
    return await search.compare(sorted(tips, key=lambda tip: not tip.ending))


async def _roll_out(search: Search, node: Node, others: list[Node]) -> tuple[Node, Stop]:
    """Take steps until the path ends, or until the budget covers only comparing it with the `others`."""
    chunk, retrying = search.settings.chunk, False
    while not node.ending and node.depth < search.settings.max_steps:
        lengths = [*(other.depth for other in others), node.depth + chunk]
        judge = search.agent.judge
        reserved = judge.calls(lengths) + judge.calls_for_endings if others else 0
        if search.budget.ended or not search.budget.pays_for(chunk + reserved):
            return node, "budget"
        children = await search.advance(node)
        # A step with no proposal is tried once more, even from a root that has other rollouts' children.
        retrying = not (children or retrying or node.lost)
        [node] = children or [node]
        if not (retrying or search.tree.can_grow(node)):
            break
    return node, "finished" if node.ending else "exhausted"
