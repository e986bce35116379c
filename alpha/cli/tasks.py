"""`alpha tasks`."""

import asyncio
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from alpha.cli.explanation import explanation
from alpha.cli.options import ConfigFile, Json, Tasks, configure, environment_settings, with_settings
from alpha.cli.output import protect_stdout, say, stdout, table
from alpha.cli.progress import counting
from alpha.envs.backend import Backend, TaskSpec
from alpha.envs.settings import TaskSettings
from alpha.rescore.proof import Outcome, Proof, prove_all
from alpha.runs.config import Config
from alpha.runs.tasks import obstacles, select_tasks

LISTED = {"id", "domain", "instruction"}
Listing = list[tuple[TaskSpec, list[str]]]
"""Each task, with the reasons why it cannot run here."""


@with_settings(*TaskSettings.model_fields, "seed", "envs", *environment_settings())
def tasks(
    tasks: Tasks = None,
    check: Annotated[
        bool,
        Option("--check", help="Run each task untouched and with its solutions, and see that it repeats."),
    ] = False,
    config: ConfigFile = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """List tasks, check their files, and say which cannot run here and why."""
    settings = configure(config, flags).model_copy(update={"restore": "replay"})
    settings, backend, specs = select_tasks(tasks or (), settings)
    searching = settings.part("search").cls.branches
    listing = [(spec, obstacles(spec, backend, searching=searching)) for spec in specs]
    with protect_stdout(as_json=as_json):
        proofs = _prove(listing, backend, settings) if check else {}
    passed = {id for id, proof in proofs.items() if proof.passed}
    if as_json:
        entries = [
            {**spec.task.model_dump(include=LISTED), "branching": spec.branching, "obstacles": reasons}
            for spec, reasons in listing
        ]
        for entry in entries if check else ():
            proof = proofs.get(entry["id"], Proof(outcomes=()))
            entry |= {"passed": entry["id"] in passed, **proof.model_dump(mode="json")}
        print(json.dumps({"tasks": entries}, indent=2))
    elif check:
        for spec, reasons in listing:
            say(*_verdict(spec, reasons, proofs.get(spec.task.id)))
        say("", f"{len(passed)} of {len(listing)} passed.")
    else:
        rows = ((spec.task.id, spec.task.domain, _description(spec, reasons)) for spec, reasons in listing)
        stdout.print(table(("task", "domain", "instruction"), rows, words=3), "")
        stdout.print(f"{sum(not reasons for _, reasons in listing)} of {len(listing)} can run here.")
    raise typer.Exit(check and len(passed) < len(listing))


def _prove(listing: Listing, backend: Backend, config: Config) -> dict[str, Proof]:
    proofs: dict[str, Proof] = {}

    def watch(spec: TaskSpec, proof: Proof) -> None:
        proofs[spec.task.id] = proof
        advance(f"{spec.task.id}: {'passed' if proof.passed else 'failed'}")

    if runnable := [spec for spec, reasons in listing if not reasons]:
        with counting(len(runnable)) as advance:
            asyncio.run(prove_all(runnable, backend, config, watch))
    return proofs


def _verdict(spec: TaskSpec, reasons: list[str], proof: Proof | None) -> Iterator[str]:
    if not proof:
        yield f"{spec.task.id}: FAILED. It cannot run: {'; '.join(reasons)}."
        return
    verdict = f"passed ({', '.join(map(_success, proof.outcomes))})" if proof.passed else "FAILED"
    yield f"{spec.task.id}: {verdict}"
    yield from (f"  Warning: {warning}" for warning in proof.warnings)
    for outcome in proof.outcomes:
        if outcome.problem:
            yield f"  {_name(outcome)}: {outcome.problem}"
            yield from explanation(outcome.checks, "    ")


def _name(outcome: Outcome) -> str:
    return (
        Path(outcome.file).name if outcome.file else "screens" if outcome.kind == "repeats" else outcome.kind
    )


def _success(outcome: Outcome) -> str:
    return "screens repeat" if outcome.kind == "repeats" else f"{outcome.kind} {outcome.score:g}"


def _description(spec: TaskSpec, reasons: list[str]) -> str:
    if reasons:
        return f"{spec.task.instruction} [Cannot run: {'; '.join(reasons)}.]"
    return spec.task.instruction + ("" if spec.branching else " [Runs without branching.]")
