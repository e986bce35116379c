"""Show a sandbox's screen over VNC. The server listens inside the sandbox, which has no network."""

from alpha.envs.inspection import Streams
from alpha.errors import InputError
from osworld_adapter.sandbox.launcher import Sandbox
from osworld_adapter.sandbox.ports import through_sandbox
from osworld_adapter.sandbox.requirements import has_program

PORT = 5900
SERVER = f"x11vnc -bg -o /dev/null -rfbport {PORT} -localhost -nopw -forever -shared"
# The display has no shared memory. Without -nosel, the server would take over the desktop's clipboard.
OPTIONS = "-noshm -nosel -xkb -nowf -noscr"


async def connect_vnc(sandbox: Sandbox) -> Streams:
    if not has_program("x11vnc"):
        raise InputError("Showing a sandbox needs x11vnc. Run: sudo apt-get install x11vnc")
    await sandbox.guest.execute(f"pgrep -x x11vnc || {SERVER} {OPTIONS} >/dev/null 2>&1", shell=True)
    return await through_sandbox(sandbox.address, PORT)
