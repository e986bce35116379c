"""Signs that a path or a whole search is stuck. Code detects them, so that a model need not count."""

from dataclasses import dataclass

from alpha.search.node import Node
from alpha.search.records import Path
from alpha.search.tree import Tree

WINDOW = 6
REPEATS = 3
MAX_LOOP = 10
# After this many iterations without a better score, it is time to ask whether the task can be done at all.
PATIENCE = 5
# A smaller gain is within a judge's noise.
GAIN = 0.02


@dataclass(frozen=True)
class Stagnation:
    findings: tuple[str, ...]
    """What is wrong with the latest steps of the path."""
    idle_iterations: int
    """Judged iterations since the tree's best score last rose."""

    @property
    def doubts_feasibility(self) -> bool:
        return self.idle_iterations >= PATIENCE


def measure_stagnation(tree: Tree, node: Node) -> Stagnation:
    path = node.path
    findings = []
    if path.changed_nothing:
        findings.append("The last step changed nothing on the screen.")
    elif length := _loop(path):
        findings.append(f"The last {length} steps showed just what the {length} before them did.")
    recent = [step.proposal.actions for step in path.steps[-WINDOW:]]
    if recent and (times := recent.count(recent[-1])) >= REPEATS:
        findings.append(f"The same action was taken {times} times in the last {len(recent)} steps.")
    gain = _last_gain(tree)
    unjudged = sum(iteration > gain for iteration in tree.followed)
    return Stagnation(tuple(findings), tree.iterations - gain - unjudged)


def _loop(path: Path) -> int | None:
    """The length of a round of steps that has just been repeated.

    One return to an earlier screen is no sign of a loop: a dialog that was saved and closed leaves just that.
    """
    results = [(step.observation, step.outputs) for step in path.steps[-2 * MAX_LOOP :]]
    lengths = range(2, len(results) // 2 + 1)
    return next((n for n in lengths if results[-n:] == results[-2 * n : -n]), None)


def _last_gain(tree: Tree) -> int:
    best, iteration = 0.0, 0
    for node in tree.nodes:
        if node.score is not None and node.score > best + GAIN:
            best, iteration = node.score, node.iteration
    return iteration
