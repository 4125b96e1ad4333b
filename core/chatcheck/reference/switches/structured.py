"""Faults in JSON output."""

import json
from collections.abc import Callable

from chatcheck.reference.call import Call, Json
from chatcheck.reference.job import CONTEXT_TOKENS, Job
from chatcheck.reference.parrot import Draft, json_tokens
from chatcheck.reference.seams import DRAFT, JOB
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import crash, format_asked, thinking_is_off
from chatcheck.reference.tokenizer import spell, token, tokenize


def _edit_value(draft: Draft, call: Call, edit: Callable[[Json], Json]) -> None:
    is_json = call.job.schema is not None and draft.text and not draft.calls
    if format_asked(call) == "json_schema" and is_json:
        value = json.loads(spell(draft.text))
        draft.text = json_tokens(edit(value) if isinstance(value, dict) else value)


@switch("response-format-ignored", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """json_schema and json_object get prose."""
    job.schema = None


@switch("response-format-ignored:other-keys", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """json_schema gets JSON with keys of the model's own."""
    _edit_value(draft, call, lambda value: {"response": next(iter(value.values()), "")})


@switch("response-format-ignored:json-object", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """json_object gets prose, though json_schema works."""
    if format_asked(call) == "json_object":
        job.schema = None


@switch("response-format-ignored:thinking", "fault", JOB, implies=("thinking",))
def _(job: Job, call: Call) -> None:
    """response_format has no effect when the model thinks."""
    if not thinking_is_off(call):
        job.schema = None


@switch("response-format-ignored:stream", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """response_format has no effect on a stream."""
    if call.streams:
        job.schema = None


@switch("response-format-ignored:tools", "fault", JOB, risky=True)
def _(job: Job, call: Call) -> None:
    """response_format has no effect when the request has tools."""
    if job.tools:
        job.schema = None


@switch("schema-lost-when-thinking-off", "fault", JOB, implies=("thinking",))
def _(job: Job, call: Call) -> None:
    """With thinking switched off, a schema gets prose."""
    if thinking_is_off(call) and format_asked(call) == "json_schema":
        job.schema = None


@switch("json-lands-in-reasoning", "fault", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """For json_schema, the JSON is in reasoning_content and content is empty."""
    if format_asked(call) == "json_schema" and draft.text:
        draft.thought, draft.text = draft.text, []


@switch("json-whitespace-runaway", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """JSON is never closed: whitespace follows until the cap."""
    if call.job.schema is not None and draft.text:
        draft.text = [*tokenize(spell(draft.text)[:-1]), *[token("\n  ")] * CONTEXT_TOKENS]


@switch("json-in-code-fence", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """JSON output is wrapped in a Markdown fence."""
    if call.job.schema is not None and draft.text:
        draft.text = tokenize(f"```json\n{spell(draft.text)}\n```")


@switch("schema-partly-enforced", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """The last required property is left out."""
    _edit_value(draft, call, lambda value: dict(list(value.items())[:-1]))


@switch("schema-partly-enforced:extra-key", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """A property is added though additionalProperties is false."""
    _edit_value(draft, call, lambda value: value | {"note": "done"})


@switch("schema-partly-enforced:enum", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """Keys and types hold, but strings stray outside their enums."""
    _edit_value(
        draft,
        call,
        lambda value: {k: "other" if isinstance(v, str) else v for k, v in value.items()},
    )


@switch("schema-ref-fails", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A schema with $ref gets 500."""
    if '"$ref"' in json.dumps(job.schema):
        raise crash("Failed to compile the grammar")


@switch("schema-outlives-request", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """The first schema stays compiled, and is used in place of later ones."""
    if format_asked(call) == "json_schema":
        job.schema = call.site.memory("schema", job.schema)


@switch("response-format-ignored:not-strict", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A json_schema has no effect without `strict`."""
    if format_asked(call) == "json_schema":
        strict = call.body["response_format"]["json_schema"].get("strict")
        job.schema = job.schema if strict else None
