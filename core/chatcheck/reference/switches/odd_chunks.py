"""Unusual but harmless ways to divide an answer into chunks."""

import itertools
from collections.abc import Iterator

from chatcheck.reference.call import DONE, Call, Json, event
from chatcheck.reference.seams import CHUNK, CHUNKS, EVENTS
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import (
    crash,
    finishes,
    has,
    merge_text,
    now_and_then,
    sibling,
    tool_calls,
)

_AZURE_ENVELOPE = {"id": "", "object": "", "created": 0, "model": ""}
_FILTER_RESULTS = {"hate": {"filtered": False, "severity": "safe"}}


def _rounds(chunks: Iterator[Json]) -> Iterator[list[Json]]:
    """The first chunk of every choice, then the second of each, and so on; usage comes last."""
    by_choice: dict[int, list[Json]] = {}
    closing = []
    for chunk in chunks:
        if chunk["choices"]:
            by_choice.setdefault(chunk["choices"][0]["index"], []).append(chunk)
        else:
            closing.append([chunk])
    for each in itertools.zip_longest(*by_choice.values()):
        yield list(filter(None, each))
    yield from closing


@switch("azure-empty-first-chunk", "common", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """The first chunk has filter results, no choices and an empty envelope."""
    results = [{"prompt_index": 0, "content_filter_results": _FILTER_RESULTS}]
    yield _AZURE_ENVELOPE | {"choices": [], "prompt_filter_results": results}
    yield from chunks


@switch("azure-chunk-without-delta", "grey", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """Filter annotations come with no delta and an empty id, also after the finish."""
    for position, chunk in enumerate(chunks):
        annotate = position == 2 or finishes(chunk)
        indexes = [choice["index"] for choice in chunk["choices"]] if annotate else []
        yield chunk
        for index in indexes:
            choice = {
                "index": index,
                "finish_reason": None,
                "content_filter_results": _FILTER_RESULTS,
            }
            yield _AZURE_ENVELOPE | {"choices": [choice]}


@switch("empty-deltas", "legal", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """There are role-only chunks, empty deltas, and empty or null content."""
    empty: list[Json] = [{}, {"content": ""}, {"content": None}]
    for position, chunk in enumerate(chunks):
        if has(chunk, "role"):
            chunk = sibling(chunk, {"role": "assistant"})
        elif chunk["choices"] and position % 4:
            yield sibling(chunk, dict(empty[position % 4 - 1]))
        yield chunk


@switch("role-on-every-chunk", "grey", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """Each delta repeats the role."""
    for choice in chunk["choices"]:
        if "delta" in choice:
            choice["delta"]["role"] = "assistant"


@switch("content-with-finish-reason", "legal", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """The last text and the finish_reason share a chunk."""
    held = next(chunks)
    for chunk in chunks:
        if finishes(chunk) and not finishes(held):
            held["choices"][0]["finish_reason"] = chunk["choices"][0]["finish_reason"]
        else:
            yield held
            held = chunk
    yield held


@switch("multi-token-chunks", "legal", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A chunk holds up to three tokens."""
    return merge_text(chunks, 3)


@switch("multi-token-chunks:several-choices", "legal", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A chunk holds a delta for each of the n choices."""
    for group in _rounds(chunks) if call.job.n > 1 else ([chunk] for chunk in chunks):
        yield group[0] | {"choices": [choice for chunk in group for choice in chunk["choices"]]}


@switch("multi-token-chunks:interleaved", "legal", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """The chunks of the n choices take turns."""
    return itertools.chain.from_iterable(_rounds(chunks)) if call.job.n > 1 else chunks


@switch("tool-delta-variants", "legal", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A whole call comes in one delta."""
    for index, run in itertools.groupby(
        chunks,
        lambda chunk: [(chunk["choices"][0]["index"], each["index"]) for each in tool_calls(chunk)],
    ):
        if not index:
            yield from run
            continue
        first, *_ = pieces = list(run)
        arguments = "".join(tool_calls(chunk)[0]["function"]["arguments"] for chunk in pieces)
        tool_calls(first)[0]["function"]["arguments"] = arguments
        first["choices"][0]["finish_reason"] = pieces[-1]["choices"][0].get("finish_reason")
        yield first


@switch("tool-delta-variants:name-later", "legal", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """A call's name comes after the first piece of its arguments, if there is one choice."""
    name, owed_after = None, False
    for chunk in chunks:
        calls = tool_calls(chunk)
        if name and (owed_after or not calls or "id" in calls[0] or finishes(chunk)):
            yield sibling(chunk, {"tool_calls": [name]})
            name = None
        owed_after = bool(name)
        if calls and "name" in calls[0]["function"] and call.job.n == 1 and not finishes(chunk):
            name = {
                "index": calls[0]["index"],
                "function": {"name": calls[0]["function"].pop("name")},
            }
        yield chunk


@switch("tool-continuation-empty-id", "common", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """Later deltas of a call carry an empty id and name."""
    for each in tool_calls(chunk):
        each.setdefault("id", "")
        each.setdefault("type", "function")
        each["function"].setdefault("name", "")


@switch("mid-stream-error-event", "legal", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Now and then a stream fails after output has begun, and says so in an event."""
    fails = now_and_then(call, "stream failure")
    for position, each in enumerate(events):
        if fails and position == 2:
            yield from [event(crash("The engine failed while generating.").payload), DONE]
            return
        yield each
