"""A real VM, with a tiny guest. A boot takes a minute, so the checks in one test share it."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from functools import partial

import pytest

from alpha import Config
from alpha.actions import Keys, Type
from osworld_adapter.client import GuestClient, GuestError
from osworld_adapter.qemu.hardware import SERVER
from osworld_adapter.vm.backend import OSWorldBackend
from tests.osworld_adapter.qemu.images import tiny_settings
from tests.osworld_adapter.test_code import programs_give_their_output_and_status

pytestmark = pytest.mark.heavy

SAVE = Keys(keys=("ctrl", "s"))
X_CLIENTS = "ss -x | grep -c X11-unix"


@pytest.fixture
async def pair():
    """Two desktops of one task. The first shows an empty file in gedit."""
    backend = OSWorldBackend(Config(**tiny_settings(envs=2)))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(backend.close)
        backend.check()
        first, second = (backend.create(backend.sample_task(), accessibility=False) for _ in range(2))
        stack.push_async_callback(first.close)
        stack.push_async_callback(second.close)
        await first.start_fresh()
        await first.guest.launch("touch note; gedit note", shell=True)
        async with asyncio.timeout(300):
            while not await first.guest.windows():  # noqa: ASYNC110
                await asyncio.sleep(1)
        await first.act([])
        yield first, second


async def shell(desktop, command):
    return (await desktop.guest.execute(command, shell=True)).strip()


async def output_of(desktop, code):
    return (await desktop.guest.act([code]))[0]


def stock_client(desktop):
    """The client of the other providers, which has to ask the guest for screenshots."""
    return GuestClient(socket_path=str(desktop._vm.port_socket(SERVER)))


async def test_a_vm_forks_and_types_and_leaks_no_connection(pair):
    image = pair[0]._provider.hardware.image
    before = image.stat()
    await forks_keep_what_was_there_and_nothing_of_their_siblings(*pair)
    await typing_waits_for_a_program_that_is_stalled(pair[0])
    await the_tree_is_read_only_when_it_is_needed(pair[0])
    await programs_give_their_output_and_status(partial(output_of, pair[0]))
    await our_screenshots_leak_no_connection(pair[0])
    assert not await pair[0].guest.catch_up("not the password", forked=False)
    assert (image.stat().st_mtime, image.stat().st_size) == (before.st_mtime, before.st_size)


async def forks_keep_what_was_there_and_nothing_of_their_siblings(first, second):
    await first.guest.launch("sleep 9999", shell=True)
    await first.act([Type(text="Größe <b>")])
    record, parent = await first.observe(), await first.checkpoint()
    await second.restore(parent)
    assert await second.compare(record) != "diverged"
    await second.act([Type(text=" 日本")])
    await shell(second, "echo child >on-disk; sync")
    size, child = parent.family.bytes, await second.checkpoint()
    assert child.family.bytes - size < size / 2
    await first.act([Type(text=" first"), SAVE])
    assert await shell(first, "cat note on-disk") == "Größe <b> first"

    # A fork of a fork does not need its parent's checkpoint.
    await parent.discard()
    await asyncio.sleep(10)
    await first.restore(child)
    began = time.time()
    assert began - 4 < float(await shell(first, "date +%s")) < time.time() + 2
    await first.act([Type(text=" again"), SAVE])
    from_disk = "dd if=on-disk iflag=direct"
    assert await shell(first, f"cat note; {from_disk}; pgrep -cx sleep") == "Größe <b> 日本 again\nchild\n1"
    assert await shell(second, "cat note") == ""
    await second.close()


async def typing_waits_for_a_program_that_is_stalled(desktop):
    await desktop.act([Keys(keys=("ctrl", "a"))])
    await shell(desktop, "pkill -STOP -x gedit; (sleep 10; pkill -CONT -x gedit) >/dev/null 2>&1 &")
    await desktop.act([Type(text="é ñ Привет"), SAVE])
    assert await shell(desktop, "cat note") == "é ñ Привет"


async def the_tree_is_read_only_when_it_is_needed(desktop):
    without = await desktop.observe()
    assert without.elements == ()
    await desktop.act([Type(text="!")])
    desktop._seen = None
    assert await desktop.compare(without) == "diverged"
    # Pixels alone have now failed to confirm a state.
    assert any("Привет!" in element.text for element in (await desktop.observe()).elements)


async def our_screenshots_leak_no_connection(desktop):
    client, before = stock_client(desktop), int(await shell(desktop, X_CLIENTS))
    for _ in range(3):
        assert (await client.screenshot()).size == (800, 600)
    assert int(await shell(desktop, X_CLIENTS)) == before
    for _ in range(3):
        await client._request("/screenshot")
    assert int(await shell(desktop, X_CLIENTS)) == before + 3


@pytest.mark.exhaustive
async def test_a_path_of_500_steps_works_where_the_stock_screenshots_end_the_desktop(pair):
    client = stock_client(desktop := pair[0])
    for step in range(500):
        await client.act([Type(text=str(step % 10))])
        await client.screenshot()
    await desktop.act([SAVE])
    assert await shell(desktop, "cat note") == "0123456789" * 50
    with suppress(GuestError):
        for _ in range(300):
            await client._request("/screenshot")
    with pytest.raises(GuestError, match="Maximum number of clients"):
        await client.act([SAVE])
