"""Puts a finished choice into a message, and that into the events of a stream."""

import base64
import copy
import hashlib
import json
import secrets
from collections.abc import Iterator

from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.job import MODEL, Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.messages.request import Request
from chatcheck.reference.pace import THOUGHT_COST, Pace
from chatcheck.reference.parrot import ToolCall
from chatcheck.reference.tokenizer import Token, retokenize, spell

_REASONS = {
    "stop": "end_turn",
    "length": "max_tokens",
    "tool_calls": "tool_use",
    "content_filter": "refusal",
}
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def error_payload(error: ApiError) -> Json:
    other = "api_error" if error.status >= 500 else "invalid_request_error"
    described: Json = {"type": _ERROR_TYPES.get(error.status, other), "message": str(error)}
    if error.code == "thread_unsupported_request":
        described["details"] = {"error_code": error.code}
    return {"type": "error", "error": described, "request_id": f"req_{secrets.token_hex(12)}"}


def finished(request: Request, job: Job, choice: Choice, usage: Json) -> Json:
    reason = _REASONS.get(choice.finish, choice.finish)
    if reason == "end_turn" and choice.stop:
        reason = "stop_sequence"
    elif (
        reason == "max_tokens" and choice.tokens < (job.cap or 0) > job.context - job.prompt_tokens
    ):
        reason = "model_context_window_exceeded"
    return {
        "id": f"msg_{secrets.token_hex(12)}",
        "type": "message",
        "role": "assistant",
        "model": MODEL,
        "content": list(_blocks(choice, hides=request.thinking.get("display") == "omitted")),
        "stop_reason": reason,
        "stop_sequence": choice.stop if reason == "stop_sequence" else None,
        "usage": _usage(usage),
    }


def _blocks(choice: Choice, *, hides: bool) -> Iterator[Json]:
    if thought := spell(choice.thought):
        signature = base64.b64encode(hashlib.sha256(thought.encode()).digest()).decode()
        yield {"type": "thinking", "thinking": "" if hides else thought, "signature": signature}
    if text := spell(choice.text):
        yield {"type": "text", "text": text}
    for call in choice.calls:
        arguments = _input(call, was_cut=choice.finish == "length")
        yield {"type": "tool_use", "id": _use_id(call), "name": call.name, "input": arguments}


def _use_id(call: ToolCall) -> str:
    return call.id.replace("call_", "toolu_", 1)


def _input(call: ToolCall, *, was_cut: bool) -> object:
    written = spell(call.arguments)
    try:
        return json.loads(written or "{}")
    except ValueError:
        return {} if was_cut else written  # a switch's damage stays in sight


def _usage(usage: Json) -> Json:
    details = usage.get("prompt_tokens_details", {})
    read, written = details.get("cached_tokens", 0), details.get("cache_write_tokens", 0)
    counts = {
        "input_tokens": usage["prompt_tokens"] - read - written,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": usage["completion_tokens"],
    }
    if thoughts := usage.get("completion_tokens_details"):
        counts["output_tokens_details"] = {"thinking_tokens": thoughts["reasoning_tokens"]}
    return counts


def steps(call: Call, message: Json, choice: Choice) -> Iterator[Json]:
    """No event shares anything with another, so that switches may edit them."""
    return map(copy.deepcopy, _steps(Pace(call), message, choice))


def _steps(pace: Pace, message: Json, choice: Choice) -> Iterator[Json]:
    ending = {name: message[name] for name in ("stop_reason", "stop_sequence")}
    so_far = message["usage"] | {"output_tokens": 0}
    so_far.pop("output_tokens_details", None)
    opening: Json = message | dict.fromkeys(ending) | {"content": [], "usage": so_far}
    yield {"type": "message_start", "message": opening}
    written = (each.arguments for each in choice.calls)
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            opened = block | {"input": {}}
            deltas = _input_deltas(pace, next(written))
        else:
            opened = block | dict.fromkeys(block.keys() & {"text", "thinking", "signature"}, "")
            deltas = _text_deltas(pace, block, choice)
        yield {"type": "content_block_start", "index": index, "content_block": opened}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _input_deltas(pace: Pace, arguments: list[Token]) -> Iterator[Json]:
    for piece in pace.pieces(arguments):
        yield {"type": "input_json_delta", "partial_json": spell(piece)}


def _text_deltas(pace: Pace, block: Json, choice: Choice) -> Iterator[Json]:
    kind = block["type"]
    tokens, cost = (choice.text, 1) if kind == "text" else (choice.thought, THOUGHT_COST)
    for piece in pace.pieces(retokenize(block.get(kind, ""), tokens), cost):
        yield {"type": f"{kind}_delta", kind: spell(piece)}
    if block.get("signature"):
        yield {"type": "signature_delta", "signature": block["signature"]}
