"""Who Chromium runs as, and with which variables. Under root it runs as nobody, with its sandbox on.

The driver itself stays root, since its Python may be in a folder that only root can enter.
"""

import functools
import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path
from typing import Any

NOBODY = 65534
# The prefixes of the variables that Chromium inherits. It never needs a key.
VARIABLES = ("PATH", "LANG", "LC_", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_", "CHROME_DEVEL_SANDBOX")
FOLDERS = ("HOME", "TMPDIR", "XDG_")
NO_SANDBOX = (
    "Chromium's sandbox cannot start here. Allow user namespaces: on Ubuntu with `sudo sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0`, and in Docker with `--security-opt seccomp=unconfined`."
)


def launch_options(program: str, display: dict[str, str]) -> dict[str, Any]:
    """The arguments for Playwright's `launch`, which turns the sandbox off unless it is told otherwise."""
    if os.geteuid() != 0:
        variables = _variables(*VARIABLES, *FOLDERS) | display
        return {"executable_path": program, "env": variables, "chromium_sandbox": True}
    if not _open_to_all(Path(program).resolve()):
        raise PermissionError(
            f"under root it runs as the user nobody, who cannot reach {program}. "
            "Install Debian's chromium, or move this one to a folder such as /opt."
        )
    home = private_folder("home")
    own = {"HOME": home, "TMPDIR": home, "BROWSER_USER": NOBODY, "BROWSER_PROGRAM": program, **display}
    if not _open_to_all(Path(program)):
        own["BROWSER_PROGRAM"] = Path(program).resolve()
    return {
        "executable_path": Path(__file__).with_name("unprivileged.sh"),
        "env": _variables(*VARIABLES) | {name: str(value) for name, value in own.items()},
        "chromium_sandbox": True,
    }


def unprivileged(*command: str) -> list[str]:
    """A command that runs as Chromium's user, and ends when this process does."""
    user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] if os.geteuid() == 0 else []
    return ["setpriv", *user, "--pdeathsig=TERM", "--", *command]


@functools.cache
def private_folder(name: str) -> Path:
    """A new folder that only Chromium's user can enter."""
    (folder := _folder() / name).mkdir(0o700)
    try:
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
    except OSError:
        raise PermissionError("root cannot become the user nobody here. Run as an ordinary user.") from None
    return folder


@functools.cache
def readable(folder: Path) -> Path:
    """A folder of pages where Chromium can read it. Root's may be closed to others, and so is copied."""
    if os.geteuid() != 0:
        return folder
    # The copy is not put in Chromium's home, where Chromium could leave a link for root to write through.
    copy = Path(shutil.copytree(folder, _folder() / folder.name))
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o755)
    return copy


def _variables(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith(prefixes)}


def _open_to_all(path: Path) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (path, *path.parents))


@functools.cache
def _folder() -> Path:
    """A folder that Chromium can enter, unlike the driver's own. It is removed when both have ended."""
    parents = [Path(tempfile.gettempdir()).resolve().parent, Path("/var/tmp"), Path("/tmp")]
    parent = next(each for each in parents if os.access(each, os.W_OK) and _open_to_all(each))
    (folder := Path(tempfile.mkdtemp(prefix="alpha-browser-", dir=parent))).chmod(0o711)
    # The pipe's write end stays open for as long as this process lives.
    ending, _ = os.pipe()
    # Chromium may outlive this process and write its profile again, so wait for the lock that it holds.
    remove = 'read _; flock --wait 60 "$0/home" true; rm -rf "$0" || { sleep 1; rm -rf "$0"; }'
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        ["/bin/sh", "-c", remove, folder], env={"PATH": os.defpath}, stdin=ending, stdout=quiet, stderr=quiet
    )
    return folder
