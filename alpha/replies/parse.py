"""Read pyautogui text as data. Its syntax tree is inspected, and none of it is ever run."""

import ast
import re
import textwrap
import warnings
from contextlib import suppress

from alpha.actions.frame import Frame
from alpha.actions.types import Action, ActionError, Code, Size, refuse_code
from alpha.errors import explain
from alpha.replies import ui_tars
from alpha.replies.answers import LANGUAGES, Answer, find_answer
from alpha.replies.recorder import Recorder
from alpha.replies.thoughts import parse_python

MODULES = ("pyautogui", "pyperclip", "time")
NOT_ALLOWED = "only pyautogui calls, time.sleep, WAIT, DONE and FAIL are allowed"
_OTHER_CALLS = "|".join(ui_tars.FUNCTIONS)
_INPUT = {
    "bash": r"\A\s*+(?:import )?pyautogui\b",
    "python": rf"(?m)\bpyautogui\b|^\s*+computer\.\w+\(|^(?:DONE|FAIL|WAIT|(?:{_OTHER_CALLS})\()",
}


def parse_actions(text: str, screen: Size) -> tuple[Action, ...]:
    """Parse pyautogui code into typed actions, without running it.

    Args:
        text: Calls such as `pyautogui.click(10, 20)`, with literal arguments, and perhaps in a Markdown code
            fence. `time.sleep`, `WAIT`, `DONE` and `FAIL` are accepted too.
        screen: The screen's width and height in pixels. Every point must be on it. A point such as
            (0.5, 0.25) is read as fractions of this size.

    Returns:
        The actions in order. There is at least one.

    Raises:
        ActionError: If the text holds no action, an invalid one, or any other code.
    """
    actions = parse_script(text, Frame(screen, screen))
    if not actions:
        raise ActionError("no action was given")
    return actions


def parse_script(text: str, frame: Frame, *, allow_code: bool = False) -> tuple[Action, ...]:
    """Like `parse_actions`, but points are in the frame's coordinates, and there may be no action."""
    if (answer := find_answer(text)).form != "code":
        raise ActionError("it is not pyautogui code")
    actions = read_answer(answer, frame)
    if not allow_code:
        refuse_code(actions)
    return actions


def read_answer(answer: Answer, frame: Frame) -> tuple[Action, ...]:
    """Its pyautogui calls, or else the fenced program that it is. The caller decides whether code may run."""
    language = LANGUAGES.get(answer.fence)
    # Run as a program, input would not be converted from the model's coordinates.
    if not language or re.search(_INPUT[language], answer.text):
        return read_code(answer.text, frame)
    with suppress(ActionError):
        if actions := read_code(answer.text, frame):
            return actions
    if answer.more_fences:
        raise ActionError(
            "its program may have been cut short at a fence inside it; fence it with four backticks"
        )
    try:
        source = textwrap.dedent(answer.text) if answer.text[:1].isspace() else answer.text
        return (Code(language=language, source=source),)
    except ValueError as error:
        raise ActionError(explain(error)) from None


def read_code(code: str, frame: Frame) -> tuple[Action, ...]:
    code = textwrap.dedent(code) if code.lstrip("\n")[:1].isspace() else code
    if not (tree := parse_python(code) or parse_python(ui_tars.requoted(code))):
        raise ActionError(_syntax_error(code))
    script = _Script(frame)
    for statement in tree.body:
        try:
            script.record(statement)
        except ValueError as error:
            raise ActionError(f"line {statement.lineno}: {explain(error)}") from None
    try:
        return script.recorder.finish()
    except ValueError as error:
        raise ActionError(explain(error)) from None


def _syntax_error(code: str) -> str:
    with suppress(ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(code)
        except SyntaxError as error:
            if re.search(r"\w\(", code):
                return f"line {error.lineno or 1}: not pyautogui code ({error.msg})"
    return "it gives no action, and is not pyautogui code"


class _Script:
    def __init__(self, frame: Frame) -> None:
        self.recorder, self._frame = Recorder(frame), frame
        self._constants: dict[str, object] = {}

    def record(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Import(names) if all(each.name in MODULES and not each.asname for each in names):
                pass
            case ast.ImportFrom("time", [ast.alias("sleep", None)]) | ast.Expr(ast.Constant(str())):
                pass
            case ast.Assign([ast.Attribute(ast.Name("pyautogui"), "FAILSAFE" | "PAUSE")], ast.Constant()):
                pass
            case ast.Assign([ast.Name(name)], ast.Constant(value)):
                self._constants[name] = value
            case ast.Expr(ast.Name("DONE" | "FAIL" | "WAIT" as word)):
                self.recorder.call(word, [], {})
            case ast.Expr(ast.Call() as call):
                self._call(call)
            case ast.With([ast.withitem(ast.Call(ast.Attribute(ast.Name("pyautogui"), "hold"), [keys]))]):
                self.recorder.call("keyDown", [self._literal(keys)], {})
                for inner in statement.body:
                    self.record(inner)
                self.recorder.call("keyUp", [self._literal(keys)], {})
            case _:
                raise ActionError(NOT_ALLOWED)

    def _call(self, call: ast.Call) -> None:
        arguments = [self._literal(argument) for argument in call.args]
        keywords = {keyword.arg or "**": self._literal(keyword.value) for keyword in call.keywords}
        if len(keywords) < len(call.keywords):
            raise ActionError("an argument is given twice")
        match call.func:
            case (
                ast.Attribute(ast.Name("pyautogui"), name)
                | ast.Attribute(ast.Name("time"), "sleep" as name)
                | ast.Name("DONE" | "FAIL" | "sleep" as name)
            ):
                self.recorder.call(name, arguments, keywords)
            case ast.Attribute(ast.Name("pyperclip" | "computer" as module), name):
                self.recorder.call(f"{module}.{name}", arguments, keywords)
            case ast.Name("run_bash" | "run_python" as name) if len(arguments) == 1:
                fields = {"language": name.removeprefix("run_"), "source": arguments[0]}
                self.recorder.add(Code.model_validate(keywords | fields))
            case ast.Name(name) if name in ui_tars.FUNCTIONS and not arguments:
                self.recorder.add(*ui_tars.read_call(name, keywords, self._frame))
            case _:
                raise ActionError(NOT_ALLOWED)

    def _literal(self, node: ast.expr) -> object:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self._constants:
                return self._constants[name]
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return -number
            case ast.List(items) | ast.Tuple(items):
                return [self._literal(item) for item in items]
        raise ActionError("arguments must be plain numbers, strings or lists")
