"""What the planted faults of several sets share."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from chatcheck.reference.call import DONE, Call, Json, event
from chatcheck.reference.job import Job
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import ToolCall, json_tokens
from chatcheck.reference.seams import CHUNKS, REPLY
from chatcheck.reference.switches.registry import also
from chatcheck.reference.switches.shared import (
    crash,
)
from chatcheck.reference.tokenizer import spell


def arguments_of(each: ToolCall) -> Json | None:
    """A call's arguments, unless the cap cut them short."""
    try:
        value: Json = json.loads(spell(each.arguments))
    except ValueError:
        return None
    return value


def edit_values(choice: Choice, edit: Callable[[Any], Any]) -> None:
    """Change top-level arguments as a parser would, after the tokens were counted."""
    for each in choice.calls:
        old = arguments_of(each) or {}
        if (new := {key: edit(value) for key, value in old.items()}) != old:
            each.arguments = json_tokens(new)


def drop_calls(choice: Choice, is_lost: Callable[[Json], bool]) -> None:
    choice.calls = [
        each for each in choice.calls if (given := arguments_of(each)) is None or not is_lost(given)
    ]
    if choice.finish == "tool_calls" and not choice.calls:
        choice.finish = "stop"


def all_values(value: Any) -> Iterator[Any]:
    """A JSON value and all that it holds."""
    yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from all_values(inner)


def all_schemas(schema: Any) -> Iterator[Json]:
    """A schema and all the schemas in it."""
    if isinstance(schema, dict):
        yield schema
        inner = [schema.get("items"), schema.get("additionalProperties")]
        for name in ("properties", "$defs", "definitions"):
            inner += schema.get(name, {}).values()
        for name in ("anyOf", "oneOf", "allOf", "prefixItems"):
            inner += schema.get(name, [])
        for each in inner:
            yield from all_schemas(each)


def grammar_schemas(job: Job) -> Iterator[Json]:
    """All the schemas that go into a request's grammar."""
    yield from all_schemas(job.schema)
    for tool in job.tools if job.tool_choice != "none" else []:
        yield from all_schemas(tool.get("parameters"))


def fail_at(events: Iterator[bytes], mark: bytes, message: str) -> Iterator[bytes]:
    """End a stream with an error in place of the first event that has `mark`."""
    for each in events:
        if mark in each:
            yield from (event(crash(message).payload), DONE)
            return
        yield each


def join_batch(job: Job, call: Call) -> list[Job]:
    """Enter the running batch, and return the jobs that are in it already."""
    batch: dict[Call, Job] = call.site.memory("running batch", {})
    others = list(batch.copy().values())
    batch[call] = job
    call.cleanup.callback(batch.pop, call, None)
    return others


def leaves_batch(name: str) -> None:
    """Have requests leave the batch when generation ends, before the client can send another."""

    @also(name, REPLY)
    def _whole(reply: Json, call: Call) -> None:
        call.site.memory("running batch", {}).pop(call, None)

    @also(name, CHUNKS)
    def _streamed(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
        yield from chunks
        call.site.memory("running batch", {}).pop(call, None)
