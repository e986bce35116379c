"""Ollama drops the start of a prompt that is longer than its context, and answers as if it had not."""

from contextlib import suppress
from typing import Any

import openai

from alpha.errors import Halt
from alpha.models.chat import Prompt
from alpha.models.prices import cautious_usage

FINGERPRINT = "fp_ollama"


async def context_length(sdk: openai.AsyncOpenAI, name: str) -> int | None:
    """That of a model which is loaded. None if the server does not say, as behind some gateways."""
    with suppress(openai.APIError, LookupError, TypeError):
        loaded: Any = await sdk.get(str(sdk.base_url.join("../api/ps")), cast_to=object)
        lengths = {model["name"].lower(): int(model["context_length"]) for model in loaded["models"]}
        return lengths.get(name.lower()) or lengths[f"{name.lower()}:latest"]
    return None


def require_whole(prompt: Prompt, tokens_read: int, context: int) -> None:
    """A prompt that was cut fills all or about half of the context, depending on Ollama's version."""
    needed = max(cautious_usage(prompt, "", None).input_tokens, tokens_read + 1)
    if needed > context and tokens_read > context / 3:
        raise Halt(
            f"Ollama cuts prompts to {context:,} tokens, and one may have had {needed:,}. "
            f"Start it with OLLAMA_CONTEXT_LENGTH={max(32_768, 2 * needed)}"
        )
