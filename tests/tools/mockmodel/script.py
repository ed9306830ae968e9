"""The newest user prompt scripts the reply:

slow N          stream for N seconds, ending with "Slow reply finished."
shell CMD       ask to run CMD (an approval dialog), then "Shell call finished."
background CMD  start CMD as a background shell, then "Background call finished."
edit FILE       ask to write FILE (60 lines if it is long.*), then "Edit call finished."
ask QUESTION    open a question dialog with the choices Red and Blue, then "Ask call finished."
ask ONE | TWO   the same with up to four questions in a row
pick QUESTION   as ask, but several of Red, Blue and Green may be chosen, then "Pick call finished."
plan TEXT       offer TEXT as a plan to approve (the agent must be in its plan mode)
subagent PROMPT give PROMPT, itself scripted, to a subagent, then "Subagent call finished."
tool NAME JSON  call any tool, then "Tool call finished."
quote TEXT      answer with TEXT, in which \\n is a new line; "quote FILE" answers with a project file
fail            HTTP 400, "Scripted failure"
flaky N         HTTP 500 for N seconds, then "Recovered."
limit           HTTP 429, for good
overload        HTTP 529, for good
quota           the plan's limit is reached, for two hours
credit          the account's credit is spent
capacity        the model is at capacity
expired         the sign-in has expired
nearly          an answer whose headers say that 95% of the plan's limit is used
window P N      from now on P% of the plan is used, until a reset in N seconds; at 100 every prompt is refused
summary N       from now on a summary (compaction) takes N seconds
recall          "Earlier prompts: one | two", or "Earlier prompts: none"
think N PROMPT  reason for N seconds, then as PROMPT
wait N PROMPT   send nothing for N seconds, then as PROMPT
route N PROMPT  a call that only chooses a model for it takes N seconds, then as PROMPT
linger N PROMPT as PROMPT, but stream for N seconds after its tool call
other text      "Echo: <the start of it>"
"""

from __future__ import annotations

import json
import os
import re
import time
from dataclasses import replace
from pathlib import Path

from . import actions, subscription
from .conversation import Json, Refusal, Reply, Request, ToolCall, Window

NUMBER = r"\d{1,5}(?:\.\d+)?"
TITLE = "Mock session"
ASKS_FOR_TITLE = re.compile(r"title generator|(?:generate|write) a (?:\S+ ){0,3}title", re.I)
ASKS_FOR_SUMMARY = re.compile(r"(?:detailed|handoff) summary|CONTEXT CHECKPOINT|state_snapshot|summarize|compact", re.I)
REFUSALS = [refusal.value for refusal in Refusal]
FAILING = "|".join(("fail", "limit", "overload", *REFUSALS))
# Kimi puts a prompt that failed in front of the next one; Aider appends its rules.
NOT_THE_PROMPT = re.compile(rf"^(?:(?:wait {NUMBER} )?(?:{FAILING})\n+)+(?=\w)|\n\n# \*SEARCH/REPLACE.*", re.S)


def brief(prompt: str) -> str:
    return " ".join(prompt.split())[:60]


def side_reply(request: Request) -> Reply | None:
    """Answer the calls that agents make for themselves: titles, routing and the like."""
    if request.schema is not None:
        wanted = json.dumps(request.schema)
        if '"title"' in wanted:
            return Reply("title", json.dumps({"title": TITLE}))
        routed = re.match(rf"route ({NUMBER}) ", request.prompt)
        return Reply("side", "{}", silence=float(routed[1]) if routed else 0.0)
    # Claude Code asks this as it starts.
    if request.prompt == "quota" and not request.tools and "haiku" in request.model:
        return Reply("side", "Yes.")
    if list(request.tools) == ["session_title"]:
        return Reply("title", call=ToolCall("session_title", {"session_title": TITLE}))
    if not request.tools and ASKS_FOR_TITLE.search(request.system + request.prompt):
        return Reply("title", TITLE)
    return None


class Script:
    def __init__(self, project: Path) -> None:
        self.project = project
        self.outages: dict[str, float] = {}  # When each flaky prompt first failed.
        self.summary_seconds = 0.0
        self.window: Window | None = None

    def reply(self, request: Request) -> Reply:
        own = side_reply(request) or self.summary(request)
        return own or self.metered(self.answer(request, NOT_THE_PROMPT.sub("", request.prompt)))

    def metered(self, reply: Reply) -> Reply:
        if self.window is None or reply.window or reply.refusal:
            return reply
        if self.window.reset <= time.time():
            self.window = Window(1, subscription.reset_time())
        if self.window.percent >= 100:
            return Reply("quota", refusal=Refusal.QUOTA, window=self.window)
        return replace(reply, window=self.window)

    def summary(self, request: Request) -> Reply | None:
        if self.summary_seconds and ASKS_FOR_SUMMARY.search(request.prompt):
            return Reply("summary", "<summary>The user said hello.</summary>", silence=self.summary_seconds)
        return None

    def answer(self, request: Request, prompt: str) -> Reply:
        prompt = re.sub(rf"^route {NUMBER} ", "", prompt)
        verb, _, rest = prompt.partition(" ")
        if match := re.fullmatch(rf"(think|wait|linger) ({NUMBER}) (.+)", prompt, re.S):
            reply, seconds = self.answer(request, match[3]), float(match[2])
            if request.tool_ran or verb == "linger":
                return replace(reply, seconds=seconds) if request.tool_ran and verb == "linger" else reply
            return replace(reply, thinking=seconds) if verb == "think" else replace(reply, silence=seconds)
        if request.tool_ran:
            verb = verb if verb in (*actions.VERBS, "tool") else "shell"
            return Reply(f"{verb}-result", f"{verb.capitalize()} call finished.")
        if verb in actions.VERBS and rest:
            return actions.perform(verb, rest, request, self.project)
        if match := re.fullmatch(r"tool (\S+) (\{.*\})", prompt, re.S):
            arguments: Json = json.loads(match[2])
            return Reply("tool", call=ToolCall(match[1], arguments))
        if verb == "slow" and re.fullmatch(NUMBER, rest):
            return Reply("slow", "Slow reply finished.", seconds=float(rest))
        if verb == "flaky" and re.fullmatch(NUMBER, rest):
            return self.flaky(prompt, float(rest))
        if verb == "quote" and rest:
            path = self.project / rest
            return Reply("quote", path.read_text("utf-8") if os.path.isfile(path) else rest.replace("\\n", "\n"))
        if prompt == "fail":
            return Reply("fail", "Scripted failure", status=400)
        if prompt == "limit":
            return Reply("limit", "Scripted rate limit", status=429)
        if prompt == "overload":
            return Reply("overload", "Scripted overload", status=529)
        if prompt in REFUSALS:
            return Reply(prompt, refusal=Refusal(prompt))
        if prompt == "nearly":
            window = Window(subscription.NEARLY_ALL, subscription.reset_time())
            return Reply("nearly", "Nearly at the limit.", window=window)
        if match := re.fullmatch(r"window (\d{1,3}) (\d{1,6})", prompt):
            self.window = Window(int(match[1]), int(time.time()) + int(match[2]))
        if verb == "summary" and re.fullmatch(NUMBER, rest):
            self.summary_seconds = float(rest)
        if prompt == "recall":
            return Reply("recall", "Earlier prompts: " + (" | ".join(map(brief, request.prompts[:-1])) or "none"))
        return Reply("echo", f"Echo: {brief(prompt)}")

    def flaky(self, prompt: str, seconds: float) -> Reply:
        now = time.monotonic()
        if now - self.outages.setdefault(prompt, now) < seconds:
            return Reply("outage", "Scripted outage", status=500)
        self.outages.pop(prompt, None)
        return Reply("recovered", "Recovered.")
