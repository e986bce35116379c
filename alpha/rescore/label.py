"""Label a saved run's siblings by rollouts. The search is over, and its score does not change."""

import random
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alpha.envs.backend import Backend, Platform
from alpha.envs.settings import TaskSettings
from alpha.errors import ELSEWHERE, InputError, trying_to
from alpha.models.resources import Resources
from alpha.record import Record
from alpha.replies.proposals import MAX_TARGETS
from alpha.rescore.environment import forks_where_possible, scoring_pool
from alpha.rescore.rollouts import FIRST_ROUND, SiblingRollouts
from alpha.rescore.saved_models import only_the_role
from alpha.runs.agent import build_part
from alpha.runs.assembly import changeable, settings_of
from alpha.runs.config import Config, restricted
from alpha.runs.estimate import require_price, typical_price
from alpha.runs.registry import installed
from alpha.runs.resume import require_secrets
from alpha.runs.tasks import require_runnable, whole_id
from alpha.search.agent import Policy
from alpha.search.calls import Called, Cancelled
from alpha.search.node import Node
from alpha.store.findings import rollout_values
from alpha.store.folder import locked
from alpha.store.history import History, Started, representative
from alpha.store.journal import Journal
from alpha.store.labels import LabelEvent, LabelSettings
from alpha.store.runs import journals, undamaged
from alpha.store.siblings import sibling_sets
from alpha.store.summary import total_cost

# What a rollout's outcome depends on, besides the policy's own settings and its prompt.
DEFINING = ("max_steps", "observation", "image_size", "coordinates", "grounder_model")


class LabelForecast(Record):
    """The most that is left to do."""

    sets: int
    siblings: int
    fewest_rollouts: int
    most_rollouts: int
    model_calls: int
    """If every rollout were needed and ran to `max_steps`, with no retries."""
    cost_usd: float | None
    restore: str


@dataclass(frozen=True)
class Labelling:
    run: Path
    outputs: Path | None
    sets: dict[Journal, list[list[int]]]
    """The node ids of each set."""
    most: int
    config: Config
    backend: Backend
    platform: Platform
    resources: Resources
    policy: Policy

    @property
    def settings(self) -> LabelSettings:
        config, spec = self.config, self.config.for_role("policy")
        values = config.model_dump(mode="json", include={*DEFINING, *settings_of([config.part("policy")])})
        values |= {"policy": config.part("policy").name, "prompt": self.resources.prompts.get("policy")}
        values |= {"model": config.policy_model or spec.model, "effort": spec.effort, **spec.body}
        return LabelSettings(settings=values)

    @property
    def price_per_step(self) -> float | None:
        config = self.config
        policy, grounder = (
            typical_price(config, "policy", self.policy),
            typical_price(config, "grounder", None),
        )
        return total_cost(
            [policy and policy * self.policy.calls_per_step, grounder if config.grounder_model else 0]
        )

    def forecast(self) -> LabelForecast:
        fewest = most = steps = 0
        for journal, sets in self.sets.items():
            values = rollout_values(history := journal.read(screens=False))
            for node in (history.tree.nodes[id] for ids in sets for id in ids):
                done, limit = values[node].rollouts if node in values else 0, 1 if node.ending else self.most
                fewest += max(min(FIRST_ROUND, limit) - done, 0)
                most += (left := max(limit - done, 0))
                steps += 0 if node.ending else left * max(self.config.max_steps - node.depth, 0)
        every, price = [ids for sets in self.sets.values() for ids in sets], self.price_per_step
        return LabelForecast(
            sets=len(every),
            siblings=sum(map(len, every)),
            fewest_rollouts=fewest,
            most_rollouts=most,
            model_calls=steps * (self.policy.calls_per_step + MAX_TARGETS * bool(self.config.grounder_model)),
            cost_usd=price and round(price * steps, 10),
            restore=self.platform.restore,
        )

    async def perform(self, watch: Callable[[str], None]) -> None:
        """`watch` is given a task's id after each of its sets. Raises `Halt` at a cap."""
        with trying_to("save the labels", ELSEWHERE):
            (folder := (self.outputs or self.run) / "labels").mkdir(exist_ok=True)
        with locked(folder / "lock"):
            for event in (
                each
                for j in journals(self.run, self.outputs, labelling=True)
                for each in j.read(screens=False).labels
            ):
                if isinstance(event, Called | Cancelled):
                    self.resources.limiter.count(event)
            await self.backend.start()
            for journal, sets in self.sets.items():
                await self._label_task(journal, sets, watch)

    async def _label_task(
        self, journal: Journal, sets: list[list[int]], watch: Callable[[str], None]
    ) -> None:
        def save(event: LabelEvent) -> None:
            with trying_to("save the labels", ELSEWHERE):
                journal.labels.append(event, durably=isinstance(event, Called) and not event.free)

        history = journal.read()
        with trying_to("save the labels", ELSEWHERE):
            journal.labels.open()
        if not history.labels:
            save(self.settings)
        spec, elements = history.started.located(self.run), bool(history.tree.root.observation.elements)
        async with scoring_pool(self.backend, self.platform, self.config, spec, elements=elements) as pool:
            limits = self.config.max_steps, self.most
            rollouts = SiblingRollouts(history, pool, self.policy, self.resources.limiter, *limits, save)
            for ids in sets:
                await rollouts.label([history.tree.nodes[id] for id in ids])
                watch(spec.task.id)
        self.policy.forget(spec.task)


def judged_sets(history: History) -> list[Sequence[Node]]:
    return [each.nodes for each in sibling_sets(history) if each.expanded and len(each.nodes) > 1]


@asynccontextmanager
async def labelling(
    run: Path, outputs: Path | None, flags: Mapping[str, Any], *, sets: int | None, most: int
) -> AsyncIterator[Labelling]:
    """Check everything, and yield the work. Raises `InputError`, and starts nothing."""
    flags, saved = {**flags}, journals(run, outputs, labelling=True)
    ids = [journal.started().spec.task.id for journal in saved]
    wanted = {whole_id(start, ids) for start in TaskSettings(id=flags.pop("id", "all")).ids} or {*ids}
    config = _config(started := representative(journal.started() for journal in saved), flags)
    found, starts, elements = [], {}, True
    for journal, history in undamaged(j for j, id in zip(saved, ids, strict=True) if id in wanted):
        # An unfinished task's tree may yet be given up, and its labels with it.
        if history.ended.status == "scored" and history.started.spec.branching:
            # A sibling that has no step left would fail only for that.
            within = (
                nodes
                for nodes in judged_sets(history)
                if all(n.ending or n.depth < config.max_steps for n in nodes)
            )
            found += [(journal, [node.id for node in nodes]) for nodes in within]
            starts[journal], elements = (
                history.started,
                elements and bool(history.tree.root.observation.elements),
            )
    if not found:
        raise InputError(
            f"{run} has no finished task in which siblings were judged together, within --max-steps."
        )
    chosen: dict[Journal, list[list[int]]] = {}
    for index in sorted(random.Random(0).sample(range(len(found)), len(found))[:sets]):
        chosen.setdefault(found[index][0], []).append(found[index][1])
    async with AsyncExitStack() as stack:
        stack.push_async_callback((backend := config.build("env")).close)
        platform = require_runnable([starts[journal].located(run) for journal in chosen], backend)
        resources = await stack.enter_async_context(aclosing(Resources(config)))
        same_policy = config.part("policy").name == started.declared.roles["policy"].part
        if same_policy and "policy" in started.prompts and "policy_prompt" not in flags:
            resources.prompts["policy"] = started.prompts["policy"]
        policy = build_part("policy", config, resources)
        work = Labelling(run, outputs, chosen, most, config, backend, platform, resources, policy)
        for journal in saved:
            _require_same(journal.read(screens=False).labels[:1], work.settings)
        require_price(config, work.price_per_step)
        await resources.check(starts[journal].spec.task for journal in chosen)
        # The user's own agent declares these only once it has been built.
        if not elements and (policy.reads_elements or config.observation != "screenshot"):
            raise InputError("This policy would read the accessibility tree, which the run did not record.")
        if policy.acts:
            raise InputError(
                "An agent that takes an env acts inside predict(), which a rollout cannot record."
            )
        yield work


def _config(started: Started, flags: dict[str, Any]) -> Config:
    if started.is_replay:
        raise InputError("This is a replay, which has no siblings and no policy.")
    fixed = settings_of(installed("env")).keys() - changeable(installed("env")) | {
        "screen_width",
        "screen_height",
    }
    for name in flags.keys() & fixed:
        raise InputError(f"A run is labelled in its own environment, so {name} cannot be given.")
    part = started.declared.roles["policy"].part
    if getattr(started.config, "agent", None) and not flags.keys() & {"agent", "policy"}:
        raise InputError(
            f"The run's agent would be imported. If you trust it, give --agent {started.config.agent}."
        )
    # The default policy gives way to the one for another --model.
    policy = {"policy": started.config.policy or (None if "model" in flags else part)}
    overrides = policy | only_the_role("policy", started, forks_where_possible(started, flags))
    require_secrets(started, config := restricted(dict(started.config), ["env", "policy"], overrides))
    return config


def _require_same(first: Sequence[object], settings: LabelSettings) -> None:
    for saved in (each.settings for each in first if isinstance(each, LabelSettings)):
        now = settings.settings
        if changed := [name for name in saved | now if saved.get(name) != now.get(name)]:
            earlier = (
                "another prompt" if name == "prompt" else f"{name}={saved.get(name)}" for name in changed
            )
            raise InputError(
                f"The labels that are saved came from rollouts with {' and '.join(earlier)}. "
                "Give the same settings, or keep the new labels apart with --out DIR."
            )
