"""The judges of a trial: each name or prompt with each model, and otherwise a run's own settings."""

import hashlib
import inspect
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alpha.benchmark.cases import RECORDED
from alpha.errors import InputError
from alpha.models.rate_limiter import RateLimiter
from alpha.models.resources import Resources
from alpha.models.settings import LOCAL
from alpha.record import Record
from alpha.rescore.saved_models import only_the_role
from alpha.runs.agent import build_part
from alpha.runs.assembly import settings_of
from alpha.runs.config import Config, require_effect, restricted, validated
from alpha.runs.estimate import require_price, typical_price
from alpha.runs.registry import KINDS, load, registered
from alpha.runs.resume import require_secrets
from alpha.search.agent import Judge
from alpha.store.history import VERSION, Started

Change = dict[str, str | None]


class JudgeDescription(Record):
    """What a trial saves about a judge."""

    judge: str
    model: str | None
    prompt: str | None
    """The text of its instructions."""


@dataclass(frozen=True)
class TrialJudge:
    part: Judge
    described: JudgeDescription
    limiter: RateLimiter
    price: float | None
    """Of a typical call."""
    identity: str | None
    """A hash of all that its verdicts depend on. None if they are free, or if that cannot be known."""


@dataclass(frozen=True)
class JudgeChoices:
    """What the user asked to try."""

    judges: Sequence[str] = ()
    prompts: Sequence[str] = ()
    models: Sequence[str] = ()

    def changes(self, own: str | None, prompted: str | None, *, again: bool) -> dict[str, Change]:
        """The settings of each judge, by its name. With no name or prompt given, it is the run's `own`."""
        for names in ([RECORDED, *self.judges, *self.prompts], [*self.models]):
            if twice := [name for name in names if names.count(name) > 1]:
                raise InputError(f"{twice[0]} is given twice.")
        changes: dict[str, Change] = {name: {"judge": name} for name in self.judges}
        changes |= {file: {"judge": prompted, "judge_prompt": file} for file in self.prompts}
        if not self.models:
            return changes or {"again" if again else LOCAL: {"judge": own}}
        if not changes:
            alone = again and len(self.models) == 1
            return {"again" if alone else model: {"judge": own, "model": model} for model in self.models}
        crossed = {}
        for name, change in changes.items():
            # Only a judge that the user named may be imported.
            free = name in self.judges and load("judge", name).cls.uses_model is False
            for model in (models := self.models[:1] if free else self.models):
                crossed[f"{name} ({model})" if len(models) > 1 else name] = change | {"model": model}
        return crossed


@asynccontextmanager
async def build_judges(
    started: Started | None,
    choices: JudgeChoices,
    flags: Mapping[str, Any],
    *,
    elements: bool,
    width: int = 2,
) -> AsyncIterator[dict[str, TrialJudge]]:
    """All are checked before any is asked. They share one rate limit and one cap."""
    recorded = started and started.declared.roles.get("judge")
    if (
        started
        and {"headers", "judge_headers"} & {*started.declared.secrets}
        and not (choices.models or "headers" in flags)
    ):
        logging.getLogger(__name__).warning("The run had --headers, which are not saved. None will be sent.")
    # A judge that was the default for want of a chat model gives way to the one for --model.
    usual = recorded.part if recorded and recorded.model != LOCAL else None
    own = (started.config.judge if started else None) or usual
    prompts = started.prompts if started else {}
    changes = choices.changes(own, own if "judge" in prompts else None, again=bool(started))
    async with AsyncExitStack() as stack:
        built: dict[str, TrialJudge] = {}
        configs, limiter = [], None
        for name, change in changes.items():
            # The current folder is on the path, so the module could be one that came with the run.
            if ":" in (named := change["judge"] or "") and named not in choices.judges:
                raise InputError(f"The run's judge would be imported. If you trust it, give --judge {named}.")
            configs.append(config := _config(started, {**flags, **change}))
            resources = await stack.enter_async_context(aclosing(Resources(config)))
            resources.limiter = limiter = limiter or resources.limiter
            if not (choices.judges or choices.prompts) and "judge" in prompts:
                resources.prompts["judge"] = prompts["judge"]
            needs_elements = config.observation in ("accessibility", "both")
            if not elements and (needs_elements or config.part("judge").cls.reads_elements):
                raise InputError(
                    f"{name} would read the accessibility tree, which not all of these sets have."
                )
            built[name] = _trial_judge(config.model_copy(update={"width": width}), resources)
            await resources.check()
        require_effect(configs)
        yield built


def _config(started: Started | None, overrides: dict[str, Any]) -> Config:
    if not started:
        return validated(overrides)
    # A simulator has judges of its own, with its settings.
    kinds = ["judge", "env"] if started.simulated and ":" not in started.config.env else ["judge"]
    # An installed strategy still chooses its default judge.
    kinds += ["search"] if started.config.search in registered(KINDS["search"].group).names else []
    require_secrets(
        started, config := restricted(dict(started.config), kinds, only_the_role("judge", started, overrides))
    )
    return config


def _trial_judge(config: Config, resources: Resources) -> TrialJudge:
    part, spec = config.part("judge"), config.for_role("judge")
    judge = build_part("judge", config, resources)
    if judge.uses_desktop:
        logging.getLogger(__name__).warning(
            "A trial has only saved screens, so the %s takes no action in it, as it would in a run.", part
        )
    prompt, identity = resources.prompts.get("judge"), None
    # A judge of the user's own may depend on any file, so only the built-in ones are cached.
    if prompt is not None and part.cls.__module__.startswith("judges."):
        package = Path(inspect.getfile(part.cls)).parent
        files = [file.read_bytes() for file in sorted(package.rglob("*.*")) if file.suffix != ".pyc"]
        shown = config.model_dump_json(
            include={"observation", "image_size", "max_reply_tokens", *settings_of([part])}
        )
        request = spec._replace(api_key_env=None, headers=())
        identity = hashlib.sha256(
            repr((VERSION, part.name, files, prompt, request, shown)).encode()
        ).hexdigest()
    require_price(config, price := typical_price(config, "judge", judge))
    model = None if spec.model == LOCAL or judge.uses_model is False else spec.model
    return TrialJudge(
        judge,
        JudgeDescription(judge=part.name, model=model, prompt=prompt),
        resources.limiter,
        price,
        identity,
    )
