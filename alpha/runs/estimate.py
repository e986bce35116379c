"""What one task may cost, before any call is made.

The number of calls is a ceiling for a search whose every reply is usable, and is no zoom: either costs one
more call. The tokens are a guess at a typical call, a dozen steps into a task on a 16:9 screen, with
nothing read from a cache. Reasoning is the least certain part, and a high effort can multiply it.
"""

import math
from statistics import fmean

from alpha.errors import InputError
from alpha.models.prices import cost_usd
from alpha.models.settings import LOCAL
from alpha.replies.proposals import MAX_TARGETS
from alpha.runs.agent import active_roles
from alpha.runs.config import Config
from alpha.search.agent import Agent, AgentPart
from alpha.search.calls import Role, Usage
from alpha.search.settings import MAX_ITERATIONS, SearchSettings
from alpha.search.strategy import Strategy, Work

PIXELS_PER_TOKEN = 750
ACCESSIBILITY_TOKENS = 2_500
# The instructions, the reply's schema, the task and the latest steps.
TEXT_TOKENS = 2_000
# A reply, with a little reasoning.
REPLY_TOKENS = 600
# A grounder's instructions and target, and its point.
TARGET_TOKENS = 150
POINT_TOKENS = 20
REVIEWS_PER_REFLECTION = 3


class WorkEstimate:
    """The calls and cost of one task under `strategy`, with the budgets in `limits`."""

    def __init__(self, config: Config, limits: SearchSettings, strategy: Strategy, agent: Agent) -> None:
        self._config, self._strategy, self._agent = config, strategy, agent
        parts = {role: getattr(agent, role, None) for role in active_roles(config)}
        shown = strategy.work(limits, 1).stretch
        self.usage = {role: typical_call(config, role, part, shown) for role, part in parts.items()}
        self.prices = {role: typical_price(config, role, part, shown) for role, part in parts.items()}
        self.calls_per_iteration = sum(self._calls(strategy.work(limits, 1)).values())
        # An iteration is assumed to take at least one step and one second.
        counts = (limits.iterations, limits.max_total_steps, limits.max_seconds, MAX_ITERATIONS)
        self.work = strategy.work(limits, math.ceil(min(filter(None, counts))))
        calls = self._calls(self.work)
        if "reflector" in calls and strategy.scores_steps:
            calls["reflector"] -= 1  # Nothing is reflected on before the first expansion.
        tokens = sum(n * self.usage[role].tokens for role, n in calls.items())
        dollars = sum(n * (self.prices[role] or 0) for role, n in calls.items())
        share = min(_share(limits.max_total_tokens, tokens), _share(limits.max_dollars, dollars))
        self.longest_path = self._longest_path(limits, share * self.work.iterations)
        # A limit on calls bounds the proposals only loosely, since narrow expansions need fewer other calls.
        proposals = math.ceil(share * self.work.iterations * self.work.width)
        self.proposals = min(proposals, limits.max_calls or proposals)
        share = min(share, _share(limits.max_calls, sum(calls.values())))
        self.calls = round(share * sum(calls.values()))
        priced = all(self.prices[role] is not None for role in calls)
        self.cost_usd = round(share * dollars, 10) if priced else None

    def _longest_path(self, limits: SearchSettings, iterations: float) -> int:
        """Its steps, if every iteration made it longer and was as cheap as one can be."""
        work, judge = self.work, self._agent.judge
        width = min(work.first_width or work.width, work.width)
        calls: float = width * limits.chunk
        if work.reviews:
            calls += judge.calls([1] * work.stretch) * work.reviews / work.iterations
        if self._strategy.scores_steps:
            calls += judge.calls([limits.chunk] + [0] * limits.anchor)
            calls += "reflector" in self.usage and limits.reflect_on_course
        affordable = math.ceil(min(iterations, (limits.max_calls or math.inf) / calls))
        return min(affordable * limits.chunk, limits.max_total_steps or limits.max_steps, limits.max_steps)

    def _calls(self, work: Work) -> dict[Role, int]:
        config, agent, scoring = self._config, self._agent, self._strategy.scores_steps
        chunk = min(config.chunk, config.max_steps)
        steps = work.iterations * work.width * chunk
        siblings = [chunk] * work.width + [0] * config.anchor
        sets = [(work.iterations * scoring, siblings), *((1, paths) for paths in work.comparisons)]
        calls: dict[Role, int] = {
            "policy": steps * agent.policy.calls_per_step,
            "judge": sum(n * (agent.judge.calls(each) + agent.judge.calls_for_endings) for n, each in sets)
            + (work.reviews and work.reviews * agent.judge.calls([chunk] * work.stretch)),
            "reflector": work.iterations * scoring + work.reviews // REVIEWS_PER_REFLECTION,
            "grounder": steps * MAX_TARGETS,
        }
        return {role: calls[role] for role in self.usage if calls[role]}


def typical_call(config: Config, role: Role, part: AgentPart | None, stretch: int = 0) -> Usage:
    """The grounder is the role that has no `part`. A judge that reviews is shown `stretch` states."""
    image = config.image_size**2 * 9 // 16 // PIXELS_PER_TOKEN
    if part is None:
        return Usage(input_tokens=TARGET_TOKENS + image, output_tokens=POINT_TOKENS)
    if part.uses_model is False or getattr(part, "own_models", False) or config.for_role(role).model == LOCAL:
        return Usage()
    sizes = {"screenshot": image, "accessibility": ACCESSIBILITY_TOKENS}
    screens = part.screens_per_call(stretch - 1 if stretch else config.width) * sizes.get(
        config.observation, sum(sizes.values())
    )
    return Usage(input_tokens=TEXT_TOKENS + part.extra_tokens + screens, output_tokens=REPLY_TOKENS)


def typical_price(config: Config, role: Role, part: AgentPart | None, stretch: int = 0) -> float | None:
    """The cost of a typical call. A user's own part is taken to call its role's model, if it has one."""
    if (usage := typical_call(config, role, part, stretch)).input_tokens:
        costs = [cost_usd(spec, usage, config.prices.get(spec.model)) for spec in config.all_for_role(role)]
        return None if None in costs else fmean(cost or 0 for cost in costs)
    return 0 if part and part.uses_model is False else None


def require_price(config: Config, price: float | None) -> None:
    if config.cap_dollars and price is None:
        raise InputError("cap_dollars needs a price for every model. Add [prices] to a --config file.")


def _share(limit: float | None, total: float) -> float:
    """How much of the whole work this budget pays for."""
    return min(limit / total, 1) if limit and total else 1
