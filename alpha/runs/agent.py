"""Build a run's policy, judge and reflector, and describe its parts for the journal."""

from typing import Any

from alpha.envs.backend import Platform
from alpha.errors import InputError
from alpha.models.resources import Resources
from alpha.models.settings import LOCAL
from alpha.parts import marked
from alpha.policies.deduplication import Deduplicator
from alpha.policies.merging import same_outcome
from alpha.runs.config import Config
from alpha.search.agent import Agent
from alpha.search.calls import Role
from alpha.store.history import Declared, RolePart


def build_part(role: Role, config: Config, resources: Resources) -> Any:
    part, spec, env = config.part(role), config.for_role(role), config.part("env")
    if env.cls.simulated and spec.model != LOCAL:
        raise InputError("Simulated tasks have a simulated policy and judge, and take no model.")
    if env.cls.simulated and part.cls.uses_model and getattr(part.cls, "uses_desktop", False):
        raise InputError(f"The {part} is not simulated, since simulated tasks hide nothing for it to find.")
    built = part.build(config, resources)
    if (file := config.prompt_file(role)) and role not in resources.prompts:
        remedy = f" Set --model or --{role}-model to a chat model." * (spec.model == LOCAL)
        raise InputError(f"The {role} {part.name!r} reads no prompt, so {file} would not be used.{remedy}")
    return built


def build_agent(config: Config, resources: Resources) -> Agent:
    # A simulated proposal has no point, so nothing is ever embedded.
    embedder = resources.embedder if config.dedup and not config.part("env").cls.simulated else None
    policy, judge = build_part("policy", config, resources), build_part("judge", config, resources)
    reflector = build_part("reflector", config, resources) if config.reflect else None
    if not config.dedup:
        return Agent(policy, judge, reflector, None)
    return Agent(policy, judge, reflector, Deduplicator(embedder).duplicates_async, same_outcome)


def active_roles(config: Config) -> dict[Role, RolePart]:
    """The roles that this run's strategy asks anything of, and what plays each."""
    strategy, env = config.part("search").cls, config.part("env")
    asked: dict[Role, bool] = {
        "policy": True,
        "judge": strategy.scores_steps or strategy.branches,
        "reflector": (strategy.scores_steps or strategy.reviews) and config.reflect,
    }
    roles = {}
    for role in filter(asked.get, asked):
        part, model = config.part(role), "+".join(spec.model for spec in config.all_for_role(role))
        if model == LOCAL or part.cls.uses_model is False or getattr(part.cls, "own_models", False):
            model = env.name if part.cls in env.cls.substitutes.values() else part.name
        roles[role] = RolePart(part=part.name, model=model, records_cost=part.cls.uses_model is not None)
    if config.grounder_model:
        roles["grounder"] = RolePart(part="grounder", model=config.grounder_model, records_cost=True)
    return roles


def declared(config: Config, platform: Platform) -> Declared:
    strategy, fields = config.part("search").cls, config.in_effect
    given = (name for name, value in config.given.items() if value and name in fields)
    return Declared(
        branches=strategy.branches,
        scores_steps=strategy.scores_steps,
        reads_answer=platform.reads_answer,
        viewable=platform.viewable,
        roles=active_roles(config),
        may_change=tuple(name for name, field in fields.items() if marked(field, "may_change")),
        secrets=tuple(name for name in given if marked(fields[name], "secret")),
    )
