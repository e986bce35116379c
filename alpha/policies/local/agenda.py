"""Split an instruction into clauses, track which of them a path has completed, and rate the next step."""

import functools
import math
import re
from typing import NamedTuple

from alpha.actions import Click
from alpha.models.embeddings import Embedder
from alpha.policies.local.widgets import Widget, usable_widgets
from alpha.search.records import Observation, Path, Step

CURIOSITY = 0.6  # The fit assumed for what is out of sight: in a tab, an unfilled menu or the settings.
UNRELATED = 0.35  # Below this fit, a widget has nothing to do with the clause.
MISMATCH = 0.8  # The share of its fit that a button keeps if it ignores a value or switches the wrong way.
_NEGATION = re.compile(r"\b(?:disable|don't|hide|never|no|not|off|remove|rid|stop|un(?:check|tick))\b", re.I)
_QUOTED = re.compile(r'"([^"]+)"|\u201c([^\u201d]+)\u201d|`([^`]+)`|(?<!\w)\'([^\']+)\'(?!\w)')
_UNQUOTED = re.compile(
    r"^(?:[Rr]un|[Tt]ype) ([^\0]+?)(?= (?:at|in|into) (?:a|the|this) |$)"
    r"|\b(?:as|called|folder|named|to) ([A-Z][\w-]*(?: [A-Z\d][\w-]*)*)(?![\w.])"
    r"|\b(?:called|named) ([\w.-]+)|(?<!in )\bthe ([A-Z][\w-]*) folder|([\w~/-]+\.\w+|\b\d+\b)"
)
_BREAK = re.compile(r"[.;:!?](?:\s|$)|,?\s(?:and then|and|then)\s|,\s(?:so\s|(?=I\b|\w+ (?:it|the|them)\b))")
_ASIDE = re.compile(r"(?i)^in( \w+){,3}(,|$)|please|\b(because|instead of|so I) [^,]*|\b(for|in|of) this \w+")
# A clause that starts like this describes something, and asks for nothing.
_REMARK = re.compile(
    r"(?i)(?:i|it|leave|my|thanks|that|the|there|they|this|we|\w+(?: \w+)? (?:are|is|must))\b"
    r"(?!.*(?<!n't )\b(?:want|need|like|prefer|should)\b)"
)
_STOP_WORDS = re.compile(r"\b(?:an?|at|by|for|i|in|is|it|me|my|of|off|on|the|this|to|turn|with|you)\b")


class Clause(NamedTuple):
    words: str
    values: tuple[str, ...] = ()  # Names, numbers and quoted texts, which `words` omits. The last is typed.


def clauses(instruction: str, title: str = "") -> list[Clause]:
    """What an instruction asks for. A file that the window's `title` names is open already, and no value."""
    quotes = (match[match.lastindex or 0] for match in _QUOTED.finditer(instruction))
    found, open_files = [], re.findall(r"[\w-]+\.\w+", title)
    for part in _BREAK.split(_QUOTED.sub("\0", instruction.replace("\0", ""))):
        quoted, words = [next(quotes) for _ in range(part.count("\0"))], _ASIDE.sub("", part).strip()
        bare = [match[match.lastindex or 0] for match in _UNQUOTED.finditer(words)]
        for value in ("\0", *bare):
            words = words.replace(value, "")
        found.append(Clause(" ".join(words.split()), tuple(v for v in bare + quoted if v not in open_files)))
    first, *rest = [each for each in found if any(each) and not _REMARK.match(each.words)] or found[:1]
    if first != found[0] and re.search(r"\b(?:it|them)\b", first.words):  # It refers to the opening remark.
        first = Clause(f"{first.words} {found[0].words}".strip(), found[0].values + first.values)
    return [first, *rest]


@functools.lru_cache(maxsize=20_000)
def similarity(embedder: Embedder, text: str, label: str) -> float:
    """A blend of the texts' cosine, and of how closely each word of the label is matched in the text."""
    ours, theirs = (re.findall(r"\w+", _STOP_WORDS.sub("", each.lower())) or [each] for each in (text, label))
    # The last word of a compound says what it is: a teapot is a pot.
    covered = [max(*embedder.similarities(word, ours), 0.8 * word.endswith(tuple(ours))) for word in theirs]
    return 0.6 * embedder.similarity(" ".join(ours), " ".join(theirs)) + 0.4 * sum(covered) / len(covered)


class Agenda:
    """A path's progress, inferred from its screens and actions. The policy's stated intents are ignored."""

    def __init__(self, path: Path, instruction: str, embedder: Embedder) -> None:
        title = next((element.name for element in path.start.elements if "active" in element.states), "")
        self._embedder, self.pending = embedder, clauses(instruction, title)
        self.met: list[float] = []  # For each completed clause, the fit of the widget that completed it.
        self.used: list[Widget] = []  # The widgets used since the last clause was completed.
        self.strays = 0  # Steps that changed nothing, or used something that no clause asks for.
        for before, step in zip(path.observations, path.steps, strict=False):
            if step.proposal.inputs:
                self._apply(step, before)
        self.widgets = usable_widgets(path.observation, self.used)

    def promise(self, widget: Widget) -> float:
        """The best fit to the next clause that using `widget` is expected to lead to."""
        role, name, takes_text = widget.element.role, widget.element.name, widget.kind in ("field", "listing")
        if self.strays or not self.pending or (takes_text and not self.pending[0].values):
            return 0
        if widget.kind in ("dialog", "listing"):
            return 0 if self.used else CURIOSITY
        # The search tries menus and tabs side by side, so a path never goes back for another.
        roles, hides = [used.element.role for used in self.used], role in ("menu", "page tab")
        if widget in self.used or (hides and role in roles and roles[-1] != "menu"):
            return 0
        settings = name.endswith("...") and self._embedder.similarity(name, "settings") > 0.55
        own = CURIOSITY if hides else max(self._fit(widget), CURIOSITY * settings)
        return max(map(self.promise, widget.contents), default=own)

    def _fit(self, widget: Widget) -> float:
        clause, element = self.pending[0], widget.element
        named = [value for value in clause.values if f" {value} ".lower() in f" {element.name} ".lower()]
        compare = functools.partial(similarity, self._embedder, " ".join([clause.words, *named]))
        wants_off = len(_NEGATION.findall(f"{clause.words} {element.name}")) % 2 == 1
        wrong_way = element.role.startswith(("check", "radio")) and wants_off != ("checked" in element.states)
        ignores = widget.kind == "button" and bool(clause.values) and not named
        return MISMATCH ** (wrong_way + ignores) * max(map(compare, filter(None, widget.labels)), default=0)

    def _apply(self, step: Step, before: Observation) -> None:
        first, after, widget = step.proposal.inputs[0], step.observation.elements, None
        if isinstance(first, Click) and (at := first.at):
            widgets = usable_widgets(before, self.used)
            widget = min(widgets, key=lambda each: math.dist(at, each.element.centre or at), default=None)
        if after == before.elements or not (widget and self.pending):
            # A key that closes a dialog is no stray, though it completes nothing.
            self.strays += after == before.elements or widget is not None
            return
        clause, fit, self.used = self.pending[0], self._fit(widget), [*self.used, widget]
        if widget.kind == "listing" and clause.values:
            self.strays += not any(clause.values[0] in element.name for element in after)
            self.pending[0] = clause = Clause(clause.words, clause.values[1:])
        # What only opens or selects something completes a clause only if the clause asks for no more.
        asks = clause.values and any("modal" in each.states and each not in before.elements for each in after)
        verb = {"opener": "open|go", "listing": "select", "button": "open" if asks else ""}.get(widget.kind)
        if not verb or (re.match(verb, clause.words, re.I) and not clause.values and fit > 0.75):
            self.pending, self.met, self.used = self.pending[1:], [*self.met, fit], []
            self.strays += fit < UNRELATED
