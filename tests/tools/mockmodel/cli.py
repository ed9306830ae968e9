"""Run a command whose agents talk to a scripted model on loopback.

CMD runs in the project folder with HOME set to the scratch home, where each agent gets a fake key,
skips onboarding, trusts the project and asks before shell commands (Pi never asks).
Sessions and other settings there are kept. The exit status is CMD's.

When a call ends it is appended to HOME/mock-model.jsonl, with its full prompt and usage.
Use one home per concurrent run. Codex starts a daemon in it,
which is killed when CMD ends because it would keep using this run's port.
"""

from __future__ import annotations

import argparse
import os
import pwd
import signal
import subprocess
import sys
from pathlib import Path

from . import accounts, agents, script
from .server import Server


def run(command: list[str], project: Path, env: dict[str, str]) -> int:
    signal.signal(signal.SIGINT, lambda *_: None)  # The terminal sends Ctrl-C to CMD too.
    try:
        child = subprocess.Popen(command, cwd=project, env=env)
    except OSError as error:
        print(f"mock-model: {error}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
    for forwarded in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(forwarded, lambda number, _: child.send_signal(number))
    status = child.wait()
    return status if status >= 0 else 128 - status


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=script.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--home", type=Path, required=True, metavar="DIR", help="scratch home, created if missing")
    parser.add_argument("--project", type=Path, required=True, metavar="DIR", help="folder to trust and run CMD in")
    parser.add_argument("--signed-in", action="store_true", help="give Claude Code and Codex fake subscriptions")
    parser.add_argument("command", nargs="+", metavar="CMD")
    args = parser.parse_args()
    home, project = args.home.resolve(), args.project.resolve()
    real_home = Path(pwd.getpwuid(os.getuid()).pw_dir).resolve()
    if home == real_home or (home.exists() and real_home.exists() and home.samefile(real_home)):
        parser.error(f"{home} is your real home; give a scratch folder")

    server = Server(home / "mock-model.jsonl", project)
    scratch = agents.Scratch(home, project, server.url)
    try:
        project.mkdir(parents=True, exist_ok=True)
        env = accounts.configure(scratch, accounts.Account.SUBSCRIPTION if args.signed_in else accounts.Account.KEY)
    except (OSError, ValueError) as error:
        parser.error(f"cannot prepare {home}: {error}")
    server.start()
    status = run(args.command, project, env)
    agents.stop_codex_daemon(scratch)
    return status
