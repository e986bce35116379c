"""The policy `agent`: the user's own agent proposes each step, unmodified and in processes of its own."""

import asyncio
import hashlib
import re
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from alpha.actions import Size, Wait
from alpha.envs.settings import EnvironmentSettings
from alpha.errors import InputError
from alpha.models.resources import Resources
from alpha.models.settings import ModelSpec
from alpha.redaction import HIDDEN as HIDDEN_IN_ADDRESS
from alpha.redaction import without_secrets
from alpha.search.agent import Policy
from alpha.search.calls import Call, Failed, Usage
from alpha.search.records import Path, Proposal, Reflection, Task
from alpha.search.settings import Budgets
from osworld_adapter.agents.actions import actions_of, intent_in
from osworld_adapter.agents.advice import advice
from osworld_adapter.agents.memory import Memory
from osworld_adapter.agents.process import AgentFailed, Json, Process, TimedOut, first_process
from osworld_adapter.agents.settings import HIDDEN, AgentSettings
from osworld_adapter.agents.turns import LiveTurn, OutOfCalls, RepeatedTurn, Turn, require_no_key, state_of
from osworld_adapter.agents.usage import price_of
from osworld_adapter.agents.warnings import CHANGED, UNCOUNTED, Warnings
from osworld_adapter.vm.password import Password

WITH_TREE = ("a11y_tree", "screenshot_a11y_tree", "som")
MAX_REASONING, MAX_PROBLEM = 20_000, 1_000


class AgentPolicy(Policy):
    Settings = AgentSettings
    settings: AgentSettings
    uses_model = own_models = needs_guest = True
    implied_by = "agent"
    _first: Process
    _threads: list[str]
    _hash: str

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._config = config = resources.settings
        if not re.fullmatch(r"[\w.]+(?<!\.py):[\w.]+", self.settings.agent or ""):
            example = "For the class Agent in my/agent.py, that is my.agent:Agent."
            raise InputError(f"Name your agent's class or factory as --agent module:attribute. {example}")
        if HIDDEN in (arguments := str(self.settings.agent_args)) or HIDDEN_IN_ADDRESS.search(arguments):
            raise InputError(
                "A key or an address in this run's agent_args was never saved. Give --agent-args again."
            )
        self._screen: Size = EnvironmentSettings.of(config).screen
        self._password = Password(getattr(config, "client_password", None) or "")
        self._memories: dict[str, Memory] = {}
        self._warnings, self._limiter = Warnings(), resources.limiter
        resources.held.append(self._running())

    async def propose(self, call: Call, path: Path, reflection: Reflection | None) -> Proposal | None:
        said = advice(call, path, reflection) if self.settings.agent_advice else ""
        id = hashlib.sha256(call.key.model_dump_json().encode()).hexdigest()[:16]
        turn = Turn(id=id, advice=said, seed=call.random().getrandbits(32))
        name = str(self.settings.agent)
        live = LiveTurn(name, call, turn, path.observation, self._config, self._password, self._require_price)
        try:
            proposal = await self._predict(live, path)
        except AgentFailed as error:
            self._failed(live, error)
        except OutOfCalls:
            pass
        except asyncio.CancelledError:
            live.cancel()
            raise
        else:
            self._limiter.note_outcome(call.key, None)
            return proposal
        finally:
            live.abandon()
        return None

    def code_hashes(self) -> dict[str, str]:
        return {f"agent {self.settings.agent}": self._hash}

    def forget(self, task: Task) -> None:
        if memory := self._memories.pop(task.id, None):
            memory.close()

    def _require_price(self, model: ModelSpec) -> None:
        """Its models are known only now. Without a price, a budget would end the search by a guess."""
        budgeted = Budgets.of(self._config).max_dollars or self._config.cap_dollars
        if budgeted and price_of(model, Usage(), self._config.prices) is None:
            raise self._limiter.halt(f"a limit in dollars needs [prices] for the agent's model {model.model}")

    def _failed(self, live: LiveTurn, error: AgentFailed) -> None:
        if live.failure and live.account_refused:
            raise self._limiter.halt(f"the agent's key or account was refused ({live.failure})") from None
        if live.failure:
            self._limiter.note_outcome(live.call.key, AgentFailed(live.failure))
        problem = str(error)
        if isinstance(error, TimedOut) and self._threads:
            problem += (
                f". It may be waiting for {self._threads[0]}, a thread from its import, which no fork has"
            )
        shown = self._shown(problem)[:MAX_PROBLEM]
        live.call.fail(Failed(key=live.call.key, problem=shown, traceback=self._shown(error.traceback)))

    async def _predict(self, live: LiveTurn, path: Path) -> Proposal:
        call, memory = live.call, self._memory(live.call.task)
        process = await memory.fork(path)
        arguments = self._arguments(call.task, path, live.turn, repeating=False)
        result = await process.perform("predict", arguments, live.answer, self.settings.agent_timeout)
        try:
            if not (live.requests or live.unseen):
                live.count_unknown_call()
            reasoning = self._shown(result["reasoning"])
            # Some agents say DONE when they cannot reach their model.
            if live.failure:
                raise AgentFailed(f"its last request failed: {live.failure}", reasoning)
            words = [require_no_key(self._password.hide(action)) for action in result["actions"]]
            if not (words or live.acted):
                raise AgentFailed("it returned no action", reasoning)
            actions = actions_of(words, path.observation.screenshot.size) or [Wait(seconds=0)]
        except BaseException:
            process.close()
            raise
        repeatable = not live.unseen and bool(live.requests or not result["opaque"])
        live.turn = turn = live.turn.model_copy(update={"actions": words, "repeatable": repeatable})
        memory.keep(turn.id, process, repeatable=repeatable)
        self._warnings.note(live, words, advised=result["advised"])
        state = turn.model_dump(mode="json")
        return Proposal(actions=tuple(actions), intent=intent_in(reasoning), reasoning=reasoning, state=state)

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
        if repeated.asked_otherwise:
            self._warnings.give_once(CHANGED)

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
                loaded = await self._first.perform(
                    "load", {"name": name}, _no_desktop, self.settings.agent_timeout
                )
                (await self._built()).close()
            except AgentFailed as error:
                places = re.findall(r'File "([^<].*)", (line \d+)', error.traceback)
                place = "".join(f" ({file}, {line})" for file, line in places[-1:])
                problem = self._shown(f"{error}{place}")
                raise InputError(f"Cannot build the agent {name} in {found}: {problem}") from None
            self._threads, self._hash, self.acts = loaded["threads"], loaded["hash"], self._declared["acts"]
            for host in self._declared["uncounted"]:
                self._warnings.give_once(UNCOUNTED, host)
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
