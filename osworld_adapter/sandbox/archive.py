"""One archive of everything that a sandbox gets besides the system's programs.

The archive is copied in rather than mounted, so the sandbox never sees the project's paths.
"""

import importlib.util
import io
import tarfile
from functools import cache, partial
from pathlib import Path

from alpha.errors import InputError
from osworld_adapter.sandbox import preload

HERE = Path(__file__).parent
# All of these are pure Python, so the system's interpreter can run them whatever its version.
LIBRARIES = ("jeepney", "mss", "pyautogui", "pyperclip", "pytweening", "Xlib")
FOLDERS = ("Desktop", "Documents", "Downloads")
# Noon UTC on a day long past, which file dialogs show as the same date in every sandbox.
HOME_MTIME = 1_704_110_400
ETC_FILES = sorted(path.name for path in (HERE / "skeleton/etc").iterdir())
# Unless this file has an entry, Xlib prints a warning into the output that evaluators read.
XAUTHORITY = "opt/alpha/Xauthority"
BLANK_ENTRY = bytes(10)
PRELOAD = "opt/alpha/lib/preload.so"
# The guest runs under the second name, so that a task's `pkill python` spares it.
PYTHON_LINKS = ("python", "alpha-guest")


@cache
def archive() -> bytes:
    """A tar file to unpack at the sandbox's root."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", dereference=True) as tar:
        tar.add(HERE / "guest", "opt/alpha/lib/guest", filter=_for_user)
        for library in LIBRARIES:
            tar.add(locate(library), f"opt/alpha/lib/{library}", filter=_for_user)
        tar.add(HERE / "skeleton/etc", "opt/alpha/etc", filter=_for_user)
        tar.add(HERE / "skeleton/bin", "opt/alpha/bin", filter=partial(_for_user, mode=0o755))
        for folder in ("", *FOLDERS):
            tar.add(HERE, f"home/user/{folder}", recursive=False, filter=partial(_for_user, mtime=HOME_MTIME))
        tar.add(HERE / "skeleton/config", "home/user/.config", filter=partial(_for_user, mtime=HOME_MTIME))
        tar.add(HERE, "run/user", recursive=False, filter=partial(_for_user, mode=0o700))
        for name in PYTHON_LINKS:
            link = tarfile.TarInfo(f"opt/alpha/bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, "/usr/bin/python3"
            tar.addfile(link)
        for name, content in {XAUTHORITY: BLANK_ENTRY, PRELOAD: preload.compiled()}.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def locate(library: str) -> Path:
    # The library is located without being imported, because pyautogui would look for a display.
    spec = importlib.util.find_spec(library)
    if spec is None or spec.origin is None:
        raise InputError(f"The sandbox needs the Python package {library}. Install agent-alpha again.")
    return Path(spec.origin).parent


def _for_user(entry: tarfile.TarInfo, mode: int | None = None, mtime: int | None = None) -> tarfile.TarInfo:
    """Give an entry to the desktop's user, with permissions that do not depend on how we were installed."""
    entry.mode = mode or (0o755 if entry.isdir() else 0o644)
    entry.mtime = mtime or entry.mtime
    entry.uname = entry.gname = "user"
    return entry
