"""The few changes that make a logged request safe to send again."""

from chatcheck.base.language import stored
from chatcheck.exchange.surface.chat_form import objects, without
from chatcheck.invariants.shrinking import Request

CAP_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# A gateway such as LiteLLM takes these as orders to call another host, or with another key.
CREDENTIAL_FIELDS = (
    *("api_key", "api_base", "base_url", "headers", "extra_headers", "user_config"),
    *("aws_access_key_id", "aws_secret_access_key", "aws_session_token", "vertex_credentials"),
)
_RUN_BY_THE_CLIENT = (
    *("function", "custom", "namespace", "local_shell", "apply_patch"),
    *("bash_2", "text_editor_2", "computer", "memory_2"),
)
_RUN_BY_THE_SERVER = (
    *("web_search_options", "mcp_servers", "enable_search", "search_parameters"),
    *("plugins", "data_sources", "enable_code_interpreter"),
)
_STATEFUL = ("previous_response_id", "conversation", "background", "prompt")


def reason_to_hold_back(body: Request, surface: str) -> str:
    kinds = (str(tool.get("type") or "function") for tool in objects(body.get("tools")))
    asked = (body.get(name) not in (None, False, []) for name in _RUN_BY_THE_SERVER)
    if any(asked) or not all(kind.startswith(_RUN_BY_THE_CLIENT) for kind in kinds):
        return "it has a tool that the server itself would run"
    if surface == "responses" and any(map(body.get, _STATEFUL)):
        return "it rests on what a server has stored"
    return ""


def cap_of(body: Request) -> int:
    """The most tokens that it lets a choice have, or 0. To some servers, -1 means no limit."""
    caps = [body.get(name) for name in CAP_FIELDS]
    return max((int(x) for x in caps if isinstance(x, int | float) and 1 <= x < 2**63), default=0)


def with_cap(body: Request, cap_field: str, cap: int) -> Request:
    return without(body, *CAP_FIELDS) | {cap_field: cap}


def made_safe(body: Request, surface: str, cap_field: str, cap: int) -> tuple[Request, list[str]]:
    """The body to send, and what was changed."""
    safe = without(body, *CREDENTIAL_FIELDS)
    changes = ["a key or address taken out of the body"] * (len(safe) < len(body))
    if not cap_of(safe):
        safe = with_cap(safe, cap_field, cap)
        changes.append(stored("a cap of {cap:,} tokens added", cap=cap))
    # Responses stores unless it is told not to.
    if safe.get("store") or (surface == "responses" and safe.get("store") is None):
        safe["store"] = False
        changes.append("`store` turned off")
    return safe, changes
