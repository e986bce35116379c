"""Models whose answers follow from the seed: five distinct steps, and scores that now and then send it back.

With a chat model set, each first puts the real question to it, and then disregards the reply.
"""

from alpha import Proposal, Verdict
from alpha.policies.model import ModelPolicy
from benchmarks.desktops import entry
from judges.comparative import ComparativeJudge

SETTINGS = {"policy": "benchmarks.scripted:Policy", "judge": "benchmarks.scripted:Judge"}


class Policy:
    def __init__(self, resources):
        self._real = None if resources.settings.model == "local" else ModelPolicy(resources)

    async def propose(self, call, path, reflection):
        if self._real:
            assert await self._real.propose(call, path, reflection)
        return Proposal(actions=entry(f"w{call.key.node}x{call.key.sample}"))


class Judge:
    def __init__(self, resources):
        self._real = None if resources.settings.model == "local" else ComparativeJudge(resources)

    async def judge(self, call, path, chunks):
        if self._real:
            assert (await self._real.judge(call, path, chunks))[0].score is not None
        random = call.random()
        return [Verdict(score=0.2 + 0.01 * len(path.steps) + random.uniform(0, 0.25)) for _ in chunks]
