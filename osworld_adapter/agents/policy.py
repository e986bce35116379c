"""The policy `agent`: the user's own agent proposes each step, unmodified and in processes of its own."""

import hashlib
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from alpha.actions import Size, Wait
from alpha.envs.settings import EnvironmentSettings
from alpha.errors import InputError
from alpha.models.resources import Resources
from alpha.redaction import without_secrets
from alpha.search.agent import Policy
from alpha.search.calls import Call, Called, Failed
from alpha.search.records import Path, Proposal, Reflection, Task
from osworld_adapter.agents.actions import actions_of, intent_in
from osworld_adapter.agents.advice import advice
from osworld_adapter.agents.memory import Memory
from osworld_adapter.agents.process import AgentFailed, Json, Process, first_process
from osworld_adapter.agents.settings import HIDDEN, AgentSettings
from osworld_adapter.agents.turns import LiveTurn, OutOfCalls, RepeatedTurn, Turn, state_of
from osworld_adapter.agents.warnings import Warnings
from osworld_adapter.vm.password import Password

WITH_TREE = ("a11y_tree", "screenshot_a11y_tree", "som")
MAX_REASONING = 20_000


class AgentPolicy(Policy):
    Settings = AgentSettings
    settings: AgentSettings
    uses_model = own_models = needs_guest = True
    implied_by = "agent"
    _first: Process

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._config = config = resources.settings
        if not self.settings.agent or ":" not in self.settings.agent:
            raise InputError("Name your agent's class or factory as --agent module:attribute.")
        if HIDDEN in str(self.settings.agent_args):
            raise InputError("A key in this run's agent_args was never saved. Give --agent-args again.")
        self._screen: Size = EnvironmentSettings.of(config).screen
        self._password = Password(getattr(config, "client_password", None) or "")
        self._memories: dict[str, Memory] = {}
        self._warnings = Warnings()
        resources.held.append(self._running())

    async def propose(self, call: Call, path: Path, reflection: Reflection | None) -> Proposal | None:
        said = advice(call, path, reflection) if self.settings.agent_advice else ""
        id = hashlib.sha256(call.key.model_dump_json().encode()).hexdigest()[:16]
        live = LiveTurn(
            call,
            Turn(id=id, advice=said, seed=call.random().getrandbits(32)),
            path.observation,
            self._config,
            self._password,
        )
        try:
            return await self._predict(live, path)
        except AgentFailed as error:
            problem, traceback = (
                without_secrets(self._password.hide(text)) for text in (str(error), error.traceback)
            )
            call.fail(Failed(key=call.key, problem=problem[:1000], traceback=traceback))
        except OutOfCalls:
            pass
        finally:
            live.abandon()
        return None

    def forget(self, task: Task) -> None:
        if memory := self._memories.pop(task.id, None):
            memory.close()

    async def _predict(self, live: LiveTurn, path: Path) -> Proposal:
        call, turn, memory = live.call, live.turn, self._memory(live.call.task)
        process = await memory.fork(path)
        arguments = self._arguments(call.task, path, turn, repeating=False)
        result = await process.perform("predict", arguments, live.answer, self.settings.agent_timeout)
        try:
            seen = bool(live.requests) and not result["unseen"]
            if not seen:
                # Whatever it asked counts as one call of unknown cost.
                if not call.claim():
                    raise OutOfCalls
                call.record(Called(key=call.for_turn(live.requests).key, model=str(self.settings.agent)))
            words, reasoning = (
                [*map(self._password.hide, result["actions"])],
                self._shown(result["reasoning"]),
            )
            # Some agents say DONE when they cannot reach their model.
            if live.failure:
                raise AgentFailed(f"its last request failed: {live.failure}", reasoning)
            if not (words or live.acted):
                raise AgentFailed("it returned no action", reasoning)
            actions = actions_of(words, path.observation.screenshot.size) or [Wait(seconds=0)]
        except BaseException:
            process.close()
            raise
        turn = turn.model_copy(update={"actions": words, "repeatable": not result["unseen"]})
        memory.keep(turn.id, process, repeatable=seen)
        self._warnings.note(live, words, advised=result["advised"])
        return Proposal(
            actions=tuple(actions),
            intent=intent_in(reasoning),
            reasoning=reasoning,
            state=turn.model_dump(mode="json"),
        )

    def _memory(self, task: Task) -> Memory:
        return self._memories.setdefault(task.id, Memory(self._built, partial(self._repeat, task)))

    async def _repeat(self, task: Task, process: Process, path: Path, turn: Turn) -> None:
        if not turn.repeatable:
            process.close()
            raise AgentFailed("it used a connection whose replies cannot be journaled")
        repeated, arguments = (
            RepeatedTurn(turn, self._password),
            self._arguments(task, path, turn, repeating=True),
        )
        result = await process.perform("predict", arguments, repeated.answer, self.settings.agent_timeout)
        try:
            repeated.require_same(result["actions"])
        except AgentFailed:
            process.close()
            raise

    def _arguments(self, task: Task, path: Path, turn: Turn, *, repeating: bool) -> Json:
        given = {"instruction": task.instruction, "state": state_of(path.observation, self._password)}
        return given | {"advice": turn.advice, "seed": turn.seed, "repeating": repeating}

    def _shown(self, text: str) -> str:
        return without_secrets(self._password.hide(text))[:MAX_REASONING]

    async def _built(self) -> Process:
        process = await self._first.fork()
        arguments = {"arguments": self.settings.agent_args, "screen": self._screen}
        self._declared = await process.perform("build", arguments, _no_desktop, self.settings.agent_timeout)
        return process

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        """Raises `InputError` unless the agent can be imported and built."""
        name, python = self.settings.agent, self.settings.agent_python or sys.executable
        if not (found := shutil.which(python)):
            raise InputError(f"There is no Python at {python}.")
        async with first_process(found) as self._first:
            try:
                await self._first.perform("load", {"name": name}, _no_desktop, self.settings.agent_timeout)
                (await self._built()).close()
            except AgentFailed as error:
                raise InputError(
                    f"Cannot build the agent {name} in {found}: {self._shown(str(error))}"
                ) from None
            if self._declared["action_space"] == "computer_13":
                hint = """Add "action_space": "pyautogui" to --agent-args."""
                raise InputError(
                    f"The agent {name} uses the action space computer_13, which is not supported. {hint}"
                )
            wants_tree = self._declared["observation_type"] in WITH_TREE
            self.reads_elements = self.reads_xml = wants_tree or self._config.observation != "screenshot"
            try:
                yield
            finally:
                for memory in self._memories.values():
                    memory.close()


async def _no_desktop(message: Json) -> Json:
    raise AgentFailed("it used its env before predict(), when there is no desktop yet")
