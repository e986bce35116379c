"""The host's side of the guest protocol."""

import asyncio
import base64
import functools
import importlib.resources
import io
import json
import zipfile
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from PIL.PngImagePlugin import PngImageFile

from alpha.actions import Action, Code, Program, Size, Wait
from alpha.envs.rpc import last_line
from alpha.search.protocols import Fault
from alpha.search.records import Element, Output, Screenshot
from osworld_adapter.elements import parse_elements
from osworld_adapter.programs import request_for

# Longer than the guest allows one command, or one action and the wait after it.
TIMEOUT = 180
# A stock guest cannot tell when a program is ready for the next action, so there is a fixed pause.
BETWEEN_ACTIONS = 0.5
# The limits for a screenshot or an accessibility tree.
MAX_BYTES = 50_000_000
MAX_SIDE = 8_192
# How often a request that changes nothing is sent, as in OSWorld, and the seconds in between.
READ_ATTEMPTS, RETRY_SECONDS = 3, 2
# Runs the zipapp in its first argument from memory, so that it leaves no file on the desktop.
BOOTSTRAP = """import base64, os, runpy, sys
os.write(file := os.memfd_create("zipapp"), base64.b64decode(sys.argv.pop(1)))
runpy.run_path(f"/proc/self/fd/{file}", run_name="__main__")"""

T = TypeVar("T")


class GuestError(Fault):
    """The guest is dead, or could not do what it was asked."""


class GuestRefused(GuestError):
    """The guest is alive, and answered with an error."""


class CannotStart(GuestRefused):
    """The sandbox is running, but the program or file that it was asked for is missing or cannot be used."""


class GuestClient:
    """A client that uses only the routes of OSWorld's stock guest.

    A failed observation is tried again. Any other request is sent once: a retry could perform it twice.
    """

    _read_attempts = READ_ATTEMPTS

    def __init__(self, url: str = "http://guest", *, socket_path: str | None = None) -> None:
        self._url = url
        self._socket_path = socket_path

    async def act(self, actions: Sequence[Action]) -> list[Output]:
        """Returns what each `Code` or `Program` gave, not yet cut to size."""
        outputs = []
        for index, action in enumerate(actions):
            await asyncio.sleep(BETWEEN_ACTIONS if index else 0)
            if isinstance(action, Program):
                outputs.append(await self._run_program(action))
            elif isinstance(action, Code):
                # In base64, so that a `pkill -f` in the code does not find the command that runs it.
                encoded = base64.b64encode(action.model_dump_json().encode()).decode()
                outputs.append(_output(await self._run_zipapp("code", encoded)))
            else:
                await (asyncio.sleep(action.seconds) if isinstance(action, Wait) else self._perform(action))
        return outputs

    async def windows(self) -> tuple[str, ...]:
        """The titles of the open windows, the frontmost first."""
        return tuple(json.loads(await self._read(lambda: self._run_zipapp("windows"))))

    async def screenshot(self) -> Screenshot:
        return await self._read(self._screenshot)

    async def elements(self, screen: Size) -> tuple[Element, ...]:
        return await asyncio.to_thread(parse_elements, await self.tree(), screen)

    async def tree(self) -> str:
        """The accessibility tree's XML."""
        return str(json.loads(await self._read(lambda: self._request("/accessibility")))["AT"])

    async def execute(self, command: str | list[str], *, shell: bool = False) -> str:
        """Run a command to its end and return its standard output."""
        return str((await self.run(command, shell=shell))["output"])

    async def run(self, command: str | list[str], *, shell: bool = False) -> dict[str, Any]:
        """Run a command to its end, and return its `output`, `error` and `returncode`."""
        return dict(json.loads(await self._request("/execute", {"command": command, "shell": shell})))

    async def launch(self, command: str | list[str], *, shell: bool = False) -> bytes:
        return await self.set_up("launch", command=command, shell=shell)

    async def set_up(self, route: str, **parameters: Any) -> bytes:
        """Call one of the routes under /setup."""
        return await self._request(f"/setup/{route}", parameters)

    async def upload(self, file: Path, path: str) -> None:
        with file.open("rb") as stream:
            await self._request(
                "/setup/upload", data={"file_path": path}, files={"file_data": ("file", stream)}
            )

    async def download(self, path: str) -> bytes:
        return await self._request("/file", data={"file_path": path})

    async def _read(self, request: Callable[[], Awaitable[T]]) -> T:
        for _ in range(self._read_attempts - 1):
            with suppress(GuestError):
                return await request()
            await asyncio.sleep(RETRY_SECONDS)
        return await request()

    async def _screenshot(self) -> Screenshot:
        try:
            png = await self._png()
            size = PngImageFile(io.BytesIO(png)).size
        except (SyntaxError, OSError, ValueError):
            raise GuestError("the desktop's screenshot is not a PNG image") from None
        if max(size) > MAX_SIDE:
            raise GuestError(f"the desktop's screenshot has a side of more than {MAX_SIDE:,} pixels")
        return Screenshot(png=png, size=size)

    async def _png(self) -> bytes:
        # The stock /screenshot leaks an X connection, and after some 230 the desktop accepts no more input.
        return base64.b64decode(await self._run_zipapp("screenshot"))

    async def _perform(self, action: Action) -> None:
        """The program is always the same. An action is passed to it as data, and never becomes code."""
        await self._run_zipapp("action", action.model_dump_json())

    async def _run_program(self, program: Program) -> Output:
        """As under OSWorld's runner, the task goes on if the guest cannot run it, or stops waiting."""
        try:
            answer = dict(json.loads(await self._request(*request_for(program))))
        except GuestRefused as error:
            answer = {"status": "error", "output": "", "error": str(error), "returncode": -1}
        text = f"{answer.get('output') or ''}{answer.get('error') or ''}"
        return Output(text=text, status=answer.get("returncode", answer.get("return_code", 0)), answer=answer)

    async def _run_zipapp(self, job: str, *arguments: str) -> str:
        """Returns the last line that it prints. Xlib may have printed a warning first."""
        result = await self.run(["python", "-c", BOOTSTRAP, _zipapp(job), job, *arguments])
        if result["returncode"]:
            raise GuestError(f"the desktop's {job} failed: {last_line(result['error'].encode())}")
        return last_line(result["output"].encode())

    async def _request(self, route: str, body: dict[str, Any] | None = None, **form: Any) -> bytes:
        # No guest has TLS; not verifying saves loading the certificates for every request.
        transport = httpx2.AsyncHTTPTransport(uds=self._socket_path, verify=False)
        method, content = "GET" if body is None and not form else "POST", bytearray()
        try:
            async with (
                httpx2.AsyncClient(transport=transport, timeout=TIMEOUT, trust_env=False) as http,
                http.stream(method, self._url + route, json=body, **form) as response,
            ):
                async for piece in response.aiter_bytes():
                    content += piece
                    if len(content) > MAX_BYTES:
                        raise GuestError(f"the desktop's answer to {route} is over {MAX_BYTES:,} bytes")
        except httpx2.TransportError as error:
            raise GuestError(f"the desktop did not answer {route} ({type(error).__name__})") from error
        if response.is_error:
            failure = CannotStart if "Cannot-Start" in response.headers else GuestRefused
            raise failure(f"{route} failed on the desktop: {_message(content)[:300].strip()}")
        return bytes(content)


class SandboxClient(GuestClient):
    """A client for the sandbox's guest, which performs actions itself and waits for the screen to settle."""

    # This guest fails only if it is dead.
    _read_attempts = 1

    async def act(self, actions: Sequence[Action], *, for_screenshot: bool = False) -> list[Output]:
        outputs = []
        for number, action in enumerate(actions, 1):
            if isinstance(action, Program):
                await self.tick()
                outputs.append(await self._run_program(action))
                await self.settle()
                continue
            route = "/act_for_screenshot" if for_screenshot and number == len(actions) else "/act"
            answer = await self._request(route, action.model_dump(mode="json"))
            if isinstance(action, Code):
                outputs.append(_output(answer))
        return outputs

    async def settle(self) -> None:
        await self._request("/settle", {})

    async def tick(self) -> None:
        """Set the desktop's clock as an action does, so that it does not show how long the model took."""
        await self._request("/tick", {})

    async def _png(self) -> bytes:
        return await self._request("/screenshot")


def _output(answer: str | bytes) -> Output:
    try:
        return Output.model_validate_json(answer)
    except ValueError:
        raise GuestError("the desktop's answer about the code is not an output") from None


def _message(answer: bytearray) -> str:
    with suppress(ValueError, TypeError, KeyError):
        return str(json.loads(answer)["message"])
    return answer.decode(errors="replace")


@functools.cache
def _zipapp(job: str) -> str:
    """The sandbox guest's code as a zipapp in base64, so that both kinds of desktop type alike."""
    modules = ("__init__", "actions", "code", "keyboard", "oneshot", "ping", "settling", "windows")
    files = {f"guest/{name}.py": Path(__file__).parent / f"sandbox/guest/{name}.py" for name in modules}
    if job == "screenshot":
        mss = Path(str(importlib.resources.files("mss")))
        files |= {
            str(file.relative_to(mss.parent)): file for file in (*mss.glob("*.py"), *mss.glob("linux/*.py"))
        }
    # The module `zipapp` would refuse files dated before 1980, as some package managers leave them.
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__main__.py", "from guest.oneshot import main; main()")
        for name, file in files.items():
            archive.writestr(name, file.read_bytes())
    return base64.b64encode(buffer.getvalue()).decode()
