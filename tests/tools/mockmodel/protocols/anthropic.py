"""Anthropic Messages: Claude Code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain

from ..conversation import Json, Reply, Request, Usage, new_id

NAME = "anthropic"


def parse(path: str, body: Json) -> Request:
    tools = {tool["name"]: tool.get("input_schema", {}) for tool in body.get("tools") or []}
    request = Request(body["model"], tools, (body.get("output_config") or {}).get("format"))
    for message in body["messages"]:
        if message["role"] == "user":
            request.add_user_content(message["content"])
    return request


def blocks(reply: Reply) -> Iterator[tuple[Json, Iterable[Json]]]:
    if reply.thinking:
        thoughts = ({"type": "thinking_delta", "thinking": thought} for thought in reply.thoughts())
        yield {"type": "thinking", "thinking": ""}, chain(thoughts, [{"type": "signature_delta", "signature": "mock"}])
    if reply.call:
        block = {"type": "tool_use", "id": new_id("toolu"), "name": reply.call.name, "input": {}}
        yield block, [{"type": "input_json_delta", "partial_json": reply.call.encoded}]
    else:
        yield {"type": "text", "text": ""}, ({"type": "text_delta", "text": chunk} for chunk in reply.chunks())


def respond(request: Request, reply: Reply, usage: Usage) -> Iterator[Json | str]:
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request.model, "content": []}
    yield {"type": "message_start", "message": {**message, "usage": {**asdict(usage), "output_tokens": 1}}}
    for index, (block, deltas) in enumerate(blocks(reply)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "tool_use" if reply.call else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, "usage": asdict(usage)}
    yield {"type": "message_stop"}


def error(status: int, message: str) -> tuple[int, Json]:
    kind = {429: "rate_limit_error", 500: "api_error", 529: "overloaded_error"}.get(status, "invalid_request_error")
    return status, {"type": "error", "error": {"type": kind, "message": message}}
