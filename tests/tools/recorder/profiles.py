"""What the driver must know to operate each agent."""

from __future__ import annotations

from dataclasses import dataclass

ENTER, ESC, CTRL_C, DOWN = "\r", "\x1b", "\x03", "\x1b[B"


@dataclass(frozen=True)
class Profile:
    command: tuple[str, ...]
    ready: str  # Drawn once the agent takes input. Like `dialog`, a regex on lower-case letters and digits.
    dialog: str
    approve: tuple[str, ...] = (ENTER,)
    deny: tuple[str, ...] = (ESC,)
    interrupt: tuple[str, ...] = (ESC,)
    answer: tuple[str, ...] = (ENTER,)
    dismiss: tuple[str, ...] = (ESC,)
    file: str = "notes.txt"  # One whose edit needs approval.
    asks_for_edits: bool = True
    asks_questions: bool = True
    denial_ends_turn: bool = True


PI_GATE = "pi/node_modules/@earendil-works/pi-coding-agent/examples/extensions/permission-gate.ts"
PROFILES = {
    "claude": Profile(("claude",), "modeon|claudecode", "yes"),
    "codex": Profile(("codex",), "gpt|mock1", "yes", file="../notes.txt", asks_questions=False),
    "copilot": Profile(("copilot",), "commands|interactive", "yes", interrupt=(ESC, ESC)),
    "opencode": Profile(("opencode",), "askanything", "allow", interrupt=(ESC, ESC)),
    "kimi": Profile(
        ("kimi",), "context", "approve", deny=("3",), answer=(ENTER, ENTER), file="../notes.txt", denial_ends_turn=False
    ),
    "pi": Profile(
        ("pi", "-e", "{agents}/" + PI_GATE),
        "mock1",
        "allow",
        asks_for_edits=False,
        asks_questions=False,
        denial_ends_turn=False,
    ),
    "gemini": Profile(("gemini", "-m", "gemini-2.5-pro"), "typeyour", "allow"),
    "aider": Profile(
        ("aider",),
        "repomapdisableddiff",
        "yesno",
        approve=("y", ENTER),
        deny=("n", ENTER),
        interrupt=(CTRL_C,),
        asks_questions=False,
    ),
    "grok": Profile(("grok",), "mock|grok", "yes", approve=("2",), deny=(CTRL_C,), dismiss=(CTRL_C,)),
}
