"""A search tree, drawn in the terminal."""

import textwrap
from collections import deque

from rich.console import Group
from rich.text import Text
from rich.tree import Tree

from alpha.actions import render
from alpha.cli.output import printable
from alpha.search.node import Node
from alpha.store.history import History

LEGEND = "* marks the chosen path. Each node shows its number, the judge's score, and its step."
# The columns that each level takes, and those that are left for a label.
INDENT, LABEL = 4, 40


def draw_tree(history: History, width: int) -> Group:
    """A branch that is too deep for this many columns continues in a drawing of its own."""
    task = history.started.spec.task
    judged = history.started.declared.scores_steps
    chosen = set(history.chosen.lineage()) if history.chosen else set()

    drawings = [Tree(Text.assemble((printable(task.id), "bold"), ": ", printable(task.instruction)))]
    levels = max((width - LABEL) // INDENT, 1)
    waiting = deque((root, drawings[0], 0) for root in history.tree.nodes[:1])
    while waiting:
        node, drawn, level = waiting.popleft()
        if node.children and level == levels:
            drawn.add(Text("continued below", "dim"))
            drawings.append(drawn := Tree(Text(f"Below node {node.id}:", "bold")))
            level = 0
        for child in node.children:
            label = _label(child, chosen=child in chosen, judged=judged)
            waiting.append((child, drawn.add(label), level + 1))
    return Group(*drawings)


def _label(node: Node, *, chosen: bool, judged: bool) -> Text:
    verdict = node.review or node.verdict
    score = "unscored " * judged if verdict.score is None else f"{verdict.score:.2f} "
    steps = ", ".join(step.proposal.intent or render(step.proposal.actions) for step in node.steps)
    words = textwrap.shorten(printable(steps), 100) + " (could not be restored)" * node.lost
    return Text(f"{'* ' * chosen}#{node.id} {score}{words}", "bold green" if chosen else "dim")
