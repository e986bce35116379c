"""The runner's end: a backend and its environments, which pass each call on to a `Host`."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import ray
from ray.exceptions import ActorUnavailableError, RayError, RayTaskError

from alpha.actions import Action, Done, Fail
from alpha.envs.backend import Backend, Platform, TaskSpec
from alpha.errors import InputError
from alpha.search.events import Match
from alpha.search.protocols import Fault
from alpha.search.records import Observation, Output

CLOSE_SECONDS = 60


class NodeLost(Fault):
    """A node, or the process on it that ran a task's environments, is gone."""


@contextmanager
def as_if_here() -> Iterator[None]:
    """Raise what the node raised."""
    try:
        yield
    except RayTaskError as error:
        error.cause.add_note(str(error))
        raise error.cause from None
    except ActorUnavailableError:
        raise NodeLost("its node was lost") from None
    except RayError as error:
        raise NodeLost(f"its node was lost: {str(error).strip().splitlines()[-1]}") from None


class RemoteBackend(Backend):
    def __init__(self, host: Any, local: Backend) -> None:
        self.host, self.local, self.refuses_search = host, local, local.refuses_search
        self._sizes: dict[int, int] = {}

    async def start(self) -> None:
        # If the node is lost, the task's first call finds that out too, and the task moves to another.
        with suppress(NodeLost), as_if_here():
            await self.host.start.remote()

    async def close(self) -> None:
        with suppress(NodeLost, TimeoutError), as_if_here():
            await asyncio.wait_for(self.host.close_backend.remote(), CLOSE_SECONDS)

    def load(self, path: Path) -> list[TaskSpec]:
        return self.local.load(path)

    def obstacles(self, spec: TaskSpec) -> list[str]:
        return cast(list[str], _preflight(self.host.obstacles.remote(spec)))

    def check(self) -> Platform:
        return cast(Platform, _preflight(self.host.check.remote()))

    def create(self, spec: TaskSpec, *, accessibility: bool) -> "RemoteEnvironment":
        return RemoteEnvironment(self.host, spec, accessibility, self._sizes)


def _preflight(answer: Any) -> object:
    try:
        with as_if_here():
            return ray.get(answer)
    except (InputError, NodeLost) as error:
        raise InputError(f"On the cluster: {error}") from None


@dataclass(frozen=True)
class RemoteCheckpoint:
    host: Any
    number: int
    sizes: dict[int, int]
    """The latest size of each of the host's checkpoints, by number."""

    @property
    def size(self) -> int:
        return self.sizes.get(self.number, 0)

    async def discard(self) -> None:
        with suppress(NodeLost), as_if_here():
            self.sizes.update(await self.host.discard.remote(self.number))
        self.sizes.pop(self.number, None)


@dataclass
class RemoteEnvironment:
    host: Any
    spec: TaskSpec
    accessibility: bool
    sizes: dict[int, int]
    _number: int | None = None

    async def reset(self) -> Sequence[str] | None:
        return cast(Sequence[str] | None, await self._send(self.host.call, "reset"))

    async def act(
        self, actions: Sequence[Action], seen: Observation | None = None
    ) -> Sequence[Output] | None:
        return cast(Sequence[Output] | None, await self._send(self.host.call, "act", actions, seen))

    async def observe(self) -> Observation:
        return cast(Observation, await self._send(self.host.call, "observe"))

    async def compare(self, recorded: Observation, upcoming: Sequence[Action] = ()) -> Match:
        return cast(Match, await self._send(self.host.call, "compare", recorded, upcoming))

    async def evaluate(self, ending: Done | Fail | None) -> float:
        return float(await self._send(self.host.call, "evaluate", ending))

    async def checkpoint(self) -> RemoteCheckpoint:
        number, sizes = await self._send(self.host.checkpoint)
        self.sizes.update(sizes)
        return RemoteCheckpoint(self.host, number, self.sizes)

    async def restore(self, checkpoint: RemoteCheckpoint) -> None:
        await self._send(self.host.restore, checkpoint.number)

    async def close(self) -> None:
        number, self._number = self._number, None
        if number is not None:
            with suppress(NodeLost), as_if_here():
                await self.host.close.remote(number)

    async def _send(self, method: Any, *arguments: object) -> Any:
        with as_if_here():
            if self._number is None:
                self._number = await self.host.create.remote(self.spec, self.accessibility)
            return await method.remote(self._number, *arguments)
