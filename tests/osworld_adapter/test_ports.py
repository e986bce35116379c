import asyncio
import gc
from contextlib import closing

import pytest

from osworld_adapter.sandbox.ports import Ports


@pytest.fixture
async def connection(tmp_path, monkeypatch):
    """The ports, and both ends of a connection through them."""
    monkeypatch.chdir(tmp_path)
    accepted = asyncio.Queue()
    server = await asyncio.start_unix_server(lambda *streams: accepted.put_nowait(streams), "guest")
    with closing(server), closing(Ports("guest")) as ports:
        client = await asyncio.open_connection(*(await ports.open()).split(":")[:2])
        guest = await accepted.get()
        with closing(client[1]), closing(guest[1]):
            yield ports, client, guest


async def test_a_client_that_has_finished_sending_still_gets_its_answer(connection):
    _, (from_guest, to_guest), (from_client, to_client) = connection
    to_guest.write(b"question")
    to_guest.write_eof()
    assert await from_client.read() == b"question"
    gc.collect()
    to_client.write(b"answer")
    to_client.close()
    assert await from_guest.read() == b"answer"


async def test_closing_the_ports_ends_their_connections(connection):
    ports, (from_guest, _), (from_client, _) = connection
    ports.close()
    async with asyncio.timeout(30):
        assert (await from_guest.read(), await from_client.read()) == (b"", b"")
