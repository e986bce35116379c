"""Print docs/api.md from the docstrings of the names in `alpha.__all__`.

A member is public if it has a docstring. To update the page:
.venv/bin/python scripts/api_reference.py > docs/api.md
"""

import ast
import inspect
import re
from itertools import pairwise

import alpha
from alpha.search.agent import AgentPart

HEADINGS = {
    "run": "Running",
    "compare": "Experiments",
    "Part": "Parts and settings",
    "Strategy": "Strategies, selection and backup",
    "Policy": "Policies, judges and reflectors",
    "Backend": "Environments",
    "Task": "Records",
    "Action": "Actions",
}
ALIASES = {
    "Action": "Any of the actions below. Each is a frozen record, made with keyword arguments.",
    "Stop": "Why a search ended: `confirmed`, `finished` (a path ended), `exhausted` or `budget`.",
}
# Their attributes are settings and JSON keys, which the manual describes.
WITHOUT_MEMBERS = ("Config", "Summary", "TaskResult", "Comparison", "Curve", "Findings", "Trial")
INTRODUCTION = """# API reference

The names in `alpha`, with the members that are public. This page is made from their docstrings by
`scripts/api_reference.py`. [Python](python.md) and [Extending](extending.md) show them in use."""


def markdown(docstring, indent=""):
    """Its Args, Returns and Raises sections become lists."""
    text = re.sub(r"\n {8}", " ", inspect.cleandoc(docstring))
    text = re.sub(r"(?m)^Returns:\n {4}(.)", lambda found: f"Returns {found[1].lower()}", text)
    text = re.sub(r"(?m)^ {4}([\w.*]+):", r"- `\1`:", text)
    text = re.sub(r"(?m)^(Args|Raises):$", r"\1:\n", text).replace("Args:", "Arguments:")
    return re.sub(r"\n(?=.)", f"\n{indent}", text)


def signature(function):
    arguments = function.args
    arguments.args = [argument for argument in arguments.args if argument.arg not in ("self", "cls")]
    prefix = "async " if isinstance(function, ast.AsyncFunctionDef) else ""
    listed = ast.unparse(arguments).replace("=", " = ").replace("'", "")
    return f"{prefix}{function.name}({listed}) -> {ast.unparse(function.returns)}"


def attributes(body):
    for statement, following in pairwise(body):
        documented = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
        if documented and isinstance(statement, ast.AnnAssign | ast.Assign):
            if isinstance(statement, ast.Assign):
                name = ast.unparse(statement.targets[0])
            else:
                name = ast.unparse(statement if has_default(statement) else declaration(statement))
            yield re.sub(r"^self\.|ClassVar\[(.*)\](?= =|$)", r"\1", name), following.value.value


def has_default(statement):
    return statement.simple and isinstance(statement.value, ast.Constant | ast.Tuple | ast.Dict)


def declaration(statement):
    return ast.AnnAssign(statement.target, statement.annotation, simple=1)


def members(definition):
    yield from attributes(definition.body)
    for function in definition.body:
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            decorators = " ".join(map(ast.unparse, function.decorator_list))
            if function.name in ("__init__", "_start_tree"):
                yield from attributes(function.body)
            elif not function.name.startswith("_") and (docstring := ast.get_docstring(function)):
                if "property" in decorators:
                    yield f"{function.name}: {ast.unparse(function.returns)}", docstring
                else:
                    required = "Required. " if "abstractmethod" in decorators else ""
                    yield signature(function), required + docstring


def entry(name, thing):
    yield f"### `{name}`"
    if name in ALIASES:
        yield ALIASES[name]
        return
    [definition] = ast.parse(inspect.getsource(thing)).body
    if inspect.isfunction(thing):
        yield f"`{signature(definition)}`"
    yield markdown(ast.get_docstring(definition))
    if inspect.isclass(thing) and name not in WITHOUT_MEMBERS:
        bases = [base.__name__ for base in thing.__bases__ if base in (alpha.Part, AgentPart)]
        yield from (f"It also has the members of [`{base}`](#{base.lower()})." for base in bases)
        if listed := [f"- `{member}`: {markdown(text, '  ')}" for member, text in members(definition)]:
            yield from ("Members:", "\n".join(listed))


def sections():
    yield INTRODUCTION
    for name in alpha.__all__:
        if name in HEADINGS:
            yield f"## {HEADINGS[name]}"
        if name == "Policy":
            yield from entry("AgentPart", AgentPart)
        yield from entry(name, getattr(alpha, name))


if __name__ == "__main__":
    print("\n\n".join(filter(None, sections())))
