"""A search tree as a notebook shows it."""

from html import escape

from alpha.actions import render
from alpha.search.node import Node

MAX_ROWS = 500


def tree_as_html(root: Node, marked: Node) -> str:
    """A row for each node, with the path to `marked` in bold. Only a branch is indented."""
    rows: list[str] = []
    path, waiting = {*marked.lineage()}, [(root, 0)]
    while waiting and len(rows) < MAX_ROWS:
        node, level = waiting.pop()
        steps = ", ".join(step.proposal.intent or render(step.proposal.actions) for step in node.steps)
        # Jupyter would typeset whatever stands between two dollar signs.
        words = escape(steps[:200] or "The first state").replace("$", "<span>$</span>")
        figures = ["" if figure is None else f"{figure:.2f}" for figure in (node.score, node.value)]
        cells = "".join(f"<td>{figure}</td>" for figure in (*figures, node.visits))
        style = f"text-align: left; padding-left: {level}em" + "; font-weight: bold" * (node in path)
        rows.append(f'<tr><td style="{style}">#{node.id} {words}</td>{cells}</tr>')
        deeper = len(node.children) > 1 or bool(node.parent and len(node.parent.children) > 1)
        waiting += [(child, level + deeper) for child in node.children[::-1]]
    heading = "<tr><th></th><th>score</th><th>value</th><th>visits</th></tr>"
    more = f"<p>These are the first {MAX_ROWS} nodes.</p>" * bool(waiting)
    return f"<table>{heading}{''.join(rows)}</table>{more}"
