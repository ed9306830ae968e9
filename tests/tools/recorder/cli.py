"""Record a real agent going through labelled scenarios against the mock model.

Each scenario runs under `sealed`, in its own mount and process namespaces, with /home/dev as its home.
It needs root, and the checkout and the agents of scripts/setup/agents to lie outside /home.
"""

from __future__ import annotations

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from mockmodel import accounts, agents
from mockmodel.server import Server

from . import cast
from .driver import Driver, Stuck
from .profiles import PROFILES
from .scenarios import SCENARIOS
from .terminal import Terminal

TOOLS = Path(__file__).resolve().parent.parent
HOME = Path("/home/dev")
PROJECT = HOME / "shop"
ZELLIJ = {"ZELLIJ": "0", "ZELLIJ_SESSION_NAME": "work", "ZELLIJ_PANE_ID": "1"}
# Codex names its daemon's socket after the home's path, which all runs share.
ENTER = """
mount --bind "$0" /home
mkdir -p -m 700 /tmp/codex-daemon-0
mount -t tmpfs -o mode=700 tmpfs /tmp/codex-daemon-0
hostname shop
exec "$@"
"""


def agents_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "zentry"
    return Path(os.environ.get("ZENTRY_CACHE") or cache) / "agents"


def make_project(agent: str) -> None:
    PROJECT.mkdir(parents=True)
    (PROJECT / "README.md").write_text("# Shop\n")
    for decoy in (TOOLS / "recorder/decoys").glob(f"{agent}-*.md"):
        shutil.copy(decoy, PROJECT / decoy.name.removeprefix(f"{agent}-"))
    (HOME / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
    for command in ("init --quiet --initial-branch main", "add README.md", "commit --quiet --message Start"):
        subprocess.run(["git", *command.split()], cwd=PROJECT, check=True)


def record(agent: str, name: str, out: Path, installed: Path) -> int:
    """Runs inside the namespaces, whose end takes the agent and its daemons with it."""
    scenario, profile = SCENARIOS[name], PROFILES[agent]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would pass on "ignored".
    make_project(agent)
    server = Server(HOME / "mock-model.jsonl", PROJECT)
    scratch = agents.Scratch(HOME, PROJECT if scenario.trusted else HOME / "elsewhere", server.url)
    env = accounts.configure(scratch, scenario.account) | (ZELLIJ if scenario.in_zellij else {}) | {"PWD": str(PROJECT)}
    for file, settings in scenario.settings.items():
        scratch.merge_json(file, settings)
    server.start()
    command = [word.format(agents=installed) for word in profile.command + scenario.flags]
    terminal = Terminal(command, PROJECT, env, scenario.size)
    driver = Driver(agent, profile, terminal, server)
    path = out / agent / f"{name}.cast"
    try:
        if scenario.trusted and not scenario.asks_first:
            driver.start()
        for step in scenario.steps:
            step(driver)
    except Stuck as error:
        path = path.with_suffix(".stuck")
        print(f"{agent} {name}: {error}; calls: {[call['kind'] for call in driver.calls()]}", file=sys.stderr)
    driver.mark("end")
    cast.write(path, f"{agent} {name}", scenario.size, list(terminal.events))
    print(f"{path} ({terminal.now():.0f} s, {path.stat().st_size // 1000} kB)")
    return int(path.suffix == ".stuck")


def record_sealed(agent: str, name: str, out: Path, installed: Path) -> int:
    namespaces = ["unshare", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc"]
    enter = ["sh", "-ec", ENTER]
    inside = [sys.executable, str(TOOLS / "record-scenarios"), "--inside", str(installed), "--out", str(out)]
    with tempfile.TemporaryDirectory() as homes:
        command = [*namespaces, *enter, homes, str(TOOLS / "sealed"), str(HOME), *inside, agent, name]
        return subprocess.run(command, env={**os.environ, "SEALED_PATH": str(installed / "bin")}).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=TOOLS.parent / "recordings", metavar="DIR")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("agent", choices=PROFILES)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="default: all of " + ", ".join(SCENARIOS))
    args = parser.parse_args()
    if args.inside:
        return record(args.agent, args.scenarios[0], args.out, args.inside)

    known = [name for name, scenario in SCENARIOS.items() if args.agent in scenario.agents]
    if unknown := set(args.scenarios) - set(known):
        parser.error(f"{args.agent} has no scenario {min(unknown)}; it has {', '.join(known)}")
    installed, out = agents_folder().resolve(), args.out.resolve()
    if not (installed / "bin" / args.agent).exists():
        parser.error(f"run scripts/setup/agents {args.agent} first")
    if os.geteuid() != 0 or any(path.is_relative_to("/home") for path in (TOOLS, installed, out)):
        parser.error("needs root, with the checkout, the agents and --out outside /home")
    return max(record_sealed(args.agent, name, out, installed) for name in args.scenarios or known)
