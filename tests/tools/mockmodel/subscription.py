"""What the servers of a subscription answer when they turn a prompt down, or are about to."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from .conversation import Json, Refusal, Window
from .protocols import anthropic, gemini, responses

RESETS_IN = 2 * 3600
NEARLY_ALL = 95  # Percent of the five-hour window.
WARNS_FROM = 90


@dataclass
class Response:
    status: int
    body: Json  # With status 200, the one event of a stream.
    headers: dict[str, str] = field(default_factory=dict)


def account_call(path: str, port: int) -> Response | None:
    """Codex looks up its workspace as it starts, and tries to renew a sign-in that was refused."""
    routing = {"workspace_backend_origin": f"https://127.0.0.1:{port}", "account_routing_override": "NO_CONSTRAINT"}
    return {
        "/backend-api/wham/accounts/check": Response(200, {"accounts": [{"id": "fake", **routing}]}),
        "/oauth/token": Response(401, {"error": {"code": "refresh_token_expired"}}),
    }.get(path)


def reset_time() -> int:
    return int(time.time()) + RESETS_IN


def claude_window(status: str, percent: int, reset: int, **more: str) -> dict[str, str]:
    window = {"status": status, "reset": reset, "representative-claim": "five_hour"}
    window |= {"5h-status": status, "5h-utilization": percent / 100, "5h-reset": reset}
    window |= {name.replace("_", "-"): value for name, value in more.items()}
    return {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in window.items()}


def codex_window(percent: int, reset: int) -> dict[str, str]:
    window = {"used-percent": percent, "window-minutes": 300, "reset-at": reset}
    return {f"x-codex-primary-{name}": str(value) for name, value in window.items()}


def usage_headers(api: str, window: Window) -> dict[str, str]:
    """Headers for an ordinary answer. The other APIs have none."""
    if api == anthropic.NAME and window.percent < WARNS_FROM:
        return claude_window("allowed", window.percent, window.reset)
    if api == anthropic.NAME:
        warning = {"anthropic-ratelimit-unified-5h-surpassed-threshold": str(WARNS_FROM / 100)}
        return claude_window("allowed_warning", window.percent, window.reset) | warning
    return codex_window(window.percent, window.reset) if api == responses.NAME else {}


def anthropic_refusal(refusal: Refusal, reset: int) -> Response:
    def error(kind: str, message: str) -> Json:
        return {"type": "error", "error": {"type": kind, "message": message}}

    limited = error("rate_limit_error", "This request would exceed your account's rate limit.")
    overage = {"overage_status": "rejected", "overage_disabled_reason": "out_of_credits"}
    no_credit = claude_window("rejected", 100, reset, **overage)
    return {
        Refusal.QUOTA: Response(429, limited, claude_window("rejected", 100, reset)),
        Refusal.CREDIT: Response(429, limited, no_credit),
        Refusal.CAPACITY: Response(529, error("overloaded_error", "Overloaded")),
        Refusal.EXPIRED: Response(401, error("authentication_error", "OAuth token has expired.")),
    }[refusal]


def responses_refusal(refusal: Refusal, reset: int) -> Response:
    spent = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": reset}
    no_credit = {"x-codex-rate-limit-reached-type": "workspace_member_credits_depleted"}
    overloaded = {"id": "resp_0", "error": {"code": "server_is_overloaded", "message": "Overloaded"}}
    return {
        Refusal.QUOTA: Response(429, {"error": spent}, codex_window(100, reset)),
        Refusal.CREDIT: Response(429, {"error": {"type": "usage_limit_reached", "plan_type": "team"}}, no_credit),
        Refusal.CAPACITY: Response(200, {"type": "response.failed", "response": overloaded}),
        Refusal.EXPIRED: Response(401, {"error": {"code": "token_expired", "message": "Your token has expired."}}),
    }[refusal]


def gemini_refusal(refusal: Refusal) -> Response:
    def error(code: int, status: str, message: str, *details: Json) -> Response:
        return Response(code, {"error": {"code": code, "status": status, "message": message, "details": details}})

    def reason(name: str) -> Json:
        return {
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "domain": "cloudcode-pa.googleapis.com",
            "reason": name,
        }

    daily = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}
    spent = "RESOURCE_EXHAUSTED"
    return {
        Refusal.QUOTA: error(429, spent, "You have used today's quota.", daily),
        Refusal.CREDIT: error(429, spent, "Your credits are spent.", reason("INSUFFICIENT_G1_CREDITS_BALANCE")),
        Refusal.CAPACITY: error(429, spent, "The model is at capacity.", reason("MODEL_CAPACITY_EXHAUSTED")),
        Refusal.EXPIRED: error(401, "UNAUTHENTICATED", "Your sign-in has expired."),
    }[refusal]


def chat_refusal(refusal: Refusal) -> Response:
    def error(code: str, message: str) -> Json:
        return {"error": {"type": code, "code": code, "message": message}}

    later = {"retry-after": str(RESETS_IN)}
    return {
        Refusal.QUOTA: Response(429, error("usage_limit_reached", "The usage limit has been reached."), later),
        Refusal.CREDIT: Response(402, error("insufficient_quota", "Your credits are spent.")),
        Refusal.CAPACITY: Response(503, error("server_is_overloaded", "The model is at capacity.")),
        Refusal.EXPIRED: Response(401, error("token_expired", "Your sign-in has expired.")),
    }[refusal]


def refuse(api: str, refusal: Refusal, window: Window | None) -> Response:
    if subscribed := {anthropic.NAME: anthropic_refusal, responses.NAME: responses_refusal}.get(api):
        return subscribed(refusal, window.reset if window else reset_time())
    return gemini_refusal(refusal) if api == gemini.NAME else chat_refusal(refusal)
