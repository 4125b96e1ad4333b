"""Puts a finished choice into a response object, and that into the events of a stream."""

import base64
import copy
import json
import secrets
import time
from collections.abc import Iterator

from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.job import MODEL, Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.pace import THOUGHT_COST, Pace
from chatcheck.reference.parrot import ToolCall
from chatcheck.reference.replies import logprob_entries
from chatcheck.reference.responses.request import Request, Tool
from chatcheck.reference.tokenizer import Token, retokenize, spell, tokenize

_CUT_SHORT = {"length": "max_output_tokens", "content_filter": "content_filter"}
_UNFINISHED: Json = {
    "status": "in_progress",
    "output": [],
    **dict.fromkeys(["completed_at", "incomplete_details", "error", "usage"]),
}
# A response repeats these fields of its request, or their defaults.
_ECHOED: Json = {
    "instructions": None,
    "previous_response_id": None,
    "store": True,
    "background": False,
    "max_output_tokens": None,
    "max_tool_calls": None,
    "temperature": 0,
    "top_p": 1,
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "top_logprobs": 0,
    "tools": [],
    "tool_choice": "auto",
    "parallel_tool_calls": True,
    "text": {"format": {"type": "text"}},
    "reasoning": None,
    "truncation": "disabled",
    "metadata": {},
    "service_tier": "default",
    "safety_identifier": None,
    "prompt_cache_key": None,
}
_FILLED_LATER = ("content", "summary", "arguments", "input")
_ARGUMENTS = {
    "function_call": ("function_call_arguments", "arguments"),
    "custom_tool_call": ("custom_tool_call_input", "input"),
}
# For each type of part, the names of its own events and of its text's.
_PARTS = {
    "output_text": ("content_part", "output_text"),
    "reasoning_text": ("content_part", "reasoning_text"),
    "summary_text": ("reasoning_summary_part", "reasoning_summary_text"),
}


def finished(call: Call, request: Request, choice: Choice, usage: Json) -> Json:
    reason = _CUT_SHORT.get(choice.finish)
    output = list(_items(request, call.job, choice))
    if reason:
        output[-1]["status"] = "incomplete"
    return _begun(call) | {
        "status": "incomplete" if reason else "completed",
        "completed_at": None if reason else int(time.time()),
        "incomplete_details": {"reason": reason} if reason else None,
        "output": output,
        "usage": _usage(usage),
    }


def _begun(call: Call) -> Json:
    asked = {name: call.sent[name] for name in _ECHOED if call.sent.get(name) is not None}
    identity = {"id": _identity("resp"), "object": "response", "created_at": int(time.time())}
    return copy.deepcopy({**identity, "model": MODEL, **_UNFINISHED, **_ECHOED}) | asked


def _identity(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(16)}"


def _items(request: Request, job: Job, choice: Choice) -> Iterator[Json]:
    def item(prefix: str, kind: str, **fields: object) -> Json:
        return {"id": _identity(prefix), "type": kind, "status": "completed", **fields}

    if thought := spell(choice.thought):
        part: Json = {"type": "reasoning_text", "text": thought}
        reasoning = item("rs", "reasoning", summary=[], content=[part])
        if "reasoning.encrypted_content" in request.include:
            reasoning["encrypted_content"] = base64.b64encode(thought.encode()).decode()
        yield reasoning
    if (text := spell(choice.text)) or not (thought or choice.calls):
        logprobs = [] if job.top_logprobs is None else logprob_entries(choice.text, job)
        part = {"type": "output_text", "text": text, "annotations": [], "logprobs": logprobs}
        yield item("msg", "message", role="assistant", content=[part])
    for call in choice.calls:
        tool = request.tools.get(call.name, Tool(call.name, None, False))
        named = {"call_id": call.id, "name": tool.name}
        named |= {"namespace": tool.namespace} if tool.namespace else {}
        if tool.takes_text:
            yield item("ctc", "custom_tool_call", **named, input=_free_text(call))
        else:
            yield item("fc", "function_call", **named, arguments=spell(call.arguments))


def _free_text(call: ToolCall) -> str:
    try:
        return str(json.loads(spell(call.arguments))["input"])
    except (ValueError, KeyError, TypeError):  # cut short, or damaged by a switch
        return spell(call.arguments).partition(': "')[2]


def _usage(usage: Json) -> Json:
    cached = usage.get("prompt_tokens_details", {})
    return {
        "input_tokens": usage["prompt_tokens"],
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0} | cached,
        "output_tokens": usage["completion_tokens"],
        "output_tokens_details": usage.get("completion_tokens_details", {"reasoning_tokens": 0}),
        **({"total_tokens": usage["total_tokens"]} if "total_tokens" in usage else {}),
    }


def steps(call: Call, response: Json, choice: Choice) -> Iterator[Json]:
    """No event shares anything with another, or with the store, so that switches may edit them."""
    return map(copy.deepcopy, _steps(Pace(call), response, choice))


def failed_steps(call: Call, error: ApiError) -> tuple[Json, Json]:
    """The first and the last event of a stream that fails before its first item."""
    begun = _begun(call)
    failed = begun | {"status": "failed", "error": {"code": error.code, "message": str(error)}}
    return _step("created", response=begun), _step("failed", response=failed)


def _steps(pace: Pace, response: Json, choice: Choice) -> Iterator[Json]:
    opening = response | _UNFINISHED
    yield _step("created", response=opening)
    yield _step("in_progress", response=opening)
    for index, item in enumerate(response["output"]):
        at = {"item_id": item["id"], "output_index": index}
        unfilled = {name: type(item[name])() for name in _FILLED_LATER if name in item}
        opened = item | unfilled | {"status": "in_progress"}
        opened.pop("encrypted_content", None)
        yield _step("output_item.added", output_index=index, item=opened)
        if item["type"] in _ARGUMENTS:
            yield from _argument_steps(pace, item, at)
        for place, part in enumerate(item.get("summary", [])):
            yield from _part_steps(pace, part, choice.thought, at | {"summary_index": place})
        for place, part in enumerate(item.get("content", [])):
            tokens = choice.text if item["type"] == "message" else choice.thought
            yield from _part_steps(pace, part, tokens, at | {"content_index": place})
        yield _step("output_item.done", output_index=index, item=item)
    yield _step(response["status"], response=response)


def _step(name: str, /, **fields: object) -> Json:
    return {"type": f"response.{name}", **fields}


def _argument_steps(pace: Pace, item: Json, at: Json) -> Iterator[Json]:
    events, name = _ARGUMENTS[item["type"]]
    for piece in pace.pieces(tokenize(item[name])):
        yield _step(f"{events}.delta", **at, delta=spell(piece))
    yield _step(f"{events}.done", **at, name=item["name"], **{name: item[name]})


def _part_steps(pace: Pace, part: Json, tokens: list[Token], at: Json) -> Iterator[Json]:
    part_events, text_events = _PARTS[part["type"]]
    is_answer = part["type"] == "output_text"

    def logprobs(start: int, end: int | None) -> Json:
        return {"logprobs": part["logprobs"][start:end]} if "logprobs" in part else {}

    yield _step(f"{part_events}.added", **at, part=part | {"text": ""} | logprobs(0, 0))
    sent = 0
    for piece in pace.pieces(retokenize(part["text"], tokens), 1 if is_answer else THOUGHT_COST):
        delta = {"delta": spell(piece), **logprobs(sent, sent + len(piece))}
        sent += len(piece)
        yield _step(f"{text_events}.delta", **at, **delta)
    yield _step(f"{text_events}.done", **at, text=part["text"], **logprobs(0, None))
    yield _step(f"{part_events}.done", **at, part=part)
