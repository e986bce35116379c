"""Folders that do not outlast this process."""

import os
import subprocess
import tempfile
from pathlib import Path

# A sandbox that is just being killed may still be writing.
REMOVE = 'read _; rm -rf "$0" 2>/dev/null || { sleep 1; rm -rf "$0"; }'


class Scratch:
    """An empty folder. A process of its own removes it: when told to, or when this one ends or is killed."""

    def __init__(self) -> None:
        # Not /tmp, which is often held in memory.
        self.path = Path(tempfile.mkdtemp(prefix="alpha-", dir=os.environ.get("TMPDIR") or "/var/tmp"))
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", REMOVE, self.path],
            env={"PATH": os.defpath},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def remove(self) -> None:
        if self._janitor.returncode is None:
            self._janitor.communicate()
