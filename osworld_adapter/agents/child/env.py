"""The `env` of an agent that acts inside `predict`. It is its branch's desktop, and has no evaluator."""

import base64
from typing import Any

from .channel import HOST, Json


def observation(instruction: str, state: Json) -> Json:
    screenshot = base64.b64decode(state["screenshot"])
    return {
        "screenshot": screenshot,
        "accessibility_tree": state["tree"],
        "terminal": None,
        "instruction": instruction,
    }


class Env:
    """The part of OSWorld's `DesktopEnv` that agents use."""

    action_space, vm_platform = "pyautogui", "Linux"

    def __init__(self, width: int, height: int) -> None:
        self.screen_width, self.screen_height = width, height
        self.vm_screen_size = {"width": width, "height": height}
        self.controller = Controller(self)
        self.ending: str | None = None
        self.state: Json | None = None
        """The screen and the tree, or None if a program has run since they were last asked for."""

    def show(self, instruction: str, state: Json) -> None:
        self.instruction, self.state, self.ending = instruction, state, None

    def step(self, action: "str | Json", pause: float = 2) -> "tuple[Json, int, bool, Json]":
        word = action if isinstance(action, str) else action.get("action_type")
        if word in ("DONE", "FAIL"):
            self.ending = word
            return self._get_obs(), 0, True, {word.lower(): True}
        self.run("step", action if isinstance(action, str) else word if word == "WAIT" else action["command"])
        return self._get_obs(), 0, False, {}

    def run(self, route: str, source: str, **options: object) -> Any:
        self.state = None
        return HOST.ask("run", route=route, source=source, **options)["answer"]

    def _get_obs(self) -> Json:
        self.state = self.state or HOST.ask("observe")
        return observation(self.instruction, self.state)


class Controller:
    """The part of OSWorld's `PythonController` that agents use."""

    def __init__(self, env: Env) -> None:
        self._env = env

    def execute_python_command(self, command: str) -> Any:
        return self._env.run("execute", command)

    def run_python_script(self, script: str) -> Any:
        return self._env.run("run_python", script)

    def run_bash_script(self, script: str, timeout: float = 30, working_dir: "str | None" = None) -> Any:
        return self._env.run("run_bash_script", script, timeout=timeout, working_dir=working_dir)

    def get_screenshot(self) -> Any:
        return self._env._get_obs()["screenshot"]

    def get_accessibility_tree(self) -> Any:
        return self._env._get_obs()["accessibility_tree"]

    def get_vm_platform(self) -> str:
        return self._env.vm_platform

    def get_vm_screen_size(self) -> "dict[str, int]":
        return self._env.vm_screen_size
