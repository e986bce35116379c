"""Resuming a run after its user has edited a part."""

import json
from pathlib import Path

import pytest

from tests.command import alpha

pytestmark = [pytest.mark.usefixtures("own_folder"), pytest.mark.slow]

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


def test_only_an_edit_of_what_the_part_uses_is_refused():
    write()
    first = alpha(*RUN).stdout
    for edit in (("max(", "min("), ("WEIGHT * score", "score"), ("= 1.0", "= 0.5")):
        write(*edit)
        assert "The backup rule rule:Mine had other code" in alpha(*RUN, "--retry-errors", status=2).stderr
    write('"only the name of a local variable below"', "3  # A comment.\nclass Other(alpha.Backup): ...")
    assert alpha(*RUN).stdout == first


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
