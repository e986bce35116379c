"""All that is settled and checked before a run starts anything or pays for anything."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from alpha.envs.backend import Backend, Platform, TaskSpec
from alpha.errors import InputError
from alpha.models.cache import ReplyCache
from alpha.models.estimate import estimate
from alpha.models.resources import Resources
from alpha.runs import plugins
from alpha.runs.config import Config
from alpha.runs.history import History, Started
from alpha.runs.tasks import refuse, select_tasks, unrunnable
from alpha.search.calls import Role
from alpha.search.events import Stop
from alpha.search.expansion import Agent, Search
from alpha.search.node import Node
from alpha.search.protocols import calls_of
from alpha.search.settings import ROLLOUTS

VERSION = version("agent-alpha")

Sources = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Plan:
    config: Config
    out: Path
    starts: list[Started]
    skipped: dict[str, str]
    """Why a task cannot run, by its id."""
    backend: Backend
    platform: Platform
    agent: Agent
    strategies: dict[str, Callable[[Search], Awaitable[tuple[Node, Stop]]]]
    export: Callable[[History], None] | None
    """Writes a finished task in OSWorld's layout."""


@asynccontextmanager
async def planned(tasks: Sources, config: Config, cache: ReplyCache | None = None) -> AsyncIterator[Plan]:
    """A plan whose models are ready, or else `InputError`. It writes nothing."""
    config, backend, specs = select_tasks([tasks] if isinstance(tasks, str | Path) else tasks, config)
    skipped, platform = unrunnable(specs, backend), backend.check()
    if len(skipped) == len(specs):
        refuse(skipped, len(specs))
    elif not config.skip_unrunnable:
        refuse(skipped, len(specs), "With --skip-unrunnable the others run, and these count as errors.")
    out = vacant(config.out or new_folder())
    results = config.result_dir or (out / "results" if config.provider else None)
    export = plugins.find("exporter", "osworld")(results, config, specs) if results else None
    async with aclosing(Resources(config, cache)) as resources:
        strategies = {name: plugins.find("strategy", name) for name in (config.search, "greedy")}
        agent = plugins.build_agent(config, resources)
        starts = [_start(spec, config, platform, resources.prompts) for spec in specs]
        _check_budget(config, agent)
        await resources.check(start.spec.task for start in starts)
        yield Plan(config, out, starts, skipped, backend, platform, agent, strategies, export)


def new_folder() -> Path:
    return Path("runs", datetime.now().strftime("%Y-%m-%d-%H%M%S-%f")[:-3])


def _start(spec: TaskSpec, config: Config, platform: Platform, prompts: dict[Role, str]) -> Started:
    if not spec.branching:
        config = config.model_copy(
            update={"search": "greedy", "reflect": False, "envs": 1, "iterations": None}
        )
    spec = spec.model_copy(update={"task": spec.task.model_copy(update={"context": platform.context})})
    return Started(
        version=VERSION,
        config=config,
        spec=spec,
        platform=platform.details,
        restore=platform.way_back,
        prompts=prompts,
    )


def _check_budget(config: Config, agent: Agent) -> None:
    """A budget that cannot be measured, or that pays for no step, would give a figure that means nothing."""
    roles = estimate(config).values()
    if config.max_dollars and any(role.cost_usd is None for role in roles):
        raise InputError("max_dollars needs a price for every model. See `prices`.")
    if (config.max_dollars or config.max_total_tokens) and not any(role.usage.input_tokens for role in roles):
        raise InputError("Local and simulated models use no tokens or dollars. Use another budget.")
    judged = config.search not in ROLLOUTS
    least = config.chunk + judged * calls_of(agent.judge, [config.chunk] + [0] * config.anchor)
    if config.max_calls and config.max_calls < least:
        raise InputError(f"max_calls is {config.max_calls}, but one step of this search takes {least} calls.")


def vacant(out: Path) -> Path:
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} exists and is not an empty folder. Choose another --out.")
    except OSError as error:
        raise InputError(f"Cannot save the run in {out}: {error.strerror}.") from None
    return out
