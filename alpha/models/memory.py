"""What a path remembers: the policy's latest summary, and the notes since. Its size has a fixed limit."""

from typing import NamedTuple

from alpha.search.records import Path

# A summary is asked for after so many steps, and again at each step until there is one.
SUMMARY_EVERY = 24
MAX_SUMMARY = 2_000
# A policy that writes no summary keeps its first notes, which tend to hold the task's facts, and its latest.
FIRST_NOTES, LATEST_NOTES = 12, 24


class Memory(NamedTuple):
    summary: str
    summarised: int
    """The number of the step with which the summary came, or 0."""
    notes: dict[str, int]
    """Each with the number of the step with which it first came."""
    left_out: int
    """How many notes there was no room for."""
    due: bool
    """Whether the next step should come with a new summary."""


def memory(path: Path) -> Memory:
    steps = path.steps
    since = next((number for number in range(len(steps), 0, -1) if steps[number - 1].proposal.summary), 0)
    notes: dict[str, int] = {}
    for number, step in enumerate(steps[max(since - 1, 0) :], max(since, 1)):
        if step.proposal.note:
            notes.setdefault(step.proposal.note, number)
    listed = [*notes.items()]
    kept = dict(listed[:FIRST_NOTES] + listed[-LATEST_NOTES:])
    summary = steps[since - 1].proposal.summary if since else ""
    return Memory(summary, since, kept, len(notes) - len(kept), len(steps) - since >= SUMMARY_EVERY)
