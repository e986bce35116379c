"""Put a task's commands and checks into words, in the same way for the sandbox and for OSWorld's package."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

MAX_CHARACTERS = 2_000
Json = dict[str, Any]


def failed_command(command: str | list[str], answer: Mapping[str, Any]) -> Json | None:
    """The fields of a `Check` for a set-up command, if the guest's answer says that it failed."""
    if not answer.get("returncode"):
        return None
    output = shorten(f"{answer.get('output', '')}{answer.get('error', '')}".strip())
    found = f"exit status {answer['returncode']}"
    return {"metric": "postconfig", "source": _line(command), "found": found, "output": output}


def set_up_warning(failure: Json) -> str:
    printed = f" It printed: {failure['output']}" if failure["output"] else ""
    return f"a set-up command failed with {failure['found']}: `{failure['source']}`.{printed}"


def describe_check(
    metric: str, getter: Mapping[str, Any], arguments: Sequence[Any], options: Mapping[str, Any]
) -> Json:
    """The fields of a `Check`, but for its score and output. `arguments` are those of the metric."""
    found, *expected = arguments
    if metric == "exact_match" and expected and isinstance(expected[0], dict):
        expected = [expected[0].get("expected")]
    paths = getter.get("path")
    source = (
        getter.get("command") or (", ".join(paths) if isinstance(paths, list) else paths) or getter["type"]
    )
    return {
        "metric": metric,
        "source": _line(source),
        "expected": shorten(", ".join([*map(_value, expected), *(f"{k}={v!r}" for k, v in options.items())])),
        "found": shorten(_file(found) if getter["type"] == "vm_file" else repr(found)),
    }


def shorten(text: str) -> str:
    """Both ends are kept, since an error is usually at the end."""
    half, extra = MAX_CHARACTERS // 2, len(text) - MAX_CHARACTERS
    return f"{text[:half]} [{extra:,} characters left out] {text[-half:]}" if extra > 0 else text


def _line(command: Any) -> str:
    return shorten(shlex.join(map(str, command)) if isinstance(command, list) else str(command))


def _value(value: Any) -> str:
    """OSWorld's getters give a file as the path of a temporary copy, which would tell the reader nothing."""
    return f"the file {Path(value).name}" if isinstance(value, str) and "/cache/" in value else repr(value)


def _file(copy: Any) -> str:
    if isinstance(copy, list):
        return "; ".join(map(_file, copy))
    if not copy:
        return "no such file"
    content = Path(copy).read_bytes()
    try:
        return f"a file that holds {content.decode()!r}"
    except UnicodeDecodeError:
        return f"a file of {len(content):,} bytes"
