"""Resuming a run after its user has edited a part."""

import json
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

from alpha.runs.source import source_of
from tests.command import alpha

pytestmark = pytest.mark.usefixtures("own_folder")

RULE = """
import alpha

WEIGHT = 1.0
value = "only the name of a local variable below"


def weighted(score):
    return WEIGHT * score


class Base(alpha.Backup):
    def value(self, scores):
        value = max(score for score, _ in scores)
        assert value < 2
        return weighted(value)


class Mine(Base):
    pass
"""
RUN = ["run", "sim:2", "--backup", "rule:Mine", "--out", "run", "--json"]


def write(old="", new=""):
    Path("rule.py").write_text(RULE.replace(old, new))


@pytest.fixture(autouse=True)
def no_bytecode(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.mark.slow
def test_only_an_edit_of_what_the_part_uses_is_refused():
    write()
    first = alpha(*RUN).stdout
    for edit in (("max(", "min("), ("WEIGHT * score", "score"), ("= 1.0", "= 0.5")):
        write(*edit)
        assert "The backup rule rule:Mine had other code" in alpha(*RUN, "--retry-errors", status=2).stderr
    write('"only the name of a local variable below"', "3  # A comment.\nclass Other(alpha.Backup): ...")
    assert alpha(*RUN).stdout == first


@pytest.mark.slow
def test_errors_can_be_mended_and_the_summary_says_so():
    write("value < 2", "not __import__('os').path.exists('broken')")
    alpha(*RUN[:1], "sim:1", *RUN[2:])
    Path("broken").touch()
    alpha(*RUN, status=1)
    write()
    assert "use --retry-errors" in alpha(*RUN, status=2).stderr
    for flags in (["--retry-errors"], []):
        summary = json.loads(alpha(*RUN, *flags).stdout)
        assert [task["status"] for task in summary["tasks"]] == ["scored"] * 2
        assert summary["mixed_code"] == ["backup rule rule:Mine"]


def source(text, monkeypatch):
    file = Path(f"edition{len([*Path().iterdir()])}.py").absolute()
    file.write_text(text)
    spec = spec_from_file_location("mine", file)
    monkeypatch.setitem(sys.modules, "mine", module := module_from_spec(spec))
    spec.loader.exec_module(module)
    return source_of(module.Part)


PART = "\nclass Part:\n    def value(self, config=None):\n        return K\n"
EDITS = {
    "in a block": "try:\n    from absent import K\nexcept ImportError:\n    def K(): return 111" + PART,
    "its condition": "FAST = 111\nif FAST:\n    K = 1\nelse:\n    K = 2" + PART,
    "an item": "K = {}\nK['a'] = 111" + PART,
    "a method": "K = []\nK.append(111)" + PART,
    "an attribute": PART + "Part.weight = 111",
    "in a script": "K = 1" + PART + "if __name__ == '__main__':\n    K = 111",
    "a factory": "def make(k):\n    class Made:\n        weight = k\n    return Made\nPart = make(111)",
    "registered": "K = {}\ndef add(f):\n    K[f.__name__] = f\n@add\ndef one(): return 111" + PART,
    "a global": "def set_up(k):\n    global K\n    K = k\nset_up(111)" + PART,
    "a local of another method": "K = 111" + PART + "    def other(self, K): ...",
    "a loop": "for K in [111]:\n    pass" + PART,
    "an import": "from os import sep as K\nif 0:\n    from os import name111 as K" + PART,
}
HARMLESS = {
    "a docstring": 'def K():\n    """111"""' + PART,
    "another part": "class K: ...\nclass Other(K):\n    weight = 111" + PART,
    "the script": "import os\nK = os"
    + PART
    + "if K:\n    config = dict(a=Part, b=111)\n    os.getenv('111')",
    "a main function": "K = 1" + PART + "def main():\n    K = 111\n    print(Part)",
}


@pytest.mark.parametrize("name", [*EDITS, *HARMLESS])
def test_a_statement_counts_if_it_sets_or_changes_what_the_part_uses(name, monkeypatch):
    text = (EDITS | HARMLESS)[name]
    same = source(text, monkeypatch) == source(text.replace("111", "0"), monkeypatch)
    assert same == (name in HARMLESS)
