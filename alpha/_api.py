"""The whole public API, which `alpha` hands out."""

from importlib import import_module
from typing import TYPE_CHECKING

from alpha.actions import (
    Action,
    ActionError,
    Click,
    Code,
    Done,
    Drag,
    Fail,
    Hold,
    Keys,
    Move,
    Scroll,
    Type,
    Wait,
)
from alpha.envs.backend import Backend, Checkpoint, Environment, Forkable, Platform, TaskSpec
from alpha.envs.inspection import Check, Explaining, Viewable
from alpha.errors import InputError
from alpha.experiments.auditing import audit
from alpha.models.resources import Resources
from alpha.parts import Part, Settings, setting
from alpha.policies.deduplication import Deduplicator
from alpha.replies.parse import parse_actions
from alpha.runs.config import Config
from alpha.runs.runner import run, run_async
from alpha.search.agent import Judge, Policy, Reflector
from alpha.search.backup import Backup
from alpha.search.calls import Call, Called, CallKey, Usage
from alpha.search.events import Stop
from alpha.search.expansion import Search
from alpha.search.node import Node
from alpha.search.protocols import Desktop, Fault, Unreachable
from alpha.search.records import (
    Condition,
    Element,
    Observation,
    Output,
    Path,
    Proposal,
    Reflection,
    Screenshot,
    Step,
    Task,
    Verdict,
)
from alpha.search.selection import Selection
from alpha.search.strategy import Strategy, Work
from alpha.search.tree import Tree
from alpha.store.findings import Findings
from alpha.store.history import History
from alpha.store.records import call_records, node_records, task_records
from alpha.store.runs import read_run
from alpha.store.summary import Summary, TaskResult

if TYPE_CHECKING:
    from alpha.experiments.api import Comparison, Curve, Trial, compare, curve, forecast, judge
else:
    # These need SciPy and Matplotlib, whose import takes a second that a plug-in should not wait for.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        return getattr(import_module("alpha.experiments.api"), name)


# By topic, in the order of the API reference.
__all__ = [  # noqa: RUF022
    "run", "run_async", "Config", "Summary", "TaskResult", "read_run", "History", "InputError",
    "compare", "Comparison", "forecast", "curve", "Curve", "audit", "Findings", "judge", "Trial",
    "task_records", "node_records", "call_records",
    "Part", "Settings", "setting",
    "Strategy", "Work", "Search", "Stop", "Selection", "Backup", "Tree", "Node",
    "Policy", "Judge", "Reflector", "Resources", "Call", "CallKey", "Called", "Usage", "Deduplicator",
    "Desktop", "Unreachable",
    "Backend", "Environment", "TaskSpec", "Platform", "Forkable", "Checkpoint", "Fault",
    "Explaining", "Check", "Viewable",
    "Task", "Path", "Step", "Proposal", "Observation", "Output", "Screenshot", "Element",
    "Verdict", "Condition", "Reflection",
    "Action", "Click", "Move", "Drag", "Scroll", "Type", "Keys", "Hold", "Wait", "Code", "Done", "Fail",
    "parse_actions", "ActionError",
]  # fmt: skip
