"""The shape of calls, and what tool_choice promises."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from chatcheck.exchange import Exchange
from chatcheck.exchange.reply import parse_json
from chatcheck.exchange.surface.chat_form import objects
from chatcheck.invariants import advice, symptoms
from chatcheck.invariants.definition import CHAT, Problems, invariant
from chatcheck.invariants.reading import (
    is_answer,
    mode,
    off_schema,
    pieces,
)
from chatcheck.outcome import Outcome

_BROKEN_JSON_CALL = re.compile(r'\{\s*"name".*</tool_call>', re.DOTALL)
_MOST_TAGS = 64


def offered(reply: Exchange) -> dict[str, dict[str, Any]]:
    """The functions of the request, by name."""
    functions = (tool.get("function") for tool in reply.request.get("tools") or [])
    return {function["name"]: function for function in functions if function}


def choice_of(reply: Exchange) -> str:
    """`auto`, `none`, `required` or `named`."""
    choice = reply.request.get("tool_choice") or "auto"
    if isinstance(choice, str):
        return choice
    return str(choice["allowed_tools"]["mode"]) if "allowed_tools" in choice else "named"


def _allowed(reply: Exchange) -> set[str]:
    choice = reply.request.get("tool_choice")
    tools = choice.get("allowed_tools", {}).get("tools", []) if isinstance(choice, dict) else []
    return {tool.get("function", {}).get("name") for tool in tools}


def _has_tools(reply: Exchange) -> bool:
    return is_answer(reply) and bool(offered(reply))


def _calls(reply: Exchange) -> bool:
    return _has_tools(reply) and bool(reply.tool_calls) and not reply.cut_off


def _chooses(*choices: str) -> Callable[[Exchange], bool]:
    return lambda reply: _has_tools(reply) and choice_of(reply) in choices


@invariant("OpenAI's tool call", _calls)
def follow_the_schema(reply: Exchange) -> Problems:
    yield from off_schema(reply, "tool_calls")
    ids = [call.id for call in reply.tool_calls if call.id]
    if reply.stream and len(ids) < len(reply.tool_calls):
        yield "A tool call has no id in a stream"
    if len(set(ids)) < len(ids):
        yield f"Tool calls share an id {mode(reply)}", ids
    for call in reply.tool_calls:
        if call.name not in offered(reply):
            yield f"A call names a tool that wasn't offered {mode(reply)}", call.name
        if (sent := call.function.arguments) and not isinstance(call.arguments, dict):
            yield f"Tool arguments are not a JSON object {mode(reply)}", sent


@invariant("the types of the tool's schema", lambda r: _has_tools(r) and r.tool_calls)
def have_typed_arguments(reply: Exchange) -> Problems:
    for call in reply.tool_calls:
        schema = offered(reply).get(call.name, {}).get("parameters") or {}
        for name, value in _spelled_out(call.arguments, schema):
            yield f"The argument `{name}` arrives as a string, not its type, {mode(reply)}", value


def _spelled_out(arguments: object, schema: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The arguments whose string spells the value of another type that the schema wants."""
    for name, value in arguments.items() if isinstance(arguments, dict) else []:
        if isinstance(value, str) and isinstance(
            parse_json(value.lower()), int | float | dict | list
        ):
            own = {**schema, "required": [], "additionalProperties": True}
            meant = (
                parse_json(value) if parse_json(value) is not None else parse_json(value.lower())
            )
            if symptoms.breach_of(own, {name: value}) and not symptoms.breach_of(
                own, {name: meant}
            ):
                yield name, value


@invariant("an id that the conversation doesn't hold yet", _calls)
def have_new_ids(reply: Exchange) -> Problems:
    earlier = {message.get("tool_call_id") for message in reply.request["messages"]}
    for call in reply.tool_calls:
        if call.id and call.id in earlier:
            yield "A call's id repeats that of an earlier call in the conversation", call.id


def _breaches(reply: Exchange, *, strict: bool) -> Iterator[str]:
    for call in reply.tool_calls:
        function = offered(reply).get(call.name, {})
        is_object = isinstance(call.arguments, dict)
        if (
            is_object
            and bool(function.get("strict")) is strict
            and not any(_spelled_out(call.arguments, function.get("parameters") or {}))
        ):
            yield from filter(
                None, [symptoms.breach_of(function.get("parameters") or {}, call.arguments)]
            )


@invariant("arguments that conform", _calls)
def keep_a_strict_schema(reply: Exchange) -> Problems:
    for breach in _breaches(reply, strict=True):
        yield f"A strict tool's arguments break its schema {mode(reply)}", breach


@invariant("arguments that conform", _calls, Outcome.WARN)
def keep_their_schema(reply: Exchange) -> Problems:
    for breach in _breaches(reply, strict=False):
        yield f"The model or the parser breaks a tool's schema {mode(reply)}", breach


def _streams_numbered_calls(reply: Exchange) -> bool:
    numbered = all(call.index is not None for call in reply.tool_calls)
    return _calls(reply) and bool(reply.stream) and numbered


@invariant("an index, id and name a call", _streams_numbered_calls, surfaces=CHAT)
def deltas_can_be_joined(reply: Exchange) -> Problems:
    for choice, deltas in zip(reply.reply.choices, pieces(reply), strict=False):
        calls = choice.message.tool_calls
        indexes = [call.index or 0 for call in calls]
        if sorted(indexes) != list(range(len(indexes))):
            yield "Streamed tool calls don't have the indexes 0, 1, 2...", indexes
            return
        parts = [part for piece in deltas for part in piece.delta.tool_calls]
        for call in calls:
            own = [part for part in parts if part.index == call.index]
            if len({part.id for part in own if part.id}) > 1:
                yield "A tool call's id changes from delta to delta"
            if (joined := "".join(part.name for part in own)) != call.name:
                yield "A tool call's name is repeated in later deltas", joined


@invariant("`tool_calls` with calls, and only then", _has_tools, surfaces=("chat", "messages"))
def match_the_finish_reason(reply: Exchange) -> Problems:
    is_free = choice_of(reply) == "auto" and not _allowed(reply)
    for choice in reply.reply.choices:
        calls = choice.message.tool_calls
        # OpenAI ends a forced call with `stop`.
        if calls and choice.finish_reason == "stop" and is_free:
            yield f"A tool call ends with `stop`, not `tool_calls`, {mode(reply)}"
        if not calls and choice.finish_reason == "tool_calls":
            yield f"finish_reason is `tool_calls`, but there is no call, {mode(reply)}"


_may_call = _chooses("auto", "required", "named")


@invariant(
    "the call in tool_calls", lambda r: _may_call(r) and not r.cut_off, advice=advice.TOOL_PARSER
)
def are_parsed(reply: Exchange) -> Problems:
    if _is_miswritten(reply):
        return
    data, silent = parse_json(reply.text), not (reply.tool_calls or reply.text.strip())
    is_call = isinstance(data, dict) and set(data) & {"arguments", "parameters"}
    if found := _markup(reply.text, reply):
        yield f"Raw tool-call markup is in the content {mode(reply)}", found
    elif is_call and str(data.get("name")) in offered(reply) and not reply.tool_calls:
        yield f"A tool call is left as JSON in the content {mode(reply)}", reply.text
    elif silent and (found := _markup(reply.reasoning, reply)):
        yield f"A tool call is left as markup in the reasoning {mode(reply)}", found


@invariant("part of a call, or no content", lambda r: _may_call(r) and r.cut_off, Outcome.WARN)
def are_parsed_when_cut(reply: Exchange) -> Problems:
    if (found := _markup(reply.text, reply)) and not _is_miswritten(reply):
        yield f"A call cut short by the cap is left as markup {mode(reply)}", found


@invariant("a call, to the named tool if one is named", _chooses("required", "named"))
def can_be_forced(reply: Exchange) -> Problems:
    if reply.choice.message.refusal:
        return
    named = choice_of(reply) == "named"
    choice = "A named tool_choice" if named else "tool_choice `required`"
    called = [call.name for call in reply.tool_calls]
    if not called and not reply.cut_off and not reply.request.get("stop"):
        yield f"{choice} is ignored {mode(reply)}", reply.text
    elif not called and symptoms.fewest_tokens(reply.text) >= 48 and not _markup(reply.text, reply):
        yield f"{choice} gives prose until the cap {mode(reply)}", reply.text
    elif named and set(called) & set(offered(reply)) - {
        reply.request["tool_choice"]["function"]["name"]
    }:
        yield f"{choice} calls another tool", called


@invariant("text, and no call", _chooses("none"))
def can_be_forbidden(reply: Exchange) -> Problems:
    if reply.tool_calls:
        yield f"tool_choice `none` is ignored {mode(reply)}"


@invariant("text, and no call", _chooses("none"), advice=advice.HIDE_TOOLS)
def leave_no_markup_when_forbidden(reply: Exchange) -> Problems:
    if found := _markup(reply.text, reply):
        yield f"With tool_choice `none`, call markup is the answer {mode(reply)}", found


@invariant("only the allowed tools", lambda r: _calls(r) and _allowed(r))
def can_be_limited_to_some(reply: Exchange) -> Problems:
    if others := {call.name for call in reply.tool_calls} & set(offered(reply)) - _allowed(reply):
        yield f"allowed_tools is ignored {mode(reply)}", sorted(others)


@invariant("one call", lambda r: _has_tools(r) and r.request.get("parallel_tool_calls") is False)
def can_be_limited_to_one(reply: Exchange) -> Problems:
    if len(reply.tool_calls) > 1:
        yield f"parallel_tool_calls false is ignored {mode(reply)}", len(reply.tool_calls)


def _is_miswritten(reply: Exchange) -> bool:
    """Whether the model wrote a call so wrongly that no parser could take it from the text."""
    text, tools = reply.text, offered(reply)
    for start in [0, *(found.end() for found in symptoms.CALL_MARKUP.finditer(text))][:_MOST_TAGS]:
        written = text[start:].lstrip()
        try:
            value = json.JSONDecoder().raw_decode(written)[0]
        except (ValueError, RecursionError):
            # With a tag missing, it may be what a parser has left of a sound call.
            if text[:start].endswith("<tool_call>") and _BROKEN_JSON_CALL.match(written):
                return True
            continue
        for call in objects(value if isinstance(value, list) else [value]):
            arguments = call.get("arguments", call.get("parameters"))
            is_call = "name" in call and (start > 0 or arguments is not None)
            if is_call and not (str(call["name"]) in tools and isinstance(arguments, dict)):
                return True
    return False


def _markup(text: str, reply: Exchange) -> str:
    return symptoms.unquoted(symptoms.CALL_MARKUP, text, reply)
