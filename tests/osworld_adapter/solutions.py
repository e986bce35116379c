"""The starter suite's solutions, as text."""

from pathlib import Path

from osworld_adapter.suites import starter


def script(id, kind="solution"):
    file = Path(starter(id)[0].source).with_suffix(f".{kind}.txt")
    return file.read_text(encoding="utf-8") if file.exists() else ""
