"""A comparison, from its settings to its saved files."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from alpha.comparisons import files
from alpha.comparisons.comparison import Comparison
from alpha.comparisons.folders import fingerprint, holding, place, require_own
from alpha.comparisons.forecast import ComparisonForecast
from alpha.comparisons.looks import Look, SavedLook, digest, earlier_looks, record_look
from alpha.comparisons.results import VariantRuns
from alpha.comparisons.runs import Runs, Watching
from alpha.comparisons.saved import compare_saved
from alpha.comparisons.variants import Variant, axis, variants
from alpha.errors import Halt, InputError, trying_to
from alpha.parts import name_of
from alpha.read_once import reading_once
from alpha.runs.config import Config
from alpha.runs.plan import Sources, listed
from alpha.runs.tasks import Source
from alpha.store.folder import new_folder
from alpha.store.variant_names import save_names

Show = Callable[[Comparison], None]
"""Is given the result before it is saved, so that a failure to save loses nothing."""


@dataclass(frozen=True)
class Study:
    """A comparison whose every variant has been checked. Use it inside `reading_once`."""

    out: Path
    variants: list[Variant]
    runs: Runs

    @classmethod
    def of(cls, tasks: Sequence[Source], made: Sequence[Variant], out: Path, *, cache: bool) -> "Study":
        require_own(out, placed := place(made, out))
        files.require_replaceable(out)
        runs = Runs(tasks, placed, out, cache=cache)
        require_own(out, placed, runs.task_ids)
        return cls(out, placed, runs)

    def forecast(self) -> ComparisonForecast:
        return ComparisonForecast.of(self.runs, self.variants, files.load(self.out))

    def perform(self, watching: Watching, show: Show) -> Comparison:
        """Raises `Halt` if a run has to stop."""
        with holding(self.out, self.variants, self.runs.task_ids):
            with trying_to(f"save the comparison in {self.out}"):
                save_names(
                    self.out, {c.out.parent.name: v.name for v in self.variants for c in v.configs if c.out}
                )
            compared = [
                VariantRuns(
                    variant.name, variant.values, runs, seeds=[config.seed for config in variant.configs]
                )
                for variant, runs in zip(self.variants, self.runs.perform(watching), strict=True)
            ]
            comparison = Comparison.of(compared, self.runs.notes, order=self.runs.task_ids)
            look = self._look(comparison)
            comparison = comparison.after(earlier_looks(self.out, look))
            show(comparison)
            with trying_to(f"save the comparison in {self.out}"):
                record_look(self.out, look)
                files.save(comparison, self.out)
            self.runs.forget_progress()
        return comparison

    def _look(self, comparison: Comparison) -> SavedLook:
        first, configs = comparison.variants[0], [config for each in self.variants for config in each.configs]
        return SavedLook(
            look=Look(tasks=first.tasks, seeds=first.seeds, variants=len(self.variants)),
            scores=digest((row["task"], row["seed"], row["score"]) for row in comparison.runs),
            task_ids=tuple(self.runs.task_ids),
            runs=tuple(map(fingerprint, configs)),
        )


def compare_runs(folders: Sequence[str], out: Path, show: Show) -> Comparison:
    if len(folders) < 2:
        raise InputError("Give tasks and --vary KEY=A,B, or else the folders of two runs.")
    comparison = compare_saved(folders)
    with holding(out, ()):
        show(comparison)
        with trying_to(f"save the comparison in {out}"):
            files.save(comparison, out)
    return comparison


def compare(
    tasks: Sources,
    vary: Mapping[str, Iterable[object]] | None = None,
    config: Config | None = None,
    *,
    seeds: int = 1,
    cache: bool = True,
) -> Comparison:
    """Run variants on the same tasks and test their differences, as `alpha compare` does.

    Args:
        tasks: As for `run`. With no `vary`, the folders of two or more saved runs.
        vary: The values of each setting, such as `{"backup": ["max", "mean"]}`.
        config: The other settings. If its `out` holds a smaller comparison, that is extended.
        seeds: The runs of each variant.
        cache: Whether variants share the replies to identical prompts.

    Raises:
        InputError: For bad input, before any work starts.
        RuntimeError: If a run halted, as at a cap. The same call resumes it.
    """
    config = config or Config()
    if not vary:
        return compare_runs([*map(str, listed(tasks))], config.out or new_folder(), lambda comparison: None)
    with reading_once():
        study = _study(tasks, vary, config, seeds, cache=cache)
        try:
            return study.perform(
                lambda title: nullcontext(lambda history, event: None), lambda comparison: None
            )
        except Halt as halt:
            raise RuntimeError(f"The comparison in {study.out} stopped, as {halt}.") from None


def forecast(
    tasks: Sources, vary: Mapping[str, Iterable[object]], config: Config | None = None, *, seeds: int = 1
) -> ComparisonForecast:
    """What `compare` would use and could detect with these arguments, as in `alpha compare --dry-run`."""
    with reading_once():
        return _study(tasks, vary, config or Config(), seeds, cache=True).forecast()


def _study(
    tasks: Sources, vary: Mapping[str, Iterable[object]], config: Config, seeds: int, *, cache: bool
) -> Study:
    if seeds < 1:
        raise InputError("seeds must be 1 or more.")
    axes = [
        axis(f"{key}={values}") if isinstance(values, str) else (key, [*map(_typed, values)])
        for key, values in vary.items()
    ]
    flags = {name: value for name, value in config.given.items() if name != "out"}
    return Study.of(
        listed(tasks), variants(axes, seeds, None, flags), config.out or new_folder(), cache=cache
    )


def _typed(value: object) -> str:
    """As on the command line."""
    if isinstance(value, bool | dict):
        return json.dumps(value)
    return name_of(value) if isinstance(value, type) else str(value)
