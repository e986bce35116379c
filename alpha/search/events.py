"""What happens in a search. The tree is a fold over these events."""

from typing import Literal

from alpha.record import Record
from alpha.search.calls import Called, Cancelled, Failed
from alpha.search.records import Observation, Proposal, Reflection, Step, Verdict
from alpha.search.stopwatch import Timed

Match = Literal["exact", "equivalent", "diverged"]
Stop = Literal["confirmed", "finished", "exhausted", "budget"]
"""Why a search ended: the judge confirmed a path, a path ended, no node was left, or the budget ended."""


class Rooted(Record):
    """The task's first state was observed."""

    event: Literal["rooted"] = "rooted"
    observation: Observation


class Child(Record):
    """A chunk that was run and judged."""

    sample: int
    steps: tuple[Step, ...]
    verdict: Verdict


class Duplicate(Record):
    """A proposal that was dropped: the earlier sample `of`, or else the node `child`, does the same."""

    sample: int
    of: int | None
    proposal: Proposal
    child: int | None = None
    steps: int = 0
    """How many it had taken, if only its result showed it to be the same."""


class Dropped(Record):
    """A proposal that was paid for and never taken, because no desktop was restored for it or survived it."""

    sample: int
    proposal: Proposal
    problem: str


class Expanded(Record):
    """One iteration ended. Its children take the next node ids, in order."""

    event: Literal["expanded"] = "expanded"
    node: int
    reflection: Reflection | None = None
    children: tuple[Child, ...] = ()
    duplicates: tuple[Duplicate, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    anchor: Verdict | None = None
    """The judge's verdict on the node itself, given beside those on its children."""
    followed: bool = False
    """Whether it only continued a path, with no judge, in a search that judges other iterations."""
    values: dict[int, float] = {}
    """The values that the backup rule changed, by node id. A reader needs no rule of its own."""

    @property
    def check_steps(self) -> int:
        verdicts = filter(None, (self.anchor, *(child.verdict for child in self.children)))
        return sum(len(each.steps) for each in verdicts)

    @property
    def discarded_steps(self) -> int:
        """Those that are on no node's path: the judge's, and those of merged siblings."""
        return self.check_steps + sum(each.steps for each in self.duplicates)


class Compared(Record):
    """Whole paths were put to the judge together, to choose among them. It changes no value."""

    event: Literal["compared"] = "compared"
    nodes: tuple[int, ...]
    verdicts: tuple[Verdict, ...]

    @property
    def check_steps(self) -> int:
        return sum(len(each.steps) for each in self.verdicts)

    @property
    def discarded_steps(self) -> int:
        return self.check_steps


class Reviewed(Record):
    """The judge was asked whether a path is still sound at each of these consecutive nodes."""

    event: Literal["reviewed"] = "reviewed"
    nodes: tuple[int, ...]
    verdicts: tuple[Verdict, ...]


class Travel(Record):
    """What it took to move an environment."""

    reset: bool = False
    forked: bool = False
    replayed_steps: int = 0


class Prepared(Travel):
    """An environment was moved before it was asked for. That counts whether or not it is then used."""

    event: Literal["prepared"] = "prepared"


class Restored(Travel):
    """An environment was brought the rest of the way to a node, and compared with its record."""

    event: Literal["restored"] = "restored"
    node: int
    match: Match


class Setback(Record):
    """A checkpoint, a fork or a look-ahead failed, or a desktop died. The search continued."""

    event: Literal["setback"] = "setback"
    what: Literal["checkpoint", "fork", "look-ahead", "desktop"]
    problem: str


class Lost(Record):
    """No environment could be restored to a node, so it is neither expanded nor chosen."""

    event: Literal["lost"] = "lost"
    node: int


SearchEvent = (
    Rooted
    | Called
    | Cancelled
    | Failed
    | Expanded
    | Compared
    | Reviewed
    | Prepared
    | Restored
    | Setback
    | Lost
    | Timed
)
