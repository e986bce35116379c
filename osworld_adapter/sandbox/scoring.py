"""Score a sandbox as OSWorld's `DesktopEnv.evaluate` would, but raise for a dead desktop or a time-out."""

import asyncio
from contextlib import closing, suppress
from statistics import fmean
from typing import Any

from alpha.actions import Size
from alpha.envs.inspection import Check
from alpha.envs.scratch import Scratch
from osworld_adapter.client import CannotStart, GuestError, SandboxClient
from osworld_adapter.sandbox.recipe import Evaluator, TextRules
from osworld_adapter.sandbox.steps import perform
from osworld_adapter.worker.own_check import CheckError, OwnChecks, is_own
from osworld_adapter.worker.wording import Json, describe_check, shorten


class Scoring:
    """One evaluation of one desktop."""

    def __init__(self, evaluator: Evaluator, guest: SandboxClient, own: OwnChecks | None = None) -> None:
        self._evaluator, self._guest, self._own = evaluator, guest, own
        self._failed_commands: list[Json] = []
        self._made: dict[int, Json] = {}

    async def score(self, screen: Size, *, gave_up: bool) -> float:
        evaluator, scores = self._evaluator, []
        for step in evaluator.postconfig:
            try:
                self._failed_commands += await perform([step], self._guest, screen)
            except CannotStart as error:
                # It may be a file that the agent should have made.
                self._failed_commands.append({"metric": "postconfig", "found": str(error)})
        if gave_up or evaluator.func == ["infeasible"]:
            return float(gave_up and evaluator.func == ["infeasible"])
        for index in range(len(evaluator.func)):
            scores.append(score := await self._check(index))
            if score == (evaluator.conj == "or"):
                return score
        return max(scores) if evaluator.conj == "or" else fmean(scores)

    async def explain(self) -> list[Check]:
        """Scoring stops at the first check that decides the score, so the others are made now."""
        for index in sorted({*range(len(self._evaluator.func))} - self._made.keys()):
            with suppress(CheckError, GuestError):
                await self._check(index)
        return [Check(**fields) for fields in (*self._failed_commands, *self._made.values())]

    async def _check(self, index: int) -> float:
        evaluator = self._evaluator
        name, result, options = evaluator.func[index], evaluator.result[index], evaluator.options[index] or {}
        made = self._made.setdefault(index, {"metric": name})
        with closing(Scratch()) as scratch:
            arguments = []
            # The result and the expected file may have the same name.
            for number, getter in enumerate(filter(None, (result, evaluator.expected[index]))):
                (folder := scratch.path / "cache" / str(number)).mkdir(parents=True)
                arguments.append(await getter.get(self._guest, folder))
            made |= describe_check(name, result.model_dump(), arguments, options)
            try:
                score, output = await asyncio.to_thread(self._measure, name, arguments, options)
            except CheckError as error:
                made["output"] = shorten(error.output or str(error))
                raise
        made |= {"score": score, "output": shorten(output)}
        return score

    def _measure(self, name: str, arguments: list[Any], options: Json) -> tuple[float, str]:
        if self._own and is_own(name):
            return self._own.score(name, arguments, options)
        output, rules = arguments
        return float(TextRules.model_validate(rules).hold(name, output)), ""
