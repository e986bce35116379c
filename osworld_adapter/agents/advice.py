"""What the search adds to an agent's instruction."""

from alpha.actions import Frame
from alpha.models import describe
from alpha.search.calls import Call
from alpha.search.records import Path, Reflection

HEADING = (
    "The rest is not part of the task. It comes from other attempts at it, on other copies of this desktop."
)


def advice(call: Call, path: Path, reflection: Reflection | None) -> str:
    """Nothing, if the search has nothing to say. The agent then gets the instruction as it stands."""
    lines = [f"A review of them says: {describe.quote(reflection.advice, 1500)}"] if reflection else []
    if call.siblings:
        size = path.observation.screenshot.size
        tried = (f"- {describe.proposal(each, Frame(size, size))}" for each in call.siblings)
        lines += [
            "These steps have been tried from the present screen. Take another, if one makes sense:",
            *tried,
        ]
    return "\n".join(["\n", HEADING, *lines]) if lines else ""
