"""OpenAI chat completions: Copilot, opencode, Kimi, Pi, Qwen, Aider and Grok."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator

from ..conversation import Json, Reply, Request, Usage, new_id

NAME = "chat"


def parse(path: str, body: Json) -> Request:
    functions = [tool["function"] for tool in body.get("tools") or [] if "function" in tool]
    tools = {function["name"]: function.get("parameters") or {} for function in functions}
    request = Request(body["model"], tools, body.get("response_format"), stream=bool(body.get("stream")))
    for message in body["messages"]:
        request.tool_ran |= message["role"] == "tool"
        if message["role"] in ("system", "developer"):
            request.system += json.dumps(message["content"])
        elif message["role"] == "user":
            request.add_user_content(message["content"])
    return request


def respond(request: Request, reply: Reply, usage: Usage) -> Iterator[Json | str]:
    head = {"id": new_id("chatcmpl"), "created": int(time.time()), "model": request.model}
    tokens = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
    tokens["total_tokens"] = usage.total
    calls: Json = {}
    if reply.call:
        function = {"name": reply.call.name, "arguments": reply.call.encoded}
        calls["tool_calls"] = [{"index": 0, "id": new_id("call"), "type": "function", "function": function}]
    finish = "tool_calls" if reply.call else "stop"
    if not request.stream:
        message = {"role": "assistant", "content": "".join(reply.chunks()), **calls}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        yield {**head, "object": "chat.completion", "choices": [choice], "usage": tokens}
        return

    def chunk(delta: Json, reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    yield chunk({"role": "assistant"})
    yield from (chunk({"reasoning_content": thought}) for thought in reply.thoughts())
    yield from (chunk({"content": text}) for text in reply.chunks())
    if calls:
        yield chunk(calls)
    yield {**chunk({}, finish), "usage": tokens}
    yield "[DONE]"


def error(status: int, message: str) -> tuple[int, Json]:
    kind = {429: "rate_limit_error", 500: "server_error"}.get(status, "invalid_request_error")
    return status, {"type": "error", "error": {"type": kind, "message": message}}
