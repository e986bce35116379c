"""Explain the scores that a path's ending decides by itself."""

from alpha.actions import Done, Fail
from alpha.envs.inspection import Check


def ending_check(metrics: list[str], ending: Done | Fail | None) -> Check | None:
    """The only check, if the task is infeasible or the path gave up."""
    infeasible, gave_up = metrics == ["infeasible"], isinstance(ending, Fail)
    if not (infeasible or gave_up):
        return None
    return Check(
        metric="the last action",
        expected="FAIL, since the task is infeasible" if infeasible else "anything but FAIL",
        found=ending.kind.upper() if ending else "neither DONE nor FAIL",
        score=float(infeasible and gave_up),
    )
