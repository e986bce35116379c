"""OSWorld's agents and Agent S3, from PyPI and unmodified, on real desktops and against a stand-in server."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import alpha
from tests.agents.published import ENGINE
from tests.processes import apart
from tests.sampling import sampled

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("own_folder")]


@pytest.mark.parametrize("name", sampled(["ui-tars", "s3", "prompt", "qwen", "anthropic"], every=5))
def test_greedy_is_the_agents_own_loop_and_a_search_goes_back(name):
    printed = subprocess.check_output(
        [*apart("--unshare-net"), sys.executable, "-m", "tests.agents.published", name]
    )
    found = json.loads(printed)
    for result in (found["greedy"], found["mcts"]):
        assert (result["score"], result["failed_samples"], result["diverged"]) == (1, 0, 0), result["error"]
        assert result["model_calls"] == result["requests"] == result["roles"]["policy"]["input_tokens"] / 10
    assert found["ours"]["programs"] == found["plain"]["programs"] != []
    assert found["ours"]["bodies"] == found["plain"]["bodies"]
    [history] = alpha.read_run("mcts")
    wrong, right = sorted(history.tree.root.children, key=lambda node: -node.score)
    assert (bool(wrong.children), right in history.chosen.lineage()) == (True, True)
    saved = b"".join(file.read_bytes() for file in Path("mcts").rglob("*.json*"))
    assert ENGINE["api_key"].encode() not in saved
