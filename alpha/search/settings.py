"""The settings that every strategy shares."""

from alpha.parts import Settings, setting

MAX_ITERATIONS = 10_000
MAX_STEPS = 2_000
SPENDING = ("max_calls", "max_total_steps", "max_total_tokens", "max_dollars", "max_seconds")
BUDGETS = ("iterations", *SPENDING)
"""Giving any of these replaces a strategy's default budget."""
PAPER_CALLS = 140
"""What the paper's 20 iterations cost, rounded up."""


class Budgets(Settings):
    """One task's search ends at the first of these that it reaches."""

    iterations: int | None = setting(
        None, "Expansions. With no budget at all, mcts gets 20.", may_change=True, ge=1, le=MAX_ITERATIONS
    )
    max_calls: int | None = setting(None, "A task's model calls, retries included.", may_change=True, ge=1)
    max_total_steps: int | None = setting(None, "A task's steps, replays included.", may_change=True, ge=1)
    max_resets: int | None = setting(None, "A task's resets after the first.", may_change=True, ge=1)
    max_total_tokens: int | None = setting(None, "A task's tokens, in and out.", may_change=True, ge=1)
    max_dollars: float | None = setting(None, "The cost of a task's model calls.", may_change=True, gt=0)
    max_seconds: float | None = setting(None, "A task's time after its first reset.", may_change=True, gt=0)


class SearchSettings(Budgets):
    width: int = setting(5, "Proposals sampled in each expansion, or rollouts for best-of-n.", ge=1, le=16)
    chunk: int = setting(1, "The most steps between a node and its child.", ge=1, le=100)
    max_steps: int = setting(50, "The most steps on one path.", ge=1, le=MAX_STEPS)
    confirm: float = setting(0.9, "The judge's score at which a finished path ends the search.", gt=0, le=1)
    allow_code: bool = setting(False, "Let a step run bash or Python in the guest.")
    dedup: bool = setting(True, "Drop a proposal that does the same as an earlier sibling.")
    merge: bool = setting(False, "Merge siblings with nearly equal actions and equal results.", detected=True)
    tell_siblings: bool = setting(False, "Sample one proposal at a time, and show each the earlier ones.")
    reflect: bool = setting(True, "Reflect on the tree before each expansion. The baselines default to no.")
    reflect_on_course: bool = setting(True, "Reflect even while a path is gaining.", detected=True)
    anchor: bool = setting(False, "Have the judge score the parent beside its children.")
    anchor_endings: bool = setting(True, "Let the anchor correct a done or fail too.", detected=True)
    widen: int = setting(1, "The most expansions of a node whose children score below it.", ge=1, le=16)
    doubt: float = setting(0, "How much each expansion lowers a node's own score.", ge=0, le=1)
    refute: float = setting(1, "Drop a node's score once all its children are this far below.", ge=0, le=1)
    seed: int = setting(0, "Seeds the order of a judge's candidates, the simulator and MiniWoB++.")
