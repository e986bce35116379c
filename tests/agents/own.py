"""Agents with OSWorld's interface, for tests. They run in the agent's process."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

SEEN = []
"""Memory that no copy of an object would hold."""


class Remembers:
    """It tells its model all that it has done, through a client that cannot be copied."""

    def __init__(self, sdk="openai", pool=False, mishap=None, **client):
        self.lock, self.sdk, self.mishap = threading.Lock(), sdk, mishap
        self.pool = ThreadPoolExecutor(1) if pool else None
        if sdk.startswith("anthropic"):
            from anthropic import Anthropic

            self.client = Anthropic(**client, max_retries=0)
        else:
            from openai import OpenAI

            self.client = OpenAI(**{"max_retries": 0, **client})

    def reset(self, logger):
        SEEN.clear()

    def predict(self, instruction, obs):
        print("noise", flush=True)
        question = f"{instruction} Done: {' '.join(SEEN)}."
        with self.lock:
            word = self.pool.submit(self.ask, question).result() if self.pool else self.ask(question)
        SEEN.append(word)
        if word == "x":
            return {"raises": fails, "hangs": hangs, "exits": sys.exit, "dies": dies}.get(
                self.mishap, nothing
            )()
        return f"I think.\nAction: type {word}", [word if word == "DONE" else f"pyautogui.write({word!r})"]

    def ask(self, question):
        messages = [{"role": "user", "content": [{"type": "text", "text": question}]}]
        if self.sdk == "anthropic":
            return (
                self.client.messages.create(
                    model="stand-in",
                    max_tokens=9,
                    system=[{"type": "text", "text": "Spell."}],
                    messages=messages,
                )
                .content[-1]
                .text
            )
        messages.insert(0, {"role": "system", "content": "Spell."})
        if self.sdk == "urllib":
            import json
            import urllib.request

            body = json.dumps({"model": "stand-in", "messages": messages}).encode()
            headers = {"Authorization": f"Bearer {self.client.api_key}", "Content-Type": "application/json"}
            request = urllib.request.Request(f"{self.client.base_url}chat/completions", body, headers)
            return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
        return (
            self.client.chat.completions.create(model="stand-in", messages=messages)
            .choices[0]
            .message.content
        )


def fails():
    raise KeyError("no such widget")


def hangs():
    time.sleep(999)


def dies():
    print("out of memory", flush=True)
    os._exit(3)


def nothing():
    return None, None


class Scripted:
    def __init__(self, *, steps, **attributes):
        self.steps = steps
        vars(self).update(attributes)

    def predict(self, instruction, obs):
        return str(obs["accessibility_tree"]), self.steps.pop(0)


class Meets:
    """It answers only once three samples are inside predict together."""

    def predict(self, instruction, obs):
        Path(f"{os.getpid()}.here").touch()
        while len([*Path().glob("*.here")]) < 3:
            time.sleep(0.05)
        return "", ["pyautogui.write('a')"]


class Acts(Remembers):
    """It runs each word as a program inside predict, and remembers what that printed."""

    def __init__(self, env):
        super().__init__()
        self.env = env

    def predict(self, instruction, obs):
        assert not hasattr(self.env, "evaluate")
        if (word := self.ask(f"{instruction} Done: {' '.join(SEEN)}.")) == "DONE":
            return "", [word]
        SEEN.append(self.env.controller.run_bash_script(word)["output"])
        return "", ["time.sleep(0)"]


class Steps:
    """As OSWorld's agent for OpenAI's model does, it takes each action through a step of its own."""

    def __init__(self, env):
        self.env, self.screens = env, set()

    def predict(self, instruction, obs):
        self.screens.add(obs["screenshot"])
        letter = instruction[len(self.screens) - 1 :][:1]
        action = {"action": f"pyautogui.write({letter!r})" if letter else "DONE"}
        return {"response": f"I saw {len(self.screens)} screens.", "messages": [b""]}, [action]

    def step(self, action):
        self.screens.add(self.env.step(action["action"])[0]["screenshot"])


class SometimesActs:
    """Of three samples, the last to come acts on its desktop, once the others have returned."""

    def __init__(self, env):
        self.env = env

    def predict(self, instruction, obs):
        for letter in "ab":
            with suppress(FileExistsError):
                Path(letter).touch(exist_ok=False)
                return "", [f"pyautogui.write({letter!r})"]
        time.sleep(0.5)
        self.env.controller.run_bash_script("c")
        return "", ["time.sleep(0)"]


class ActsAndWaits(SometimesActs):
    def predict(self, instruction, obs):
        self.env.controller.run_bash_script(str(os.getpid()))
        time.sleep(1.5)
        return "", ["time.sleep(0)"]


class ActsAndFails(SometimesActs):
    def predict(self, instruction, obs):
        self.env.controller.run_bash_script("c")
        fails()


class KeepsAHelper(Remembers):
    def reset(self, logger):
        with Path("helpers").open("a") as file:
            print(subprocess.Popen(["sleep", "99"]).pid, file=file)


class AsksAProgram:
    def predict(self, instruction, obs):
        return "", [subprocess.check_output(["echo", "pyautogui.write('a')"], text=True)]
