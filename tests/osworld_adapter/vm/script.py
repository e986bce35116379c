"""A policy and a judge for the task save-as, whose first sample is always right."""

import asyncio
import gc
import os
import signal

from alpha import Code, Done, Proposal, Verdict, parse_actions, read_run
from tests.osworld_adapter.vm.clients import fleet

RIGHT = ["pyautogui.hotkey('ctrl', 'shift', 's')", "pyautogui.write('minutes\\n')", "DONE"]
WRONG = ["pyautogui.write('<żółw>')", "pyautogui.press('end')"]


def kill_the_actor():
    import ray

    from alpha.runs.cluster.remote import RemoteEnvironment

    ray.kill(next(each for each in gc.get_objects() if type(each) is RemoteEnvironment).host)


class Script:
    right = RIGHT

    def __init__(self, resources):
        pass

    async def propose(self, call, path, reflection):
        # A mishap befalls the first VM, once.
        if (mishap := os.environ.pop("MISHAP", None)) == "interrupt":
            signal.raise_signal(signal.SIGINT)
        elif mishap == "power cut":
            # A journal is written on a thread, and is waited for only by a model's reply.
            while not any(history.tree.nodes for history in read_run("run")):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            for pid in (fleet.everyone()[0]["worker"], os.getpid()):
                os.kill(pid, signal.SIGKILL)
        elif mishap == "host":
            os.kill(os.getpid(), signal.SIGKILL)
        elif mishap == "actor":
            kill_the_actor()
            # The run goes no further, since its next actor would stop what the first had left.
            fleet.wait_until_stopped()
            os.kill(os.getpid(), signal.SIGKILL)
        elif mishap:
            os.kill(fleet.everyone()[0][mishap], signal.SIGKILL)
        code = WRONG[call.key.sample - 1] if call.key.sample else self.right[len(path.steps)]
        return Proposal(actions=parse_actions(code, (1920, 1080)), intent=code)

    async def judge(self, call, path, chunks):
        right = self.right[len(path.steps)]
        return [
            Verdict(score=(chunk[0].proposal.intent == right) * (len(path.steps) + 1) / 3) for chunk in chunks
        ]


class Note(Script):
    """For the task examples/gnome/write-note.json."""

    right = ("pyautogui.write('Café at ten')", "pyautogui.hotkey('ctrl', 's')", "DONE")


class Coded(Script):
    """Solves that task by code, and is done only once it has been shown the right output."""

    async def propose(self, call, path, reflection):
        if path.steps and path.steps[-1].outputs[0].text == "Café at ten\n":
            return Proposal(actions=(Done(),), intent="right")
        write = "print('Café at ten', file=open('Documents/note.txt', 'w'))"
        right = Code(source="cat Documents/note.txt") if path.steps else Code(language="python", source=write)
        wrong = Code(source="rm Documents/note.txt")
        return Proposal(
            actions=(wrong if call.key.sample else right,), intent="" if call.key.sample else "right"
        )

    right = ("right",) * 3
