"""OSWorld's runner in small, for the agents' Python: `plain_loop.py ADDRESS AGENT ARGUMENTS INSTRUCTION`.

The agent, `DesktopEnv.step` and its controller are the published ones. The programs that the guest was sent
are written to programs.json.
"""

import inspect
import json
import logging
import pkgutil
import sys
from pathlib import Path
from unittest.mock import Mock

import requests

sys.modules["gymnasium"] = Mock(Env=type("Env", (), {}))
for unused in ("controllers.setup", "evaluators", "providers"):
    sys.modules[f"desktop_env.{unused}"] = Mock()

from desktop_env import desktop_env  # noqa: E402

address, name, arguments, instruction = sys.argv[1:]
provider = Mock(get_ip_address=lambda _: address)
desktop_env.create_vm_manager_and_provider = lambda *_, **__: (None, provider)
env = desktop_env.DesktopEnv(provider_name="docker", path_to_vm="sandbox", action_space="pyautogui")
env.instruction, programs, post = instruction, [], requests.post


def noting(url, **keywords):
    if url.startswith(env.controller.http_server):
        programs.append([url.removeprefix(env.controller.http_server), json.loads(keywords["data"])])
    return post(url, **keywords)


requests.post = noting
factory = pkgutil.resolve_name(name)
arguments = json.loads(arguments) | ({"env": env} if "env" in inspect.signature(factory).parameters else {})
if "provider" in arguments:
    arguments["provider"] = pkgutil.resolve_name("mm_agents.anthropic.utils:APIProvider")(
        arguments["provider"]
    )
agent = factory(**arguments)
agent.reset(*[logging.getLogger()] * bool(inspect.signature(agent.reset).parameters))
obs, done = env._get_obs(), False
while not done:
    for action in agent.predict(instruction, obs)[1]:
        obs, _, done, _ = env.step(action, 2)
Path("programs.json").write_text(json.dumps(programs))
