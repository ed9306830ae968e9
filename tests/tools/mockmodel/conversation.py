"""A request and its reply, in a form that no protocol owns."""

from __future__ import annotations

import json
import re
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

Json = dict[str, Any]

TICK = 0.25
# Text that the agents themselves send in the user's role.
INJECTED = re.compile(r"<[a-z]+[-_][\w-]+[ >]|<system>|# AGENTS\.md|\[Request interrupted|\[SUGGESTION MODE")
# Claude Code wraps long pastes, Grok every prompt; Copilot adds the time and reminders.
WRAPPING = re.compile(r"</?(?:pasted_content|user_query)[^>]*>|<(current_datetime|system_reminder)>.*?</\1>", re.S)


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def last_tool_result(body: Json) -> str | None:
    """The latest result of a tool in a request of any protocol, as JSON."""
    messages = [item for key in ("messages", "input", "contents") for item in body.get(key) or []]
    for message in reversed([message for message in messages if isinstance(message, dict)]):
        parts = message.get("content") or message.get("parts")
        for item in reversed([message, *(parts if isinstance(parts, list) else [])]):
            kind = item.get("type") or item.get("role") or ""
            if kind in ("tool", "tool_result") or kind.endswith("call_output") or "functionResponse" in item:
                return json.dumps(item, ensure_ascii=False)
    return None


@dataclass
class Request:
    model: str
    tools: dict[str, Json] = field(default_factory=dict)  # Name to parameter schema.
    schema: Json | None = None  # Set when the answer must be JSON.
    system: str = ""
    stream: bool = True
    prompts: list[str] = field(default_factory=list)
    tool_ran: bool = False  # A tool result follows the last prompt.

    @property
    def prompt(self) -> str:
        return self.prompts[-1] if self.prompts else ""

    def add_user_text(self, text: str) -> None:
        text = WRAPPING.sub("", text).strip()
        if text and not INJECTED.match(text):
            self.prompts.append(text)
            self.tool_ran = False

    def add_user_content(self, content: str | list[Json]) -> None:
        blocks: list[Json] = [{"text": content}] if isinstance(content, str) else content
        for block in blocks:
            self.tool_ran |= block.get("type") == "tool_result" or "functionResponse" in block
            self.add_user_text(block.get("text", ""))


@dataclass
class ToolCall:
    name: str
    arguments: Json | str  # A string is the input of a free-form tool.

    @property
    def encoded(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


class Refusal(Enum):
    """Why a subscription turns a prompt down. The value is the prompt that asks for it."""

    QUOTA = "quota"
    CREDIT = "credit"
    CAPACITY = "capacity"
    EXPIRED = "expired"


@dataclass(frozen=True)
class Window:
    """A plan's five-hour window."""

    percent: int
    reset: int  # Unix seconds.


@dataclass
class Reply:
    kind: str
    text: str = ""
    call: ToolCall | None = None
    status: int = 200
    refusal: Refusal | None = None
    window: Window | None = None
    silence: float = 0  # Seconds before the first byte, then of reasoning, then of filler text.
    thinking: float = 0
    seconds: float = 0

    def thoughts(self) -> Iterator[str]:
        for tick in range(round(self.thinking / TICK)):
            yield "Still weighing it. " if tick else "**Weighing the request**\n\n"
            time.sleep(TICK)

    def chunks(self) -> Iterator[str]:
        for tick in range(round(self.seconds / TICK)):
            yield f"Tick {tick + 1}.\n\n"
            time.sleep(TICK)
        if not self.call:
            yield self.text


@dataclass
class Usage:
    input_tokens: int
    output_tokens: int

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens
