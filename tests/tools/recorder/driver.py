"""Operate an agent and label what it is doing.

A label comes from the keys sent and from the mock's calls, never from the rules under test.
The moments in between, while the agent catches up, are `unsure`.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable

from mockmodel.conversation import Json
from mockmodel.server import Server

from .profiles import ENTER, Profile
from .terminal import Terminal

SETTLE = 0.5
REST = 4.0  # Long enough for the scorer to judge an idle stretch.
SIDE_CALLS = ("title", "side")


class Stuck(Exception):
    """The agent did not do what the scenario expects."""


class Driver:
    def __init__(self, agent: str, profile: Profile, terminal: Terminal, server: Server) -> None:
        self.agent, self.profile, self.terminal, self.server = agent, profile, terminal, server
        self.submitted = 0.0
        self.calls_before = 0
        self.mark("unsure")

    def mark(self, state: str, hold: float = 0) -> None:
        self.terminal.note("m", state)
        time.sleep(hold)

    def until(self, what: str, happened: Callable[[], object], timeout: float = 25) -> None:
        deadline = time.monotonic() + timeout
        while not happened():
            if time.monotonic() > deadline or self.terminal.child.poll() is not None:
                raise Stuck(f"no {what} by {self.terminal.now():.1f} s")
            time.sleep(0.05)

    def drawn(self, pattern: str, timeout: float = 20) -> None:
        self.until(repr(pattern), lambda: re.search(pattern, self.terminal.letters_since(self.submitted)), timeout)

    def calls(self) -> list[Json]:
        """The model calls begun since the last prompt."""
        return [call for call in self.server.started[self.calls_before :] if call["kind"] not in SIDE_CALLS]

    def ended(self, kind: str, timeout: float = 25) -> None:
        def found() -> bool:
            return any(call["kind"] == kind and call in self.server.ended for call in self.calls())

        self.until(f"{kind} call", found, timeout)

    def keys(self, *keys: str, gap: float = 0.15) -> None:
        for key in keys:
            self.terminal.send(key)
            time.sleep(gap)

    def type(self, text: str) -> None:
        self.keys(*re.findall(".{1,12}", text), gap=0.08)
        time.sleep(0.4)  # An Enter that follows at once is taken as part of a paste.

    def enter(self, text: str) -> None:
        self.keys(*self.profile.clear)
        self.type(text)
        self.mark("unsure")
        self.submitted, self.calls_before = self.terminal.now(), len(self.server.started)
        self.keys(ENTER)

    def start(self) -> None:
        self.drawn(self.profile.ready, timeout=90)
        time.sleep(3)
        self.mark("idle", 3)

    def submit(self, prompt: str) -> None:
        self.enter(prompt)
        self.until("model call", lambda: any(prompt in call["prompt"] for call in self.calls()))
        self.mark("working")

    def rest(self, state: str = "idle") -> None:
        self.mark("unsure", SETTLE)
        self.mark(state, REST)

    def finish(self, kind: str, state: str = "idle") -> None:
        self.ended(kind)
        self.rest(state)

    def give_up(self, quiet: float, state: str = "idle") -> None:
        """The agent has given up once it has left the mock alone for longer than it pauses between tries."""
        last, count = self.terminal.now(), -1
        while self.terminal.now() < last + quiet:
            calls = self.calls()
            if len(calls) != count or any(call not in self.server.ended for call in calls):
                last, count = self.terminal.now(), len(calls)
            time.sleep(0.05)
        self.terminal.events += [(last - 0.1, "m", "unsure"), (last + SETTLE, "m", state)]

    def block(self, kind: str, dialog: str = "") -> None:
        self.ended(kind)
        self.mark("unsure")
        self.drawn(dialog or self.profile.dialog)
        time.sleep(SETTLE)
        self.mark("blocked", 3)

    def press(self, *keys: str) -> None:
        """Keys that change the state."""
        self.mark("unsure")
        self.keys(*keys)

    def resume(self, *keys: str) -> None:
        self.press(*keys)
        time.sleep(SETTLE)
        self.mark("working")
