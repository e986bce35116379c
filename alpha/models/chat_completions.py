"""Chat Completions, as many servers offer it. Each departs from OpenAI's in some way."""

import json
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from alpha.models import ollama
from alpha.models.chat import Part, Picture, Prompt, Reply
from alpha.models.settings import ModelSpec
from alpha.search.calls import Usage

NORMAL_ENDINGS = {"stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls", "function_call"}


class ChatCompletions:
    def __init__(self, sdk: openai.AsyncOpenAI, spec: ModelSpec, max_tokens: int | None) -> None:
        self._sdk, self._spec, self._max_tokens = sdk, spec, max_tokens
        # Ollama ignores the newer name and Mistral refuses it. OpenAI's reasoning models insist on it.
        self._limit_name = "max_completion_tokens" if spec.provider == "azure" else "max_tokens"
        self._context: int | None = None

    async def complete(self, prompt: Prompt, form: dict[str, Any] | None, count: int) -> list[Reply]:
        completion = await self._create(
            self._sdk,
            self._max_tokens,
            messages=[
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": [_part(part) for part in (*prompt.parts, *prompt.tail)]},
            ],
            response_format=form or openai.omit,
            reasoning_effort=self._spec.effort or openai.omit,
            n=count if count > 1 else openai.omit,
            extra_body=self._spec.body or None,
        )
        if not (choices := completion.choices[:count]):
            raise ValueError("there is no choice")
        used = completion.usage
        counts = used and (used.prompt_tokens, used.completion_tokens, used.total_tokens)
        usage = read_usage(*counts, used.prompt_tokens_details) if used and counts else None
        if usage and completion.system_fingerprint == ollama.FINGERPRINT:
            self._context = self._context or await ollama.context_length(self._sdk, self._spec.name)
            if self._context:
                ollama.require_whole(prompt, usage.input_tokens, self._context)
        return [_reply(choice, _share(usage, index, len(choices))) for index, choice in enumerate(choices)]

    async def greet(self, sdk: openai.AsyncOpenAI) -> None:
        len((await self._create(sdk, 1, messages=[{"role": "user", "content": "Hello"}])).choices)

    async def _create(self, sdk: openai.AsyncOpenAI, limit: int | None, **options: Any) -> ChatCompletion:
        name = self._limit_name
        try:
            limits: dict[str, Any] = {name: limit} if limit else {}
            completion: ChatCompletion = await sdk.chat.completions.create(
                model=self._spec.name, **limits, **options
            )
        except openai.BadRequestError as error:
            if not (limit and name == "max_tokens" and "use 'max_completion_tokens'" in str(error).lower()):
                raise
            self._limit_name = "max_completion_tokens"
            return await self._create(sdk, limit, **options)
        return completion


def read_usage(input_tokens: object, output_tokens: object, total: object, details: object) -> Usage | None:
    """None if a count is missing. Some servers count thinking only in the total."""
    if not (isinstance(input_tokens, int) and isinstance(output_tokens, int)):
        return None
    return Usage(
        input_tokens=input_tokens,
        cache_read_tokens=getattr(details, "cached_tokens", 0) or 0,
        cache_write_tokens=getattr(details, "cache_write_tokens", 0) or 0,
        output_tokens=max(output_tokens, total - input_tokens if isinstance(total, int) else 0),
    )


def _share(usage: Usage | None, index: int, count: int) -> Usage | None:
    """A request is billed as a whole. Its samples' shares add up to that."""
    return usage and Usage(**{name: (tokens + index) // count for name, tokens in usage})


def _part(part: Part) -> dict[str, object]:
    if isinstance(part, Picture):
        return {"type": "image_url", "image_url": {"url": part.url}}
    return {"type": "text", "text": part}


def _reply(choice: Any, usage: Usage | None) -> Reply:
    message = choice.message.to_dict(warnings=False)
    ending = "refusal" if message.get("refusal") else choice.finish_reason and choice.finish_reason.lower()
    # A server may take a model's own tool calls out of its text.
    calls = (
        f"<tool_call>{json.dumps(call['function'])}</tool_call>" for call in message.get("tool_calls") or ()
    )
    text = "\n".join(filter(None, (_text(message.get("content")), *calls)))
    if not text.strip() and ending in NORMAL_ENDINGS:
        # If a model writes no tags, a server's reasoning parser takes its whole answer for thinking.
        text = _text(message.get("reasoning_content") or message.get("reasoning"))
    return Reply(text, usage, f"it ended in {ending}" if ending and ending not in NORMAL_ENDINGS else None)


def _text(content: Any) -> str:
    """Mistral and others send a list of parts, some of them thinking."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") in ("text", "output_text"))
    return "" + (content or "")
