"""One task's steps in TRL's conversational formats, each with the prompt that the policy would be sent."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from alpha.export.filters import Labelled, Pair, Source
from alpha.export.replies import write_reply
from alpha.models.chat import Picture
from alpha.models.marks import markable
from alpha.models.prompts import Prompter
from alpha.replies.schema import read_json
from alpha.search.node import Node
from alpha.search.records import Path
from alpha.store.history import History
from alpha.store.siblings import sibling_sets

Message = dict[str, Any]


class _Thought(BaseModel):
    state_check: str = ""


class Records:
    def __init__(self, history: History, prompter: Prompter, store: Callable[[Picture], str]) -> None:
        self._task = task = history.started.spec.task
        self._prompter = prompter
        self._store = store
        self._thoughts = _thoughts(history)
        config, roles = history.started.config, history.started.declared.roles
        self._judge = f"{judge.part} ({judge.model})" if (judge := roles.get("judge")) else "no judge"
        policy = roles["policy"].model
        self._run = {"task": task.id, "domain": task.domain, "seed": config.seed, "policy": policy}

    async def of_path(self, labelled: Labelled) -> AsyncIterator[dict[str, Any]]:
        """A record for each step, since the policy is shown no earlier reply."""
        end = labelled.node
        steps = [(node, turn) for node in reversed([*end.lineage()]) for turn in range(len(node.steps))]
        for number, (node, turn) in enumerate(steps, 1):
            prompt, images = await self._prompt(node, turn)
            yield {
                "prompt": prompt,
                "completion": [self._reply(node, turn)],
                "file_names": images,
                **self._origin(labelled.source),
                "node": end.id,
                "step": number,
                "steps": len(steps),
                "score": labelled.score,
            }

    async def of_pair(self, pair: Pair) -> dict[str, Any] | None:
        """Only their first steps share a prompt. None if those do the same."""
        chosen, rejected = pair.chosen.node, pair.rejected.node
        if chosen.steps[0].proposal.actions == rejected.steps[0].proposal.actions:
            return None
        prompt, images = await self._prompt(chosen, 0)
        return {
            "prompt": prompt,
            "chosen": [self._reply(chosen, 0)],
            "rejected": [self._reply(rejected, 0)],
            "file_names": images,
            **self._origin(pair.chosen.source),
            "chosen_node": chosen.id,
            "rejected_node": rejected.id,
            "chosen_score": pair.chosen.score,
            "rejected_score": pair.rejected.score,
        }

    def _origin(self, source: Source) -> dict[str, Any]:
        labelled_by = self._judge if source == "judge" else "the task's evaluator"
        return {**self._run, "label_source": source, "labelled_by": labelled_by}

    async def _prompt(self, node: Node, turn: int) -> tuple[list[Message], list[str]]:
        """A prompt's messages and images. It has no reflection or siblings, which only a search gives."""
        summarise = bool(node.steps[turn].proposal.summary)
        prompt = await self._prompter.prompt(self._task, _before(node, turn), summarise=summarise)
        images = [self._store(part) for part in prompt.parts if isinstance(part, Picture)]
        return [self._message("system", [prompt.system]), self._message("user", prompt.parts)], images

    def _reply(self, node: Node, turn: int) -> Message:
        seen = _before(node, turn).observation
        marked = markable(seen) if self._prompter.settings.observation == "marks" else None
        thought = self._thoughts.get((node, turn), "")
        text = write_reply(node.steps[turn].proposal, thought, self._prompter.frame(seen), marked)
        return self._message("assistant", [text])

    def _message(self, role: str, parts: Iterable[str | Picture]) -> Message:
        # The chat template of a model that reads only text takes a string, and no list of parts.
        if self._prompter.settings.observation == "accessibility" and not self._task.images:
            return {"role": role, "content": "\n".join(map(str, parts))}
        content = [{"type": "text", "text": p} if isinstance(p, str) else {"type": "image"} for p in parts]
        return {"role": role, "content": content}


def _before(node: Node, turn: int) -> Path:
    assert node.parent
    return node.parent.path.then(node.steps[:turn])


def _thoughts(history: History) -> dict[tuple[Node, int], str]:
    """What the model said of the screen before each step. Only its call keeps that."""
    thoughts = {}
    for siblings in sibling_sets(history):
        children = siblings.expanded.children if siblings.expanded else ()
        nodes = {child.sample: node for child, node in zip(children, siblings.nodes, strict=False)}
        for call in siblings.calls:
            if call.key.role == "policy" and not call.problem and call.key.sample in nodes:
                with suppress(ValueError):
                    thought = read_json(call.reply, _Thought)
                    thoughts[nodes[call.key.sample], call.key.round] = thought.state_check
    return thoughts
