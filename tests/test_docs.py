"""The examples in the README and the docs."""

import itertools
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from alpha import Config
from alpha.cli.options import all_settings, given
from alpha.runs.config_file import load_config
from alpha.runs.tasks import select_tasks
from tests import toy
from tests.command import ALPHA, TOY, alpha
from tests.public import command
from tests.runs.models import chat
from tests.stand_in import Said, Use

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# These need a VM, a cluster, a site, a server or a person at a browser, or would install something.
ELSEWHERE = re.compile(
    r"--provider|--ray|base-url|webarena|--env browser|install-osworld|build-vm|runs/vm|^alpha open|--tasks "
)
# Examples are run as they are written, but on fewer tasks.
FEWER = {
    "starter": "starter:word-wrap",
    "sim:40": "sim:9",
    "sim:200": "sim:30",
    "sim:500": "sim:10",
    "sim:1000": "sim:10",
    "miniwob": "miniwob:click-button",
}
FEWER |= {"anthropic/NAME": "anthropic/stand-in", "openai/NAME": "openai/stand-in"}

pytestmark = pytest.mark.usefixtures("own_folder")


def blocks(page, language):
    return [text for kind, text in FENCE.findall(PAGES[page].read_text()) if kind == language]


def lines(page):
    return [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]


def python(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def interrupted(*arguments):
    """Runs the command on simulated tasks, and presses Ctrl-C once the second has begun."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([ALPHA, *arguments], text=True, **pipes) as process:
        assert any(line.startswith("sim-2:") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate()
    assert process.returncode == 130, stderr
    return stdout


def answer(request):
    if "tools" in request.body:
        return Said("", [Use("done", {"answer": ""}, computer=False)])
    request.system = request.system if request.role else "You judge"
    return chat(request) if request.role != "policy" else "DONE"


@pytest.fixture
def follow(server):
    """Runs a page's commands in order, with the stand-in as every provider. Returns what they print."""
    server.answer = answer

    def follow(page):
        printed = []
        for line in (line for line in lines(page) if not ELSEWHERE.search(line)):
            if line.startswith("echo "):
                subprocess.run(line, shell=True, check=True)
            elif line.startswith("alpha "):
                words = [FEWER.get(word, word) for word in shlex.split(line, comments=True)[1:]]
                printed.append(interrupted(*words) if "# press Ctrl-C" in line else alpha(*words).stdout)
        assert printed
        return printed

    return follow


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_to_a_file_a_heading_or_a_definition(page):
    text = FENCE.sub("", PAGES[page].read_text())
    for words, target, anchor in re.findall(r"\[([^]]*)\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        file = PAGES[page].parent / target if target else PAGES[page]
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
        if file.suffix == ".py" and (name := re.fullmatch(r"`(\w+)`", words)):
            assert re.search(rf"(def|class) {name[1]}\b", file.read_text()), words


def test_the_readme_leads_to_every_page():
    assert [name for name in PAGES if f"(docs/{name})" not in PAGES["README.md"].read_text()] == ["README.md"]


def test_every_command_has_valid_flags_and_settings():
    # That page's commands name modules of the reader's, and are all run below.
    pages = PAGES.keys() - {"extending.md"}
    found = [line for page in pages for line in lines(page) if line.startswith("alpha ")]
    assert any(map(ELSEWHERE.search, found))
    for line in found:
        _, name, *words = shlex.split(line, comments=True)
        flags = command(name).make_context(name, words).params
        if name in ("run", "doctor"):
            load_config(None, given({key: flags[key] or None for key in flags.keys() & {*all_settings()}}))


def test_settings_files_load():
    configs = []
    for text in (text for page in PAGES for text in blocks(page, "toml")):
        Path("run.toml").write_text(text)
        configs.append(load_config(Path("run.toml"), {}))
    assert [(config.backup, [*config.prices]) for config in configs] == [
        ("max", []),
        ("max", ["openai/my-model"]),
        ("mean", []),
    ]


@pytest.mark.slow
def test_the_readmes_four_jobs(follow, own_cache):
    solved, compared, tried, checked = follow("README.md")
    assert "Success: 100.0%" in solved
    assert "backup=max minus backup=mean" in compared
    assert "strict.md" in tried
    assert "Not as expected: 0." in checked


@pytest.mark.exhaustive
def test_the_tutorial_from_a_first_run_to_a_comparison(follow):
    simulated, _, _, desktop, _, dry, paid, stopped, resumed, clear, unclear = follow("tutorial.md")
    for quoted, printed in zip(blocks("tutorial.md", "text"), (simulated, clear, unclear), strict=True):
        assert quoted.strip() in printed
    assert "Success: 100.0%" in desktop
    assert "Save As..." in desktop
    assert Path("runs/desktop/report/index.html").exists()
    assert "at most 139" in dry
    assert "Saved in runs/model" in paid
    assert "Unfinished" in stopped
    assert "Unfinished" not in resumed
    assert "search=mcts is better" in clear
    assert "cannot tell them apart" in unclear
    assert Path("runs/backup/spend.png").exists()


@pytest.mark.exhaustive
def test_a_prompt_and_then_its_audit_trial_and_report(follow, server, own_cache):
    prose, template = blocks("prompts.md", "markdown")
    for name, text in {"strict.md": prose, "a.md": prose, "b.md": template + "Score from 0 to 1."}.items():
        Path(name).write_text(text)
    # Two endings, so that the run has siblings to label.
    endings = itertools.cycle(["DONE", "FAIL"])
    server.answer = lambda request: next(endings) if request.role == "policy" else answer(request)
    assert "strict.md" in follow("prompts.md")[0]
    Path("runs/strict").rename("RUN")
    assert "rollouts" in follow("labels.md")[-1]
    assert "independent" in follow("judging.md")[-1]
    assert all("index.html" in printed for printed in follow("report.md"))


@pytest.mark.exhaustive
def test_a_benchmark_is_saved_judged_and_loaded(follow, own_cache, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "datasets"))
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    monkeypatch.setitem(FEWER, "starter", "starter:save-as")
    assert "good first" in follow("benchmarks.md")[-1]
    assert python(blocks("benchmarks.md", "python")[0] + "print({*sets['task']})") == "{'save-as'}\n"


@pytest.mark.exhaustive
def test_comparisons(follow):
    for seed, day in enumerate(("monday", "tuesday")):
        alpha("run", "sim:3", "--seed", str(seed), "--out", f"runs/{day}")
    *compared, forecast, study = follow("compare.md")
    assert all(" points (" in printed for printed in compared)
    assert "the comparison already in --out" in forecast
    assert "after 1 earlier look" in study
    assert "narrower expansion" in follow("curve.md")[-1]


@pytest.mark.parametrize(
    "page",
    [
        "computer.md",
        "models.md",
        "code.md",
        "checking.md",
        pytest.param("browser.md", marks=pytest.mark.exhaustive),
    ],
)
@pytest.mark.slow
def test_runs_with_models(follow, page):
    assert all("Saved in runs/" in printed for printed in follow(page))


@pytest.mark.slow
def test_a_task_scores_0_untouched_and_1_when_solved(follow):
    Path("greet.json").write_text(*blocks("tasks.md", "json"))
    Path("greet.solution.txt").write_text(*blocks("tasks.md", "python"))
    untouched, solved, checked = follow("tasks.md")
    assert "Success: 0.0%" in untouched
    assert "Success: 100.0%" in solved
    assert "1 of 1 passed" in checked


@pytest.mark.exhaustive
def test_a_calc_task_is_written_and_checked_and_still_works_after_a_move(follow, monkeypatch, tmp_path):
    page, folder = "write-a-task.md", shutil.copytree(ROOT / "examples/calc", tmp_path / "mine")
    files = [(folder / name).read_text() for name in ("total.json", "checks.py", "total.solution.txt")]
    assert [*blocks(page, "json"), *blocks(page, "python")] == files
    for name in ("mine", "moved é"):
        monkeypatch.chdir(folder := folder.rename(tmp_path / name))
        listed, replayed, _, checked = follow(page)
        assert "1 of 1 can run here" in listed
        assert "B6 holds 75, and its value is 75." in replayed
        for quoted, printed in zip(blocks(page, "text"), (replayed, checked), strict=True):
            assert quoted in printed


def test_a_web_task_loads():
    Path("task.json").write_text(*blocks("browser.md", "json"))
    Image.new("RGB", (8, 8)).save("kettle.png")
    _, _, [spec] = select_tasks(["task.json"], Config(env="browser"))
    assert (spec.task.id, len(spec.task.images)) == ("buy-kettle", 1)


@pytest.mark.slow
def test_the_python_api():
    assert python(*blocks("python.md", "python")).startswith("100% solved")


@pytest.mark.slow
def test_parts_of_ones_own(follow):
    shutil.copytree(ROOT / "examples", "examples")
    for text in blocks("extending.md", "python"):
        Path(text.split()[1]).write_text(text)
    _, rules, penalties, judged, switches = follow("extending.md")
    assert "my_rule:Spread" in rules
    assert "did exactly the same" not in penalties
    assert "word-wrap" in judged
    assert "100.0%" in switches


@pytest.mark.slow
def test_an_export_is_made_and_loaded(follow, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    alpha("run", toy.write_tasks(Path("toys"), "ab"), *TOY, "--out", "runs/web")
    assert "Precision of the judge's" in follow("export.md")[2]
    assert python(blocks("export.md", "python")[0] + "print(len(steps), len(pairs[0]['images']))") == "3 1\n"
