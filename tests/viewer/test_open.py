"""A real sandbox, x11vnc and noVNC, in Chromium."""

import json
import signal
import socket
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from osworld_adapter.suites import starter
from tests import toy
from tests.command import TOY, alpha
from tests.viewer.pages import browsing, opening, result

pytestmark = pytest.mark.usefixtures("own_folder")


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def replayed(id, actions):
    return json.loads(alpha("replay", f"starter:{id}", "--actions", actions, "--json").stdout)["success_rate"]


@pytest.mark.heavy
def test_a_node_is_opened_and_typed_into_and_the_recording_replays():
    Path("steps.txt").write_text("pyautogui.write('Żółw ')\npyautogui.write('never')\nDONE")
    alpha("replay", "starter:exact-text", "--actions", "steps.txt", "--out", "run")
    saved = contents("run")
    with opening("run", "--id", "exact", "--node", "1", "--save", "mine.txt") as (process, address):
        with browsing(address) as screen:
            page = screen.page
            expect(page.get_by_role("heading")).to_have_text(starter("exact-text")[0].task.instruction)
            page.keyboard.press("CapsLock")
            page.keyboard.type("says ", delay=30)
            page.reload()
            expect(page.get_by_role("status")).to_have_text("Connected")
            # Playwright's keyboard has no such keys.
            for key in "你好":
                page.dispatch_event("canvas", "keydown", {"key": key})
            page.keyboard.type(" to <b> & </b>xxx", delay=30)
            # It is held, and repeats.
            for _ in "xxx":
                page.keyboard.down("Backspace")
            page.keyboard.up("Backspace")
            page.keyboard.press("Control+s")
            assert "The score is 1." in screen.finish()
        assert result(process)["score"] == 1
    assert contents("run") == saved
    assert Path("mine.txt").read_text().startswith("pyautogui.write('Żółw ')\npyautogui.write('says")
    assert replayed("exact-text", "mine.txt") == 1


@pytest.mark.heavy
@pytest.mark.exhaustive
def test_a_submenu_that_opened_on_hovering_replays_and_closing_the_page_leaves():
    with opening("starter:tab-size", "--save", "mine.txt") as (process, address):
        with browsing(address) as screen:
            screen.click(860, 318)
            screen.move(900, 394)
            screen.page.wait_for_timeout(2000)
            screen.click(1190, 444)
        assert result(process)["score"] == 1
    assert "moveTo" in Path("mine.txt").read_text()
    assert replayed("tab-size", "mine.txt") == 1


@pytest.mark.slow
def test_only_the_first_use_of_the_right_token_is_let_in_and_ctrl_c_scores():
    with opening("starter:word-wrap") as (process, address), httpx2.Client(trust_env=False) as http:
        base, token = address.split("/?token=")
        assert base.startswith("http://127.0.0.1:")
        for wrong in ("/", "/?token=", f"/?token={token[:-1]}", f"/?token={token}x", "/?token=%ff", "/vnc"):
            assert http.get(base + wrong).status_code == 403
        root = base + http.get(address).headers["Location"]
        cookie = {"Cookie": f"alpha={http.cookies['alpha']}"}
        assert http.get(root).status_code == 200
        assert http.get(root + "novnc/%2e%2e/doc/novnc/copyright").status_code == 404
        http.cookies.clear()
        assert [http.get(each).status_code for each in (address, root)] == [403, 403]
        vnc = root.replace("http", "ws", 1) + "vnc"
        for refused in ({}, {"additional_headers": cookie, "origin": "http://127.0.0.1:1"}):
            with pytest.raises(InvalidStatus, match="403"):
                connect(vnc, proxy=None, **refused)
        with connect(vnc, proxy=None, additional_headers=cookie, origin=base) as desktop:
            assert desktop.recv().startswith(b"RFB ")
        process.send_signal(signal.SIGINT)
        left = result(process)
    assert (left["score"], len(left["checks"])) == (0, 1)


@pytest.mark.slow
def test_bad_input_is_refused_before_any_desktop_starts():
    alpha("run", toy.write_tasks(Path("toys"), "ab", "ba"), *TOY, "--out", "run")
    Path("mine.txt").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        refusals = {
            ("starter",): "Choose one with --id",
            ("run",): "has 2 tasks",
            ("run", "--id", "ab", "--node", "999"): "has no node 999",
            ("run", "--id", "ab"): "cannot be shown",
            ("starter:save-as", "--node", "1"): "Only a run has nodes",
            ("starter:save-as", "--save", "mine.txt"): "mine.txt exists",
            ("starter:save-as", "--port", str(busy.getsockname()[1])): "another --port",
        }
        for words, message in refusals.items():
            stderr = alpha("open", *words, status=2).stderr
            assert message in stderr
            assert "Starting" not in stderr
    assert Path("mine.txt").read_text() == "mine"
