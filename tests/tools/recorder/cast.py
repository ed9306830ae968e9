"""Write events as a small asciicast v2 file."""

from __future__ import annotations

import json
import re
from pathlib import Path

Event = tuple[float, str, str]

FRAME = 0.012  # Output that follows more closely than this belongs to one repaint.
COLOUR = re.compile(r"\x1b\[[0-9;:]*m")
SPINNER = re.compile("[\u2800-\u28ff🌑-🌘]")
ERASE_LINE = "\x1b[2K"


def frames(events: list[Event]) -> list[Event]:
    joined: list[Event] = []
    last = 0.0
    for time, kind, data in sorted(events, key=lambda event: event[0]):
        if kind == "o" and joined and joined[-1][1] == "o" and time - last < FRAME and time - joined[-1][0] < 0.1:
            joined[-1] = (joined[-1][0], kind, joined[-1][2] + data)
        else:
            joined.append((time, kind, data))
        last = time
    return joined


def shrink(events: list[Event]) -> list[Event]:
    """Drop what no rule can read: colours, and repaints that only turn a spinner."""
    kept: list[Event] = []
    previous = ""
    for time, kind, data in frames(events):
        if kind == "o":
            data = COLOUR.sub("", data)
            shape = SPINNER.sub("*", data)
            if not data or (shape == previous and ERASE_LINE in data and SPINNER.search(data)):
                continue
            previous = shape
        kept.append((round(time, 3), kind, data))
    return kept


def write(path: Path, title: str, size: tuple[int, int], events: list[Event]) -> None:
    lines = [{"version": 2, "width": size[0], "height": size[1], "title": title}, *shrink(events)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), encoding="utf-8")
