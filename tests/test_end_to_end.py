"""Whole searches on the real desktop."""

import json
import re

import alpha
from alpha import Config
from osworld_adapter.suites import starter

FINDING = "The View menu has no entry for wrapping."


class Script:
    """Plays all three roles. It favours the View menu, which is wrong, until it has been there."""

    def __init__(self):
        self.samples = 0

    def __call__(self, request):
        return getattr(self, request.role)(request.text)

    def policy(self, text):
        self.samples += 1
        if "choose Word Wrap" in text:
            return {"intent": "finish", "actions": [{"kind": "done"}]}
        if "open Document" in text:
            # Only a reflection on the other branch can bring this here.
            return self.click("choose Word Wrap", 600, 229) if FINDING in text else "no idea"
        if "open View" in text:
            return {**self.click("choose Line Numbers", 567, 263), "note": FINDING}
        return (
            self.click("open View", 535, 212) if self.samples % 2 else self.click("open Document", 573, 212)
        )

    def click(self, intent, x, y):
        return {"intent": intent, "actions": [{"kind": "click", "x": x, "y": y}]}

    def judge(self, text):
        scores = {"open View": 0.5, "open Document": 0.4, "choose Line Numbers": 0, "choose Word Wrap": 0.8}
        shown = re.findall(r'# Candidate (\w)\s+.*# "(.*)"', text)
        return {"grades": [{"candidate": label, "score": scores.get(intent, 1)} for label, intent in shown]}

    def reflector(self, text):
        return {"advice": FINDING if FINDING in text else "Nothing is known yet."}


async def test_a_search_takes_a_wrong_branch_goes_back_and_solves_the_task(server, route, tmp_path):
    server.answer = Script()
    # With one desktop, going back means a reset. The bonus is wide enough to leave a refuted branch at once.
    search = {"width": 2, "envs": 1, "restore": "replay", "exploration": 0.6}
    config = Config(**route, **search, observation="both", out=tmp_path / "run")
    [result] = (await alpha.run_async("starter:word-wrap", config)).tasks
    [history] = alpha.read_run(config.out)

    assert (result.score, result.stop, result.diverged) == (1, "confirmed", 0)
    assert result.replayed_steps > 0
    expanded = [history.tree.nodes[expansion.node] for expansion in history.expansions]
    intents = [[step.proposal.intent for step in node.path.steps] for node in expanded]
    assert intents == [[], ["open View"], ["open Document"], ["open Document", "choose Word Wrap"]]

    taught = [request.text for request in server.asked("policy") if FINDING in request.text]
    assert taught
    assert not any("open View" in text for text in taught)
    assert history.chosen.path.notes == []

    [spec] = starter("word-wrap")
    evaluator = spec.definition["evaluator"]
    secrets = [evaluator["func"], evaluator["result"]["type"], *evaluator["result"]["command"].split()[::2]]
    assert secrets[2:] == ["gsettings", "org.xfce.mousepad.preferences.view"]
    for request in server.requests:
        assert spec.task.instruction in request.text
        assert not any(secret in json.dumps(request.body) for secret in secrets)
