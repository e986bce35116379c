"""Notice that a user's own part has been edited, so that the old code's results do not pass for the new's."""

import ast
import hashlib
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from alpha.errors import InputError
from alpha.runs.config import Config
from alpha.search.agent import Policy
from alpha.store.journal import Journal

NOT_THE_USERS = {"alpha", "judges", "reflection", "osworld_adapter", *sys.stdlib_module_names}


def code_hashes(config: Config, policy: Policy) -> dict[str, str]:
    """A hash of the code of each part that is not built in, by a name such as "judge mine:Strict"."""
    code = {str(part): source_of(part.cls) for part in config.parts if part.kind != "exporter"}
    hashes = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in code.items() if text}
    return hashes | policy.code_hashes()


def require_unedited(out: Path, saved: Iterable[Journal], hashes: Mapping[str, str], *, retry: bool) -> None:
    """Raise `InputError` for an edited part, unless the edit is to mend the tasks that have no score yet."""
    journals = [*saved] if hashes else []
    began = journals[0].started().code if journals else {}
    if not (edited := [name for name, digest in hashes.items() if began.get(name, digest) != digest]):
        return
    unscored = False
    for history in (journal.read(screens=False) for journal in journals):
        if history.started.code == hashes:
            return
        unscored |= history.ended.status != "scored"
    if not (retry and unscored):
        mend = " To go on with the edited code, and keep the scores so far, use --retry-errors." * unscored
        raise InputError(
            f"The {' and the '.join(edited)} had other code when the run in {out} began. "
            f"For a new run, choose another --out.{mend}"
        )


def source_of(part: type) -> str:
    """The class and its bases, with the functions, classes and constants of their modules that they use.

    Comments, layout and the rest of a module are left out, so a script's budget or another part may change.
    """
    own = (cls for cls in part.__mro__ if cls.__module__.partition(".")[0] not in NOT_THE_USERS)
    return "\n".join(ast.unparse(node) for cls in own for node in _definitions(cls))


def _definitions(cls: type) -> list[ast.stmt]:
    try:
        module = ast.parse(inspect.getsource(sys.modules[cls.__module__]))
    except (KeyError, OSError, TypeError):
        return []  # It has no file, as in a notebook.
    defining: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in module.body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            defining[statement.name].append(statement)
        elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            for name in _names(statement, ast.Store):
                defining[name].append(statement)
    classes = (node for node in ast.walk(module) if isinstance(node, ast.ClassDef))
    found: list[ast.stmt] = [node for node in classes if node.name == cls.__name__]
    # The list grows as it is read.
    for statement in found:
        arguments = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
        for name in sorted(_names(statement, ast.Load) - _names(statement, ast.Store) - arguments):
            found += defining.pop(name, [])
    return found


def _names(statement: ast.stmt, use: type[ast.expr_context]) -> set[str]:
    return {
        node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, use)
    }
