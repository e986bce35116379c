"""The models of a run, shared by its roles."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from functools import cached_property

from alpha.errors import InputError
from alpha.files import read_text
from alpha.models.cache import ReplyCache
from alpha.models.chat import Client
from alpha.models.embeddings import Embedder
from alpha.models.instructions import Instructions
from alpha.models.model import Model
from alpha.models.prompts import Prompter, built_in
from alpha.models.rate_limiter import RateLimiter
from alpha.models.settings import LOCAL, ModelSettings, ModelSpec
from alpha.search.calls import Role
from alpha.search.records import Task


class Resources:
    """What a policy, judge or reflector is built from. Only what it asks for is loaded and checked."""

    def __init__(self, settings: ModelSettings, cache: ReplyCache | None = None) -> None:
        self.cache = cache
        self.settings = settings
        """The run's `Config`."""
        self.limiter = RateLimiter(settings)
        self._models: dict[ModelSpec, Model] = {}
        self._instructions: list[Instructions] = []
        # The text of the instructions that each role has asked for.
        self.prompts: dict[Role, str] = {}
        # What parts need for the whole run, such as a process. `check` enters each, `aclose` leaves it.
        self.held: list[AbstractAsyncContextManager[object]] = []
        self._entered = AsyncExitStack()

    def model(self, role: Role) -> Model:
        return self.models(role)[0]

    def models(self, role: Role) -> list[Model]:
        # Only the policy may have several, which take turns.
        specs = self.settings.all_for_role(role)
        if specs[0].model == LOCAL:
            remedy = f"Set --model or --{role}-model to anthropic/NAME or openai/NAME."
            raise InputError(f"This {role} needs a chat model. {remedy}")
        for spec in (spec for spec in specs if spec not in self._models):
            client = _client(spec, self.settings.max_reply_tokens)
            self._models[spec] = Model(spec, client, self.settings, self.cache, self.limiter)
        return [self._models[spec] for spec in specs]

    def prompter(self, role: Role, package: str, file: str, reply: str, request: str) -> Prompter:
        # A role's prompts, from files of `package`. The user's instructions, if any, replace those in `file`.
        own = self.settings.prompt_file(role)
        if role not in self.prompts:
            self.prompts[role] = read_text(own) if own else built_in(package, file)
        self._instructions.append(instructions := Instructions(self.prompts[role], role, str(own or file)))
        return Prompter(package, reply, request, self.settings, role, instructions)

    @cached_property
    def embedder(self) -> Embedder:
        """The run's embedding model. Its `similarity(first, second)` is the cosine between two texts."""
        return Embedder(self.settings.embeddings)

    async def check(self, tasks: Iterable[Task] = ()) -> None:
        # Raises InputError unless everything that was asked for is ready for these tasks.
        tasks = [*tasks]
        if (pictured := [task.id for task in tasks if task.images]) and self.settings.for_role(
            "policy"
        ).max_images == 1:
            raise InputError(f"The policy needs a max_images of 2 for {pictured[0]}, which has an image.")
        for instructions in self._instructions:
            instructions.check(tasks)
        for model in self._models.values():
            await model.client.check()
        while self.held:
            await self._entered.enter_async_context(self.held.pop(0))
        if "embedder" in vars(self):
            await asyncio.to_thread(self.embedder.load)

    async def aclose(self) -> None:
        await self._entered.aclose()
        for model in self._models.values():
            await model.client.close()


def _client(spec: ModelSpec, max_tokens: int | None) -> Client:
    # Each SDK takes about a second to import, so only the one in use is.
    if not spec.is_openai:
        from alpha.models.anthropic import AnthropicClient

        return AnthropicClient(spec, max_tokens)
    from alpha.models.openai import OpenAIClient

    return OpenAIClient(spec, max_tokens)
