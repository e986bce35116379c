import os
from pathlib import Path

import pytest
from hypothesis import settings
from platformdirs import user_cache_dir

from alpha import Config, Resources
from tests.stand_in import StandIn

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    """A developer's own keys, saved logins and servers must never be used."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "AZURE_", "AWS_", "GOOGLE_", "CLOUD_ML_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr("anthropic._client.default_credentials", lambda **_: None)


@pytest.fixture
def server(no_real_provider, monkeypatch):
    """Both SDKs find this server, and its key, as they would find their provider's."""
    with StandIn() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("ANTHROPIC_API_KEY", server.key)
        monkeypatch.setenv("OPENAI_API_KEY", server.key)
        monkeypatch.setenv("STAND_IN_KEY", server.key)
        yield server
    assert server.faults == []


@pytest.fixture(params=["messages", "responses", "chat"])
def route(request, server):
    """The settings that reach the server through each API."""
    return {
        "messages": {"model": "anthropic/stand-in"},
        "responses": {"model": "openai/stand-in"},
        "chat": {"model": "openai/stand-in", "base_url": f"{server.url}/v1", "api_key_env": "STAND_IN_KEY"},
    }[request.param]


@pytest.fixture
def osworld():
    """OSWorld's `evaluation_examples` folder."""
    folder = Path(os.environ.get("OSWORLD_EXAMPLES", Path(__file__).parents[2] / "shared/data/osworld"))
    if not folder.is_dir():
        pytest.skip("set OSWORLD_EXAMPLES to OSWorld's evaluation_examples folder")
    return folder


@pytest.fixture
async def resources():
    """Makes `Resources` from settings, and closes them afterwards."""
    made = []
    yield lambda **settings: made.append(Resources(Config(**settings))) or made[-1]
    for each in made:
        await each.aclose()


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    # The embedding model stays where it is, or each test would download it again.
    embeddings = os.environ.get("FASTEMBED_CACHE_PATH") or user_cache_dir("fastembed")
    monkeypatch.setenv("FASTEMBED_CACHE_PATH", embeddings)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    """For the command: an empty folder, a wide terminal, and the tests' own parts on its path."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    monkeypatch.setenv("COLUMNS", "200")
