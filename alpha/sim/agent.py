"""The agent on simulated tasks: the real judges, with noise around the truth in the place of a model."""

from collections.abc import Sequence

from alpha.models.resources import Resources
from alpha.policies.model import ModelPolicy
from alpha.search.agent import AgentPart, Policy, Reflector
from alpha.search.calls import Call, Called
from alpha.search.node import Node
from alpha.search.records import Path, Proposal, Reflection, Step, Verdict
from alpha.search.tree import Tree
from alpha.sim.settings import SIM
from alpha.sim.world import State, Worlds
from judges.comparative import ComparativeJudge
from judges.grading import Chunks
from judges.independent import IndependentJudge
from judges.self_consistency import SelfConsistencyJudge
from judges.trajectory import TrajectoryJudge
from reflection.tree import TreeReflector


class Simulated(AgentPart):
    uses_model = False

    def __init__(self, resources: Resources) -> None:
        # The real part's own __init__ would ask for a model.
        AgentPart.__init__(self, resources)
        self._worlds = Worlds(resources.settings)

    async def grade(self, call: Call, path: Path, chunks: Chunks, **variables: object) -> list[Verdict]:
        _count(call)
        world, random = self._worlds.of(call.task.id), call.random()
        bias = random.gauss(0, self._worlds.settings.sim_bias)

        def score(chunk: Sequence[Step]) -> float:
            state = State.of(chunk[-1].observation if chunk else path.observation)
            return world.perceive(state, bool(chunk and chunk[-1].proposal.ending), random, bias)

        return [Verdict(score=score(chunk)) for chunk in chunks]


class SimulatedPolicy(Simulated, Policy):
    """It ignores reflections, and what it is told of siblings."""

    async def propose(self, call: Call, path: Path, reflection: Reflection | None) -> Proposal:
        _count(call)
        return self._worlds.of(call.task.id).propose(State.of(path.observation), call.random())


class SimulatedReflector(Simulated, Reflector):
    """It costs its call, and has no effect."""

    async def reflect(self, call: Call, tree: Tree, node: Node) -> None:
        _count(call)


class Comparative(Simulated, ComparativeJudge):
    """The candidates of one call share that call's bias."""

    async def review(self, call: Call, path: Path, chunks: Chunks) -> list[Verdict]:
        return await self.grade(call, path, [(), *chunks])


class Independent(Simulated, IndependentJudge):
    """Each candidate has a call, and so a bias, of its own."""


class SelfConsistency(Simulated, SelfConsistencyJudge):
    async def _vote(self, call: Call, path: Path, chunk: Sequence[Step]) -> float:
        """A score, rounded at random to 0, 0.5 or 1 so that its mean stays."""
        [verdict] = await self.grade(call, path, [chunk])
        return min(int(2 * (verdict.score or 0) + call.for_turn(~call.key.turn).random().random()) / 2, 1)


class Trajectory(Simulated, TrajectoryJudge):
    async def _caption(self, call: Call, before: Path, steps: Sequence[Step]) -> list[str]:
        _count(call)
        return [""] * len(steps)


SUBSTITUTES: dict[type, type] = {
    ModelPolicy: SimulatedPolicy,
    TreeReflector: SimulatedReflector,
    ComparativeJudge: Comparative,
    IndependentJudge: Independent,
    SelfConsistencyJudge: SelfConsistency,
    TrajectoryJudge: Trajectory,
}


def _count(call: Call) -> None:
    call.record(Called(key=call.key, model=SIM, cost_usd=0))
