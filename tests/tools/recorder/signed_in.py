"""Steps for what a subscription brings: limits, spent credit, sign-in and compaction."""

from __future__ import annotations

import time

from .driver import REST, SETTLE, Driver
from .profiles import ENTER, ESC

# The menu that a refusal opens, as a regex on letters, and the key that closes it.
MENUS = {
    ("codex", "quota"): ("keepcurrentmodel", ESC),
    ("codex", "credit"): ("requestincrease", ESC),
    ("gemini", "quota"): ("keeptrying", "2"),
    ("gemini", "credit"): ("keeptrying", "2"),
    ("grok", "credit"): ("buymorecredits", "X"),
}
# These say that they will try again in two hours.
WAIT_FOR_RESET = ("kilo", "opencode", "kimi")
# These go on trying for minutes.
KEEP_TRYING = {("opencode", "capacity"), ("kimi", "capacity"), ("qwen", "capacity"), ("qwen", "quota")}
KEEP_TRYING |= {("grok", "capacity"), ("grok", "quota"), ("aider", "capacity"), ("aider", "credit")}
KEEP_TRYING |= {("gemini", "capacity")}
KEEP_TRYING |= {("kilo", "capacity"), ("omp", "capacity")}
# The longest pause between tries, in seconds, where it is long.
PAUSES = dict.fromkeys((("copilot", "capacity"), ("copilot", "expired"), ("pi", "quota"), ("pi", "capacity")), 12)
PAUSES |= {("claude", "capacity"): 12, ("aider", "quota"): 34}
PAUSES |= {(agent, prompt): 12 for agent in ("cline", "crush") for prompt in ("quota", "capacity")}
SIGN_IN = {
    "cline": "signinwith",
    "crush": "chooseaprovider",
    "omp": "setupstep",
    "claude": "login",
    "codex": "signinwithchatgpt",
    "gemini": "authenticate",
    "copilot": "login",
    "kimi": "login",
    "pi": "nomodelsavailable",
    "aider": "openrouter.*yesno",
    "grok": "loginwithgrok",
}


def stop(d: Driver, prompt: str) -> None:
    d.submit(f"wait 2 {prompt}")
    if menu := MENUS.get((d.agent, prompt)):
        d.block(prompt, menu[0])
        d.press(menu[1])
        d.mark("unsure", 1)
        d.rest("idle" if d.agent == "grok" else "failed")
    elif prompt == "quota" and d.agent in WAIT_FOR_RESET:
        d.finish(prompt, "failed")
        d.press(*d.profile.interrupt)
        d.mark("unsure", 2)
    else:
        d.ended(prompt)
        d.give_up(quiet=PAUSES.get((d.agent, prompt), 4) + 2, state="failed")


def refusals(d: Driver) -> None:
    for prompt in ("quota", "credit", "expired", "capacity"):
        if (d.agent, prompt) not in KEEP_TRYING:
            stop(d, prompt)


def spent_credit(d: Driver) -> None:
    stop(d, "credit")


def quoted_refusals(d: Driver) -> None:
    d.submit("wait 2 quote limit.md")
    d.finish("quote", "done")


def near_limit(d: Driver) -> None:
    d.submit("wait 2 nearly")
    d.finish("nearly", "done")


def cheaper_model(d: Driver) -> None:
    d.submit("wait 2 nearly")
    d.block("nearly", "keepcurrentmodel")
    d.press(ESC)
    d.rest()


def open_dialog(d: Driver, command: str, dialog: str) -> None:
    d.enter(command)
    d.drawn(dialog)
    time.sleep(SETTLE)
    d.mark("blocked", 3)


def limit_menu(d: Driver) -> None:
    stop(d, "quota")
    open_dialog(d, "/rate-limit-options", "stopandwait")
    d.press(ESC)
    d.rest()


def compact(d: Driver) -> None:
    d.submit("wait 2 summary 5")
    d.finish("echo", "done")
    if d.agent == "crush":  # A slash opens its list of commands.
        d.keys("/", gap=1)
    d.enter({"gemini": "/compress", "qwen": "/compress", "crush": "summarize"}.get(d.agent, "/compact"))
    d.until("summary call", lambda: any(call["kind"] == "summary" for call in d.calls()))
    d.mark("working")
    d.give_up(quiet=REST + 2)


def sign_in(d: Driver) -> None:
    d.drawn(SIGN_IN[d.agent], timeout=90)
    time.sleep(4)
    d.mark("blocked", 3)
    if d.agent in ("copilot", "kimi", "pi"):
        open_dialog(d, "/login", "navigate")


def sign_in_again(d: Driver) -> None:
    stop(d, "expired")
    open_dialog(d, "/login", "selectloginmethod")
    d.press(ENTER)
    d.drawn("pastecode")
    d.mark("blocked", 3)


def update(d: Driver) -> None:
    d.drawn("updatenow", timeout=90)
    time.sleep(2)
    d.mark("blocked", 3)
