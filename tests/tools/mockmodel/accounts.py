"""Sign agents in to fake subscriptions, or out, in the scratch home."""

from __future__ import annotations

import base64
import json
import re
import time
from enum import Enum, auto

from . import agents
from .agents import Scratch
from .conversation import Json

YEAR = 365 * 86400
NAMES_A_MODEL = re.compile(r"_API_KEY$|_BASE_URL$|_MODEL$|^COPILOT_OFFLINE$")


class Account(Enum):
    KEY = auto()
    SUBSCRIPTION = auto()  # For Claude Code and Codex. The others keep their keys.
    NONE = auto()


def unsigned_token(claims: Json) -> str:
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims, "fake"))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def claude(scratch: Scratch) -> None:
    account = {
        "accessToken": "sk-ant-oat01-fake",
        "refreshToken": None,
        "expiresAt": int(time.time() + YEAR) * 1000,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "max",
    }
    scratch.merge_json(".claude/.credentials.json", {"claudeAiOauth": account})


def codex(scratch: Scratch) -> None:
    plan = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "fake", "chatgpt_user_id": "fake"}
    claims = {"email": "dev@example.com", "exp": int(time.time() + YEAR), "https://api.openai.com/auth": plan}
    token = unsigned_token(claims)
    tokens = {"id_token": token, "access_token": token, "refresh_token": "fake", "account_id": "fake"}
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    scratch.merge_json(".codex/auth.json", {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": now})
    # Only with its built-in provider does Codex offer a cheaper model.
    config = {
        "openai_base_url": f"{scratch.url}/v1",
        "chatgpt_base_url": f"{scratch.url}/backend-api",
        "features.enable_request_compression": False,
        "approval_policy": "on-request",
        "check_for_update_on_startup": False,
        f"projects.{json.dumps(str(scratch.project), ensure_ascii=False)}.trust_level": "trusted",
    }
    scratch.merge_toml(".codex/config.toml", config)


def sign_out(scratch: Scratch, env: dict[str, str]) -> dict[str, str]:
    for name in (".codex/config.toml", ".kimi-code/config.toml", ".grok/config.toml", ".pi/agent/models.json"):
        scratch.path(name).unlink()
    for name in (".cline/data/settings/providers.json", ".config/crush/crush.json", ".omp/agent/models.yml"):
        scratch.path(name).unlink()
    scratch.write(".omp/mock.yml", "{}")
    settings = scratch.read_json(".gemini/settings.json")
    del settings["security"]
    scratch.write(".gemini/settings.json", json.dumps(settings))
    return {name: value for name, value in env.items() if not NAMES_A_MODEL.search(name)}


def configure(scratch: Scratch, account: Account) -> dict[str, str]:
    """As `agents.configure`, with this kind of account."""
    env = agents.configure(scratch)
    if account == Account.KEY:
        return env
    # Without a key, agents also call their makers' servers. The mock is their proxy and refuses, so nothing leaves.
    env |= dict.fromkeys(("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"), scratch.url)
    if account == Account.NONE:
        return sign_out(scratch, env)
    claude(scratch)
    codex(scratch)
    del env["ANTHROPIC_API_KEY"]
    return env | {"CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{scratch.url}/oauth/token"}
