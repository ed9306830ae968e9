"""One module for each model API. All have the functions of `Api`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

from ..conversation import Json, Reply, Request, Usage
from . import anthropic, chat, gemini, responses


class Api(Protocol):
    NAME: str

    def parse(self, path: str, body: Json) -> Request: ...

    def respond(self, request: Request, reply: Reply, usage: Usage) -> Iterator[Json | str]:
        """Yield the events of a stream, or the one body of a request that wants no stream."""

    def error(self, status: int, message: str) -> tuple[int, Json]: ...


def route(path: str) -> Api | None:
    if path.endswith((":generateContent", ":streamGenerateContent")):
        return gemini
    routes: dict[str, Api] = {"/v1/messages": anthropic, "/v1/responses": responses, "/v1/chat/completions": chat}
    return routes.get(path)
