"""The HTTP server, and the log of its calls."""

from __future__ import annotations

import contextlib
import json
import re
import threading
import time
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from . import protocols, subscription
from .conversation import Json, Reply, Request, Usage, last_tool_result
from .script import Script


class Server(ThreadingHTTPServer):
    def __init__(self, log_path: Path, project: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = Script(project)
        self.started: list[Json] = []
        self.ended: list[Json] = []
        self.log_path = log_path
        self.log_lock = threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def write_plan(self, request: str, plan: str) -> None:
        """Claude Code and Kimi show the plan in a file that they have named to the model."""
        home = re.escape(str(self.log_path.parent))
        for name in re.findall(rf"{home}(?:/\.?[\w-]+)+/plans/[\w-]+\.md", request)[-1:]:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(plan + "\n", encoding="utf-8")

    def log(self, call: Json) -> None:
        with self.log_lock, self.log_path.open("a", encoding="utf-8") as log:
            log.write(json.dumps(call) + "\n")
            self.ended.append(call)


class Handler(BaseHTTPRequestHandler):
    server: Server

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: the terminal belongs to the agent."""

    def begin(self, status: int, content_type: str, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def send_json(self, status: int, body: Json | str, headers: dict[str, str] | None = None) -> None:
        self.begin(status, "application/json", headers)
        self.wfile.write(json.dumps(body).encode())

    def send_event(self, event: Json | str) -> None:
        name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def send_refusal(self, response: subscription.Response) -> None:
        if response.status == 200:
            self.begin(200, "text/event-stream", response.headers)
            self.send_event(response.body)
        else:
            self.send_json(response.status, response.body, response.headers)

    def do_GET(self) -> None:
        if response := subscription.account_call(self.path, self.server.server_port):
            self.send_json(response.status, response.body)
        else:  # Codex takes 426 to mean that there are no WebSockets, and does not try again.
            self.protocol_version = "HTTP/1.1"
            self.send_error(426 if self.headers.get("Upgrade") else 501)

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        api = protocols.route(path)
        try:
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if response := subscription.account_call(path, self.server.server_port):
                return self.send_json(response.status, response.body)
            if api is None:
                return self.send_json(*protocols.chat.error(404, "mock-model: unknown path"))
            request = api.parse(path, json.loads(raw))
            reply = self.server.script.reply(request)
        except (ValueError, LookupError, TypeError, AttributeError):
            return self.send_json(*(api or protocols.chat).error(400, "mock-model: malformed request"))
        if reply.kind == "plan":
            self.server.write_plan(raw.decode(), reply.text)
        call: Json = {
            "time": time.time(),
            "api": api.NAME,
            "session": self.headers.get("x-claude-code-session-id") or self.headers.get("thread-id"),
            "model": request.model,
            "kind": reply.kind,
            "prompt": request.prompt,
            "tool_result": last_tool_result(json.loads(raw)),
            "names_skill": b"zentry-tasks" in raw,
            "usage": None,
            "completed": False,
        }
        self.server.started.append(call)
        with contextlib.suppress(OSError):  # The user interrupted the turn.
            if usage := self.answer(api, request, reply):
                call.update(usage=asdict(usage), completed=True)
        self.server.log(call)

    def answer(self, api: protocols.Api, request: Request, reply: Reply) -> Usage | None:
        time.sleep(reply.silence)
        if reply.refusal:
            self.send_refusal(subscription.refuse(api.NAME, reply.refusal, reply.window))
            return None
        if reply.status != 200:
            self.send_json(*api.error(reply.status, reply.text))
            return None
        usage = Usage(1000 + 100 * len(request.prompts), 20 + len(reply.text) // 4)
        events = api.respond(request, reply, usage)
        if request.stream:
            headers = subscription.usage_headers(api.NAME, reply.window) if reply.window else None
            self.begin(200, "text/event-stream", headers)
            for event in events:
                self.send_event(event)
        else:
            self.send_json(200, next(events))
        return usage
