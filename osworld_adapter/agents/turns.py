"""One `predict`: what the agent asks of the host meanwhile, as it happens or from the record of it."""

import base64
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import JsonValue

from alpha.models.settings import ModelSettings
from alpha.record import Record
from alpha.redaction import without_secrets
from alpha.search.calls import Call, Called, Usage
from alpha.search.records import Observation, Proposal
from osworld_adapter.agents.actions import action_of
from osworld_adapter.agents.process import AgentFailed, Json
from osworld_adapter.agents.usage import model_of, price_of, usage_in
from osworld_adapter.elements import unpack
from osworld_adapter.vm.password import Password

MAX_PROBLEM = 500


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

    call: Call
    turn: Turn
    observation: Observation
    settings: ModelSettings
    password: Password
    acted: bool = False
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
            case "run":
                answer = await self._run(message)
            case _:
                answer = state_of(self.observation, self.password)
        self.turn.answers.append(_hidden(answer, self.password))
        return answer

    def abandon(self) -> None:
        """A request that is still under way may be billed."""
        for number in [*self._open]:
            self._response(number, error="the agent was stopped while it waited for the reply")

    def _request(self, request: Json) -> Json:
        key, digest = self.call.for_turn(self.requests).key, request["digest"]
        self.requests += 1
        self.greedy |= request["temperature"] == 0
        if earlier := self.call.recall(key, 0, digest):
            self.turn.responses.append(
                (digest, response := json.loads(earlier.tools) | {"text": earlier.reply})
            )
            self.failure = None
            return {"response": _shown(response, self.password)}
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
            response = _hidden(response, self.password)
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
        action = action_of(size=self.observation.screenshot.size, **_hidden(program, self.password))
        step = await self.call.act(Proposal(actions=(action,)))
        self.observation, self.acted = step.observation, True
        return {"answer": step.outputs[0].answer if step.outputs else None}


@dataclass
class RepeatedTurn:
    """Gives the agent what it was given the first time. Nothing is sent, and nothing is run."""

    turn: Turn
    password: Password

    def __post_init__(self) -> None:
        self._responses, self._answers = [*self.turn.responses], [*self.turn.answers]

    async def answer(self, message: Json) -> Json:
        if not (self._responses if message["kind"] == "request" else self._answers):
            raise AgentFailed("it asked for more than it did the first time")
        if message["kind"] != "request":
            return dict(_shown(self._answers.pop(0), self.password))
        # Threads may ask in another order, and a prompt may hold today's date.
        index = next((n for n, each in enumerate(self._responses) if each[0] == message["digest"]), 0)
        return {"response": _shown(self._responses.pop(index)[1], self.password)}

    def require_same(self, actions: list[str]) -> None:
        if self._responses or self._answers or [*map(self.password.hide, actions)] != self.turn.actions:
            raise AgentFailed("it did something else than the first time")
