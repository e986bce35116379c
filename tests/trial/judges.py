"""Judges of known quality, for simulated tasks."""

from alpha import Verdict
from alpha.sim.world import State, Worlds


class Truthful:
    noise = 0

    def __init__(self, resources):
        self.worlds = Worlds(resources.settings)

    async def judge(self, call, path, chunks):
        world, random = self.worlds.of(call.task.id), call.random()

        def score(chunk):
            state = State.of(chunk[-1].observation)
            if chunk[-1].proposal.ending:
                return float(world.solved(state))
            return 0.3 + 0.5 * state.position / world.depth - 0.1 * len(state.mistakes)

        return [Verdict(score=min(max(score(chunk) + random.gauss(0, self.noise), 0), 1)) for chunk in chunks]


class Noisy(Truthful):
    noise = 0.2


class Random(Truthful):
    async def judge(self, call, path, chunks):
        random = call.random()
        return [Verdict(score=random.random()) for _ in chunks]


class First(Truthful):
    async def judge(self, call, path, chunks):
        return [Verdict(score=0.2 if index else 0.6) for index in range(len(chunks))]


class Mute(Truthful):
    async def judge(self, call, path, chunks):
        return [Verdict(score=None)] * len(chunks)


class Blind:
    """Sees no screen and no action, and uses all that is left."""

    uses_model = False

    def __init__(self, resources):
        pass

    async def judge(self, call, path, chunks):
        clues = [[(s.proposal.intent, s.proposal.note, s.proposal.state) for s in chunk] for chunk in chunks]
        return [Verdict(score=1 / (index + 2 + len(repr(each)))) for index, each in enumerate(clues)]


class Credulous(Blind):
    async def judge(self, call, path, chunks):
        done = [bool(ending := chunk[-1].proposal.ending) and ending.kind == "done" for chunk in chunks]
        return [Verdict(score=float(each), reason="<b>It says so.</b>") for each in done]


class Tiring(Truthful):
    async def judge(self, call, path, chunks):
        if call.task.id == "sim-3":
            raise OSError("no more")
        return await super().judge(call, path, chunks)
