"""The reflector `tree`: a chat model reviews the explored branches before each expansion."""

from itertools import islice

from pydantic import BaseModel

from alpha.models.resources import Resources
from alpha.replies.schema import read_json
from alpha.search.agent import Reflector
from alpha.search.calls import Call
from alpha.search.node import Node
from alpha.search.records import Reflection
from alpha.search.tree import Tree
from reflection.digest import digest, undone
from reflection.stagnation import measure_stagnation

SCORES = 12


class ReflectorReply(BaseModel):
    advice: str
    stagnant: bool = False
    infeasible: bool = False


class TreeReflector(Reflector):
    uses_model = True

    def __init__(self, resources: Resources) -> None:
        self._model = resources.model("reflector")
        files = "reflector.md", "reply.j2", "request.j2"
        self._prompter = resources.prompter("reflector", "reflection", *files)

    async def reflect(self, call: Call, tree: Tree, node: Node) -> Reflection | None:
        scores = [above.score for above in islice(node.lineage(), SCORES) if above.parent][::-1]
        branches, stagnation = digest(tree, node), measure_stagnation(tree, node)
        prompt = await self._prompter.prompt(
            call.task,
            node.path,
            node=node,
            scores=scores,
            branches=branches,
            stagnation=stagnation,
            undone=undone(node),
        )
        return await self._model.ask(call, prompt, ReflectorReply, _read)


def _read(text: str) -> Reflection:
    return Reflection(**read_json(text, ReflectorReply).model_dump())
