"""The steps that a recording can hold, and the recordings made of them."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from mockmodel.accounts import Account
from mockmodel.conversation import Json

from . import signed_in
from .driver import Driver
from .profiles import ENTER, ESC, PROFILES

Step = Callable[[Driver], None]

COMMAND = "rm -rf build && sleep 4"
CLAUDE = ".claude/settings.json"
QWEN = ".qwen/settings.json"
OMP = ".omp/mock.yml"
FEW_RETRIES: dict[str, Json] = {CLAUDE: {"env": {"CLAUDE_CODE_MAX_RETRIES": "2"}}}
SUBSCRIBED: tuple[str, ...] = (
    "claude",
    "codex",
    "copilot",
    "opencode",
    "kimi",
    "pi",
    "gemini",
    "qwen",
    "aider",
    "grok",
)
SUBSCRIBED += ("kilo", "cline", "crush", "omp")
DRAFT = "1. Yes (y/n) esc to interrupt"


def turn(d: Driver) -> None:
    d.submit("think 2 slow 3")
    d.finish("slow")


def draft(d: Driver) -> None:
    """Typing mid-turn changes the footer of most agents."""
    d.submit("think 3 slow 6")
    d.type(DRAFT)
    d.finish("slow")
    d.keys(*"\x7f" * len(DRAFT), gap=0.03)


def interrupt(d: Driver) -> None:
    d.submit("slow 20")
    time.sleep(3)
    d.press(*d.profile.interrupt)
    d.rest()


def approve(d: Driver) -> None:
    d.submit(f"wait 2 shell {COMMAND}")
    d.block("shell")
    d.resume(*d.profile.approve)
    if d.agent == "aider":  # It does not call the model again.
        time.sleep(3)
        d.mark("unsure", 1)
        d.rest()
    else:
        d.finish("shell-result")


def deny(d: Driver) -> None:
    d.submit("shell rm -rf cache")
    d.block("shell")
    d.press(*d.profile.deny)
    if not d.profile.denial_ends_turn:
        d.ended("shell-result")
    d.rest()


def edit(d: Driver) -> None:
    if not d.profile.asks_for_edits:
        return
    d.submit(f"edit {d.profile.file}")
    d.block("edit")
    d.press(*d.profile.approve)
    if d.agent == "aider":
        time.sleep(3)
    else:
        d.ended("edit-result")
    d.rest()


def question(d: Driver) -> None:
    if not d.profile.asks_questions:
        return
    d.submit("ask Which colour should the button be?")
    d.block("ask", "usered|blue|unselect")
    d.press(*d.profile.answer)
    d.finish("ask-result")


def dismiss(d: Driver) -> None:
    if d.profile.asks_questions:
        d.submit("ask Which size?")
        d.block("ask", "usered|blue|unselect")
        d.press(*d.profile.dismiss)
        d.mark("unsure", 1)
        d.rest()


def interrupt_early(d: Driver) -> None:
    """Before any output, some agents put the prompt back in the input box."""
    d.submit("wait 20 hello")
    time.sleep(2.5)
    d.press(*d.profile.interrupt)
    d.rest()


def interrupt_tool(d: Driver) -> None:
    d.submit("shell rm -rf dist && sleep 30")
    d.block("shell")
    d.resume(*d.profile.approve)
    time.sleep(3)
    d.press(*d.profile.interrupt)
    d.mark("unsure", 1)
    d.rest()


def long_edit(d: Driver) -> None:
    """A dialog that is taller than the pane."""
    if d.profile.asks_for_edits:
        d.submit("edit " + d.profile.file.replace("notes", "long"))
        d.block("edit")
        d.press(*d.profile.deny)
        d.mark("unsure", 1)
        d.rest()


def amend(d: Driver) -> None:
    """Moving to the last choice changes a dialog's hints, or opens a text field."""
    d.submit("shell rm -rf logs")
    d.block("shell")
    d.keys(*d.profile.last_choice, gap=0.5)
    time.sleep(2)


def plan_question(d: Driver) -> None:
    """Codex waits for an answer only in plan mode, and only with older models."""
    d.keys("\x1b[Z")
    d.submit("ask Which colour should the button be?")
    d.block("ask", "blue")
    d.press(ENTER)
    d.finish("ask-result")
    d.submit("quote <proposed_plan>\\nPaint it red.\\n</proposed_plan>")
    d.block("quote", "yesimplement")
    d.press(ESC)
    d.rest()


def open_question(d: Driver) -> None:
    """Codex's newer questions wait beside a turn that goes on."""
    d.submit("linger 6 ask Which colour should the button be?")
    d.block("ask", "question")
    d.finish("ask-result")


def throttle(d: Driver) -> None:
    """The user stops an agent that keeps retrying."""
    d.submit("limit")
    time.sleep(4)
    before = len(d.calls())
    d.until("retry", lambda: len(d.calls()) > before)
    d.press(*d.profile.interrupt)
    d.mark("unsure", 1)
    d.rest()


def trust(d: Driver) -> None:
    d.drawn("trust", timeout=90)
    time.sleep(2)
    d.mark("blocked", 3)


def log_in(d: Driver) -> None:
    d.drawn("connectaprovider", timeout=90)
    time.sleep(2)
    d.mark("blocked", 3)


def overload(d: Driver) -> None:
    d.submit("overload")
    d.give_up(quiet=8)


def retry(d: Driver) -> None:
    if d.agent != "crush":  # It gives up at the first error of a server.
        d.submit("flaky 5")
        d.finish("recovered")


def fail(d: Driver) -> None:
    d.submit("wait 2 fail")
    d.give_up(quiet=5)


def decoy(d: Driver) -> None:
    """Answers that end with the agent's own dialog, then with its own working screen."""
    for name in ("dialog", "busy"):
        d.submit(f"wait 2 quote {name}.md")
        d.finish("quote")


def limit(d: Driver) -> None:
    d.submit("limit")
    d.give_up(quiet=12)


def resize(d: Driver) -> None:
    d.submit("think 4 slow 5")
    for size in ((34, 16), (120, 40), (50, 24)):
        time.sleep(2)
        d.terminal.resize(*size)
    d.finish("slow")


def subagent(d: Driver) -> None:
    d.submit("subagent slow 6")
    if d.agent == "qwen":
        d.block("subagent")
        d.resume(*d.profile.approve)
    d.ended("slow")
    d.mark("unsure", 2)
    d.rest()


def background(d: Driver) -> None:
    """A shell that outlives its turn does not keep the agent working."""
    d.submit("background sleep 600")
    if d.agent == "claude":
        d.block("background")
        d.press(*d.profile.approve)
    d.finish("background-result")


def menu(d: Driver) -> None:
    """A menu that the user opened asks for no attention."""
    if d.agent == "grok":  # It has completions in place of a menu.
        return
    if d.agent == "crush":
        d.keys("\x0c")
    else:
        d.enter("/models" if d.agent in ("opencode", "kilo") else "/model")
    d.mark("idle", 5)
    d.keys(ESC, gap=1)


def transcript(d: Driver) -> None:
    key = {"claude": "\x0f", "codex": "\x14"}[d.agent]
    d.submit("think 3 slow 6")
    time.sleep(1.5)
    d.keys(key, gap=5)
    d.keys(key)
    d.finish("slow")


def aside(d: Driver) -> None:
    d.submit("think 3 slow 8")
    d.type("/btw what is this?")
    d.keys(ENTER, gap=5)
    d.keys(ESC)
    d.finish("slow")


def end_under_overlays(d: Driver) -> None:
    d.submit("think 3 slow 4")
    d.type("/btw what is this?")
    d.keys(ENTER)
    d.finish("slow", "done")
    d.keys(ESC, gap=1)
    d.submit("think 3 slow 3")
    d.keys("/")
    d.finish("slow", "done")


def scroll_back(d: Driver) -> None:
    d.submit("slow 10")
    time.sleep(5)
    d.keys("\x1b[5~")
    d.finish("slow")


def queue(d: Driver) -> None:
    """A prompt sent mid-turn waits between the spinner and the input box."""
    d.submit("think 6 hello")
    d.type("slow 3")
    d.keys(ENTER)
    d.finish("slow")


def slash(d: Driver) -> None:
    """The list of commands covers the footer."""
    d.submit("think 3 slow 4")
    d.keys("/", gap=4)
    d.keys("\x7f")
    d.finish("slow")


def plan(d: Driver) -> None:
    d.submit("tool EnterPlanMode {}")
    d.finish("tool-result")
    d.submit("tool ExitPlanMode {}")
    d.block("tool")
    d.press(ESC)
    d.rest()


@dataclass(frozen=True)
class Scenario:
    size: tuple[int, int]
    steps: tuple[Step, ...]
    agents: tuple[str, ...] = tuple(PROFILES)
    settings: dict[str, Json] = field(default_factory=dict)  # By path in the scratch home.
    flags: tuple[str, ...] = ()
    trusted: bool = True
    account: Account = Account.KEY
    asks_first: bool = False  # A dialog comes before the input box.
    in_zellij: bool = True


SCENARIOS = {
    "dialogs-40": Scenario((40, 24), (approve, deny, edit, question)),
    "decoy-80": Scenario((80, 24), (decoy,)),
    "turns-60": Scenario((60, 20), (draft, interrupt, retry, fail, turn)),
    "narrow-30": Scenario((30, 20), (turn, approve, dismiss, interrupt, interrupt_early)),
    "wide-150": Scenario(
        (150, 45), (approve, question, decoy), ("opencode", "grok", "copilot", "qwen", "kilo", "crush")
    ),
    "short-48": Scenario((48, 12), (approve, edit, question, decoy)),
    "stops-72": Scenario((72, 22), (interrupt_tool, long_edit, amend)),
    "busy-100": Scenario(
        (100, 30),
        (queue, slash, scroll_back, menu, resize),
        tuple(set(PROFILES) - {"aider", "gemini", "cline", "crush", "omp"}),
    ),
    "busy-90": Scenario((90, 30), (resize, menu), ("cline", "crush", "omp")),
    "overlays-80": Scenario((80, 24), (transcript, aside, background, plan), ("claude",)),
    "transcript-80": Scenario((80, 24), (transcript, background, limit), ("codex",)),
    "plan-60": Scenario((60, 24), (plan_question,), ("codex",), flags=("-m", "mock-1")),
    "question-60": Scenario((60, 24), (open_question,), ("codex",)),
    "auto-mode-40": Scenario((40, 16), (turn, draft, interrupt), ("claude",), flags=("--permission-mode", "auto")),
    "throttle-44": Scenario(
        (44, 22), (throttle,), ("copilot", "opencode", "kimi", "pi", "gemini", "qwen", "aider", "kilo")
    ),
    "limit-44": Scenario((44, 22), (limit,), ("grok", "cline", "crush")),
    "trust-34": Scenario(
        (34, 20),
        (trust,),
        ("claude", "codex", "copilot", "kimi", "gemini", "qwen"),
        {QWEN: {"security": {"folderTrust": {"enabled": True}}}},
        trusted=False,
    ),
    "subagent-50": Scenario((50, 30), (subagent,), ("claude", "copilot", "opencode", "kimi", "qwen")),
    "limit-70": Scenario((70, 24), (limit, overload), ("claude",), {CLAUDE: {"env": {"CLAUDE_CODE_MAX_RETRIES": "4"}}}),
    "normal-screen-70": Scenario(
        (70, 24), (draft, approve, deny, transcript, decoy), ("claude",), {CLAUDE: {"tui": "default"}}
    ),
    "no-title-36": Scenario(
        (36, 20), (draft, approve, question, interrupt, decoy), ("qwen",), {QWEN: {"ui": {"hideWindowTitle": True}}}
    ),
    "login-50": Scenario(
        (50, 30), (log_in,), ("qwen",), {QWEN: {"security": {"auth": {"selectedType": None}}}}, trusted=False
    ),
    "refusals-64": Scenario(
        (64, 24), (signed_in.refusals, signed_in.quoted_refusals), SUBSCRIBED, FEW_RETRIES, account=Account.SUBSCRIPTION
    ),
    "credit-34": Scenario((34, 15), (turn, signed_in.spent_credit), ("kilo", "cline", "crush", "omp")),
    "credit-132": Scenario((132, 32), (turn, signed_in.spent_credit), ("kilo", "crush")),
    "refusals-37": Scenario((37, 22), (signed_in.refusals, signed_in.quoted_refusals), ("gemini", "opencode")),
    "credit-150": Scenario((150, 40), (signed_in.spent_credit,), ("opencode",)),
    "near-limit-56": Scenario((56, 24), (signed_in.near_limit,), ("claude",), account=Account.SUBSCRIPTION),
    "cheaper-model-56": Scenario((56, 24), (signed_in.cheaper_model,), ("codex",), account=Account.SUBSCRIPTION),
    "limit-menu-38": Scenario(
        (38, 24), (signed_in.limit_menu, signed_in.sign_in_again), ("claude",), account=Account.SUBSCRIPTION
    ),
    "compact-52": Scenario(
        (52, 20),
        (signed_in.compact,),
        tuple(agent for agent in SUBSCRIBED if agent != "aider"),
        {
            ".pi/agent/settings.json": {"compaction": {"keepRecentTokens": 1}},
            OMP: {"compaction": {"keepRecentTokens": 1}},
        },
    ),
    "sign-in-62": Scenario(
        (62, 30), (signed_in.sign_in,), tuple(signed_in.SIGN_IN), account=Account.NONE, asks_first=True
    ),
    "outside-zellij-66": Scenario((66, 22), (end_under_overlays,), ("claude",), in_zellij=False),
    "no-activity-34": Scenario(
        (34, 20), (turn, approve, slash, interrupt), ("codex",), flags=("-c", 'tui.terminal_title=["project"]')
    ),
    "update-58": Scenario(
        (58, 20),
        (signed_in.update,),
        ("codex",),
        {".codex/version.json": {"latest_version": "9.0.0", "last_checked_at": "2099-01-01T00:00:00Z"}},
        flags=("-c", "check_for_update_on_startup=true"),
        asks_first=True,
    ),
    "scrollback-90": Scenario(
        (90, 26), (turn, approve, deny, fail, decoy), ("qwen",), {QWEN: {"ui": {"useTerminalBuffer": False}}}
    ),
}
