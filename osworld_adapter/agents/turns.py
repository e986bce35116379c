"""One `predict`: what the agent asks of the host meanwhile, as it happens or from the record of it."""

import base64
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import JsonValue

from alpha.models.connection import refuses_account
from alpha.models.settings import ModelSettings, ModelSpec
from alpha.record import Record
from alpha.redaction import without_secrets, without_setting
from alpha.search.calls import UNKNOWN_CALL, Call, Called, Cancelled, Usage
from alpha.search.records import Observation, Proposal
from osworld_adapter.agents.actions import action_of
from osworld_adapter.agents.process import AgentFailed, Json
from osworld_adapter.agents.usage import model_of, price_of, usage_in
from osworld_adapter.elements import unpack
from osworld_adapter.vm.password import Password

MAX_PROBLEM = 500
MAX_RETRIES = 50


class OutOfCalls(Exception):
    """The task's budget allows no further request."""


class Turn(Record):
    """All that one `predict` was given. It is its proposal's `state`, from which the memory is rebuilt."""

    id: str
    advice: str
    seed: int
    responses: list[tuple[str, dict[str, JsonValue]]] = []
    """Each with the digest of its request."""
    answers: list[dict[str, JsonValue]] = []
    """What its `env` was told, in order."""
    actions: list[str] = []
    repeatable: bool = True
    """False if it may have had input that is not recorded here."""


def state_of(observation: Observation, password: Password) -> Json:
    tree = unpack(observation.packed_xml)
    screenshot = base64.b64encode(observation.screenshot.png).decode()
    return {"screenshot": screenshot, "tree": tree and password.show(tree)}


def without_keys(text: str) -> str:
    """Only those from `agent_args`. Anything else that looks like a secret may be the task's own."""
    return without_setting("agent_args", text)


def require_no_key(action: str) -> str:
    if without_keys(action) != action:
        hint = "If it is the VM's password, give it as --client-password too"
        raise AgentFailed(f"its action holds a secret from --agent-args, which would be saved. {hint}")
    return action


def _hidden(value: Any, password: Password) -> Any:
    """An agent may know the VM's password, and its model may write it."""
    return _each_text(value, password.hide)


def _shown(value: Any, password: Password) -> Any:
    return _each_text(value, password.show)


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {
            name: inner if name == "screenshot" else _each_text(inner, change)
            for name, inner in value.items()
        }
    return change(value) if isinstance(value, str) else value


@dataclass
class LiveTurn:
    """Counts the agent's requests, runs its programs, and notes both in `turn`."""

    name: str
    """The agent's."""
    call: Call
    turn: Turn
    observation: Observation
    settings: ModelSettings
    password: Password
    admit: Callable[[ModelSpec], None]
    """Raises if this model may not be asked."""
    acted: bool = False
    unseen: bool = False
    """Whether it has made a connection that cannot be watched."""
    account_refused: bool = False
    requests: int = 0
    greedy: bool = False
    """Whether some request asked for a temperature of 0."""
    failure: str | None = None
    """Why the latest request failed, if it did."""
    _open: dict[int, tuple[Json, Called, float]] = field(default_factory=dict)

    async def answer(self, message: Json) -> Json:
        match message.pop("kind"):
            case "request":
                return self._request(message)
            case "response":
                self._response(**message)
                await self.call.flush()
                return {}
            case "connection":
                self.unseen = True
                self.count_unknown_call()
                return {}
            case "run":
                answer = await self._run(message)
            case _:
                answer = state_of(self.observation, self.password)
        self.turn.answers.append(_hidden(answer, self.password))
        return answer

    def cancel(self) -> None:
        while self._open:
            _, (_, called, _) = self._open.popitem()
            self.call.cancel(Cancelled(key=called.key, estimate=UNKNOWN_CALL))

    def abandon(self) -> None:
        """A request that is still under way may be billed."""
        for number in [*self._open]:
            self._response(number, error="the agent was stopped while it waited for the reply")

    def count_unknown_call(self) -> None:
        if not self.call.claim():
            raise OutOfCalls
        self.call.record(Called(key=self.call.for_turn(-1).key, model=self.name))

    def _request(self, request: Json) -> Json:
        key, digest = self.call.for_turn(self.requests).key, request["digest"]
        self.requests += 1
        self.greedy |= request["temperature"] == 0
        # Before a resume it may have had another number, after a retry or in another thread.
        keys = (self.call.for_turn(number).key for number in range(self.requests + MAX_RETRIES))
        if earlier := next(filter(None, (self.call.recall(each, 0, digest) for each in keys)), None):
            self.turn.responses.append(
                (digest, response := json.loads(earlier.tools) | {"text": earlier.reply})
            )
            self.failure = None
            return {"response": _shown(response, self.password)}
        self.admit(model_of(request))
        if not self.call.claim():
            raise OutOfCalls
        self._open[request["number"]] = (
            request,
            Called(key=key, model=model_of(request).model),
            time.monotonic(),
        )
        return {}

    def _response(self, number: int, response: Json | None = None, error: str = "") -> None:
        request, called, began = self._open.pop(number)
        fields: Json = {"seconds": round(time.monotonic() - began, 3)}
        if response:
            response = _each_text(_hidden(response, self.password), without_keys)
            self.account_refused = response["status"] >= 400 and refuses_account(
                response["status"], response.get("text", "")
            )
            if response["status"] >= 400:
                response = {name: without_secrets(v) if name == "text" else v for name, v in response.items()}
                error = f"HTTP {response['status']}: {response.get('text', '')}"
                fields |= {"usage": Usage(), "cost_usd": 0}
            self.turn.responses.append((request["digest"], response))
        self.failure = without_secrets(error)[:MAX_PROBLEM] or None
        if self.failure:
            fields |= {"failed": True, "problem": self.failure}
        elif response and "text" in response:
            usage, rest = usage_in(response["text"]), {name: response[name] for name in ("status", "type")}
            cost = price_of(model_of(request), usage, self.settings.prices)
            fields |= {"usage": usage, "cost_usd": cost, "wording": request["digest"]}
            fields |= {"reply": response["text"], "tools": json.dumps(rest)}
        self.call.record(called.model_copy(update=fields))

    async def _run(self, program: Json) -> Json:
        if not self.call.act:
            raise AgentFailed("it acts on its env inside predict(), which it can do only in a search")
        program = _each_text(_hidden(program, self.password), require_no_key)
        action = action_of(size=self.observation.screenshot.size, **program)
        step = await self.call.act(Proposal(actions=(action,)))
        self.observation, self.acted = step.observation, True
        return {"answer": step.outputs[0].answer if step.outputs else None}


@dataclass
class RepeatedTurn:
    """Gives the agent what it was given the first time. Nothing is sent, and nothing is run."""

    turn: Turn
    password: Password
    asked_otherwise: bool = False

    def __post_init__(self) -> None:
        self._responses, self._answers = [*self.turn.responses], [*self.turn.answers]

    async def answer(self, message: Json) -> Json:
        if message["kind"] == "connection":
            raise AgentFailed("it made a connection whose replies are not in the journal")
        if not (self._responses if message["kind"] == "request" else self._answers):
            raise AgentFailed("it asked for more than it did the first time")
        if message["kind"] != "request":
            return dict(_shown(self._answers.pop(0), self.password))
        # Threads may ask in another order, and a prompt may hold today's date.
        index = next((n for n, each in enumerate(self._responses) if each[0] == message["digest"]), None)
        self.asked_otherwise |= index is None
        return {"response": _shown(self._responses.pop(index or 0)[1], self.password)}

    def require_same(self, actions: list[str]) -> None:
        if self._responses or self._answers or [*map(self.password.hide, actions)] != self.turn.actions:
            raise AgentFailed("it did something else than the first time")
