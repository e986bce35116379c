"""Drop siblings that do the same: proposals before they are taken, and chunks by their results."""

from collections.abc import Sequence

from alpha.search.agent import Agent
from alpha.search.chunk import Chunk
from alpha.search.events import Duplicate
from alpha.search.node import Node
from alpha.search.records import Proposal, Step

Chunks = dict[int, tuple[Step, ...]]
"""The steps that each sample took, by the sample's number."""


async def identical(first: Proposal, second: Proposal) -> bool:
    return first.actions == second.actions


async def first_duplicate(agent: Agent, proposal: Proposal, others: Sequence[Proposal]) -> int | None:
    """The index of the first of `others` that does the same as `proposal`."""
    for place, other in enumerate(others):
        if agent.duplicates and await agent.duplicates(other, proposal):
            return place
    return None


async def deduplicate(
    agent: Agent, node: Node, samples: Sequence[Chunk]
) -> tuple[list[Chunk], list[Duplicate]]:
    """A chunk that has been run already is left to `merge`, which knows its result."""
    tried = [child.steps[0].proposal for child in node.children]
    distinct: dict[int, Proposal] = {}
    duplicates = []
    for chunk in samples:
        if chunk.has_run or not (proposal := chunk.proposal):
            continue
        if (place := await first_duplicate(agent, proposal, [*distinct.values(), *tried])) is None:
            distinct[chunk.sample] = proposal
            continue
        duplicates.append(duplicate := _duplicate(chunk.sample, proposal, place, [*distinct], node))
        if duplicate.of is not None:
            distinct[duplicate.of] = _with_note(distinct[duplicate.of], proposal)
    for chunk in samples:
        chunk.proposal = distinct.get(chunk.sample, chunk.proposal)
    return [chunk for chunk in samples if chunk.has_run or chunk.sample in distinct], duplicates


def merge(
    agent: Agent, node: Node, chunks: Chunks, duplicates: list[Duplicate]
) -> tuple[Chunks, list[Duplicate]]:
    """The distinct chunks, and `duplicates` with the others added."""
    if not (same := agent.merges):
        return chunks, duplicates
    distinct: Chunks = {}
    for sample, steps in chunks.items():
        others = enumerate([*distinct.values(), *(child.steps for child in node.children)])
        if (place := next((n for n, other in others if same(node.observation, other, steps)), None)) is None:
            distinct[sample] = steps
            continue
        merged = _duplicate(sample, steps[0].proposal, place, [*distinct], node)
        original = {"of": merged.of, "child": merged.child}
        duplicates = [each.model_copy(update=original) if each.of == sample else each for each in duplicates]
        duplicates.append(merged.model_copy(update={"steps": sum(bool(s.proposal.inputs) for s in steps)}))
        if merged.of is not None:
            distinct[merged.of] = tuple(
                kept.model_copy(update={"proposal": _with_note(kept.proposal, step.proposal)})
                for kept, step in zip(distinct[merged.of], steps, strict=True)
            )
    return distinct, duplicates


def _duplicate(sample: int, proposal: Proposal, place: int, kept: Sequence[int], node: Node) -> Duplicate:
    """`place` is an index among the `kept` samples, and then the node's earlier children."""
    if place < len(kept):
        return Duplicate(sample=sample, of=kept[place], proposal=proposal)
    return Duplicate(sample=sample, of=None, child=node.children[place - len(kept)].id, proposal=proposal)


def _with_note(kept: Proposal, dropped: Proposal) -> Proposal:
    return kept.model_copy(update={"note": kept.note or dropped.note})
