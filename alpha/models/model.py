"""Ask a model a question: account for every reply, and ask once more if the first is unusable."""

import json
import math
import re
import time
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel

from alpha.actions import Size
from alpha.errors import explain
from alpha.models.batching import Batcher
from alpha.models.cache import REPLY, ReplyCache, SharedAs, reply_in
from alpha.models.chat import Client, ModelError, Prompt, Refused, Reply
from alpha.models.prices import cautious_usage, cost_usd
from alpha.models.rate_limiter import RateLimiter
from alpha.models.retries import Retries, TimedOut
from alpha.models.settings import ModelSettings, ModelSpec
from alpha.replies.schema import strict_schema
from alpha.search.calls import UNKNOWN_CALL, Call, Called, Cancelled, Estimate, Usage
from alpha.search.settings import Budgets

T = TypeVar("T")
Send = partial[Coroutine[Any, Any, list[Reply]]]
Read = Callable[[Prompt, Reply], T]

ATTEMPTS = 2
# Characters in one reply, with its tool calls and reasoning. A longer one is not read.
MAX_REPLY = 1_000_000
MAX_PROBLEM = 1_000
WITHHELD = "it came with a safety check, and acknowledge_safety_checks is off"


@dataclass(frozen=True)
class Model:
    spec: ModelSpec
    client: Client
    settings: ModelSettings
    cache: ReplyCache | None
    limiter: RateLimiter
    _batcher: Batcher = field(default_factory=Batcher)

    async def ask(
        self, call: Call, prompt: Prompt, form: type[BaseModel] | None, read: Callable[[str], T]
    ) -> T | None:
        """What `read` makes of a reply in the shape of `form`, or None if neither attempt was usable.

        `read` rejects a reply by raising `ValueError`, whose message the second attempt is shown.
        """
        send = partial(self.client.complete, schema=strict_schema(form) if form else None)
        return await self._attempt(call, prompt, send, lambda _, reply: read(reply.text))

    async def operate(
        self,
        call: Call,
        prompt: Prompt,
        functions: Mapping[str, type[BaseModel]],
        screen: Size,
        read: Read[T],
    ) -> T | None:
        """Like `ask`, with the provider's computer tool. `read` is also given the prompt as it was sent."""
        schemas = {name: strict_schema(form) for name, form in functions.items()}
        return await self._attempt(
            call, prompt, partial(self._operate, functions=schemas, screen=screen), read
        )

    async def _operate(self, prompt: Prompt, count: int, **tools: Any) -> list[Reply]:
        return [await self.client.operate(prompt, **tools)]

    async def _attempt(self, call: Call, prompt: Prompt, send: Send, read: Read[T]) -> T | None:
        for attempt in range(ATTEMPTS):
            if earlier := call.recall(call.key, attempt, prompt.wording):
                called = earlier
            elif call.claim():
                called = await self._call(call, attempt, prompt, send)
            else:
                break
            # Even a new reply is read from its record, so that a resumed search makes the same of it.
            answer, problem = None, called.problem
            try:
                answer = None if problem else read(prompt, reply_in(called))
            except ValueError as error:
                problem = explain(error)[:500]
            if not earlier:
                call.record(called.model_copy(update={"problem": problem}))
                await call.flush()
            # Asking again after a safety check would be a way round it. A failed request has had its retries.
            if problem in (None, WITHHELD) or called.failed:
                return answer
            complaint = f"An earlier reply to this could not be used: {problem}. Keep to the reply format."
            prompt = prompt.with_tail(complaint)
        return None

    async def _call(self, call: Call, attempt: int, prompt: Prompt, send: Send) -> Called:
        request = send.keywords, self.settings.max_reply_tokens
        shared_as = self.cache.key_for(call.key, self.spec, request, prompt) if self.cache else None
        try:
            reply, cached = await self._reply(call, prompt, send, shared_as)
        except ModelError as error:
            self.limiter.note_outcome(call.key, error)
            return self._failed(call, prompt, error).model_copy(
                update={"attempt": attempt, "wording": prompt.wording}
            )
        self.limiter.note_outcome(call.key, None)
        checks = tuple(check for each in reply.calls for check in each.safety_checks)
        text = reply.text
        whole = REPLY.dump_python(reply, include={"calls", "items"})
        tools = json.dumps(whole, ensure_ascii=False) if reply.items else ""
        withheld = checks and not self.settings.acknowledge_safety_checks
        problem = WITHHELD if withheld else reply.problem or _unfit(text + tools)
        if problem:
            text, tools = (each[:MAX_REPLY].encode(errors="replace").decode() for each in (text, tools))
        return Called(
            key=call.key,
            model=self.spec.model,
            attempt=attempt,
            wording=prompt.wording,
            reply=text,
            tools=tools,
            problem=problem,
            cached=cached,
            shared_as=shared_as,
            safety_checks=checks,
            usage=reply.usage,
            cost_usd=cost_usd(self.spec, reply.usage, self.settings.prices.get(self.spec.model)),
            estimate=None if reply.usage else self._estimate(prompt, text + tools),
            seconds=reply.seconds,
        )

    def _failed(self, call: Call, prompt: Prompt, error: ModelError) -> Called:
        """With no wording, it is counted but is never recalled as a question's outcome."""
        failed = Called(key=call.key, model=self.spec.model, failed=True, problem=str(error)[:MAX_PROBLEM])
        if isinstance(error, Refused):
            return failed.model_copy(update={"usage": Usage(), "cost_usd": 0})
        return failed.model_copy(update={"estimate": self._estimate(prompt, "")})

    def _estimate(self, prompt: Prompt, reply: str) -> Estimate:
        usage = cautious_usage(prompt, reply, self.settings.max_reply_tokens)
        dollars = cost_usd(self.spec, usage, self.settings.prices.get(self.spec.model))
        return Estimate(tokens=usage.tokens, dollars=UNKNOWN_CALL.dollars if dollars is None else dollars)

    async def _reply(
        self, call: Call, prompt: Prompt, send: Send, key: SharedAs | None
    ) -> tuple[Reply, bool]:
        """The reply, and whether another variant had already paid for it."""
        if not (self.cache and key):
            return await self._send(call, prompt, send), False
        replies, place = self.cache.replies, (self.spec.server, key)
        if not (cached := place in replies):
            replies[place] = await self._send(call, prompt, send)
        return replies[place], cached

    async def _send(self, call: Call, prompt: Prompt, send: Send) -> Reply:
        settings, budget = self.settings, Budgets.of(self.settings).max_seconds or math.inf

        def resend(error: TimedOut) -> bool:
            # A call that has taken the task's whole budget of seconds is not sent again.
            if again := settings.call_timeout < budget and call.claim():
                call.record(self._failed(call, prompt, error))
            return again

        async def draw(count: int) -> list[Reply]:
            def cancelled() -> None:
                for _ in range(count):
                    call.cancel(Cancelled(key=call.key, estimate=self._estimate(prompt, "")))

            limits = min(settings.call_timeout, budget), settings.outage_minutes
            retries = Retries(self.spec, self.limiter, self.client.greet, *limits, resend, cancelled)
            return await retries.send(partial(send, prompt, count=count))

        started = time.monotonic()
        if self.settings.batch_samples and self.spec.chat_completions and "schema" in send.keywords:
            reply = await self._batcher.sample((call.key.task, call.key.role, prompt), draw)
        else:
            [reply] = await draw(1)
        return replace(reply, seconds=round(time.monotonic() - started, 3))


def _unfit(reply: str) -> str | None:
    """Why a journal cannot hold the reply unchanged, or None if it can."""
    if len(reply) > MAX_REPLY:
        return f"it is longer than {MAX_REPLY:,} characters"
    return "it holds half of a surrogate pair" if re.search("[\ud800-\udfff]", reply) else None
