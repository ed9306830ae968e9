"""Google's generateContent: Gemini CLI."""

from __future__ import annotations

from collections.abc import Iterator

from ..conversation import Json, Reply, Request, Usage

NAME = "gemini"


def parse(path: str, body: Json) -> Request:
    model, _, method = path.rpartition("/")[2].partition(":")
    functions = [function for tool in body.get("tools") or [] for function in tool.get("functionDeclarations", [])]
    tools = {f["name"]: f.get("parametersJsonSchema") or f.get("parameters") or {} for f in functions}
    schema = (body.get("generationConfig") or {}).get("responseJsonSchema")
    request = Request(model, tools, schema, stream=method == "streamGenerateContent")
    for content in body["contents"]:
        if content.get("role") == "user":
            request.add_user_content(content["parts"])
    return request


def respond(request: Request, reply: Reply, usage: Usage) -> Iterator[Json | str]:
    def chunk(part: Json, **candidate: str) -> Json:
        content = {"role": "model", "parts": [part]}
        return {"candidates": [{"index": 0, "content": content, **candidate}], "modelVersion": request.model}

    last: Json
    if request.stream:
        yield from (chunk({"text": thought, "thought": True}) for thought in reply.thoughts())
        yield from (chunk({"text": text}) for text in reply.chunks())
        last = {"text": ""}
    else:
        last = {"text": "".join(reply.chunks())}
    if reply.call:
        last = {"functionCall": {"name": reply.call.name, "args": reply.call.arguments}}
    tokens = {"promptTokenCount": usage.input_tokens, "candidatesTokenCount": usage.output_tokens}
    yield {**chunk(last, finishReason="STOP"), "usageMetadata": {**tokens, "totalTokenCount": usage.total}}


def error(status: int, message: str) -> tuple[int, Json]:
    kind = {429: "RESOURCE_EXHAUSTED", 500: "INTERNAL"}.get(status, "INVALID_ARGUMENT")
    return status, {"error": {"code": status, "message": message, "status": kind}}
