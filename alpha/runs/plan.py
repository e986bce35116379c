"""All that is settled and checked before a run starts anything or pays for anything."""

import logging
import os
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from alpha.envs.backend import Backend, Platform, TaskSpec
from alpha.errors import InputError, needs_extra
from alpha.models.cache import Replies, ReplyCache
from alpha.models.rate_limiter import RateLimiter
from alpha.models.resources import Resources
from alpha.runs.agent import build_agent, declared
from alpha.runs.config import Config, require_effect
from alpha.runs.estimate import WorkEstimate
from alpha.runs.exporter import Exporter
from alpha.runs.machines import Machines, ThisMachine
from alpha.runs.own_code import code_hashes, require_unedited
from alpha.runs.resume import matching, saved_prompts, with_saved_detections, with_saved_domains
from alpha.runs.tasks import Source, refuse, select_tasks, unrunnable
from alpha.runs.untouched import UntouchedScores
from alpha.search.agent import Agent
from alpha.search.backup import Backup
from alpha.search.calls import Role
from alpha.search.selection import Selection
from alpha.search.strategy import Strategy
from alpha.store.folder import new_folder, saved_journals
from alpha.store.history import VERSION, SavedSettings, Started
from alpha.strategies.rollouts import Greedy

Sources = Source | Sequence[Source]

SKIP = "With --skip-unrunnable the others run, and these count as errors."
NOT_COMPARABLE = (
    "no reset restores its state outside the environment, so each variant would inherit the last one's"
)
ONE_DESKTOP = (
    "With one desktop and no forks, a check uses up the desktop that did the work, and a path that does not "
    "replay is then lost. --envs 2 avoids that."
)
# What a task that cannot branch gets in the place of the run's own settings.
ONE_ROLLOUT = {"search": "greedy", "reflect": False, "envs": 1, "iterations": None}


@dataclass(frozen=True)
class Shared:
    """What the runs of one comparison have in common."""

    replies: Replies | None
    """The cache of model replies, or None if each run pays for its own."""
    begun: Sequence[Started] = ()
    """A first event from each of its runs that existed already."""
    untouched: UntouchedScores = field(default_factory=UntouchedScores)
    warnings: set[str] = field(default_factory=set)
    """Those that have been given."""


@dataclass(frozen=True)
class Plan:
    config: Config
    out: Path
    starts: list[Started]
    skipped: dict[str, str]
    """Why a task cannot run, by its id."""
    machines: Machines
    platform: Platform
    agent: Agent
    strategy: Strategy
    selection: Selection
    backup: Backup
    limiter: RateLimiter
    exporters: list[Exporter]
    untouched: UntouchedScores
    cache: ReplyCache | None
    warnings: tuple[str, ...]

    @property
    def concurrent_tasks(self) -> int:
        return min(self.config.concurrent_tasks or self.machines.room or 1, len(self.starts))

    def strategy_for(self, spec: TaskSpec) -> Strategy:
        return self.strategy if spec.branching else Greedy(self.config)


def listed(tasks: Sources) -> Sequence[Source]:
    return [tasks] if isinstance(tasks, str | Path | Mapping) else tasks


@asynccontextmanager
async def planned(tasks: Sources, config: Config, shared: Shared | None = None) -> AsyncIterator[Plan]:
    """Check a run, and yield its plan with its models ready. Raises `InputError`, and writes nothing."""
    peers = shared.begun if shared else ()
    config = with_saved_detections(config, peers)
    config, backend, specs = select_tasks(listed(tasks), config)
    specs = with_saved_domains(specs, config)
    if not shared:
        # In a comparison, a setting may be meant for only some of the variants.
        require_effect([config])
    cache = ReplyCache(shared.replies) if shared and shared.replies is not None else None
    untouched = shared.untouched if shared else UntouchedScores()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(backend.close)
        machines = stack.enter_context(_machines(config, backend))
        resources = await stack.enter_async_context(aclosing(Resources(config, cache)))
        resources.prompts |= saved_prompts(config, peers)
        strategy, selection, backup = map(config.build, ("search", "select", "backup"))
        skipped = unrunnable(specs, machines.backend, searching=strategy.branches)
        platform = machines.backend.check()
        if shared:
            skipped = {spec.task.id: NOT_COMPARABLE for spec in specs if not spec.branching} | skipped
        _refuse_unless_skipped(skipped, len(specs), config)
        agent = build_agent(config, resources)
        _check_budget(config, strategy, agent)
        warnings = tuple(_warnings(config, strategy, agent, platform))
        given = shared.warnings if shared else set()
        for warning in (each for each in warnings if each not in given):
            given.add(warning)
            logging.getLogger(__name__).warning("%s", warning)
        out = config.out or new_folder()
        starts = [*first_events(specs, config, platform, resources.prompts, out)]
        saved = matching(out, saved_journals(out), starts, config)
        offered = (part.build(config) for part in config.parts if part.kind == "exporter")
        exporters = [exporter for exporter in offered if exporter.prepare(starts, out, saved)]
        await resources.check(start.spec.task for start in starts)
        code = stack.enter_context(code_hashes(config, agent.policy))
        require_unedited(out, saved.values(), code, retry=config.retry_errors)
        starts = [start.model_copy(update={"code": code}) for start in starts]
        # A run that would start whatever this finds does not wait for it. It checks each task in its turn.
        if platform.check_untouched and not (saved or config.skip_unrunnable):
            async with machines.lease(platform) as leased:
                await leased.start()
                passing = await untouched.obstacles(starts, leased, config.envs)
            _refuse_unless_skipped(passing, len(specs), config)
        parts, limiter = (agent, strategy, selection, backup), resources.limiter
        yield Plan(
            config,
            out,
            starts,
            skipped,
            machines,
            platform,
            *parts,
            limiter,
            exporters,
            untouched,
            cache,
            warnings,
        )


def _warnings(config: Config, strategy: Strategy, agent: Agent, platform: Platform) -> Iterator[str]:
    if agent.judge.uses_desktop and strategy.branches and config.envs == 1 and platform.restore == "replay":
        yield ONE_DESKTOP
    if (steps := WorkEstimate(config, config, strategy, agent).longest_path) < config.max_steps:
        preset = ", or use --preset long" * strategy.scores_steps
        yield (
            f"This budget cannot take a path beyond step {steps:,}, although max_steps is "
            f"{config.max_steps:,}. If a task needs more, raise the budget{preset}."
        )


def _refuse_unless_skipped(reasons: dict[str, str], total: int, config: Config) -> None:
    if len(reasons) == total:
        refuse(reasons, total)
    elif not config.skip_unrunnable:
        refuse(reasons, total, SKIP)


def _machines(config: Config, backend: Backend) -> AbstractContextManager[Machines]:
    if not config.ray:
        return nullcontext(ThisMachine(backend))
    variables = backend.node_variables()
    if not find_spec("ray"):
        raise needs_extra("--ray", "ray")
    from alpha.runs.cluster.nodes import joined

    return joined(config, backend, variables)


def first_events(
    specs: list[TaskSpec], config: Config, platform: Platform, prompts: dict[Role, str], out: Path
) -> Iterator[Started]:
    """The first event of each task's journal."""
    settings = SavedSettings.model_validate(config.model_dump(mode="json", include={*config.in_effect}))
    usual = declared(config, platform)
    roles = {role: part for role, part in usual.roles.items() if role in ("policy", "grounder")}
    single = usual.model_copy(update={"branches": False, "scores_steps": False, "roles": roles})
    for spec in specs:
        task = spec.task.model_copy(update={"context": spec.task.context or platform.context})
        yield Started(
            version=VERSION,
            config=settings if spec.branching else settings.model_copy(update=ONE_ROLLOUT),
            declared=usual if spec.branching else single,
            spec=spec.model_copy(update={"task": task}),
            platform=platform.details,
            restore=platform.restore,
            no_fork=platform.no_fork,
            prompts=prompts,
            tasks=len(specs),
            task_file=_paths_to(spec, out),
        )


def _paths_to(spec: TaskSpec, out: Path) -> tuple[str, ...]:
    """One still holds if the run and the task are moved together, and the other if only the run is."""
    if not spec.folder:
        return ()
    file = spec.folder.resolve() / Path(spec.source).name
    return os.path.relpath(file, out.resolve()), str(file)


def _check_budget(config: Config, strategy: Strategy, agent: Agent) -> None:
    """A budget that cannot be measured, or that pays for no step, would give a figure that means nothing."""
    estimate = WorkEstimate(config, config, strategy, agent)
    prices = [estimate.prices[role] for role, usage in estimate.usage.items() if usage.input_tokens]
    for name in ("max_dollars", "cap_dollars"):
        if getattr(config, name) and None in prices:
            raise InputError(f"{name} needs a price for every model. Add [prices] to a --config file.")
    paying = any(part and part.uses_model for part in (agent.policy, agent.judge, agent.reflector))
    if (config.max_dollars or config.max_total_tokens) and not (prices or paying):
        remedy = "Use another budget or, for a part that records its own calls, declare uses_model = True."
        raise InputError(f"Local and simulated models use no tokens or dollars. {remedy}")
    least = config.chunk + strategy.scores_steps * agent.judge.calls([config.chunk] + [0] * config.anchor)
    if config.max_calls and config.max_calls < least:
        raise InputError(f"max_calls is {config.max_calls}, but one step of this search takes {least} calls.")
