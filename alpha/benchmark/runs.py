"""The sibling sets of a saved run."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path

from alpha.actions import Fail
from alpha.benchmark.cases import RECORDED, Answer, Candidate, Case, Question, Shown, split_of
from alpha.store.findings import labels, rollout_values, was_audited
from alpha.store.history import History
from alpha.store.journal import Journal
from alpha.store.labels import known_order
from alpha.store.runs import journals, undamaged
from alpha.store.siblings import sibling_sets


def questions_of_run(run: Path, outputs: Path | None = None) -> list[Question]:
    read = lru_cache(maxsize=2)(Journal.read)
    saved = undamaged(journals(run, outputs))
    return [
        each for journal, history in saved for each in _questions(history, partial(read, journal), str(run))
    ]


def _questions(history: History, read: Callable[[], History], source: str) -> Iterator[Question]:
    """The sets that were judged. A lone child whose path goes on is left out, since no metric uses it."""
    audited = was_audited(history)
    started, known, values = history.started, labels(history) if audited else {}, rollout_values(history)
    for siblings in sibling_sets(history):
        nodes, rolled_out = siblings.nodes, siblings.expanded and not started.declared.scores_steps
        if rolled_out or not (len(nodes) > 1 or any(node.ending for node in nodes)):
            continue
        # An ending's one rollout is its true score.
        succeeds = [bool(values[n].successes) if n.ending and n in values else known.get(n) for n in nodes]
        by_rollouts = all(node in values for node in nodes)
        order = known_order([values[node] for node in nodes]) if by_rollouts else succeeds
        candidates = tuple(
            Candidate(
                node=node.id,
                ends=bool(node.ending),
                gives_up=isinstance(node.ending, Fail),
                succeeds=outcome,
                better=better,
                value=values.get(node),
            )
            for node, outcome, better in zip(nodes, succeeds, order, strict=True)
        )
        calls = tuple(call for call in siblings.calls if call.key.role == "judge")
        case = Case(
            task=started.spec.task.id,
            parent=siblings.parent.id,
            source=source,
            labelled_by="rollouts" if by_rollouts else "audit" if audited else None,
            split=split_of(started.spec.task.id),
            candidates=candidates,
            answers={RECORDED: (Answer(verdicts=tuple(siblings.verdicts), calls=calls),)},
        )
        elements = bool(siblings.parent.observation.elements)
        lengths, place = (
            tuple(node.depth - siblings.parent.depth for node in nodes),
            (started.config.seed, siblings.expansion),
        )
        yield Question(case, lengths, partial(_shown, read, case), elements, started.simulated, *place)


def _shown(read: Callable[[], History], case: Case) -> Shown:
    history = read()
    parent, nodes = history.tree.nodes[case.parent], history.tree.nodes
    chunks = tuple(nodes[each.node].path.steps[parent.depth :] for each in case.candidates)
    return Shown(task=history.started.spec.task, path=parent.path, chunks=chunks)
