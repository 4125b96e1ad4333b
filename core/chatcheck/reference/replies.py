"""Puts finished choices into chat's shapes, whole or chunk by chunk, at a model's pace."""

import secrets
import time
from collections.abc import Iterator

from chatcheck.reference.call import Call, Json
from chatcheck.reference.job import MODEL, Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.pace import THOUGHT_COST, Pace, spend_all, whole_characters
from chatcheck.reference.tokenizer import Token, spell


def whole_reply(call: Call, job: Job, choices: list[Choice], usage: Json) -> Json:
    spend_all(call, choices)
    rendered = [
        {
            "index": index,
            "message": _message(choice),
            "logprobs": _logprobs(choice.text, job),
            "finish_reason": choice.finish,
        }
        for index, choice in enumerate(choices)
    ]
    return _envelope("chat.completion") | {"choices": rendered, "usage": usage}


def chunks(call: Call, job: Job, choices: list[Choice], usage: Json) -> Iterator[Json]:
    envelope = _envelope("chat.completion.chunk") | ({"usage": None} if job.include_usage else {})

    def chunk(index: int, delta: Json, logprobs: Json | None, finish: str | None) -> Json:
        choice = {"index": index, "delta": delta, "logprobs": logprobs, "finish_reason": finish}
        return envelope | {"choices": [choice]}

    pace = Pace(call, len(choices))
    for index, choice in enumerate(choices):
        for delta, logprobs, cost in _deltas(choice, job):
            pace.spend(cost)
            yield chunk(index, delta, logprobs, None)
        yield chunk(index, {}, None, choice.finish)
    if job.include_usage:
        yield envelope | {"choices": [], "usage": usage}


def _envelope(kind: str) -> Json:
    identity = f"chatcmpl-{secrets.token_hex(16)}"
    return {"id": identity, "object": kind, "created": int(time.time()), "model": MODEL}


def _message(choice: Choice) -> Json:
    only_thought = choice.thought and choice.finish == "stop"
    content = spell(choice.text) or (None if choice.calls or only_thought else "")
    message: Json = {"role": "assistant", "content": content, "refusal": None}
    if choice.thought:
        message["reasoning_content"] = spell(choice.thought)
    if choice.calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": spell(call.arguments)},
            }
            for call in choice.calls
        ]
    return message


def _deltas(choice: Choice, job: Job) -> Iterator[tuple[Json, Json | None, float]]:
    """Each delta, its logprobs, and how many tokens' time it takes."""
    yield {"role": "assistant", "content": None if choice.calls else ""}, None, 0
    for group in whole_characters(choice.thought):
        yield {"reasoning_content": spell(group)}, None, THOUGHT_COST
    for group in whole_characters(choice.text):
        yield {"content": spell(group)}, _logprobs(group, job), len(group)
    for index, call in enumerate(choice.calls):
        function = {"name": call.name, "arguments": ""}
        opening = {"index": index, "id": call.id, "type": "function", "function": function}
        yield {"tool_calls": [opening]}, None, 2
        for group in whole_characters(call.arguments):
            piece = {"index": index, "function": {"arguments": spell(group)}}
            yield {"tool_calls": [piece]}, None, len(group)


def _logprobs(tokens: list[Token], job: Job) -> Json | None:
    if job.top_logprobs is None:
        return None
    return {"content": logprob_entries(tokens, job), "refusal": None}


def logprob_entries(tokens: list[Token], job: Job) -> list[Json]:
    return [
        _entry(each.raw, each.logprob)
        | {
            "top_logprobs": [
                _entry(*rival)
                for rival in (each.rivals or [(each.raw, each.logprob)])[: job.top_logprobs]
            ]
        }
        for each in tokens
    ]


def _entry(raw: bytes, logprob: float) -> Json:
    return {"token": raw.decode(errors="backslashreplace"), "logprob": logprob, "bytes": list(raw)}
