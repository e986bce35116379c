"""Resuming a run after its user has edited a part."""

import json
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest
from nbclient import NotebookClient
from nbformat import v4

from alpha import read_run
from alpha.runs.data_files import files_read
from alpha.runs.source import excerpts_of, source_of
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
        assert "The backup rule rule:Mine changed" in alpha(*RUN, "--retry-errors", status=2).stderr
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


@pytest.mark.slow
def test_an_edit_of_a_file_that_the_part_reads_is_refused():
    write("= 1.0", "= float(open('weight.txt').read())")
    (weight := Path("weight.txt")).write_text("1")
    first = alpha(*RUN).stdout
    weight.write_text("0.5")
    assert "The file weight.txt changed after the run" in alpha(*RUN, status=2).stderr
    weight.write_text("1")
    assert alpha(*RUN).stdout == first


@pytest.mark.slow
def test_a_file_that_the_part_read_must_still_be_there():
    write("= 1.0", "= __import__('os').path.exists('weight.txt') and float(open('weight.txt').read())")
    Path("weight.txt").write_text("1")
    alpha(*RUN)
    Path("weight.txt").unlink()
    assert "The file weight.txt changed after the run" in alpha(*RUN, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("mark", ["may_change", "secret"])
def test_a_setting_that_may_change_or_is_secret_may_name_another_file(mark):
    settings = f"""
    class Settings(alpha.Settings):
        hosts: str = alpha.setting("a.txt", "A file.", {mark}=True)

    def connect(self):
        return open(self.settings.hosts).read()
"""
    write("    pass\n", settings)
    Path("a.txt").write_text("one")
    Path("b.txt").write_text("two")
    assert alpha(*RUN).stdout == alpha(*RUN, "--option", "hosts=b.txt").stdout
    assert [[*history.started.code] for history in read_run("run")] == [["backup rule rule:Mine"]] * 2


def load(text, monkeypatch):
    file = Path(f"edition{len([*Path().iterdir()])}.py").absolute()
    file.write_text(text)
    spec = spec_from_file_location("mine", file)
    monkeypatch.setitem(sys.modules, "mine", module := module_from_spec(spec))
    spec.loader.exec_module(module)
    return module.Part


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
    "an attribute's docstring": "K = 1" + PART + '    k = 1\n    """111"""',
    "another part": "class K: ...\nclass Other(K):\n    weight = 111" + PART,
    "the script": "import os\nK = os"
    + PART
    + "if K:\n    config = dict(a=Part, b=111)\n    os.getenv('111')",
    "a main function": "K = 1" + PART + "def main():\n    K = 111\n    print(Part)",
}


@pytest.mark.parametrize("name", [*EDITS, *HARMLESS])
def test_a_statement_counts_if_it_sets_or_changes_what_the_part_uses(name, monkeypatch):
    text = (EDITS | HARMLESS)[name]
    before, after = (
        source_of(excerpts_of(load(each, monkeypatch))) for each in (text, text.replace("111", "0"))
    )
    assert (before == after) == (name in HARMLESS)


READS_IT = [
    "open('data/a.txt', encoding='utf-8')",
    "Path('data', 'a.txt').read_text('utf-8')",
    "(Path(__file__).resolve().parent / 'data' / 'a.txt').open('rb')",
    "open(os.path.join(os.path.dirname(os.path.abspath(__file__)), 'data/a.txt'))",
    "Path(__file__).with_name('data').joinpath('a.txt').read_bytes()",
    "file = DATA; file = file / 'a.txt'; self.file = DATA / 'a.txt'; pandas.read_csv(self.file)",
    "numpy.load(file=str(DATA / 'a.txt'))",
    "self.settings.rules.read_text()",
    "[open(each) for each in self.settings.several]",
    "read(DATA / 'a.txt'); write('data/api-key.txt')",
    "read(file=named('a'))",
    "open(named())",
    "open(Path(__file__).parents[0] / ('data' + '/a.txt'))",
    "open({'a': Path.cwd() / 'data/a.txt'}['a'])",
    "[each.read_text() for each in sorted(DATA.glob('*.txt'))]",
]
DOES_NOT_READ_IT = [
    "print('data/a.txt')",
    "open('data/a.txt', 'a')",
    "open('data/a.txt'); (DATA / 'a.txt').open(mode='wb')",
    "cache = DATA / 'a.txt'; cache.read_text(); cache.write_text('')",
    "torch.load('data/a.txt'); torch.save(self, 'data/a.txt')",
    "read('data/a.txt'); write('data/a.txt')",
    "read('data/a.txt'); Path('new').replace(DATA / 'a.txt')",
    "open('data/api-key.txt'); open('.env'); open('openai.txt')",
    "a = 'a'; a = a + a + a + a; a = [a, a / a, a / a / a]; open(a)",
    "open('data/absent.txt'); open('data'); open('\\0'); open('a' * 9999)",
]
HELPERS = """
from pathlib import Path
def read(file): return open(file).read()
def write(file): open(file, 'w')
def named(name='a'): return f'{DATA}/{name}.txt'
DATA: Path = Path('data')
"""


@pytest.mark.parametrize("code", [*READS_IT, *DOES_NOT_READ_IT])
def test_a_file_counts_if_the_part_reads_it_and_never_writes_it(code, monkeypatch):
    Path("data").mkdir()
    (file := Path("data/a.txt")).touch()
    Path("data/api-key.txt").touch()
    Path(".env").touch()
    Path("openai.txt").write_text("sk-0123456789abcdefghij\n")
    excerpts = excerpts_of(load(HELPERS + PART.replace("return K", code), monkeypatch))
    assert files_read(excerpts, {"rules": file, "several": [file]}) == [file.resolve()] * (code in READS_IT)


USES_K = {
    "a name": {"mine": "from helper import K" + PART, "helper": "K = 111"},
    "a module": {"mine": "import helper as K" + PART, "helper": "def f(): return 111"},
    "a star": {"mine": "from helper import *" + PART, "helper": "K = 111"},
    "inside a method": {"mine": "K = 1" + PART + "    def f(self):\n        import a.b", "a/b": "X = 111"},
    "two deep, in a cycle": {
        "mine": "from a import K" + PART,
        "a/__init__": "from .b import K",
        "a/b": "from . import c\ndef K(): return c.X",
        "a/c": "import a\nX = 111",
    },
}
DOES_NOT_USE_IT = {
    "another name": {"mine": "from helper import K" + PART, "helper": "K = 1\nBUDGET = 111"},
    "a library": {"mine": "from library import K" + PART, "site-packages/library": "K = 111"},
    "one that is broken": {"mine": "K = 1" + PART + "    def f(self):\n        import a", "a": "111 ="},
}


@pytest.mark.parametrize("name", [*USES_K, *DOES_NOT_USE_IT])
def test_the_users_other_modules_count_as_far_as_the_part_uses_them(name, monkeypatch):
    def edition(number):
        folder, before = Path(number).absolute(), set(sys.modules)
        for module, text in (USES_K | DOES_NOT_USE_IT)[name].items():
            (folder / module).parent.mkdir(parents=True, exist_ok=True)
            (folder / f"{module}.py").write_text(text.replace("111", number))
        monkeypatch.syspath_prepend(folder / "site-packages")
        monkeypatch.syspath_prepend(folder)
        try:
            return source_of(excerpts_of(import_module("mine").Part))
        finally:
            del sys.path[:2]
            for module in set(sys.modules) - before:
                del sys.modules[module]

    assert (edition("111") == edition("222")) == (name in DOES_NOT_USE_IT)


CELLS = '''
import functools, alpha, helper, numpy, pandas, types
from math import sqrt as f
from dataclasses import dataclass

WEIGHTS, NAMES, seen, count = {"best": 1.0}, {"a", "b"}, [], 0
text = "Be strict."
RULES = [
    lambda score: score * 1.0,
]

@dataclass
class Limits:
    top: float

    def hit(self):
        self.hits = getattr(self, "hits", 0) + 1

LIMITS = Limits(2.0)
OTHERS = numpy.array([31]), pandas.DataFrame({"a": [32]})
OTHERS += functools.partial(f, 33), types.SimpleNamespace(k=34)

@functools.cache
def weighted(score):
    return min(RULES[0](score) * WEIGHTS["best"], LIMITS.top, helper.TOP, len(NAMES))

class Mine(alpha.Backup):
    floor, values = 0.0, {}

    class Settings(alpha.Settings):
        unused: int = alpha.setting(1, "Nothing.")

    def __init__(self, config):
        super().__init__(config)
        self.text = text + """Two
lines."""

    @functools.cached_property
    def scale(self):
        return 7

    @staticmethod
    def best(scores):
        return max(score for score, _ in scores)

    def value(self, scores):
        global count
        count += len(OTHERS) + f(1)
        LIMITS.hit()
        seen.append(scores)
        self.values[count] = max(self.floor, weighted(self.best(scores)))
        return self.values[count]
'''
RESUME = """
try:
    await alpha.run_async("sim:1", alpha.Config(backup=Mine, out="run"))
    print("resumed")
except alpha.InputError as error:
    print(error)
"""
IN_CELLS = [
    ('"best": 1.0', '"best": 0.5'),
    ('"b"}', '"c"}'),
    ("score * 1.0", "score"),
    ("Limits(2.0)", "Limits(3.0)"),
    ("min(", "max("),
    ("= 0.0", "= 0.1"),
    ("Two", "2"),
    ("strict", "kind"),
    ("7", "8"),
    ("sqrt", "log"),
    *((number, "0") for number in ("31", "32", "33", "34")),
    ("max(score for", "min(score for"),
]


@pytest.mark.slow
def test_a_class_in_a_notebook_is_resumed_after_a_restart_but_not_after_an_edit():
    def printed(*cells):
        notebook = NotebookClient(v4.new_notebook(cells=[*map(v4.new_code_cell, cells)])).execute()
        outputs = (output for cell in notebook.cells for output in cell.outputs)
        text = "".join(each.text for each in outputs if each.get("name") == "stdout")
        return [line.split(" after")[0] for line in text.splitlines()]

    refused = "The backup rule __main__:Mine changed"
    Path("helper.py").write_text("TOP = 1")
    edits = [cell for edit in IN_CELLS for cell in (CELLS.replace(*edit), RESUME)]
    assert printed(CELLS, RESUME, RESUME, *edits) == ["resumed"] * 2 + [refused] * len(IN_CELLS)
    edit_helper = "_ = open('helper.py', 'w').write('TOP = 2')"
    assert printed("# A comment.\n" + CELLS, RESUME, edit_helper, RESUME) == ["resumed", refused]
