"""The results table and the plots, with the names that users give."""

import io
import re
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from PIL import Image

from alpha import Summary, TaskResult
from alpha.comparisons import files, plots
from alpha.comparisons.comparison import Comparison
from alpha.comparisons.results import VariantRuns
from alpha.comparisons.verdicts import verdicts
from osworld_adapter.tasks import GROUPS

pytestmark = pytest.mark.usefixtures("own_folder")

NAMES = [
    "_first",
    r"a&b%c$d$#{e}~^\input{x}",
    "[x]*y*|<b>z</b>--`q`\"'",
    "é ż 你",
    "runs/" + "very_long/" * 20 + "end",
]
DOMAINS = [*(domain for domains in GROUPS.values() for domain in domains), "os", "multi_apps & $more$"]


def variant(name, number, settings=None):
    tasks = [
        TaskResult(
            id=f"{domain}{n}",
            domain=domain,
            group=next((group for group in GROUPS if domain in GROUPS[group]), None),
            status="scored",
            score=(n * 7 + number + len(domain)) % 9 < 4,
            model_calls=10 + number,
            cost_usd=1.5,
        )
        for domain in DOMAINS
        for n in range(3)
    ]
    return VariantRuns(name, settings or {}, [Summary(tasks=tasks)])


@pytest.fixture
def comparison():
    files.save(made := Comparison.of([variant(name, number) for number, name in enumerate(NAMES)]), Path("c"))
    return made


def test_names_stay_text_in_markdown(comparison):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(Path("c/results.md").read_text())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for cell in cells for child in cell} == {"text"}
    texts = ["".join(child.content for child in cell) for cell in cells]
    assert [texts.count(name) for name in NAMES] == [6] * 5
    assert {"Office (9)", "multi_apps & $more$ (3)", "$1.50"} <= {*texts}
    office = comparison.variants[0].groups["Office"]
    assert texts[texts.index("Professional (6)") + 3].startswith(f"{100 * office.success_rate:.1f} (")


@pytest.mark.heavy
def test_the_latex_compiles_and_fits_the_page(comparison):
    Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{c/results}\end{document}")
    log = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True, errors="replace"
    )
    assert log.returncode == 0, log.stdout
    assert not re.search("Overfull|too large", log.stdout)
    text = re.sub(r"\s", "", subprocess.check_output(["pdftotext", "-raw", "paper.pdf", "-"], text=True))
    assert all(each in text for each in ("a&b%c$d$#{e}", r"\input{x}", "|<b>z</b>--", "[U+4F60]"))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_plot_holds_thirty_variants_whatever_their_names(monkeypatch):
    figures, make = [], plots.Figure
    monkeypatch.setattr(plots, "Figure", lambda **options: figures.append(make(**options)) or figures[-1])
    names = [*NAMES, *(f"variant {number}" for number in range(25))]
    points = {name: [(number, 0.5, (0.4, 0.6))] for number, name in enumerate(names)}
    assert Image.open(io.BytesIO(plots.plot({"calls": points}, "title"))).format == "PNG"
    [figure] = figures
    [legend], [axes] = figure.legends, figure.axes
    assert [text.get_text() for text in legend.get_texts()][:4] == NAMES[:4]
    assert len({(line.get_color(), line.get_marker()) for line in legend.legend_handles}) == 30
    figure.draw_without_rendering()
    assert all(figure.bbox.contains(*corner) for corner in legend.get_window_extent().corners())
    assert axes.get_position().width * figure.get_figwidth() > 3.5


def test_many_values_of_a_setting_give_a_curve_and_a_few_lines():
    comparison = Comparison.of([variant(f"c={n / 100}", n, {"c": str(n / 100)}) for n in range(300)])
    assert {each.a for each in comparison.differences} == {"c=0.0"}
    assert len([*verdicts(comparison), *comparison.notes]) < 25
    files.save(comparison, Path("c"))
    assert Image.open("c/sweep.png").width < 1500
