"""Parts declare what they are and own their settings, whoever wrote them."""

import ast
import json
from pathlib import Path

import pytest
from pydantic import ValidationError

import alpha
from alpha import Config, InputError
from alpha.rescore.audit import Audit
from alpha.rescore.replays import replays_of_run
from alpha.runs.registry import installed
from alpha.store.runs import journals
from alpha.strategies.mcts import MCTS
from alpha.trial.judges import JudgeChoices, build_judges
from examples.beam import Beam
from tests import toy
from tests.command import TOY
from tests.command import alpha as command
from tests.pool.bench import Bench
from tests.runs.test_resume import interrupted

ROOT = Path(__file__).parents[2]
MINE = "tests.runs.test_parts:Tuned"
TOKEN = "tok-0123456789"


class Tuned(toy.Reader):
    """A plain class, whose __init__ does not call any base's."""

    class Settings(alpha.Settings):
        scale: float = alpha.setting(1, "Multiplies every score.", ge=0, le=1)
        patience: int = alpha.setting(3, "Changes no result.", may_change=True)
        token: str = alpha.setting("", "For a server.", secret=True)

    defaults = {"confirm": 0.4}

    def __init__(self, resources):
        self.scale = self.settings.scale

    async def judge(self, call, path, chunks):
        if call.task.id == "leak":
            raise RuntimeError(f"refused {self.settings.token}")
        return [alpha.Verdict(score=self.scale * v.score) for v in await super().judge(call, path, chunks)]


async def test_a_class_is_given_directly_with_its_settings_and_defaults(run, out):
    [task] = (await run("ab", judge=Tuned, scale=0.5)).tasks
    [history] = alpha.read_run(out)
    assert (task.stop, history.chosen.score) == ("confirmed", 0.5)
    saved = history.started.config
    assert (saved.judge.endswith("test_parts:Tuned"), saved.scale, saved.patience, saved.confirm) == (
        True,
        0.5,
        3,
        0.4,
    )
    assert Config(judge=Tuned, confirm=0.7).confirm == 0.7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"judge": Tuned, "scale": 2}, "scale\n.*less than or equal to 1"),
        ({"judge": Tuned, "scales": 1}, "Did you mean 'scale'"),
        ({"scale": 1}, "Unknown setting 'scale'"),
        ({"votes": 0}, "votes\n.*greater than or equal to 1"),
        ({"iterations": 0}, "iterations\n.*greater than or equal to 1"),
        ({"max_calls": 0, "preset": "adaptive"}, "max_calls\n.*greater than or equal to 1"),
        ({"backup": "median"}, "Unknown backup rule"),
        ({"judge": 5}, "judge"),
    ],
)
def test_a_bad_value_is_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Config(**settings)


def test_a_setting_that_would_be_two_things_is_refused():
    class Wide(toy.Reader):
        class Settings(alpha.Settings):
            width: int = 2

    class Scaled(toy.Speller):
        class Settings(alpha.Settings):
            scale: float = 0.3

    with pytest.raises(InputError, match="declares width, which every run has"):
        Config(judge=Wide)
    with pytest.raises(ValidationError, match="different defaults for scale"):
        Config(judge=Tuned, policy=Scaled)
    assert Config(judge=Tuned, policy=Scaled, scale=0.1).scale == 0.1


async def test_only_a_setting_that_says_so_may_change_on_resume(run):
    await interrupted(run, "ab", judge=Tuned)
    with pytest.raises(InputError, match=r"scale was 1\.?0? and is now 0\.9"):
        await run("ab", judge=Tuned, scale=0.9)
    assert (await run("ab", judge=Tuned, patience=9)).success_rate == 1


async def test_a_secret_is_never_saved_or_shown_and_is_needed_again(run, out):
    config = Config(judge=Tuned, token=TOKEN)
    assert config.token == TOKEN
    assert TOKEN not in f"{config!r} {config} {config.model_dump()} {config.model_dump_json()}"
    [task] = (await run("leak", judge=Tuned, token=TOKEN)).tasks
    assert task.error == "RuntimeError: refused [token]"
    assert not any(TOKEN.encode() in file.read_bytes() for file in out.rglob("*") if file.is_file())
    with pytest.raises(InputError, match=r"--option token=\.\.\."):
        await run("leak", judge=Tuned, retry_errors=True)


@pytest.mark.usefixtures("own_folder")
@pytest.mark.exhaustive
def test_a_parts_setting_is_in_the_help_a_file_an_option_and_vary():
    toys = [toy.write_tasks(Path("toys"), "ab"), *TOY, "--judge", MINE]
    Path("run.toml").write_text(f'judge = "{MINE}"\nscale = 0.5')
    for words in (["--judge", MINE], ["--config", "run.toml"], [f"--vary=judge=local,{MINE}"]):
        assert "Multiplies every score." in command("compare", *words, "--help").stdout
    command("run", *toys, "--config", "run.toml", "--option", "patience=7", "--out", "a")
    saved = next(alpha.read_run("a")).started.config
    assert (saved.scale, saved.patience) == (0.5, 7)
    shown = json.loads(command("compare", *toys, "--vary", "scale=0.1,1", "--json").stdout)
    assert [variant["settings"] for variant in shown["variants"]] == [{"scale": "0.1"}, {"scale": "1"}]
    assert "cannot be varied" in command("compare", *toys, "--vary", "token=a,b", status=2).stderr
    assert "given twice" in command("run", *toys, "--option", "width=2", status=2).stderr


def test_the_help_begins_with_the_flags_that_most_people_need():
    first = command("run", "--help").stdout.partition("Main options:")[2].partition("\n\n")[0]
    flags = [line.split()[0] for line in first.splitlines() if line.startswith("  --")]
    assert {"--model", "--provider", "--out", "--dry-run", "--option"} <= {*flags}
    assert len(flags) <= 15


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"search": "best-first", "preset": "adaptive"},
            "belongs to the strategy mcts, and this run has the s",
        ),
        ({"search": "greedy", "select": "examples.puct:PUCT"}, "greedy uses no selection rule"),
        ({"search": "best-first", "exploration": 1}, "best-first uses no selection rule"),
        ({"select": "examples.puct:PUCT", "exploration": 1}, "belongs to the selection rule alpha-uct"),
        ({"votes": 3}, "belongs to the judge self-consistency"),
        (
            {"sleep_after_reset": 3},
            "belongs to the environment osworld, and this run has the environment sim",
        ),
    ],
)
def test_a_setting_that_no_part_of_the_run_has_is_refused(settings, message, out):
    with pytest.raises(InputError, match=message):
        alpha.run("sim:1", Config(out=out, **settings))
    assert not out.exists()


def test_but_not_one_that_could_change_no_result(out):
    config = Config(out=out, search="greedy", preset="paper", chromium="/nowhere", headless=True)
    assert alpha.run("sim:1", config).tasks[0].status == "scored"


@pytest.mark.usefixtures("own_folder")
@pytest.mark.slow
def test_a_comparison_needs_each_setting_in_only_one_variant():
    command("compare", "sim:1", "--vary", "search=greedy,mcts", "--preset", "adaptive")
    assert "would have no effect" in command("compare", "sim:1", "--vary", "votes=3,20", status=2).stderr


def test_a_strategy_is_the_same_under_any_name(tmp_path):
    for part in installed("search"):
        names = (part.name, f"{part.cls.__module__}:{part.cls.__name__}", part.cls)
        votes = {"votes": 1} if part.cls.default_judge == "self-consistency" else {}
        configs = (
            Config(search=name, out=tmp_path / f"{part.name}{n}", **votes) for n, name in enumerate(names)
        )
        figures = {"protocol": True, "models": True, "tasks": {0: {"roles", "nodes", "stop", "unscored"}}}
        first, *others = (alpha.run("sim:1", config).model_dump(include=figures) for config in configs)
        assert others == [first, first]
        assert (first["protocol"] == "a single attempt") == (part.name == "greedy")


class Endless(alpha.Strategy):
    async def run(self, search):
        while True:
            await search.expand(search.tree.root)


def test_a_strategy_of_ones_own_has_reflection_and_cannot_pass_its_default_budget(out):
    [task] = alpha.run("sim:1", Config(search=Endless, out=out)).tasks
    assert (task.iterations, task.stop, task.roles["reflector"].calls) == (20, "budget", 19)
    assert (Config(search=Beam).iterations, Config(search=Beam, max_calls=9).iterations) == (40, None)


def test_a_copy_of_a_config_gets_its_new_parts_defaults(out):
    config = Config(out=out).model_copy(update={"search": "best-first", "votes": 1})
    saved = next(alpha.read_run(alpha.run("sim:1", config).out)).started.config
    assert (saved.iterations, saved.reflect, saved.votes) == (70, False, 1)


@pytest.mark.parametrize(
    ("budget", "stop"), [({}, "finished"), ({"max_calls": 40}, "budget"), ({"iterations": 3}, "budget")]
)
def test_best_of_n_stops_for_its_budget_only_if_it_has_one(budget, stop, out):
    assert alpha.run("sim:1", Config(search="best-of-n", out=out, **budget)).tasks[0].stop == stop


class Deepest(alpha.Selection):
    def priority(self, parent, child):
        return float("inf") if child.visits == 1 else -child.q


def test_checkpoints_are_kept_for_the_nodes_that_the_runs_own_rule_selects():
    def replayed(**ranking):
        bench = Bench(way="fork", budget=900, settings={"select": Deepest, "iterations": 25}, **ranking).run()
        return bench.tree.spent.steps

    usual = Config()
    assert replayed() < replayed(likely=lambda tree, _: MCTS(usual).likely(tree, usual.build("select")))


async def test_a_backend_is_closed_after_its_environments_however_the_run_ends(run, out, lines, monkeypatch):
    closed = []

    async def close(self):
        closed.append(all(line.log[-1] == "close" for line in lines))

    monkeypatch.setattr(toy.Backend, "close", close)
    await interrupted(run, "ab")
    await run("ab")
    await Audit.of(out, {}, every_node=False, only_failed=False).perform(lambda *_: None)
    await replays_of_run(out, {}).perform(lambda _: None)
    assert closed == [True] * 4


def test_no_source_file_tests_for_the_name_of_a_strategy_rule_judge_or_environment():
    # These are also ordinary words, or the names of other things.
    names = {part.name for part in installed()} - {"model", "local", "max", "mean", "computer"}
    files = [file for package in ("alpha", "judges", "reflection") for file in (ROOT / package).rglob("*.py")]
    found = {
        f"{file.relative_to(ROOT)}:{node.lineno}"
        for file in files
        if file.name != "migrations.py"
        for test in ast.walk(ast.parse(file.read_text()))
        if isinstance(test, ast.Compare | ast.MatchValue)
        for node in ast.walk(test)
        if isinstance(node, ast.Constant) and node.value in names
    }
    assert len(files) > 100
    assert found == set()


async def test_a_judges_secret_is_needed_for_its_trial_but_not_for_an_audit_or_a_replay(run, out):
    await run("ab", judge=MINE, token=TOKEN)
    await Audit.of(out, {}, every_node=False, only_failed=False).perform(lambda *_: None)
    [history] = alpha.read_run(out)
    assert history.audit[history.chosen.id].score == 1
    await (replays := replays_of_run(out, {})).perform(lambda _: None)
    assert replays.summary.success_rate == 1
    with pytest.raises(InputError, match="This run was given token"):
        await build_judges(history.started, JudgeChoices([MINE]), {}, elements=True).__aenter__()
    async with build_judges(history.started, JudgeChoices([MINE]), {"token": TOKEN}, elements=True) as built:
        assert built[MINE].part.settings.token == TOKEN


async def test_no_option_sends_a_key_to_the_server_that_a_run_names(run, out):
    await run("ab")
    flags = {"judge_api_key_env": "MY_KEY"}
    with pytest.raises(InputError, match="A key is not sent to an address that a run names"):
        await build_judges(
            journals(out)[0].started(), JudgeChoices(["local"]), flags, elements=True
        ).__aenter__()


def test_a_setting_is_secret_for_all_its_parts_or_for_none():
    class Open(toy.Speller):
        class Settings(alpha.Settings):
            token: str = ""

    with pytest.raises(InputError, match="declare token, but only one as a secret"):
        Config(judge=Tuned, policy=Open, token=TOKEN)


class Served(toy.Reader):
    class Settings(alpha.Settings):
        reward_base_url: str = "http://localhost/reward/model"
        keys: tuple[str, ...] = alpha.setting((), "Used in turn.", secret=True)

    async def judge(self, call, path, chunks):
        if self.settings.keys:
            raise RuntimeError(f"refused {self.settings.keys[1]}")
        return await super().judge(call, path, chunks)


async def test_each_of_a_list_of_secrets_is_kept_out_of_an_error(run):
    [task] = (await run("ab", judge=Served, keys=["first-0123456789", "second-0123456789"])).tasks
    assert task.error == "RuntimeError: refused [keys]"


async def test_a_parts_own_address_is_read_as_it_was_saved_so_that_its_run_resumes(run, out):
    await interrupted(run, "ab", judge=Served)
    assert next(alpha.read_run(out)).started.config.reward_base_url == "http://localhost/reward/model"
    assert (await run("ab", judge=Served)).success_rate == 1


def test_a_parts_defaults_can_choose_any_other_part_or_a_model():
    class Choosy(toy.Reader):
        defaults = {"backup": "mean", "search": "best-first", "policy_model": "openai/x"}

    config = Config(judge=Choosy)
    assert [config.part(kind).name for kind in ("backup", "search", "policy")] == [
        "mean",
        "best-first",
        "model",
    ]
    assert (config.backup, config.search, config.iterations) == ("mean", "best-first", 70)
    assert Config(judge=Choosy, backup="max").part("backup").name == "max"


async def returns_nothing(self, *_):
    return None


def mistaken(base, **members):
    return type("Mistaken", (base,), members)


def creating(**members):
    return mistaken(toy.Backend, create=lambda self, spec, accessibility: mistaken(toy.Line, **members)())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"judge": mistaken(toy.Reader, judge=lambda *_: [])},
            r"judge\(\) should be defined with `async def`",
        ),
        ({"select": mistaken(alpha.Selection, priority=returns_nothing)}, "defined with `def`"),
        ({"select": mistaken(alpha.Backup, priority=min)}, "should be a subclass of alpha.Selection"),
        ({"env": mistaken(toy.Backend, load=lambda *_: [toy.TASK])}, "should return a list of TaskSpecs"),
        ({"env": mistaken(toy.Backend, load=lambda *_: {}["code"])}, r"load\(\) raised KeyError"),
        ({"env": mistaken(toy.Backend, check=lambda _: None)}, "should return a Platform, and not None"),
        ({"search": mistaken(Beam, work=lambda *_: 5)}, "should return a Work"),
        ({"judge": mistaken(toy.Reader, defaults={"widht": 3})}, "Did you mean 'width'"),
        ({"select": "rules.Mine"}, "Unknown selection rule"),
    ],
)
async def test_a_mistake_in_a_part_is_named_before_any_work(run, out, settings, message):
    with pytest.raises((InputError, ValidationError), match=message):
        await run("ab", **settings)
    assert not out.exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"env": creating(evaluate=returns_nothing)},
            "evaluate() should return a score from 0 to 1, and not None",
        ),
        ({"env": creating(observe=returns_nothing)}, "observe() should return an Observation"),
        ({"env": creating(observe=lambda _: None)}, "observe() should be defined with `async def`"),
        ({"judge": mistaken(toy.Reader, judge=returns_nothing)}, "judge() should return a list of Verdicts"),
        ({"search": mistaken(Beam, run=returns_nothing)}, "run() should return a node and one of"),
        ({"select": mistaken(alpha.Selection, priority=lambda *_: float("nan"))}, "a number, and not nan"),
        (
            {"backup": mistaken(alpha.Backup, value=lambda _, scores: max(scores))},
            "a finite number, and not (",
        ),
    ],
)
async def test_a_wrong_result_is_one_error_that_names_the_part(run, settings, message):
    [task] = (await run("ab", **settings)).tasks
    assert (task.status, task.resumes) == ("error", 0)
    assert message in task.error
    assert "Mistaken" in task.error


class Paying(toy.Speller):
    """It records its calls, and forgets to claim them."""

    uses_model = True

    async def propose(self, call, path, reflection):
        call.record(alpha.Called(key=call.key, model="mine", usage=alpha.Usage(input_tokens=9), cost_usd=1))
        return await super().propose(call, path, reflection)


@pytest.mark.parametrize("limit", [{"max_dollars": 4}, {"max_total_tokens": 40}, {"cap_dollars": 4}])
async def test_budgets_and_caps_hold_for_a_part_that_records_its_own_calls(run, limit):
    summary = await run("abab", policy=Paying, **limit)
    assert summary.tasks[0].roles["policy"].calls == 6
    assert summary.models["policy"] == "mine"
    assert bool(summary.stopped) == ("cap_dollars" in limit)


async def test_an_environment_that_has_moved_can_be_named_again(run, out):
    await run("ab", env=mistaken(toy.Backend))
    moved = {"env": toy.SETTINGS["env"]}
    assert Audit.of(out, moved, every_node=False, only_failed=False).pending
    assert len(replays_of_run(out, moved).each) == 1
