"""The part of a tree that a reflector is shown. Its size does not depend on the tree's."""

from dataclasses import dataclass

from alpha.search.node import Node
from alpha.search.tree import Tree

BEST = 4
LATEST = 4
WORST = 2
DISPROVED = 2
SCREENS = 2
STEPS = 4
UNDONE = 2


@dataclass(frozen=True)
class Branch:
    """A path that ends in a leaf, `tip`, other than the path to the node being expanded."""

    tip: Node
    fork: int
    """How many steps it shares with that node's path."""
    pictured: bool
    """Whether the reflector is shown its last screenshot."""

    @property
    def shown_steps(self) -> int:
        return min(self.tip.depth - self.fork, STEPS)

    @property
    def notes(self) -> list[str]:
        """The policy's notes from after the fork, which the current path does not have."""
        steps = self.tip.path.steps[self.fork :]
        return [step.proposal.note for step in steps if step.proposal.note][-STEPS:]


def digest(tree: Tree, node: Node) -> list[Branch]:
    """Choose among the other branches: disproved claims, the longest, the best, the latest and the worst."""
    own = set(node.lineage())
    tips = [other for other in tree.nodes if not other.children and other not in own]
    leaves = {tip: next(above for above in tip.lineage() if above in own) for tip in tips}
    # Those that `undone` gives are not shown twice.
    tips = [tip for tip in tips if not (node.review and leaves[tip] is node)]
    forks = {tip: leaves[tip].depth for tip in tips}
    by_score = sorted((tip for tip in tips if tip.score is not None), key=lambda tip: -tip.estimate)
    # A branch that was explored deeply and then abandoned is the most informative, whatever its score.
    furthest = sorted(tips, key=lambda tip: (forks[tip] - tip.depth, -tip.id))[
        : 0 if tree.reviews else SCREENS
    ]
    disproved = [tip for tip in tips if tip.verdict.disproved]
    chosen = dict.fromkeys(
        [*disproved[-DISPROVED:], *furthest, *by_score[:BEST], *tips[-LATEST:], *by_score[-WORST:]]
    )
    return [Branch(tip, forks[tip], pictured=tip in furthest) for tip in chosen]


def undone(node: Node) -> list[list[Node]]:
    """The first nodes of the latest branches from `node` that were given up after a review."""
    branches = [[child] for child in node.children if child.review][-UNDONE:]
    for branch in branches:
        while len(branch) < STEPS and branch[-1].children:
            branch.append(branch[-1].children[-1])
    return branches
