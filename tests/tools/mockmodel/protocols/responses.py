"""OpenAI Responses: Codex."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from ..conversation import Json, Reply, Request, ToolCall, Usage, new_id
from . import chat

NAME = "openai"
error = chat.error


def offered(tools: list[Json]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for tool in tools:
        if "tools" in tool:  # A namespace.
            found |= offered(tool["tools"])
        elif "name" in tool:
            found[tool["name"]] = tool.get("parameters") or {}
    return found


def parse(path: str, body: Json) -> Request:
    request = Request(body["model"], offered(body.get("tools") or []), (body.get("text") or {}).get("format"))
    for item in body["input"]:
        request.tools |= offered(item.get("tools") or [])
        request.tool_ran |= item.get("type", "").endswith("call_output")
        if item.get("role") == "user":
            request.add_user_content(item["content"])
    return request


def item_event(stage: str, item: Json) -> Json:
    return {"type": f"response.output_item.{stage}", "output_index": 0, "item": item}


def reasoning(reply: Reply) -> Iterator[Json]:
    item: Json = {"type": "reasoning", "id": new_id("rs"), "summary": []}
    yield item_event("added", item)
    text = ""
    for thought in reply.thoughts():
        text += thought
        place = {"item_id": item["id"], "output_index": 0, "summary_index": 0}
        yield {"type": "response.reasoning_summary_text.delta", **place, "delta": thought}
    yield item_event("done", {**item, "summary": [{"type": "summary_text", "text": text}]})


def tool_call(call: ToolCall) -> Iterator[Json]:
    item = {"id": new_id("fc"), "call_id": new_id("call"), "name": call.name}
    if isinstance(call.arguments, str):
        item.update(type="custom_tool_call", input=call.encoded)
    else:
        item.update(type="function_call", arguments=call.encoded)
    yield item_event("added", item)
    yield item_event("done", item)


def message(reply: Reply) -> Iterator[Json]:
    item: Json = {"type": "message", "id": new_id("msg"), "role": "assistant", "phase": "final_answer", "content": []}
    yield item_event("added", item)
    text = ""
    for chunk in reply.chunks():
        text += chunk
        place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        yield {"type": "response.output_text.delta", **place, "delta": chunk}
    yield item_event("done", {**item, "content": [{"type": "output_text", "text": text}]})


def respond(request: Request, reply: Reply, usage: Usage) -> Iterator[Json | str]:
    response = {"id": new_id("resp")}
    yield {"type": "response.created", "response": response}
    if reply.thinking:
        yield from reasoning(reply)
    yield from tool_call(reply.call) if reply.call else message(reply)
    tokens = {**asdict(usage), "total_tokens": usage.total}
    yield {"type": "response.completed", "response": {**response, "usage": tokens}}
