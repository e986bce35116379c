"""What a call cost. An unknown price is None, never zero."""

from alpha.models.chat import Picture, Prompt
from alpha.models.settings import ModelSpec, Price
from alpha.search.calls import Usage

_LISTED_AS = {"bedrock": "aws", "vertex": "google"}
# On the high side of what any model takes.
CHARACTERS_PER_TOKEN, IMAGE_TOKENS, THINKING_TOKENS = 3, 2_500, 4_000


def cautious_usage(prompt: Prompt, reply: str, max_reply_tokens: int | None) -> Usage:
    """For a call whose usage is unknown. Nothing is taken to have been cached."""
    earlier = [(*turn.parts, *turn.tail, str(turn.items), turn.screen or "") for turn in prompt.history]
    parts = [prompt.system, *prompt.parts, *prompt.tail, *(part for turn in earlier for part in turn)]
    sent = sum(
        IMAGE_TOKENS if isinstance(part, Picture) else len(part) // CHARACTERS_PER_TOKEN for part in parts
    )
    written = len(reply) // CHARACTERS_PER_TOKEN + THINKING_TOKENS
    return Usage(input_tokens=sent, output_tokens=min(written, max_reply_tokens or written))


def cost_usd(spec: ModelSpec, usage: Usage | None, price: Price | None) -> float | None:
    """The user's `price`, or else the provider's list price. A custom server or deployment has none."""
    if usage is None or (price is None and (spec.base_url or spec.provider == "azure")):
        return None
    if price is None:
        import genai_prices  # It is slow to import, and most commands need no price.

        try:
            tokens = genai_prices.Usage(**usage.model_dump())
            seller = _LISTED_AS.get(spec.provider, spec.provider)
            return float(genai_prices.calc_price(tokens, spec.name, provider_id=seller).total_price)
        except (LookupError, ValueError):  # The model is not listed, or the server's counts do not add up.
            return None
    uncached = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
    return (
        uncached * price.input
        + usage.cache_read_tokens * price.cache_read
        + usage.cache_write_tokens * (price.input if price.cache_write is None else price.cache_write)
        + usage.output_tokens * price.output
    ) / 1_000_000
