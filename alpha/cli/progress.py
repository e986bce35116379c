"""Live progress, on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from alpha.cli.output import note, printable, stderr, stdout
from alpha.search.events import Expanded, Rooted, Stop
from alpha.store.history import Ended, Event, History, Resumed, Started
from alpha.store.summary import TaskResult, dollars, task_cost

STOPS: dict[Stop, str] = {
    "confirmed": "the judge confirmed a path",
    "finished": "the path ended",
    "exhausted": "nothing was left to try",
    "budget": "its budget was spent",
}


@contextmanager
def run_progress(title: str = "") -> Iterator[Callable[[History, Event], None]]:
    """Yield a watcher that prints a line for each finished task.

    A terminal also gets a status line, and a log gets a line for each iteration.
    """
    if title:
        note(title, "bold")
    live = _status_line()
    bar = live.add_task("starting", total=0)

    def watch(history: History, event: Event) -> None:
        match event:
            case Started():
                live.update(bar, total=(live.tasks[0].total or 0) + 1)
            case Resumed() if history.tree.nodes:
                note(f"Resuming {_status(history)}")
            case Rooted() | Expanded():
                live.update(bar, description=printable(status := _status(history)))
                if not stderr.is_terminal:
                    note(status)
            case Ended():
                live.update(bar, advance=event.status != "interrupted", description="")
                announce(TaskResult.of(history))

    with live:
        yield watch


@contextmanager
def counting(total: int) -> Iterator[Callable[[str], None]]:
    """Count pieces of work. Each is named on the status line, or on a line of its own in a log."""
    with _status_line() as live:
        bar = live.add_task("", total=total)

        def advance(status: str) -> None:
            live.update(bar, advance=1, description=printable(status))
            if not stderr.is_terminal:
                note(f"{live.tasks[0].completed}/{total} {status}")

        yield advance


def _status_line() -> Progress:
    description = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), MofNCompleteColumn(), TimeElapsedColumn(), description
    redirect, quiet = stdout.is_terminal, not stderr.is_terminal
    return Progress(*columns, console=stderr, transient=True, redirect_stdout=redirect, disable=quiet)


def outcome(task: TaskResult) -> Text:
    if task.score is None:
        return Text(task.status, "red")
    return Text(f"{task.score:.2f}", "green" if task.score == 1 else "yellow")


def announce(result: TaskResult) -> None:
    why = result.error or (result.stop and STOPS[result.stop])
    cause = f" ({printable(why)})" if why else ""
    line = Text.assemble(printable(result.id), ": ", outcome(result), f" after {result.seconds:.0f} s", cause)
    stderr.print(line, soft_wrap=True)


def _status(history: History) -> str:
    tree, started = history.tree, history.started
    most = started.config.iterations
    best = tree.best.score if started.declared.scores_steps else None
    iteration = f"{tree.iterations}/{most}" if most else tree.iterations
    standing = f"step {tree.nodes[-1].depth}" if best is None else f"best {best:.2f}"
    figures = f"nodes {len(tree.nodes)}, {standing}"
    return f"{started.spec.task.id}: iteration {iteration}, {figures}, cost {dollars(task_cost(history))}"
