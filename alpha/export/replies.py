"""Write a proposal as a chat model's reply, in the format that the policy `model` parses."""

import json
from collections.abc import Mapping

from alpha.actions import Action, Click, Code, Drag, Frame, Hold, Keys, Move, Point, Scroll, readable, render
from alpha.actions.frame import PIXELS_PER_CLICK
from alpha.actions.keys import MODIFIERS
from alpha.actions.types import MAX_CODE_SECONDS
from alpha.search.records import Element, Proposal


def write_reply(
    proposal: Proposal, state_check: str, frame: Frame, marked: Mapping[int, Element] | None
) -> str:
    """The reply as JSON, or as pyautogui code if the JSON format cannot express its actions.

    With `marked` widgets, a target is written as its widget's number.
    """
    proposal = proposal.model_copy(update={"actions": readable(proposal.actions)})
    if not all(map(_fits_json, proposal.actions)):
        return render(proposal.actions, frame)

    def position(point: Point | None, prefix: str = "") -> dict[str, object]:
        assert point
        x, y = frame.to_model(point)
        if marked is None:
            return {f"{prefix}x": x, f"{prefix}y": y}
        # Use a number only for a widget's centre. Elsewhere the exact point may matter, as on a slider.
        numbers = [number for number, element in marked.items() if element.centre == point]
        return {f"{prefix}target": str(numbers[-1]) if numbers else f"({x}, {y})"}

    def fields(action: Action) -> dict[str, object]:
        pixels = PIXELS_PER_CLICK * frame.shown[0] / frame.screen[0]
        match action:
            case Click():
                return position(action.at) | action.model_dump(include={"button", "count", "hold"})
            case Drag():
                return position(action.start) | position(action.end, "to_")
            case Move():
                return position(action.at)
            case Scroll(down=down, right=right):
                distance = {"pixels_down": round(down * pixels), "pixels_right": round(right * pixels)}
                return position(action.at) | distance
            case Keys():
                return action.model_dump(include={"keys"})
            case Code():
                return action.model_dump(include={"language", "source"})
        return action.model_dump()

    actions = [{"kind": action.kind, **fields(action)} for action in proposal.actions]
    reply = {"state_check": state_check, "intent": proposal.intent, "actions": actions}
    return json.dumps(reply | proposal.model_dump(include={"note", "summary", "doubt"}), ensure_ascii=False)


def _fits_json(action: Action) -> bool:
    match action:
        case Click():
            return action.at is not None and not action.seconds
        case Keys():
            # The JSON format would read several keys as a sequence.
            return not action.seconds and sum(key not in MODIFIERS for key in action.keys) <= 1
        case Code():
            return action.timeout == MAX_CODE_SECONDS
        case Hold():
            return False
        case Drag():
            return action.start is not None and action.button == "left" and not (action.hold or action.via)
        case Scroll():
            return action.at is not None and not action.hold and bool(action.down or action.right)
    return True
