"""Which processes a test has started."""

import os
import time
from contextlib import suppress
from pathlib import Path


def _running():
    """The parent of each process that has not ended."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                parents[int(stat.parent.name)] = int(parent)
    return parents


def children(pid):
    return {child for child, parent in _running().items() if parent == pid}


def descendants(pid):
    parents, found = _running(), {pid}
    while more := {child for child, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {pid}


def alive(pids):
    return pids & _running().keys()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def apart(*options):
    """The start of a command line that has its own process ids, and whatever `options` ask of bubblewrap."""
    # Under the /proc that bubblewrap mounts, a sandbox could not mount its own.
    own_ids = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    own_ids += ["--map-current-user"] * (os.geteuid() != 0)
    return ["bwrap", "--dev-bind", "/", "/", "--die-with-parent", *options, *own_ids]
