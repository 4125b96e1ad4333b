"""What the switches of several topics need."""

import itertools
import math
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from typing import NoReturn

from chatcheck.reference.call import Answered, ApiError, Call, Hangup, Json, Response, json_response
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import Draft, ToolCall
from chatcheck.reference.tokenizer import Token, spell, tokenize


def parts(body: Json) -> list[Json]:
    """The messages of a whole reply, or the deltas of a chunk."""
    return [each.get("message") or each.get("delta") or {} for each in body.get("choices") or []]


def tool_calls(body: Json) -> list[Json]:
    return [each for part in parts(body) for each in part.get("tool_calls") or []]


def has(chunk: Json, name: str) -> bool:
    return any(part.get(name) for part in parts(chunk))


def finishes(chunk: Json) -> bool:
    return any(choice.get("finish_reason") for choice in chunk["choices"])


def sibling(chunk: Json, delta: Json) -> Json:
    """Another chunk for the same choice."""
    index = chunk["choices"][0]["index"]
    choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": None}
    return chunk | {"choices": [choice]}


def merge_text(chunks: Iterator[Json], most: float) -> Iterator[Json]:
    """Join up to `most` consecutive content chunks into one."""
    for is_text, run in itertools.groupby(chunks, lambda chunk: has(chunk, "content")):
        for first in run:
            joined = 1
            while is_text and joined < most and (later := next(run, None)):
                into, added = first["choices"][0], later["choices"][0]
                into["delta"]["content"] += added["delta"]["content"]
                if into["logprobs"]:
                    into["logprobs"]["content"] += added["logprobs"]["content"]
                joined += 1
            yield first


def is_prose(draft: Draft | Choice, call: Call) -> bool:
    return not draft.calls and call.job.schema is None


def call_markup(calls: list[ToolCall]) -> list[Token]:
    written = (f'{{"name": "{each.name}", "arguments": {spell(each.arguments)}}}' for each in calls)
    return tokenize("\n".join(f"<tool_call>\n{each}\n</tool_call>" for each in written))


def listed(parent: Json, name: str) -> list[Json]:
    """The objects in a field of a request that has not been validated yet."""
    value = parent.get(name)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def format_asked(call: Call) -> object:
    wanted = call.body.get("response_format")
    return wanted.get("type") if isinstance(wanted, dict) else None


def thinking_is_off(call: Call) -> bool:
    options = call.body.get("chat_template_kwargs") or {}
    return options.get("enable_thinking") is False or call.body.get("reasoning_effort") == "none"


def count(call: Call, name: str) -> int:
    """1 the first time that this server counts `name`, then 2, and so on."""
    return next(call.site.memory(name, itertools.count(1)))


def now_and_then(call: Call, name: str) -> bool:
    """True the 2nd, 22nd, 42nd... time: soon enough for a short run, and rare in a long one."""
    return count(call, name) % 20 == 2


def is_streamed(response: Response) -> bool:
    return response.headers.get("Content-Type", "").startswith("text/event-stream")


def pieces(response: Response) -> Iterable[bytes]:
    return [response.body] if isinstance(response.body, bytes) else response.body


def html_page(status: int) -> Answered:
    title = f"{status} {HTTPStatus(status).phrase}"
    page = f"<html><head><title>{title}</title></head><body><h1>{title}</h1></body></html>"
    return Answered(Response(status, {"Content-Type": "text/html"}, page.encode()))


def no_route(call: Call) -> Answered:
    """The 404 of a server that has never heard of the path, nor of its API's error shape."""
    return Answered(json_response(ApiError(404, f"Unknown request URL: {call.path}.").payload, 404))


def crash(message: str = "Internal server error") -> ApiError:
    return ApiError(500, message)


def die(call: Call) -> NoReturn:
    call.site.stop()
    raise Hangup


def hang(call: Call) -> None:
    call.wait(math.inf)
