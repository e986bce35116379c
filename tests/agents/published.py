"""Run one published agent three ways, and print what happened: `python -m tests.agents.published NAME`.

Some of them default to a provider's own address, so this is run only in a namespace with no network.
"""

import asyncio
import json
import os
import sys
import threading
from collections import Counter
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import alpha
from osworld_adapter.client import GuestClient
from osworld_adapter.sandbox.ports import Ports, through_sandbox
from tests.osworld_adapter.desktops import desktops
from tests.osworld_adapter.tasks import command, prints, task

PYTHON = Path(sys.prefix, "share/agent-alpha/agents/bin/python")
TEXT = "a<b"
TASK = task(
    command("touch note; mousepad note", "launch"),
    instruction=f"Write {TEXT} and save it.",
    evaluator=prints("cat note by-code 2>/dev/null", TEXT),
)


def prompt_agent(step, text, body):
    code = [f"python\npyautogui.typewrite({text!r})\n", "python\npyautogui.hotkey('ctrl', 's')\n", "DONE"]
    return f"```{code[step]}```"


def qwen(step, text, body):
    calls = [
        {"action": "type", "text": text},
        {"action": "key", "keys": ["ctrl", "s"]},
        {"action": "terminate", "status": "success"},
    ]
    call = json.dumps({"name": "computer_use", "arguments": calls[step]})
    return f"Action: Go on.\n<tool_call>\n{call}\n</tool_call>"


def ui_tars(step, text, body):
    return (
        "Thought: Go on.\nAction: " + [f"type(content='{text}')", "hotkey(key='ctrl s')", "finished()"][step]
    )


def claude(step, text, body):
    # Under OSWorld too, this agent's way of typing gives `>` for `<`.
    typing = [
        ("key", "shift+,") if piece == "<" else ("type", piece) for piece in text.partition("<") if piece
    ]
    uses = [{"action": action, "text": words} for action, words in [typing, [("key", "ctrl+s")], []][step]]
    tools = ({"type": "tool_use", "id": f"t{step}", "name": "computer", "input": use} for use in uses)
    return [{"type": "text", "text": "Go on."}, *tools]


def agent_s3(step, text, body):
    system = json.dumps(body["messages"][0])
    if "code execution agent" in system:
        return (
            "<thoughts>So.</thoughts><answer>"
            + ("DONE" if step else f"```bash\nprintf '{text}' > by-code; cat by-code\n```")
            + "</answer>"
        )
    if "responsible for executing the task" in system:
        call = ["call_code_agent()", "click('the note')", "done()"][step]
        return f"(Next Action)\nGo on.\n\n(Grounded Action)\n```python\nagent.{call}\n```"
    return "(960, 540)" if "Query:" in json.dumps(body) else "All is well."


ENGINE = {"engine_type": "openai", "model": "m", "api_key": "key-in-the-arguments"}
AGENTS = {
    "prompt": (
        prompt_agent,
        "mm_agents.agent:PromptAgent",
        {"model": "gpt-4o", "action_space": "pyautogui", "observation_type": "screenshot"},
    ),
    "qwen": (qwen, "mm_agents.qwen25vl_agent:Qwen25VLAgent", {}),
    "ui-tars": (ui_tars, "mm_agents.uitars_agent:UITARSAgent", {"model": "ui-tars"}),
    "anthropic": (
        claude,
        "mm_agents.anthropic.main:AnthropicAgent",
        {"provider": "anthropic", "model": "claude-4-sonnet-20250514"},
    ),
    "s3": (
        agent_s3,
        "examples.agent_s3:build",
        {"worker": ENGINE, "grounder": ENGINE | {"grounding_width": 1920, "grounding_height": 1080}},
    ),
}


class Model(BaseHTTPRequestHandler):
    """While `erring`, the first of two equal requests is answered with the wrong text."""

    # Connections stay open, as those to a real server do.
    protocol_version = "HTTP/1.1"
    script, bodies, erring, asked = None, [], False, Counter()

    def do_POST(self):
        body = json.loads(sent := self.rfile.read(int(self.headers["content-length"])))
        Model.bodies.append(body)
        Model.asked[sent] += 1
        step = sum(message["role"] == "assistant" for message in body["messages"])
        content = Model.script(step, "wrong" if Model.erring and Model.asked[sent] == 1 else TEXT, body)
        if isinstance(content, list):
            reply = {"type": "message", "role": "assistant", "content": content}
            reply["usage"] = {"input_tokens": 10, "output_tokens": 1}
        else:
            reply = {"choices": [{"index": 0, "message": {"role": "assistant", "content": content}}]}
            reply["usage"] = {"prompt_tokens": 10, "completion_tokens": 1}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Judge:
    """It takes the wrong text for the better at first, so that the search has to go back."""

    uses_model = False

    def __init__(self, resources):
        pass

    async def judge(self, call, path, chunks):
        def score(path):
            wrong = any("wrong" in str(step.proposal.actions) for step in path.steps)
            return (
                (0.3 if len(path.steps) == 1 else 0) if wrong else 1 if path.ending else 0.2 * len(path.steps)
            )

        return [alpha.Verdict(score=score(path.then(chunk))) for chunk in chunks]


async def plain_loop(agent, arguments):
    async with desktops("replay") as start:
        desktop = await start(*TASK["config"])
        ports = Ports(partial(through_sandbox, desktop._running().address))
        words = [PYTHON, Path(__file__).with_name("plain_loop.py"), await ports.open(), agent]
        loop = await asyncio.create_subprocess_exec(
            *words, json.dumps(arguments), TASK["instruction"], stdout=sys.stderr
        )
        assert await loop.wait() == 0
        ports.close()
    return json.loads(Path("programs.json").read_text())


def search(agent, arguments, **settings):
    Model.bodies, Model.asked = [], Counter()
    config = alpha.Config(
        agent=agent, agent_args=arguments, agent_python=PYTHON, agent_timeout=120, **settings
    )
    [result] = alpha.run(TASK, config).tasks
    return result.model_dump(mode="json") | {"requests": len(Model.bodies)}


def main(name):
    Model.script, agent, arguments = AGENTS[name]
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    os.environ |= dict.fromkeys(("OPENAI_BASE_URL", "DASHSCOPE_BASE_URL", "DOUBAO_API_URL"), f"{url}/v1")
    os.environ |= dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "DOUBAO_API_KEY"), "key")
    os.environ["ANTHROPIC_BASE_URL"] = url
    found = {"plain": {"programs": asyncio.run(plain_loop(agent, arguments)), "bodies": Model.bodies}}
    programs, request = [], GuestClient._request

    async def noting(client, route, body=None, **form):
        if route.startswith("/run_") or "pyautogui" in str(body):
            programs.append([route, body])
        return await request(client, route, body, **form)

    GuestClient._request = noting
    found["greedy"] = search(agent, arguments, search="greedy", out="greedy")
    found["ours"] = {"programs": [*programs], "bodies": Model.bodies}
    Model.erring = True
    found["mcts"] = search(agent, arguments, width=2, envs=2, judge=Judge, reflect=False, out="mcts")
    print(json.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1])
