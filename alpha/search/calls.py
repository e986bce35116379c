"""The identity of each question put to a policy, judge or reflector, and the account of its cost."""

import random
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from typing import Literal

from alpha.record import Record
from alpha.search.node import Node
from alpha.search.protocols import Desktop
from alpha.search.records import Proposal, Step, Task

Role = Literal["policy", "judge", "reflector", "grounder"]
# What a key has for its expansion, when its call belongs to none.
COMPARISON, REVIEW = -1, -2


async def no_wait() -> None:
    pass


class CallKey(Record):
    """Identifies a call by its place in the search, which does not depend on timing."""

    task: str
    """The task's id."""
    seed: int
    """The run's seed."""
    node: int
    """The id of the node that is being expanded."""
    role: Role
    """Who is asked: the policy, judge, reflector or grounder."""
    expansion: int
    """How often that node was expanded before."""
    sample: int = 0
    """Which of the expansion's proposals this is for, from 0."""
    round: int = 0
    """Which step of the chunk this is for, from 0."""
    turn: int = 0
    """Counts one role's calls for one proposal: a model's looks at the screen, or a grounder's targets."""


class Usage(Record):
    """The tokens that one call was billed for."""

    input_tokens: int = 0
    """All of them, including those read from or written to a cache."""
    cache_read_tokens: int = 0
    """Those of the input that were read from the provider's cache."""
    cache_write_tokens: int = 0
    """Those of the input that were written to it."""
    output_tokens: int = 0
    """The reply's, reasoning included."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Estimate(Record):
    """A cautious guess at what a call used."""

    tokens: int
    dollars: float


# For a call of which nothing is known, not even its prompt.
UNKNOWN_CALL = Estimate(tokens=20_000, dollars=0.5)


class SafetyCheck(Record):
    """A provider's warning that a person should agree to an action before it is taken."""

    id: str
    code: str | None = None
    message: str | None = None


class Called(Record):
    """The record of one model call. If it was paid for, it is on disk before anything acts on the reply."""

    event: Literal["called"] = "called"
    key: CallKey
    """Use `call.key`."""
    model: str
    """The model's name, as the summary should give it."""
    attempt: int = 0
    """1 for a retry after an unusable reply."""
    wording: str = ""
    """A hash of the prompt's text, by which a resumed search recognises the question."""
    reply: str = ""
    """The reply's text."""
    # With a computer tool: the reply's calls, and all that its provider wants back, in JSON.
    tools: str = ""
    problem: str | None = None
    """Why the reply could not be used, if it could not."""
    # Whether the request itself failed, so that there is no reply. `problem` says how.
    failed: bool = False
    # In a comparison: the key under which other variants may have this reply too.
    shared_as: tuple[str, int] | None = None
    cached: bool = False
    """Whether it was another variant's reply. Its usage and cost are counted all the same."""
    safety_checks: tuple[SafetyCheck, ...] = ()
    usage: Usage | None = None
    """None if the tokens are unknown."""
    cost_usd: float | None = None
    """None if the cost is unknown."""
    # What counts against budgets and caps if `usage` is unknown.
    estimate: Estimate | None = None
    seconds: float = 0
    """How long the reply took."""

    @property
    def charge(self) -> Estimate:
        # What counts against budgets and caps.
        guess = self.estimate or (Estimate(tokens=0, dollars=0) if self.free else UNKNOWN_CALL)
        tokens = self.usage.tokens if self.usage else guess.tokens
        return Estimate(tokens=tokens, dollars=guess.dollars if self.cost_usd is None else self.cost_usd)

    @property
    def free(self) -> bool:
        return self.cost_usd == 0 and self.usage is None


class Cancelled(Record):
    """A request that was given up in flight, as on Ctrl-C. The provider may have billed it all the same.

    It counts against the run's cap. It is in no task's budget or cost, which an interruption must not change.
    """

    event: Literal["cancelled"] = "cancelled"
    key: CallKey
    estimate: Estimate


class Failed(Record):
    """A sample that gave no proposal, because the user's own agent failed. It is no model call."""

    event: Literal["failed"] = "failed"
    key: CallKey
    problem: str
    traceback: str = ""


@dataclass(frozen=True)
class Call:
    """Given to a policy, judge or reflector with each question."""

    task: Task
    """The task's instruction."""
    key: CallKey
    """Where in the search this question arises."""
    record: Callable[[Called], None]
    """Journals a model call, and counts it against the budget."""
    siblings: tuple[Proposal, ...] | None = None
    """Other proposals from this state, which the policy should not repeat. None if it is not to be told."""
    claim: Callable[[], bool] = lambda: True
    """Returns whether the budget allows one more model call. Call it before each, and `record` after.
    Do not catch its exceptions: the run uses them to halt."""
    recall: Callable[[CallKey, int, str], Called | None] = lambda key, attempt, wording: None
    """Given a key, an attempt and a wording, returns the reply that was recorded before a resume, or None."""
    flush: Callable[[], Awaitable[None]] = no_wait
    """Waits until what was recorded is on disk. The search does this when a part returns."""
    node: Node | None = None
    """The node that is being expanded, with the verdicts so far on its path. None outside a search."""
    desktop: Callable[[int], AbstractAsyncContextManager[Desktop]] | None = None
    """For a judge: lends a throwaway copy of the state after the chunk with this index. It is None where
    there are no copies: in a trial on saved screens, or on a task that cannot branch."""
    # For a policy: performs inputs on its branch's own desktop. They become the start of the step.
    act: Callable[[Proposal], Awaitable[Step]] | None = None
    # Whether the budget is so nearly spent that a policy should make no call that it can do without.
    thrifty: bool = False
    fail: Callable[[Failed], None] = lambda failed: None
    cancel: Callable[[Cancelled], None] = lambda cancelled: None
    # Whether the caller has shuffled the candidates itself, to measure the effect of their order.
    shuffled: bool = False

    def order(self, candidates: int) -> list[int]:
        """A seeded order in which to show this many candidates, since models favour certain positions."""
        return [*range(candidates)] if self.shuffled else self.random().sample(range(candidates), candidates)

    def random(self) -> random.Random:
        """A generator that gives the same numbers whenever this same call is made."""
        return random.Random(self.key.model_dump_json())

    def for_sample(self, sample: int) -> "Call":
        """A call with another `key.sample`, for a judge that makes one model call for each candidate."""
        return replace(self, key=self.key.model_copy(update={"sample": sample}))

    def for_comparison(self) -> "Call":
        return replace(self, key=self.key.model_copy(update={"expansion": COMPARISON}))

    def for_review(self, number: int) -> "Call":
        return replace(self, key=self.key.model_copy(update={"expansion": REVIEW, "round": number}))

    def for_turn(self, turn: int, role: Role = "policy") -> "Call":
        return replace(self, key=self.key.model_copy(update={"turn": turn, "role": role}))
