"""Faults in the tool calls that come back."""

import json
import math
import re
import secrets
from collections.abc import Callable, Iterator
from typing import Any

from chatcheck.reference.call import Call, Json
from chatcheck.reference.limits import Choice
from chatcheck.reference.parrot import Draft, json_tokens
from chatcheck.reference.seams import BODY, CHOICE, CHUNK, CHUNKS, DRAFT, REPLY
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import call_markup, merge_text, tool_calls
from chatcheck.reference.tokenizer import spell, token, tokenize


def _edit_arguments(draft: Draft, edit: Callable[[Any], str]) -> None:
    for each in draft.calls:
        each.arguments = tokenize(edit(json.loads(spell(each.arguments))))


def _stringify(draft: Draft, call: Call, chosen: Callable[[Json, Any], bool]) -> None:
    """Turn the arguments that `chosen` picks, by schema and value, into strings."""
    for each in draft.calls:
        tool = next(tool for tool in call.job.tools if tool["name"] == each.name)
        schemas = (tool.get("parameters") or {}).get("properties", {})
        each.arguments = json_tokens(
            {
                name: json.dumps(value) if chosen(schemas.get(name, {}), value) else value
                for name, value in json.loads(spell(each.arguments)).items()
            }
        )


@switch("tool-args-object", "fault", REPLY)
def _(reply: Json, call: Call) -> None:
    """`arguments` is a JSON object, not a string that holds one."""
    for choice in reply["choices"]:
        if choice["finish_reason"] != "length":
            for each in choice["message"].get("tool_calls", []):
                each["function"]["arguments"] = json.loads(each["function"]["arguments"])


@switch("tool-args-double-encoded", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """`arguments` is JSON-encoded twice."""
    _edit_arguments(draft, lambda value: json.dumps(json.dumps(value)))


@switch("tool-args-not-json", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """`arguments` is a Python repr, with single quotes."""
    _edit_arguments(draft, repr)


@switch("tool-arg-type-wrong", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """An object for an anyOf parameter arrives as a string."""
    _stringify(draft, call, lambda schema, value: isinstance(value, dict) and "anyOf" in schema)


@switch("tool-arg-type-wrong:number", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """A numeric argument arrives as a string."""
    _stringify(draft, call, lambda schema, value: type(value) in (int, float))


@switch("tool-name-mangled", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """The function's name has a `functions.` prefix."""
    for each in draft.calls:
        each.name = f"functions.{each.name}"


@switch("tool-type-missing", "fault", BODY)
def _(body: Json, call: Call) -> None:
    """Tool calls have no `type`."""
    for each in tool_calls(body):
        each.pop("type", None)


@switch("tool-id-missing", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """Streamed calls have no id."""
    for each in tool_calls(chunk):
        each.pop("id", None)


@switch("tool-id-missing:non-stream", "fault", REPLY)
def _(reply: Json, call: Call) -> None:
    """The calls of a whole reply have an empty id."""
    for each in tool_calls(reply):
        each["id"] = ""


@switch("tool-ids-duplicated", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """The calls of one reply share an id."""
    for each in draft.calls:
        each.id = draft.calls[0].id


@switch("tool-id-changes", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """Each delta of a call has a new id."""
    for each in tool_calls(chunk):
        each["id"] = f"call_{secrets.token_hex(12)}"


@switch("tool-index-missing", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """Tool deltas have no `index`."""
    for each in tool_calls(chunk):
        each.pop("index", None)


@switch("tool-index-always-zero", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """Every streamed call has index 0, so arguments merge."""
    for each in tool_calls(chunk):
        each["index"] = 0


@switch("tool-index-starts-at-one", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """Streamed calls are numbered from 1."""
    for each in tool_calls(chunk):
        each["index"] += 1


@switch("tool-name-repeated", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """Each delta repeats the name, which clients then join."""
    for each in tool_calls(chunk):
        call.notes["name"] = each["function"].setdefault("name", call.notes.get("name"))


@switch("tool-finish-stop", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """When the model chooses a tool, finish_reason is `stop`."""
    if choice.finish == "tool_calls" and call.job.tool_choice == "auto":
        choice.finish = "stop"


@switch("tool-finish-stop:stream", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """When the model chooses a tool in a stream, finish_reason is `stop`."""
    if choice.finish == "tool_calls" and call.job.tool_choice == "auto" and call.streams:
        choice.finish = "stop"


@switch("tool-args-stream-incomplete", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A stream loses the last piece of nested arguments."""
    for each in choice.calls:
        if call.streams and re.search(r'": [\[{]', spell(each.arguments)):
            each.arguments = each.arguments[:-1]


@switch("tool-args-stream-incomplete:interval", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A stream loses the piece of the arguments that came with the name."""
    for each in choice.calls:
        if call.streams and len(each.arguments) > 1:
            each.arguments = each.arguments[1:]


@switch("tool-args-stream-repeated", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """After the pieces, a stream sends the whole arguments again."""
    for each in choice.calls:
        if call.streams:
            each.arguments = [*each.arguments, token(spell(each.arguments))]


@switch("tool-empty-args-dropped", "grey", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """For a tool with no parameters, a stream never sends `{}`."""
    for each in choice.calls:
        if call.streams and spell(each.arguments) == "{}":
            each.arguments = []


@switch("tool-markup-in-content", "fault", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """With thinking on, a call arrives as raw markup in content."""
    if draft.thought and draft.calls:
        draft.text, draft.calls = call_markup(draft.calls), []


@switch("tool-markup-in-content:no-parser", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """Every call arrives as raw markup in content, even a forced one."""
    if draft.calls:
        draft.text, draft.calls = call_markup(draft.calls), []


@switch("tool-markup-in-content:cut-short", "grey", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A call cut short by the cap arrives as raw markup in content."""
    if choice.calls and choice.finish == "length":
        markup = spell(call_markup(choice.calls)).removesuffix("}\n</tool_call>")
        choice.text, choice.calls = tokenize(markup), []


@switch("tool-call-in-reasoning", "fault", DRAFT, implies=("thinking",))
def _(draft: Draft, call: Call) -> None:
    """With thinking on, a call arrives as markup in the thought, with no content."""
    if draft.thought and draft.calls:
        draft.thought, draft.calls = [*draft.thought, *call_markup(draft.calls)], []


@switch("tool-call-lost-in-stream", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A streamed call is lost: the reply is empty and ends with `stop`."""
    if call.streams and choice.calls:
        choice.calls, choice.finish = [], "stop"


@switch("tool-args-echoed-in-content", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """After an earlier call in the history, a stream repeats argument values in content."""
    if call.streams and draft.calls and any(turn.calls for turn in call.job.turns):
        values = [v for each in draft.calls for v in json.loads(spell(each.arguments)).values()]
        draft.text = tokenize("\n".join(map(str, values)))


@switch("tools-disable-streaming", "fault", CHUNKS)
def _(chunks: Iterator[Json], call: Call) -> Iterator[Json]:
    """With tools in the request, a prose answer comes in one block."""
    return merge_text(chunks, math.inf) if call.job.tools else chunks


@switch("tool-call-lost-in-stream:second", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A stream has only the first of several calls."""
    if call.streams:
        del choice.calls[1:]


@switch("tool-markup-in-content:bare-json", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """Unless it is forced, a call arrives as bare JSON in content."""
    if draft.calls and call.job.tool_choice == "auto":
        first = draft.calls[0]
        draft.text = json_tokens(
            {"name": first.name, "parameters": json.loads(spell(first.arguments))}
        )
        draft.calls = []


@switch("tool-arg-type-wrong:boolean", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """A boolean argument arrives as a string."""
    _stringify(draft, call, lambda schema, value: isinstance(value, bool))


@switch("tool-args-stream-incomplete:spaces", "fault", CHUNK)
def _(chunk: Json, call: Call) -> None:
    """Each piece of streamed arguments is trimmed, so strings lose their spaces."""
    for each in tool_calls(chunk):
        each["function"]["arguments"] = each["function"]["arguments"].strip()
