"""The three APIs as a server sees them. Requests and replies are held to the installed SDKs' own types.

Every reply bills 1,000 input tokens, 600 of them from the cache, and 50 output tokens.
"""

import copy
import functools
import hashlib
import json
import typing
from collections.abc import Iterable, Sequence
from types import UnionType

import typing_extensions
from anthropic.types import ComputerToolUseBlock, Message, message_create_params
from anthropic.types.beta import BetaToolComputerUse20250124Param, BetaToolComputerUse20251124Param
from openai._types import SequenceNotStr
from openai.types.chat import ChatCompletion, completion_create_params
from openai.types.responses import Response, response_create_params
from pydantic import TypeAdapter

UNASKED = {"temperature", "top_p", "top_k", "n", "seed"}
OLDER_TOOLS = {
    "computer_20251124": BetaToolComputerUse20251124Param,
    "computer_20250124": BetaToolComputerUse20250124Param,
}


class Messages:
    name = "messages"
    params = message_create_params.MessageCreateParamsNonStreaming

    def read(self, body):
        sent = [block for turn in body["messages"] if turn["role"] == "user" for block in turn["content"]]
        parts = [
            ("text", part["text"]) if part["type"] == "text" else ("image", part["source"]["data"])
            for block in sent
            for part in block.get("content", [block])
        ]
        return body["system"][0]["text"], parts

    def schema(self, body):
        return body.get("output_config", {}).get("format", {}).get("schema")

    def check_conversation(self, body, flagged):
        messages = body["messages"]
        assert [turn["role"] for turn in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"]
        assert json.dumps(body).count('"cache_control"') <= 4
        assert all(block.get("text", "none").strip() for turn in messages for block in turn["content"])
        for index in range(1, len(messages), 2):
            thinking, *blocks = messages[index]["content"]
            assert thinking["signature"] == self._signature(body, index), "what came before it has changed"
            calls = [(b["id"], b.get("toolset_name")) for b in blocks if b["type"] == "tool_use"]
            results = messages[index + 1]["content"][: len(calls)]
            assert [(b["tool_use_id"], b.get("toolset_name")) for b in results] == calls

    def _signature(self, body, length):
        """Thinking is bound to all that came before it, but for the cache's marks."""
        before = json.dumps([body.get("tools"), body["system"], body["messages"][:length]])
        return _digest(before.replace(', "cache_control": {"type": "ephemeral"}', ""))

    def _call(self, id, call, tool):
        block = {"type": "tool_use", "id": id, "name": call.name, "input": call.arguments}
        if not call.computer:
            return block
        if tool["type"] in OLDER_TOOLS:
            return block | {"name": "computer", "input": {"action": call.name, **call.arguments}}
        block |= {"toolset_name": "computer", "caller": {"type": "direct"}}
        TypeAdapter(ComputerToolUseBlock).validate_python(block)
        return block

    def write(self, body, reply, id):
        signature = self._signature(body, len(body["messages"]))
        thinking = {"type": "thinking", "thinking": "Let me see.", "signature": signature}
        calls = [
            self._call(f"toolu_{id}_{index}", call, body["tools"][0])
            for index, call in enumerate(reply.calls)
        ]
        return _valid(
            Message,
            id="msg_1",
            type="message",
            role="assistant",
            model="stand-in",
            content=[thinking, {"type": "text", "text": reply.text, "citations": None}, *calls],
            stop_reason="max_tokens" if reply.cut_off else "tool_use" if calls else "end_turn",
            usage={"input_tokens": 400, "cache_read_input_tokens": 600, "output_tokens": 50},
        )


class Responses:
    name = "responses"
    params = response_create_params.ResponseCreateParamsNonStreaming

    def read(self, body):
        sent = []
        for item in body["input"]:
            if item.get("role") == "user":
                sent += item["content"]
            elif item["type"] == "computer_call_output":
                sent.append(item["output"])
        parts = [("text", part["text"]) if "text" in part else _image(part["image_url"]) for part in sent]
        return body["instructions"], parts

    def schema(self, body):
        return body.get("text", {}).get("format", {}).get("schema")

    def check_conversation(self, body, flagged):
        assert body["store"] is False
        unanswered = {}
        for item in body["input"]:
            match item.get("type"):
                case "reasoning":
                    assert item["encrypted_content"], "nothing was stored under its id"
                case "computer_call" | "function_call" as kind:
                    unanswered[item["call_id"]] = f"{kind}_output"
                case "computer_call_output" | "function_call_output" as kind:
                    assert unanswered.pop(item["call_id"]) == kind
                    assert item.get("acknowledged_safety_checks", []) == flagged.get(item["call_id"], [])
                case None:
                    assert not unanswered
        assert not unanswered
        for tool in body.get("tools", ()):
            _check_strict(tool.get("parameters"))

    def _call(self, id, call):
        item = {"id": f"item_{id}", "call_id": id, "status": "completed"}
        if call.computer:
            checks = list(call.safety_checks)
            return {**item, "type": "computer_call", "action": None, **call.arguments} | {
                "pending_safety_checks": checks
            }
        return {**item, "type": "function_call", "name": call.name, "arguments": json.dumps(call.arguments)}

    def write(self, body, reply, id):
        content = [{"type": "output_text", "text": reply.text, "annotations": [], "logprobs": None}]
        calls = [self._call(f"call_{id}_{index}", call) for index, call in enumerate(reply.calls)]
        cut_off = reply.cut_off
        return _valid(
            Response,
            id="resp_1",
            object="response",
            created_at=0,
            model="stand-in",
            parallel_tool_calls=False,
            tool_choice="none",
            tools=[],
            status="incomplete" if cut_off else "completed",
            incomplete_details={"reason": "max_output_tokens"} if cut_off else None,
            output=[
                {"type": "reasoning", "id": f"rs_{id}", "summary": [], "encrypted_content": "c2ln"},
                {
                    "type": "message",
                    "id": "m_1",
                    "role": "assistant",
                    "status": "completed",
                    "phase": "commentary" if calls else "final_answer",
                    "content": content,
                },
                *calls,
            ],
            usage={
                "input_tokens": 1000,
                "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 0},
                "output_tokens": 50,
                "output_tokens_details": {"reasoning_tokens": 20},
                "total_tokens": 1050,
            },
        )


class Chat:
    name = "chat"
    params = completion_create_params.CompletionCreateParamsNonStreaming

    def read(self, body):
        system, message = body["messages"]
        if isinstance(message["content"], str):
            return system["content"], [("text", message["content"])]
        parts = [
            ("text", part["text"]) if part["type"] == "text" else _image(part["image_url"]["url"])
            for part in message["content"]
        ]
        return system["content"], parts

    def schema(self, body):
        return body.get("response_format", {}).get("json_schema", {}).get("schema")

    def check_conversation(self, body, flagged):
        assert "tools" not in body

    def write(self, body, reply, id):
        message = {"role": "assistant", "content": reply.text}
        cut_off = reply.cut_off
        return _valid(
            ChatCompletion,
            id="chat_1",
            object="chat.completion",
            created=0,
            model="stand-in",
            choices=[
                {"index": index, "message": message, "finish_reason": "length" if cut_off else "stop"}
                for index in range(body.get("n", 1))
            ],
            usage={
                "prompt_tokens": 1000,
                "prompt_tokens_details": {"cached_tokens": 600},
                "completion_tokens": 50,
                "total_tokens": 1050,
            },
        )


APIS = {"/v1/messages": Messages(), "/v1/responses": Responses(), "/v1/chat/completions": Chat()}


def check_request(api, body, size, images, flagged, expected):
    """`expected` names the fields that the test has asked for, and that the SDK's types may lack."""
    body = {name: value for name, value in body.items() if name not in expected}
    # The SDK has these tools only among its beta types.
    if (tools := body.get("tools")) and (kind := OLDER_TOOLS.get(tools[0].get("type"))):
        assert conforms(tools[0], kind)
        typed_tools = {"tools": tools[1:]}
    else:
        typed_tools = {}
    # The SDK's type requires this field, but the tool refuses it and the SDK's own loop does not add it.
    for item in (typed := copy.deepcopy(body | typed_tools)).get("input", ()):
        if item.get("type") == "computer_call":
            assert "pending_safety_checks" not in item
            item["pending_safety_checks"] = []
    assert conforms(typed, api.params), f"the request is not a {api.params.__name__}"
    assert not UNASKED & body.keys()
    assert size < 32_000_000
    assert len(images) <= 100
    assert all(max(image.size) <= 2000 for image in images)
    _check_strict(api.schema(body))
    assert ("tools" in body) == ("computer tool" in api.read(body)[0]), "only one policy is sent any tool"
    api.check_conversation(body, flagged)


def conforms(value, kind):
    """Whether JSON fits a parameter type, with no key missing or unknown at any depth."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, UnionType):
        return any(conforms(value, option) for option in arguments)
    if origin in (typing.Literal, typing_extensions.Literal):
        return value in arguments
    if origin in (typing.Required, typing.Annotated):
        return conforms(value, arguments[0])
    if origin in (list, Iterable, Sequence, SequenceNotStr):
        return isinstance(value, list) and all(conforms(item, arguments[0]) for item in value)
    if typing_extensions.is_typeddict(kind):
        fields = _fields(kind)
        required = {key for key, field in fields.items() if typing.get_origin(field) is typing.Required}
        return (
            isinstance(value, dict)
            and required <= value.keys() <= fields.keys()
            and all(conforms(value[key], fields[key]) for key in value)
        )
    return isinstance(origin or kind, type) and type(value) is (origin or kind)


@functools.cache
def _fields(kind):
    return typing_extensions.get_type_hints(kind, include_extras=True)


def _check_strict(schema):
    """Both providers refuse a schema with an optional or unlisted field, a default or a oneOf."""
    if isinstance(schema, dict):
        assert not {"default", "oneOf", "discriminator"} & schema.keys()
        if schema.get("type") == "object":
            assert schema["additionalProperties"] is False
            assert sorted(schema["required"]) == sorted(schema["properties"])
        schema = list(schema.values())
    for inner in schema if isinstance(schema, list) else ():
        _check_strict(inner)


def _image(url):
    heading, data = url.split(",")
    assert heading in ("data:image/png;base64", "data:image/jpeg;base64")
    return "image", data


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def _valid(kind, **fields):
    kind.model_validate(fields)
    return fields
