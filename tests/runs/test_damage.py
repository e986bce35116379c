"""Damage to one task's files is confined to that task."""

import errno
import json
import shutil

import pytest

import alpha
from alpha.report.pages import write_report
from alpha.store.runs import read_summary
from tests import toy
from tests.runs.models import MODELS, chat, findings

WORDS = ("ab", "b a", "bb")


def spoil(file, number, junk):
    lines = file.read_bytes().split(b"\n")
    lines[number - 1] = junk
    file.write_bytes(content := b"\n".join(lines))
    return content


@pytest.mark.parametrize("junk", [b"\0" * 50, b'{"event": "expanded"}', b"[]"])
@pytest.mark.parametrize("line", [1, 2, 9])
async def test_a_bad_line_makes_only_its_task_an_error_until_it_is_retried(run, out, line, junk):
    await run(*WORDS)
    whole, [file] = findings(out), out.glob("journals/00002-*")
    damaged = spoil(file, line, junk)
    for summary in (await run(*WORDS), read_summary(out)):
        assert [(task.id, task.status) for task in summary.tasks] == [
            ("ab", "scored"),
            ("b a", "error"),
            ("bb", "scored"),
        ]
        assert f"line {line} of {file}" in summary.tasks[1].error
        assert "--retry-errors" in summary.tasks[1].error
    assert "--retry-errors" in write_report(out).with_name("2.html").read_text()
    assert file.read_bytes() == damaged
    await run(*WORDS, retry_errors=True)
    assert (findings(out), [kept.read_bytes() for kept in out.glob("damaged/*")]) == (whole, [damaged])


async def test_a_missing_line_is_damage_too_and_a_repaired_run_keeps_its_reports_folder(run, out):
    await run(*WORDS)
    lines = (file := min(out.glob("journals/*"))).read_bytes().splitlines(keepends=True)
    lines.remove(next(line for line in lines if b'"expanded"' in line))
    file.write_bytes(b"".join(lines))
    assert "a line before it is missing" in write_report(out).with_name("1.html").read_text()
    await run(*WORDS, retry_errors=True)
    assert write_report(out).parent.name == "report"


async def test_a_screenshot_that_does_not_fit_on_the_disk_halts_the_run(run, monkeypatch):
    def full(file, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("alpha.store.journal.write_whole", full)
    assert "No space left" in (await run("a")).stopped


async def test_only_the_calls_after_the_damage_are_paid_for_again(run, out, server):
    server.answer = chat
    await run("a", **MODELS)
    [file] = out.glob("journals/*")
    lines = file.read_bytes().splitlines()
    spoil(file, max(n for n, line in enumerate(lines, 1) if b'"called"' in line), b"?")
    server.requests.clear()
    [task] = (await run("a", **MODELS, retry_errors=True)).tasks
    assert (task.status, len(server.requests)) == ("scored", 1)


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_bytes(b"PN")])
async def test_a_lost_screenshot_costs_no_score_and_no_other_task(run, out, finished, harm):
    await run("ab", "cc")
    file = min(out.glob("journals/*"))
    if not finished:
        file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:-2]))
    harm(out / "screenshots" / f"{(digest := toy.screen('ab').screenshot.digest)}.png")
    statuses = [task.status for task in (await run("ab", "cc")).tasks]
    assert statuses == ["scored" if finished else "error", "scored"]
    assert f"{digest}.png is missing or damaged" in write_report(out).with_name("1.html").read_text()
    assert [task.score for task in (await run("ab", "cc", retry_errors=True)).tasks] == [1, 1]


def test_a_broken_task_file_matters_only_if_it_may_be_selected(tmp_path, out, caplog):
    toy.write_tasks(tmp_path / "examples/good", "a")
    (tmp_path / "examples/bad").mkdir()
    (tmp_path / "examples/bad/b.json").write_text("{")
    [good] = (tmp_path / "examples/good").iterdir()
    (index := tmp_path / "index.json").write_text(
        json.dumps({"_comment": ["x"], "good": [good.stem], "bad": ["b"]})
    )
    for source in (tmp_path / "examples", index):
        assert alpha.run(source, alpha.Config(**toy.SETTINGS, out=out, domain="good")).success_rate == 1
        with pytest.raises(alpha.InputError, match=r"b\.json is not valid JSON"):
            alpha.run(source, alpha.Config(**toy.SETTINGS, out=out))
    assert "outside the selection" in caplog.text


def test_a_task_file_may_move_to_a_folder_of_another_name(tmp_path, out):
    config = alpha.Config(**toy.SETTINGS, out=out)
    alpha.run(toy.write_tasks(tmp_path / "old", "a"), config)
    [task] = alpha.run(shutil.move(tmp_path / "old", tmp_path / "new"), config).tasks
    assert (task.domain, task.resumes) == ("old", 0)
