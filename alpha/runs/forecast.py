"""The most that a run could use, if every task took its whole budget and nothing had to be tried twice."""

import math
from collections import Counter

from alpha.record import Record
from alpha.runs.estimate import WorkEstimate
from alpha.runs.plan import Plan
from alpha.search.settings import SPENDING
from alpha.store.folder import saved_journals
from alpha.store.summary import total_cost

# A guess.
SECONDS_PER_CALL = 20


class Forecast(Record):
    tasks: int
    """Those that are left to run."""
    finished: int = 0
    """Those that the run in `--out` has finished, and that cost nothing more."""
    skipped: dict[str, str]
    """Why a task cannot run, by its id."""
    without_branching: tuple[str, ...]
    model_calls: int
    resets: int
    ceiling: bool
    """Whether the calls and resets are upper bounds. Budgets of steps, tokens, cost or time give guesses."""
    envs: int
    """The most environments at once."""
    hours: float
    env_hours: float
    cost_usd: float | None
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, plan: Plan, *, resuming: bool = True) -> "Forecast":
        histories = (journal.read(screens=False) for journal in saved_journals(plan.out) if resuming)
        over = ("scored",) if plan.config.retry_errors else ("scored", "error")
        finished = {history.started.spec.task.id for history in histories if history.ended.status in over}
        left_out = {*plan.skipped, *finished}
        specs = [start.spec for start in plan.starts if start.spec.task.id not in left_out]
        counts = Counter(spec.branching for spec in specs)
        kinds = [(count, _Task(plan, branching)) for branching, count in counts.items()]
        return cls(
            tasks=len(specs),
            finished=len(finished),
            skipped=plan.skipped,
            warnings=plan.warnings,
            without_branching=tuple(spec.task.id for spec in specs if not spec.branching),
            model_calls=sum(count * task.estimate.calls for count, task in kinds),
            resets=sum(count * task.resets for count, task in kinds),
            ceiling=not any(getattr(plan.config, name) for name in SPENDING if name != "max_calls")
            and not (plan.agent.policy.own_models or (plan.strategy.reviews and not plan.config.max_calls)),
            envs=max((task.envs for _, task in kinds), default=0) * plan.concurrent_tasks,
            hours=round(sum(count * task.hours for count, task in kinds) / plan.concurrent_tasks, 2),
            env_hours=round(sum(count * task.hours * task.envs for count, task in kinds), 2),
            cost_usd=total_cost((cost := task.estimate.cost_usd) and count * cost for count, task in kinds),
        )


class _Task:
    """The forecast for one task: either one that can branch, or one that cannot."""

    def __init__(self, plan: Plan, branching: bool) -> None:
        start = next(start for start in plan.starts if start.spec.branching == branching)
        config, platform, strategy = start.config, plan.platform, plan.strategy_for(start.spec)
        self.estimate = estimate = WorkEstimate(plan.config, config, strategy, plan.agent)
        self.envs: int = config.envs
        work = estimate.work
        # Environments beyond an expansion's own look ahead while the judge thinks, and may guess wrong.
        spare = config.look_ahead and strategy.scores_steps and self.envs > (work.first_width or work.width)
        restores = estimate.proposals * (1 + spare) if work.restores is None else work.restores
        restores = min(restores, estimate.proposals) if work.reviews else restores
        # A judge's copy is restored, and so is the desktop that it has used up.
        restores += (
            4 * (work.iterations * strategy.scores_steps + len(work.comparisons))
        ) * plan.agent.judge.uses_desktop
        # The first child has the environment that showed the first state, and scoring needs one more.
        allowed = (config.max_resets or restores) + work.width
        self.resets = min(restores, allowed) + 1 + platform.check_untouched

        # The time is for a path that grows by a whole chunk in every iteration.
        reset, step = platform.reset_seconds, platform.step_seconds
        call = SECONDS_PER_CALL * any(usage.input_tokens for usage in estimate.usage.values())
        if strategy.scores_steps:
            turns, chunk = math.ceil(work.width / self.envs), config.chunk * (step + call) - call
            thinking = (2 + (work.width if config.tell_siblings else 1)) * call
            iterations = range(math.ceil(estimate.proposals / work.width))
            depths = (min(n * config.chunk, config.max_steps) for n in iterations)
            searching = sum(thinking + turns * (reset + step * depth + chunk) for depth in depths)
        else:
            steps, resets = estimate.proposals * config.chunk, min(restores, config.width)
            searching = steps * (step + call) + resets * reset
        scoring = reset + step * config.max_steps * strategy.branches + platform.scoring_seconds
        self.hours: float = (min(searching, config.max_seconds or math.inf) + scoring) / 3600
