"""A command in a PTY whose output, input and size changes are kept as events."""

from __future__ import annotations

import codecs
import contextlib
import fcntl
import os
import re
import struct
import subprocess
import termios
import threading
import time
from pathlib import Path

from .cast import Event

ESCAPE = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]")
# Agents wait for these at start-up.
ANSWERS = {
    "\x1b[6n": "\x1b[{row};1R",
    "\x1b]10;?": "\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    "\x1b]11;?": "\x1b]11;rgb:0000/0000/0000\x1b\\",
    "\x1b[c": "\x1b[?62;4c",
}


class Terminal:
    def __init__(self, command: list[str], cwd: Path, env: dict[str, str], size: tuple[int, int]) -> None:
        self.events: list[Event] = []
        self.started = time.monotonic()
        self.fd, tty = os.openpty()
        self.set_size(*size)
        self.child = subprocess.Popen(
            ["setsid", "--ctty", *command], cwd=cwd, env=env, stdin=tty, stdout=tty, stderr=tty
        )
        os.close(tty)
        threading.Thread(target=self.read, daemon=True).start()

    def now(self) -> float:
        return time.monotonic() - self.started

    def note(self, kind: str, data: str) -> None:
        self.events.append((self.now(), kind, data))

    def read(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        lines = 0
        with contextlib.suppress(OSError):  # EIO is how a PTY ends.
            while chunk := os.read(self.fd, 1 << 16):
                text = decoder.decode(chunk)
                self.note("o", text)
                # With no emulator here, guess the cursor: at the top until lines have pushed it down.
                lines += text.count("\n")
                row = min(1 + lines, self.rows)
                for query in re.findall("|".join(map(re.escape, ANSWERS)), text):
                    os.write(self.fd, ANSWERS[query].format(row=row).encode())

    def send(self, keys: str) -> None:
        self.note("i", keys)
        os.write(self.fd, keys.encode())

    def set_size(self, columns: int, rows: int) -> None:
        self.rows = rows
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def resize(self, columns: int, rows: int) -> None:
        self.note("r", f"{columns}x{rows}")
        self.set_size(columns, rows)

    def letters_since(self, start: float) -> str:
        """What was written, without spaces and frames, so that wrapping does not matter."""
        text = "".join(data for time, kind, data in list(self.events) if kind == "o" and time >= start)
        return re.sub(r"[\W_]", "", ESCAPE.sub("", text)).lower()
