"""What an agent's request used, from the response of a server that speaks OpenAI's or Anthropic's API."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from alpha.models.prices import cost_usd
from alpha.models.settings import ModelSpec, Price
from alpha.search.calls import Usage

# The hosts whose list prices hold.
PROVIDERS = {
    r"api\.openai\.com": "openai",
    r"api\.anthropic\.com": "anthropic",
    r"bedrock-runtime\.[\w-]+\.amazonaws\.com": "bedrock",
    r"[\w-]*aiplatform\.googleapis\.com": "vertex",
}


def model_of(request: Mapping[str, Any]) -> ModelSpec:
    """Bedrock and Vertex have the model's name in the path."""
    in_path = re.search(r"/models?/([^/:]+(?::\d+)?)", request["path"])
    name = str(request["model"] or (in_path[1] if in_path else "unknown"))
    own = next((each for host, each in PROVIDERS.items() if re.fullmatch(host, request["host"] or "")), None)
    provider = own or ("anthropic" if request["path"].endswith("/messages") else "openai")
    return ModelSpec(f"{provider}/{name}", None, None if own else request["host"])


def price_of(model: ModelSpec, usage: Usage | None, prices: Mapping[str, Price]) -> float | None:
    return cost_usd(model, usage, prices.get(model.model))


def usage_in(body: str) -> Usage | None:
    """A stream gives its counts in several events, and the latest holds."""
    counts = {name: value for each in _usages(body) for name, value in each.items() if value is not None}
    sent, written = (
        counts.get(a, counts.get(b))
        for a, b in (("prompt_tokens", "input_tokens"), ("completion_tokens", "output_tokens"))
    )
    if not (isinstance(sent, int) and isinstance(written, int)):
        return None
    with suppress(ValueError, TypeError, AttributeError):
        # Anthropic counts the cache's tokens apart from the input's.
        read, stored = counts.get("cache_read_input_tokens", 0), counts.get("cache_creation_input_tokens", 0)
        details = counts.get("prompt_tokens_details") or counts.get("input_tokens_details") or {}
        return Usage(
            input_tokens=sent + read + stored,
            cache_read_tokens=read or details.get("cached_tokens") or 0,
            cache_write_tokens=stored,
            # Some servers count thinking only in the total.
            output_tokens=max(written, counts.get("total_tokens", 0) - sent),
        )
    return None


def _usages(body: str) -> Iterator[dict[str, Any]]:
    for text in re.findall(r"(?m)^data: ?(.*)", body) or [body]:
        with suppress(ValueError, AttributeError, TypeError, RecursionError):
            event = json.loads(text)
            for holder in (event.get("message"), event.get("response"), event):
                if isinstance(holder, dict) and holder.get("usage"):
                    yield dict(holder["usage"])
