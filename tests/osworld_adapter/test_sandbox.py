"""The real sandbox desktop. Its guards are tried only on files, variables and servers that a test makes."""

import asyncio
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from alpha import parse_actions
from alpha.actions import Done, Type
from osworld_adapter.client import GuestError
from osworld_adapter.sandbox import jail
from osworld_adapter.sandbox.launcher import Sandbox
from osworld_adapter.sandbox.recipe import Evaluator
from osworld_adapter.sandbox.scoring import Scoring
from tests.osworld_adapter.desktops import SCREEN, desktops, do, sh
from tests.osworld_adapter.tasks import command, prints
from tests.processes import alive, descendants

EDITOR = command("mousepad", "launch")


@pytest.fixture
async def start():
    async with desktops("replay") as start:
        yield start


def document(observation):
    return next(element.text for element in observation.elements if "editable" in element.states)


@pytest.mark.slow
async def test_any_text_arrives_exactly(start):
    desktop = await start(EDITOR)
    ascii = "".join(map(chr, range(32, 127)))
    more_than_the_spare_keys = "".join(map(chr, range(0x4E00, 0x4E00 + 60)))
    text = f"x<y>z\nżółw ŻÓŁW é É\t你好 🙂\n{ascii}\n{more_than_the_spare_keys}"
    await desktop.act([Type(text=text)])
    assert document(await desktop.observe()) == text
    typed_with_caps_lock = "pyautogui.hotkey('CTRL', 'A'); pyautogui.press('capslock'); pyautogui.write('aB')"
    assert document(await do(desktop, typed_with_caps_lock)) == "aB"


async def test_a_drag_selects_text(start):
    desktop = await start(EDITOR)
    await do(desktop, "pyautogui.write('old'); pyautogui.moveTo(900, 345); pyautogui.dragTo(600, 345)")
    assert document(await do(desktop, "pyautogui.write('new')")) == "new"


async def test_the_wheel_turns_the_way_that_it_is_asked_to(start):
    desktop = await start(command("seq 200 > long.txt"), command("mousepad long.txt", "launch"))
    top = await do(desktop, "pyautogui.scroll(3, 900, 500)")
    assert await do(desktop, "pyautogui.scroll(3)") == top
    assert await do(desktop, "pyautogui.scroll(-3)") != top


async def test_a_replay_is_exact_and_one_wrong_character_is_not(start):
    first, second = await asyncio.gather(start(EDITOR), start(EDITOR))
    recorded = await do(first, "pyautogui.write('1.5')")
    await do(second, "pyautogui.write('1.5')")
    assert await second.compare(recorded) == "exact"
    await do(second, "pyautogui.press('backspace', presses=2); pyautogui.write(',5')")
    assert await second.compare(recorded) == "diverged"


@pytest.mark.slow
async def test_tooltips_show_on_hovering_and_do_not_depend_on_the_pace_of_clicks(start):
    slow, quick = await asyncio.gather(*(start(command("thunar", "launch")) for _ in range(2)))
    search, disk = "pyautogui.click(1258, 353)", "pyautogui.click(747, 494)"
    recorded = await do(slow, f"{search}; time.sleep(1); {disk}; time.sleep(1)")
    await quick.act(parse_actions(f"{search}; {disk}", SCREEN))
    assert await quick.compare(recorded) == "exact"
    for home in (773, 775):
        hover = f"pyautogui.moveTo({home}, 353)"
        hovered = await do(quick, hover)
        assert (await do(quick, "pyautogui.press('shift')")).screenshot != hovered.screenshot
        assert (await do(slow, hover)).screenshot == hovered.screenshot
        await do(slow, "pyautogui.press('shift')")


async def test_a_step_waits_for_a_program_that_is_busy_and_draws_nothing(start):
    desktop = await start(command("xfce4-terminal", "launch"))
    line = "timeout 1.5 sh -c 'while :; do :; done'; echo $((6 * 7))\n"
    after = await do(desktop, f"pyautogui.write({line!r})")
    assert any("\n42\n" in element.text for element in after.elements)


async def test_screenshots_can_be_asked_for_from_any_thread(start):
    desktop = await start()
    shots = await asyncio.gather(
        *(asyncio.to_thread(asyncio.run, desktop.guest.screenshot()) for _ in range(3))
    )
    assert [shot.size for shot in shots] == [SCREEN] * 3


async def test_it_has_none_of_the_users_files_variables_or_processes(start, tmp_path, monkeypatch):
    (secret := tmp_path / "secret").write_text("a secret")
    monkeypatch.setenv("A_SECRET", "a secret")
    desktop = await start()
    assert (await sh(desktop, f"cat {secret} {__file__} /etc/hosts 2>&1; true")).splitlines() == [
        f"cat: {secret}: No such file or directory",
        f"cat: {__file__}: No such file or directory",
        "127.0.0.1 localhost desktop",
    ]
    private = "a secret", "pytest", str(Path(__file__).parents[2])
    for file, usual in {"environ": "DISPLAY=:0", "cmdline": "Xvfb", "mountinfo": " /usr "}.items():
        seen = await sh(desktop, f"cat /proc/*/{file} 2>&1; true")
        assert [word for word in (usual, *private) if word in seen] == [usual]


async def test_it_writes_nothing_outside_itself_and_a_reset_forgets(start, tmp_path):
    desktop = await start()
    assert await sh(desktop, f"mkdir -p {tmp_path} && touch {tmp_path}/made ~/made && echo made") == "made\n"
    assert list(tmp_path.iterdir()) == []
    mounts = dict(line.split()[1:4:2] for line in (await sh(desktop, "cat /proc/mounts")).splitlines())
    assert [mounts[path][:3] for path in ("/", "/usr", "/etc/fonts")] == ["ro,"] * 3
    assert await sh(desktop, "grep CapEff /proc/self/status") == "CapEff:\t0000000000000000\n"
    await desktop.reset()
    assert await sh(desktop, "ls ~") == "Desktop\nDocuments\nDownloads\n"


async def test_it_has_no_network(start):
    desktop = await start()
    with socket.create_server(("127.0.0.1", 0)) as ours:
        attempt = (
            f"import socket; print(socket.socket().connect_ex({ours.getsockname()}), socket.if_nameindex())"
        )
        assert await desktop.guest.execute(["python", "-c", attempt]) == "111 [(1, 'lo')]\n"


async def test_closing_ends_every_process_even_one_that_detached(start):
    before = descendants(os.getpid())
    desktop = await start(EDITOR, command("setsid nohup sleep 600 >/dev/null 2>&1 &"))
    started = descendants(os.getpid()) - before
    assert len(started) > 6
    await desktop.close()
    assert alive(started) == set()


def both(conj, *checks):
    return {"conj": conj, **{key: [check[key] for check in checks] for key in ("func", "result", "expected")}}


async def test_scoring_follows_osworlds_rules(start):
    desktop = await start(command("echo {SCREEN_WIDTH_HALF} > half"))
    right, wrong = prints("cat half", "960\n"), prints("cat half", "960")

    def contains(**rules):
        return {**right, "func": "check_include_exclude", "expected": {"type": "rule", "rules": rules}}

    never_made = {**right, "result": {"type": "vm_command_line", "command": ["./check.sh"]}}
    cases = [
        (never_made, 0),
        (both("or", never_made, right), 1),
        (right, 1),
        (wrong, 0),
        (both("and", right, wrong), 0),
        (both("or", wrong, right), 1),
        (contains(include=["96"], exclude=["7"]), 1),
        (contains(include=["96"], exclude=["0"]), 0),
        ({**prints("cat late", "1\n"), "postconfig": [command("echo 1 > late")]}, 1),
    ]
    for evaluator, score in cases:
        assert await Scoring(Evaluator(**evaluator), desktop.guest).score(SCREEN, gave_up=False) == score, (
            evaluator
        )


async def test_a_dead_desktop_is_an_error_and_not_a_score(start):
    desktop = await start(evaluator=prints("true", "never"))
    with pytest.raises(GuestError):
        await sh(desktop, "kill $PPID; sleep 5")
    with pytest.raises(GuestError, match="did not answer"):
        await desktop.evaluate(Done())


@pytest.mark.parametrize(("program", "cause"), [("Xvfb", "X server"), ("openbox", "window manager")])
async def test_a_desktop_without_its_display_shows_no_stale_screen_and_gives_no_score(start, program, cause):
    desktop = await start(EDITOR, evaluator=prints("true", "never"))
    await sh(desktop, f"pkill -KILL -x {program}; sleep 0.5")
    with pytest.raises(GuestError, match=f"{cause} has died"):
        await desktop.guest.screenshot()
    with pytest.raises(GuestError, match=f"{cause} has died"):
        await desktop.evaluate(Done())


@pytest.mark.slow
async def test_a_frozen_application_gives_a_step_that_changes_nothing(start):
    desktop = await start(EDITOR)
    before = await desktop.observe()
    await sh(desktop, "pkill -STOP -x mousepad")
    assert (await do(desktop, "pyautogui.write('hello')")).screenshot == before.screenshot


async def test_a_stop_that_is_cancelled_before_it_gets_a_thread_still_stops():
    sandbox = Sandbox()
    await sandbox.boot((640, 480))
    started = descendants(os.getpid())
    loop, gate = asyncio.get_running_loop(), threading.Event()
    loop.set_default_executor(ThreadPoolExecutor(1))
    loop.run_in_executor(None, gate.wait)
    stopping = asyncio.create_task(sandbox.stop())
    await asyncio.sleep(0)
    stopping.cancel()
    await asyncio.wait([stopping])
    gate.set()
    await asyncio.to_thread(gate.wait)
    assert len(started) > 3
    assert alive(started) == set()


async def test_settling_waits_for_a_program_that_works_in_short_bursts(start):
    bursts = """import time
for _ in range(6):
    time.sleep(0.2)
    until = time.process_time() + 0.005
    while time.process_time() < until: pass
open("finished", "w")"""
    desktop = await start(command(f"python -c '{bursts}'", "launch"))
    assert await desktop.guest.execute("ls finished") == "finished\n"


async def test_a_sandbox_that_is_stopped_before_bubblewrap_has_released_it_ends(monkeypatch):
    """Until then its first process waits for bubblewrap, and would not die with it."""
    held, release = os.pipe()
    view = jail._isolation_options()
    monkeypatch.setattr(jail, "_isolation_options", lambda: [*view, "--block-fd", str(held)])
    spawn = jail._spawn
    monkeypatch.setattr(jail, "_spawn", lambda line, stdin, passed: spawn(line, stdin, (*passed, held)))
    sandbox = Sandbox()
    stopping = asyncio.create_task(sandbox.stop())
    stopped, _ = await asyncio.wait([stopping], timeout=30)
    os.close(release)
    os.close(held)
    assert stopped == {stopping}


@pytest.mark.slow
async def test_a_runaway_program_meets_a_limit_and_the_desktop_lives_on():
    threads = "import threading as t, time; t.stack_size(1 << 16)\nfor _ in range(3000): "
    threads += "t.Thread(target=time.sleep, args=[60], daemon=True).start()"
    programs = {"MemoryError": "bytes(5 << 30)", "can't start new thread": threads}
    programs["File too large"] = "open('/tmp/huge', 'w').truncate(2 << 30)"
    sandbox = Sandbox()
    try:
        await sandbox.boot((800, 600))
        for error, program in programs.items():
            assert error in await sandbox.guest.execute(["sh", "-c", 'python -c "$0" 2>&1', program])
        assert await sandbox.guest.execute(["cat", "/proc/self/oom_score_adj"]) == "1000\n"
    finally:
        await sandbox.stop()
