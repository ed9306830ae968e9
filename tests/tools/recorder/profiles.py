"""What the driver must know to operate each agent."""

from __future__ import annotations

from dataclasses import dataclass

ENTER, ESC, CTRL_C, CTRL_U = "\r", "\x1b", "\x03", "\x15"
UP, DOWN, RIGHT, TAB = "\x1b[A", "\x1b[B", "\x1b[C", "\t"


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
    last_choice: tuple[str, ...] = (UP,)
    clear: tuple[str, ...] = ()  # Empties an input box to which an interrupted prompt has come back.
    file: str = "notes.txt"  # One whose edit needs approval.
    asks_for_edits: bool = True
    asks_questions: bool = True
    denial_ends_turn: bool = True


PI_GATE = "pi/node_modules/@earendil-works/pi-coding-agent/examples/extensions/permission-gate.ts"
PROFILES = {
    "claude": Profile(("claude",), "modeon|claudecode", "yes", last_choice=(DOWN, TAB, "no")),
    "codex": Profile(("codex",), "gpt|mock1", "yes", file="../notes.txt", asks_questions=False),
    "copilot": Profile(
        ("copilot",), "commands|interactive", "yes", last_choice=(DOWN, DOWN, "no"), interrupt=(ESC, ESC)
    ),
    "opencode": Profile(("opencode",), "askanything", "permission", last_choice=(RIGHT, ENTER), interrupt=(ESC, ESC)),
    "kimi": Profile(
        ("kimi",),
        "context",
        "approve",
        deny=("3",),
        answer=(ENTER, ENTER),
        last_choice=("4", "no"),
        file="../notes.txt",
        denial_ends_turn=False,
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
    "qwen": Profile(("qwen",), "typeyour", "allow|waitingfor", clear=(CTRL_U,)),
    "aider": Profile(
        ("aider",),
        "repomapdisableddiff",
        "yesno",
        approve=("y", ENTER),
        deny=("n", ENTER),
        last_choice=("no",),
        interrupt=(CTRL_C,),
        asks_questions=False,
    ),
    "grok": Profile(
        ("grok",),
        "mock|grok",
        "yes|select",
        approve=("2",),
        deny=(CTRL_C,),
        dismiss=(CTRL_C,),
        last_choice=(DOWN, "no"),
    ),
    "kilo": Profile(
        ("kilo",),
        "askanything",
        "permission",
        deny=(ESC, ENTER),
        last_choice=(RIGHT, RIGHT, ENTER),
        interrupt=(ESC, ESC),
    ),
    "cline": Profile(
        ("cline", "--auto-approve", "false"),
        "mock1",
        "approve",
        approve=("y",),
        deny=("n",),
        last_choice=(RIGHT,),
        denial_ends_turn=False,
    ),
    "crush": Profile(
        ("crush",), "ready", "allow", interrupt=(ESC, ESC), last_choice=(RIGHT, RIGHT), asks_questions=False
    ),
    "omp": Profile(("omp",), "mock1", "approve", last_choice=(DOWN,), denial_ends_turn=False),
}
