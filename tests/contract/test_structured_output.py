import functools

import pytest

from chatcheck.api_client.quirks import TEMPLATE_SWITCH_OFF
from chatcheck.invariants import structured
from chatcheck.outcome import (
    expect,
    require,
)
from chatcheck.probing import (
    holds,
    in_both_modes,
    prompt,
    prompt_growth,
    prompts,
    report,
    server_checks,
)

pytestmark = server_checks("contract", feature="json_schema")

JSON_OBJECT = {"type": "json_object"}


def expect_json(replies):
    holds(structured.format_is_enforced, replies)
    require(any(r.ok and not r.cut_off for r in replies), "The cap cut off every JSON reply")


def ask_for_json(chat, response_format, **fields):
    """The reply, with more room only if it was on its way to being JSON."""
    fields |= {"prompt": prompt("json"), "response_format": response_format}
    reply = chat(**fields)
    return reply if structured.format_is_enforced.faults(reply) else chat.finished(**fields)


def require_working_schema(chat):
    faults = structured.format_is_enforced.faults(ask_for_json(chat, prompts.json_schema("label")))
    require(not faults, "Blocked by another finding: even a flat schema isn't enforced")


@pytest.mark.feature("json_object")
@report("microsoft/foundry-local/issues/1042")
def test_json_object_gives_json(chat):
    """response_format json_object gives a JSON object, or a clean refusal. Callers parse it
    without looking."""
    replies = in_both_modes(functools.partial(ask_for_json, chat, JSON_OBJECT))
    # A capable model writes JSON when asked, enforced or not. This prompt invites prose.
    tempted = chat(prompts.prompt("about_json"), response_format=JSON_OBJECT, answer_tokens=8)
    expect_json([*replies, tempted])


def test_json_schema_is_enforced(chat):
    """Output conforms to a json_schema, or the request is cleanly refused. The prompt doesn't
    name the keys, so only enforcement can produce them."""
    expect_json(in_both_modes(functools.partial(ask_for_json, chat, prompts.json_schema("label"))))


@pytest.mark.slow
@pytest.mark.surface("chat", "responses")
def test_json_schema_counts_without_strict(chat):
    """Without `strict`, a schema is still enforced or shown to the model. Most clients leave that
    flag out."""
    require_working_schema(chat)
    loose = prompts.json_schema("label")
    del loose["json_schema"]["strict"]
    if faults := structured.format_is_enforced.faults(reply := ask_for_json(chat, loose)):
        unseen = prompt_growth.counts_alike(reply, chat.given(prompt("json"), max_tokens=2))
        require(unseen, "The model may have been shown the schema, and didn't follow it")
    expect(not faults, "A json_schema without `strict` is ignored", reply, actual=reply.text)


def test_nested_json_schema_is_enforced(chat):
    """A second schema, with a $ref, is enforced as well. pydantic writes one for every nested
    model."""
    require_working_schema(chat)
    expect_json([ask_for_json(chat, prompts.json_schema("parcel"))])


@pytest.mark.slow
@pytest.mark.risky  # it has crashed llama.cpp b5649
def test_json_schema_holds_with_tools(chat, tools):
    """A schema still holds when tools are on offer. Agents ask for a typed answer that way."""
    require_working_schema(chat)
    reply = ask_for_json(chat, prompts.json_schema("label"), tools=[prompts.tool("get_time")])
    require(not reply.tool_calls, "The model called the tool instead of answering")
    expect_json([reply])


@pytest.mark.feature("reasoning")
@report("ollama/ollama/issues/14850")
def test_json_schema_holds_with_thinking_on_and_off(chat):
    """A schema holds whether or not the model thinks. The grammar starts where the thoughts end,
    and servers misplace that point."""
    require_working_schema(chat)
    schema = prompts.json_schema("label")
    on = chat.thinking(prompt("short"), response_format=schema)  # it takes the least thought
    expect_json([on, chat.attempt(prompt("json"), response_format=schema, **TEMPLATE_SWITCH_OFF)])
