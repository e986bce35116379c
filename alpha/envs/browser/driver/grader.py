"""The model that grades an arena's free-form answers, in place of the one that the arenas name."""

import functools
from importlib import import_module
from typing import Any

RETRIES = 5


def install(suite: str, model: str) -> None:
    """Send the suite's own grading prompts to `model`."""
    helpers: Any = import_module(f"{suite}.evaluation_harness.helper_functions")

    def complete(messages: list[dict[str, str]], **_: object) -> str:
        return ask(model, tuple((message["role"], message["content"]) for message in messages))

    helpers.generate_from_openai_chat_completion = complete


# BrowserGym asks about the same placeholder answer after every step.
@functools.cache
def ask(model: str, messages: tuple[tuple[str, str], ...]) -> str:
    import openai

    turns = [{"role": role, "content": content} for role, content in messages]
    client: Any = openai.OpenAI(max_retries=RETRIES)
    create = functools.partial(client.chat.completions.create, model=model, messages=turns)
    # The arenas' limit of 768 tokens is left out, since a reasoning model may spend them all on thought.
    try:
        reply = create(temperature=0)
    except openai.BadRequestError as error:
        if "temperature" not in str(error):
            raise
        reply = create()
    # BrowserGym would turn an empty reply into a score of 0.
    if not (text := reply.choices[0].message.content):
        raise RuntimeError(f"the grader {model} gave an empty reply")
    return str(text)
