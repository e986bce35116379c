"""The answers here have the fields and the counts that Ollama 0.24 gave for a prompt that it had cut."""

import json

import pytest

from tests.runs.models import MODELS
from tests.stand_in import Page


def answer(tokens):
    choice = {"index": 0, "message": {"role": "assistant", "content": "DONE"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    return Page(json.dumps({"system_fingerprint": "fp_ollama", "choices": [choice], "usage": usage}).encode())


def loaded(context):
    return Page(json.dumps({"models": [{"name": "stand-in:latest", "context_length": context}]}).encode())


@pytest.fixture
def greedy(run, server):
    settings = {"model": "openai/stand-in", "base_url": f"{server.url}/v1", "api_key_env": "OPENAI_API_KEY"}
    return lambda: run("ab", **MODELS | settings, search="greedy")


@pytest.mark.parametrize("tokens_read", [512, 258], ids=["all", "half, as later versions do"])
async def test_a_prompt_that_was_cut_halts_the_run_until_the_context_is_longer(greedy, server, tokens_read):
    server.says(answer(tokens_read))
    server.description = loaded(512)
    summary = await greedy()
    assert "OLLAMA_CONTEXT_LENGTH=32768" in summary.stopped
    assert (summary.tasks[0].status, summary.tasks[0].model_calls) == ("interrupted", 0)
    assert any(request.startswith("/api/ps\n") for request in server.heard)
    server.description = loaded(32768)
    assert (await greedy()).tasks[0].status == "scored"


async def test_a_gateway_that_does_not_give_the_context_is_used_all_the_same(greedy, server):
    server.says(answer(512))
    assert (await greedy()).tasks[0].status == "scored"
