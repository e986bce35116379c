"""An export on disk: two folders that `datasets` loads as image folders, and an account of them."""

import asyncio
import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import Any

from alpha.errors import InputError, trying_to
from alpha.export.filters import ByEvaluator, ByJudge, Source
from alpha.export.precision import Precision, PrecisionCounter, precision
from alpha.export.records import Records
from alpha.export.truth import Truth
from alpha.models.chat import Picture
from alpha.models.prompts import Prompter
from alpha.models.resources import Resources
from alpha.policies.model import ModelPolicy, policy_prompter
from alpha.record import Record
from alpha.runs.config import restricted
from alpha.runs.registry import names_of
from alpha.store.findings import was_audited
from alpha.store.history import History, Started
from alpha.store.journal import Journal
from alpha.store.outputs import BOOKKEEPING, OutputFolder
from alpha.store.runs import journals, undamaged

ACCOUNT = "export.json"
RECORDS = "metadata.jsonl"
_UNSET = ("grounder_model", "grounder_effort", "grounder_base_url", "policy_prompt")
# An export's prompts ask for points, and use no prompt file that the run names.
PLAIN_POLICY = {**dict.fromkeys(_UNSET), "grounder_coordinates": "pixels"}


Filter = ByJudge | ByEvaluator


class LabelCounts(Record):
    """How many trajectories or pairs have their label from each source."""

    judge: int
    evaluator: int
    withheld: int
    """Those that the judge's filter passes, and that true scores or a failed restore speak against."""


class Export(Record):
    path: Path
    label_source: Source
    """The filter that was asked for. Each record names the source of its own label."""
    min_confidence: float
    min_margin: float
    tasks: int
    audited_tasks: int
    trajectories: int
    steps: int
    pairs: int
    trajectory_labels: LabelCounts
    pair_labels: LabelCounts
    trajectory_precision: Precision
    """Of the judge's filter, whichever was used, before true scores overruled it."""
    pair_precision: Precision


class _Folder:
    def __init__(self, path: Path) -> None:
        path.mkdir()
        self._path = path
        self.records = 0
        self.counts = Counter[str]()

    def store(self, picture: Picture) -> str:
        name = f"{hashlib.sha256(picture.data).hexdigest()[:32]}.{picture.media_type.partition('/')[2]}"
        (self._path / name).write_bytes(picture.data)
        return name

    def add(self, record: dict[str, Any]) -> None:
        with (self._path / RECORDS).open("a") as file:
            print(json.dumps(record), file=file)
        self.records += 1

    def labels(self) -> LabelCounts:
        return LabelCounts(**{name: self.counts[name] for name in LabelCounts.model_fields})


def export(run: Path, out: Path, source: Source, judge: ByJudge, overrides: dict[str, object]) -> Export:
    """Write the export in `out`, in the place of this run's earlier one. One that fails changes nothing."""
    saved = journals(run)
    if (started := saved[0].started()).simulated:
        raise InputError(
            "Simulated tasks have no real screens or actions, so there is nothing to learn from."
        )
    prompter, folder = _prompter(started, overrides), OutputFolder(out, run)
    with trying_to(f"save the export in {out}"):
        _require_empty_or_used(folder)
        with folder.updating(indexes={RECORDS, ACCOUNT}) as staging:
            account = _fill(staging, out, saved, prompter, source, judge)
            _keep_earlier_if_empty(account, out)
            (staging / ACCOUNT).write_text(account.model_dump_json(indent=2, exclude={"path"}) + "\n")
    return account


def _fill(
    staging: Path, out: Path, saved: list[Journal], prompter: Prompter, source: Source, judge: ByJudge
) -> Export:
    paths, pairs = _Folder(staging / "trajectories"), _Folder(staging / "preferences")
    filter = judge if source == "judge" else ByEvaluator()
    tally, audited = PrecisionCounter(judge), 0
    for _, history in undamaged(saved):
        _require_elements(history, prompter)
        truth = Truth(history)
        tally.add(history, truth)
        audited += was_audited(history)
        paths.counts["withheld"] += judge.withheld_paths(history, truth)
        pairs.counts["withheld"] += judge.withheld_pairs(history, truth)
        asyncio.run(_write(history, truth, prompter, filter, paths, pairs))
    return Export(
        path=out.resolve(),
        label_source=source,
        min_confidence=judge.confidence,
        min_margin=judge.margin,
        tasks=len(saved),
        audited_tasks=audited,
        trajectories=paths.counts["judge"] + paths.counts["evaluator"],
        steps=paths.records,
        pairs=pairs.records,
        trajectory_labels=paths.labels(),
        pair_labels=pairs.labels(),
        trajectory_precision=precision(tally.paths),
        pair_precision=precision(tally.pairs),
    )


async def _write(
    history: History, truth: Truth, prompter: Prompter, filter: Filter, paths: _Folder, pairs: _Folder
) -> None:
    records = Records(history, prompter, paths.store)
    for labelled in filter.paths(history, truth):
        paths.counts[labelled.source] += 1
        async for step in records.of_path(labelled):
            paths.add(step)
    records = Records(history, prompter, pairs.store)
    for pair in filter.pairs(history, truth):
        if record := await records.of_pair(pair):
            pairs.counts[pair.chosen.source] += 1
            pairs.add(record)


def _require_empty_or_used(folder: OutputFolder) -> None:
    out = folder.path
    if out.exists() and not folder.used and any(entry.name != BOOKKEEPING for entry in out.iterdir()):
        raise InputError(
            f"{out} is not an empty folder, and has no record of which files alpha wrote there. "
            "Move it away, or choose another --out."
        )


def _keep_earlier_if_empty(account: Export, out: Path) -> None:
    """Refuse to replace an export with an empty one, unless the same filter now rejects all its records."""
    if account.steps or account.pairs or not (out / ACCOUNT).exists():
        return
    earlier = json.loads((out / ACCOUNT).read_bytes())
    filter = account.model_dump(include={"label_source", "min_confidence", "min_margin"})
    if (earlier["steps"] or earlier["pairs"]) and not filter.items() <= earlier.items():
        raise InputError(f"Nothing passes this filter, so the earlier export in {out} was kept.")


def _prompter(started: Started, overrides: dict[str, object]) -> Prompter:
    """The prompter of the policy `model`. It has the run's instructions only if that policy made the run."""
    if started.is_replay:
        raise InputError("This is a replay. No policy made its steps, so it has no training data.")
    resources = Resources(restricted(dict(started.config), (), {**PLAIN_POLICY, **overrides}))
    same_policy = started.declared.roles["policy"].part in names_of("policy", ModelPolicy)
    if same_policy and "policy_prompt" not in overrides:
        resources.prompts["policy"] = started.prompts["policy"]
    return policy_prompter(resources)


def _require_elements(history: History, prompter: Prompter) -> None:
    nodes, observation = history.tree.nodes, prompter.settings.observation
    if observation != "screenshot" and nodes[1:] and not any(node.observation.elements for node in nodes):
        raise InputError(f"The observation {observation} needs an accessibility tree, which this run lacks.")
