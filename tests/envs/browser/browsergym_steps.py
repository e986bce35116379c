"""Print a path's goal and score under BrowserGym's own `env.step`. It needs a process with no event loop."""

import json
import shutil
import sys
from functools import partialmethod
from importlib.metadata import distribution

from browsergym.core.action.highlevel import HighLevelActionSet
from browsergym.core.env import BrowserEnv
from browsergym.miniwob import ALL_MINIWOB_TASKS
from playwright.sync_api import BrowserType

PAGES = distribution("miniwob").locate_file("miniwob/html/miniwob").as_uri() + "/"


def score(name, seed, *actions):
    [kind] = [kind for kind in ALL_MINIWOB_TASKS if kind.subdomain == name]
    code = HighLevelActionSet(["chat", "coord", "infeas"]).to_python_code
    env = BrowserEnv(kind, {"base_url": PAGES}, action_mapping=code, slow_mo=0, pre_observation_delay=0.3)
    seen, _ = env.reset(seed=int(seed))
    goal, total = seen["goal"], 0
    for action in actions:
        seen, reward, over, *_ = env.step(action)
        assert not seen["last_action_error"], seen["last_action_error"]
        total += reward
        if over:
            break
    env.close()
    return goal, total


if __name__ == "__main__":
    # Its chat window is a second browser, which no argument reaches.
    BrowserType.launch = partialmethod(BrowserType.launch, executable_path=shutil.which("chromium"))
    print(json.dumps(score(*sys.argv[1:])))
