"""Bring a desktop to a task's first state or to a node, let the user have it, and then score it."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, closing
from pathlib import Path
from typing import Any, cast

from alpha.actions import Fail, Wait
from alpha.envs.backend import Environment
from alpha.envs.inspection import Viewable
from alpha.errors import InputError, trying_to
from alpha.rescore.environment import saved_environment
from alpha.rescore.replay import Replay
from alpha.rescore.replays import ONE_AT_A_TIME, Replays, replay_to
from alpha.rescore.scripts import as_script
from alpha.runs.tasks import whole_id
from alpha.search.records import Ending, Proposal
from alpha.store.runs import journals
from alpha.viewer.recording import actions_of
from alpha.viewer.server import LAST_INPUT_SECONDS, Viewer


class Visit:
    """Making one raises `InputError` unless the desktop can be shown, and the actions saved."""

    def __init__(self, replays: Replays, port: int, save: Path | None) -> None:
        self._replays, self.replay, self._save = replays, _only(replays), save
        if save and (save.exists() or not save.parent.is_dir()):
            problem = "exists" if save.exists() else "is in no folder that exists"
            raise InputError(f"{save} {problem}. Choose another --save.")
        self.viewer = Viewer(port, self.replay.spec.task.instruction)
        self.script = ""
        """The path to the state that was opened and then the user's actions, if there were any to save."""
        self.unsaved: str | None = None
        """Why they could not be saved."""

    async def perform(self, invite: Callable[[], None]) -> None:
        """`invite` is called once the page is being served."""

        async def hand_over(environment: Environment, ending: Ending) -> Ending:
            await stack.enter_async_context(self.viewer.showing(cast(Viewable, environment)))
            invite()
            try:
                await self.viewer.left.wait()
            finally:
                path = self._keep_path()
            await self.viewer.tell(status="Scoring...")
            # As after any step, scoring waits for the screen to settle and for programs to save.
            await environment.act([Wait(seconds=2 * LAST_INPUT_SECONDS)])
            return path[-1].ending if path else None

        self.replay.before_scoring = hand_over
        with closing(self.viewer):
            async with AsyncExitStack() as stack:
                await self._replays.perform(lambda result: None)
                result = self.replay.result
                outcome = f"{result.error}." if result.error else f"The score is {result.score:g}."
                await self.viewer.tell(status=f"{outcome} The terminal has the details.")

    def _keep_path(self) -> Sequence[Proposal]:
        actions = [*actions_of(self.viewer.events), *[Fail()] * self.viewer.gave_up]
        path = self.replay.proposals
        if actions:
            # The user has gone on from where the path may have ended.
            steps = (*(proposal.inputs for proposal in path), *((action,) for action in actions))
            path = [Proposal(actions=step) for step in steps if step]
        self.script = as_script(path) if actions or self._save else ""
        if self._save:
            try:
                with trying_to(f"write {self._save}"), self._save.open("x", encoding="utf-8") as file:
                    file.write(self.script)
            except InputError as error:
                self.unsaved = str(error)
        return path


def _only(replays: Replays) -> Replay:
    replay, *others = replays.each
    if others:
        raise InputError(
            f"That is {len(replays.each)} tasks. Choose one with --id, such as {replay.spec.task.id}."
        )
    if replay.obstacle:
        raise InputError(f"{replay.spec.task.id} cannot be opened: {replay.obstacle}.")
    if not replays.platform.viewable:
        raise InputError("This environment cannot be shown. The sandbox can, and so can --provider qemu.")
    return replay


def replay_of_node(run: Path, node: int | None, overrides: dict[str, Any]) -> Replays:
    """The path to a node of the task that the override `id` names. The default is the chosen node."""
    saved = {journal.started().spec.task.id: journal for journal in journals(run)}
    first, overrides = next(iter(saved)), {**overrides}
    if len(saved) > 1 and "id" not in overrides:
        raise InputError(f"{run} has {len(saved)} tasks. Choose one with --id, such as {first}.")
    history = saved[id := whole_id(overrides.pop("id", first), [*saved])].read()
    nodes = history.tree.nodes
    if not nodes:
        raise InputError(f"{id} has no nodes in {run}: {history.ended.error or 'it has not started'}.")
    if node is not None and node >= len(nodes):
        raise InputError(f"{id} has no node {node}. Its nodes are 0 to {len(nodes) - 1}.")
    wanted = (history.chosen or history.tree.best) if node is None else nodes[node]
    config = saved_environment(history.started, overrides, ONE_AT_A_TIME)
    return Replays([replay_to(wanted, history, run, config.build("env"), config)], config)
