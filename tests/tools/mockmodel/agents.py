"""Settings and variables that point each agent at the mock, skip onboarding and make it ask before acting."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .conversation import Json

KEY = "sk-ant-fake-00000000000000000000000000"
MARK = "  # mock-model"
MODEL = "mock-1"
# Inherited variables that could lead an agent to a real account or outside the scratch home.
FOREIGN = re.compile(
    r"ANTHROPIC_|CLAUDE|CODEX_|OPENAI_|COPILOT_|GH_|GITHUB_TOKEN|OPENCODE|KIMI_|PI_|GEMINI_|GOOGLE_|AIDER_|GROK_|XAI_"
    r"|QWEN_|CLINE_|KILO|CRUSH_|OMP_|\w+_API_KEY$|XDG_\w+_HOME$"
)


@dataclass
class Scratch:
    home: Path
    project: Path
    url: str

    def path(self, name: str) -> Path:
        path = self.home / name
        if not path.resolve().is_relative_to(self.home):
            raise ValueError(f"{path} leads outside the scratch home")
        return path

    def read(self, name: str) -> str:
        path = self.path(name)
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def write(self, name: str, text: str) -> None:
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8")

    def read_json(self, name: str) -> Json:
        value: Json = json.loads(re.sub(r"(?m)^//.*", "", self.read(name)) or "{}")  # Copilot writes comments.
        return value

    def merge_json(self, name: str, ours: Json, defaults: Json | None = None) -> None:
        """`ours` wins over the file, and the file over `defaults`."""
        self.write(name, json.dumps(merged((defaults or {}) | self.read_json(name), ours), indent=2))

    def merge_toml(self, name: str, ours: Json) -> None:
        """Dotted keys go first, where they belong to no table; the mark finds them on the next run."""
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}{MARK}" for key, value in ours.items()]
        self.write(name, "\n".join(lines + [line for line in self.read(name).splitlines() if not line.endswith(MARK)]))


def merged(base: Json, top: Json) -> Json:
    nested = {k: merged(base[k], v) for k, v in top.items() if isinstance(v, dict) and isinstance(base.get(k), dict)}
    return base | top | nested


def claude(scratch: Scratch) -> dict[str, str]:
    state = {
        "hasCompletedOnboarding": True,
        "hasSeenAutoDefaultNudge": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(scratch.project): {"hasTrustDialogAccepted": True}},
    }
    scratch.merge_json(".claude.json", state)
    scratch.merge_json(".claude/settings.json", {}, {"permissions": {"defaultMode": "default", "ask": ["Bash"]}})
    quiet = dict.fromkeys(("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"), "1")
    return {"ANTHROPIC_BASE_URL": scratch.url, "ANTHROPIC_API_KEY": KEY, **quiet}


def codex(scratch: Scratch) -> dict[str, str]:
    config = {
        "model_provider": "mock",
        "approval_policy": "on-request",
        "check_for_update_on_startup": False,
        "model_providers.mock.name": "Mock",
        "model_providers.mock.base_url": f"{scratch.url}/v1",
        "model_providers.mock.wire_api": "responses",
        "model_providers.mock.env_key": "MOCK_API_KEY",
        f"projects.{json.dumps(str(scratch.project), ensure_ascii=False)}.trust_level": "trusted",
    }
    scratch.merge_toml(".codex/config.toml", config)
    link_codex_package(scratch)
    return {}


def link_codex_package(scratch: Scratch) -> None:
    """Spare Codex the copy of 400 MB that it runs its daemon from, which stalls the whole machine."""
    program, installed = shutil.which("codex"), scratch.path(".codex/packages/app-server-daemon")
    if program is None or installed.exists():
        return
    for about in Path(program).resolve().parents[2].glob("codex-*/vendor/*/codex-package.json"):
        name = "{version}-{target}".format(**json.loads(about.read_text()))
        release = installed / "releases" / name
        try:
            shutil.copytree(about.parent, release, copy_function=os.link)
        except OSError:  # The home is on another file system, so Codex makes its copy.
            shutil.rmtree(installed)
        else:
            (release / "codex").symlink_to("bin/codex")
            (installed / "current").symlink_to(release)
            (installed / "auto-update-version").write_text(name)


def copilot(scratch: Scratch) -> dict[str, str]:
    scratch.merge_json(".copilot/config.json", {"trustedFolders": [str(scratch.project)]})
    provider = {"COPILOT_PROVIDER_BASE_URL": f"{scratch.url}/v1", "COPILOT_PROVIDER_API_KEY": KEY}
    return {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": MODEL, **provider}


def write_opencode_config(scratch: Scratch, name: str) -> None:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{scratch.url}/v1", "apiKey": KEY},
        "models": {MODEL: {"name": "Mock 1", "limit": {"context": 200000, "output": 8000}}},
    }
    config = {"model": f"mock/{MODEL}", "provider": {"mock": provider}}
    scratch.merge_json(name, config, {"permission": {"bash": "ask", "edit": "ask"}})


def opencode(scratch: Scratch) -> dict[str, str]:
    write_opencode_config(scratch, ".config/opencode/opencode.json")
    return {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1"}


def kimi(scratch: Scratch) -> dict[str, str]:
    config = {
        "default_model": "mock",
        "telemetry": False,
        "providers.mock.type": "openai",
        "providers.mock.base_url": f"{scratch.url}/v1",
        "providers.mock.api_key": KEY,
        "models.mock.provider": "mock",
        "models.mock.model": MODEL,
        "models.mock.max_context_size": 128000,
        "models.mock.capabilities": ["thinking", "tool_use"],
    }
    scratch.merge_toml(".kimi-code/config.toml", config)
    digest = hashlib.sha256(bytes(scratch.project)).hexdigest()[:12]
    trust = {"root": str(scratch.project), "trustedAt": 1}
    scratch.merge_json(f".kimi-code/workspace-trust/wd_{scratch.project.name}_{digest}", trust)
    return {
        "KIMI_CODE_NO_AUTO_UPDATE": "1",
        "KIMI_DISABLE_TELEMETRY": "1",
        "KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START": "0",
    }


def pi(scratch: Scratch) -> dict[str, str]:
    models = [{"id": MODEL, "reasoning": True, "contextWindow": 200000}]
    provider = {"baseUrl": f"{scratch.url}/v1", "api": "openai-completions", "apiKey": KEY, "models": models}
    scratch.merge_json(".pi/agent/models.json", {"providers": {"mock": provider}})
    scratch.merge_json(".pi/agent/settings.json", {"defaultProvider": "mock", "defaultModel": MODEL})
    return {"PI_OFFLINE": "1"}


def gemini(scratch: Scratch) -> dict[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    scratch.merge_json(".gemini/settings.json", settings)
    scratch.merge_json(".gemini/trustedFolders.json", {str(scratch.project): "TRUST_FOLDER"})
    return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": scratch.url}


def qwen(scratch: Scratch) -> dict[str, str]:
    model = {"id": MODEL, "baseUrl": f"{scratch.url}/v1", "envKey": "MOCK_API_KEY"}
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": MODEL},
        "modelProviders": {"openai": [model]},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        # Each would call the model after a turn, and be answered with that turn's script.
        "ui": {"enableFollowupSuggestions": False},
        "memory": {"enableManagedAutoMemory": False},
    }
    scratch.merge_json(".qwen/settings.json", settings, {"tools": {"approvalMode": "default", "useRipgrep": False}})
    scratch.merge_json(".qwen/trustedFolders.json", {str(scratch.project): "TRUST_FOLDER"})
    return {}


def aider(scratch: Scratch) -> dict[str, str]:
    model = f"openai/{MODEL}"
    prices = {"input_cost_per_token": 2e-6, "output_cost_per_token": 8e-6}
    metadata = {"max_input_tokens": 128000, "litellm_provider": "openai", "mode": "chat", **prices}
    scratch.merge_json(".aider.model.metadata.json", {model: metadata})
    return {
        "AIDER_OPENAI_API_BASE": f"{scratch.url}/v1",
        "AIDER_OPENAI_API_KEY": KEY,
        "AIDER_MODEL": model,
        "AIDER_EDIT_FORMAT": "diff",
        "AIDER_MAP_TOKENS": "0",
        "AIDER_ANALYTICS_DISABLE": "true",
        "AIDER_CHECK_UPDATE": "false",
        "AIDER_SHOW_RELEASE_NOTES": "false",
        "AIDER_GITIGNORE": "false",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }


def grok(scratch: Scratch) -> dict[str, str]:
    config = {
        "models.default": "mock",
        "model.mock.model": MODEL,
        "model.mock.base_url": f"{scratch.url}/v1",
        "model.mock.env_key": "MOCK_API_KEY",
        "model.mock.context_window": 128000,
        "cli.auto_update": False,
    }
    scratch.merge_toml(".grok/config.toml", config)
    return {}


def kilo(scratch: Scratch) -> dict[str, str]:
    write_opencode_config(scratch, ".config/kilo/kilo.json")
    scratch.merge_json(".config/kilo/kilo.json", {"snapshot": False})  # On a busy machine it asks whether to go on.
    return {"KILO_DISABLE_AUTOUPDATE": "1", "KILO_DISABLE_MODELS_FETCH": "1", "KILO_TELEMETRY_LEVEL": "off"}


def cline(scratch: Scratch) -> dict[str, str]:
    name = "openai-compatible"
    settings = {"provider": name, "apiKey": KEY, "model": MODEL, "baseUrl": f"{scratch.url}/v1"}
    provider = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    providers = {"version": 1, "lastUsedProvider": name, "providers": {name: provider}}
    scratch.merge_json(".cline/data/settings/providers.json", providers)
    return dict.fromkeys(("CLINE_NO_AUTO_UPDATE", "CLINE_TELEMETRY_DISABLED", "CLINE_DISABLE_CLINE_PASS_NOTICE"), "1")


def crush(scratch: Scratch) -> dict[str, str]:
    models = [{"id": MODEL, "name": "Mock 1", "context_window": 200000, "default_max_tokens": 8000}]
    provider = {"type": "openai-compat", "base_url": f"{scratch.url}/v1", "api_key": KEY, "models": models}
    chosen = {"provider": "mock", "model": MODEL}
    config = {"providers": {"mock": provider}, "models": {"large": chosen, "small": chosen}}
    scratch.merge_json(".config/crush/crush.json", config, {"options": {"data_directory": str(scratch.path(".crush"))}})
    scratch.write(".crush/init", "")  # Or it offers to describe the project.
    return {"CRUSH_DISABLE_PROVIDER_AUTO_UPDATE": "1", "CRUSH_DISABLE_METRICS": "1"}


def omp(scratch: Scratch) -> dict[str, str]:
    """Its files are YAML, of which JSON is a subset."""
    models = [{"id": MODEL, "reasoning": True, "contextWindow": 200000}]
    provider = {"baseUrl": f"{scratch.url}/v1", "api": "openai-completions", "apiKey": KEY, "models": models}
    scratch.merge_json(".omp/agent/models.yml", {"providers": {"mock": provider}})
    settings = {
        "modelRoles": {"default": f"mock/{MODEL}"},
        "startup": {"setupWizard": False, "checkUpdate": False},
        "tools": {"approvalMode": "always-ask"},
    }
    # It rewrites its own settings as YAML, so ours are a file apart.
    scratch.merge_json(".omp/mock.yml", settings)
    # It would take the mock's filler text for a loop.
    return {"PI_CONFIG_FILES": str(scratch.path(".omp/mock.yml")), "PI_NO_THINKING_LOOP_GUARD": "1"}


def configure(scratch: Scratch) -> dict[str, str]:
    """Write every agent's settings and return the environment to run them in."""
    env = {name: value for name, value in os.environ.items() if not FOREIGN.match(name)}
    env.update(HOME=str(scratch.home), PWD=str(scratch.project), MOCK_API_KEY=KEY)
    env.update(NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
    for agent in (claude, codex, copilot, opencode, kimi, pi, gemini, qwen, aider, grok, kilo, cline, crush, omp):
        env |= agent(scratch)
    return env


def stop_codex_daemon(scratch: Scratch) -> None:
    """End the daemon and its updater, if their recorded pids still run from this home."""
    for name in ("daemon-updater.pid", "daemon.pid"):
        with contextlib.suppress(OSError, ValueError, KeyError):
            pid = scratch.read_json(f".codex/app-server-daemon/{name}")["pid"]
            ps = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True, text=True)
            if ps.stdout.startswith(f"{scratch.home}/.codex/"):
                os.kill(pid, signal.SIGKILL)
