import functools

import pytest

from chatcheck.api_client.agent import own_message
from chatcheck.invariants import tool_calls
from chatcheck.invariants.reading import mode
from chatcheck.outcome import (
    prefer,
    require,
)
from chatcheck.probing import (
    audit,
    calls_of,
    expect_alike,
    expect_none,
    holds,
    in_both_modes,
    no_call,
    prompt,
    prompts,
    report,
    server_checks,
)

pytestmark = server_checks("contract", feature="tools")


@pytest.mark.parametrize(
    ("question", "name"),
    [("weather", "get_weather"), ("booking", "book_table")],
    ids=["flat", "nested"],
)
@report("vllm-project/vllm/issues/21046")
def test_streamed_call_equals_plain_call(chat, tools, question, name):
    """A streamed call adds up to the call of the plain reply. Streaming has a parser of its own,
    and agents stream."""

    def describe(_, streamed):
        if not streamed.tool_calls:
            return "A tool call is lost in a stream"
        return "A streamed call's arguments are incomplete, or differ from the plain call's"

    expect_alike(chat, functools.partial(tools.call, prompt(question), name), calls_of, describe)


@pytest.mark.feature("parallel tool calls")
def test_stream_keeps_every_call(chat, tools):
    """A stream has as many calls as the plain reply. Its parser may stop after the first."""

    def describe(plain, streamed):
        fewer = 0 < len(streamed.tool_calls) < len(plain.tool_calls)
        return "A stream loses all but the first of several calls" * fewer

    ask = functools.partial(tools.several_calls, parallel_tool_calls=True)
    expect_alike(chat, ask, lambda reply: len(reply.tool_calls), describe)


@report("vllm-project/vllm/pull/36032")
def test_arguments_have_their_types(tools):
    """Numbers, booleans, lists and objects arrive as such, not spelled out in strings. The tool's
    own validation rejects those."""
    replies = in_both_modes(functools.partial(tools.call, prompt("booking"), "book_table"))
    holds(tool_calls.have_typed_arguments, replies)


@report("vllm-project/vllm/issues/28806")
def test_call_without_parameters_has_empty_arguments(tools):
    """A tool with no parameters gets the arguments `{}`. Clients decode them as JSON regardless."""
    replies = in_both_modes(functools.partial(tools.call, prompt("ping"), "ping"))
    for reply in (reply for reply in replies if reply.tool_calls):
        sent = reply.tool_calls[0].function.arguments
        message = f"A call with no parameters has no arguments {mode(reply)}"
        prefer(sent not in ("", None), message, reply, expected="{}", actual="nothing")


@report("youssofal/MTPLX/issues/249")
def test_arguments_stay_out_of_the_content(chat, tools):
    """After an earlier call, a stream keeps a new call's arguments out of the content. Users
    would see them as text."""
    earlier = prompts.tool_call("get_weather", '{"city": "Tokyo"}')
    messages = [
        {"role": "user", "content": "What is the weather in Tokyo?"},
        {"role": "assistant", "content": "", "tool_calls": [earlier]},
        {"role": "tool", "tool_call_id": earlier["id"], "content": "Sunny."},
        {"role": "assistant", "content": "It is sunny."},
        {"role": "user", "content": prompt("weather")},
    ]

    def echoed(reply):
        values = [v for _, each in calls_of(reply) if isinstance(each, dict) for v in each.values()]
        return [value for value in values if str(value) in reply.text]

    def describe(_, streamed):
        return "A stream repeats tool arguments in the content" * bool(echoed(streamed))

    expect_alike(chat, functools.partial(tools.call, messages, "get_weather"), echoed, describe)


def test_call_cut_short_is_reported_as_length(tools):
    """A call that the cap cuts short ends with `length`. Otherwise an agent runs the tool with
    half its arguments."""
    whole = tools.call(prompt("booking"), "book_table")
    choice = whole.request.get("tool_choice", ...)
    spent = whole.usage.completion_tokens if whole.usage else 24
    require(spent >= 10, "The call is too short to cut")
    replies = tools.both(prompt("booking"), "book_table", tool_choice=choice, max_tokens=spent - 8)
    cut = [r for r in replies if r.cut_off or any(c.arguments is None for c in r.tool_calls)]
    message = "A call cut short by the cap is reported as complete {mode}"
    expect_none(
        cut,
        lambda r: r.finish_reason in ("stop", "tool_calls"),
        message,
        "`length`",
        actual=lambda reply: reply.finish_reason,
    )


@pytest.mark.feature("reasoning")
@report("vllm-project/vllm/issues/42021")
def test_call_survives_thinking(chat, tools):
    """A model that calls a tool without thinking does so with thinking too. Two parsers then
    share the text, and calls get lost between them."""
    plain = tools(prompt("weather"), "get_weather")
    if not plain.tool_calls:
        no_call("The model makes no call even without thinking", plain)

    def problems(reply):
        written = '"get_weather"' in reply.text + reply.reasoning
        if written and not (reply.tool_calls or reply.cut_off):
            place = "content" if reply.text.strip() else "reasoning"
            yield f"With thinking on, a tool call is left unparsed in the {place} {mode(reply)}"

    ask = functools.partial(chat.thinking, prompt("weather"), tools=plain.request["tools"])
    audit(in_both_modes(ask), problems, "the call in tool_calls")


@report("fw-ai/fireconnect/issues/16")
def test_call_ids_are_new_in_a_conversation(tools):
    """A call's id differs from those earlier in the conversation. Clients match results by it, and
    drop or mix up calls that share one."""
    first = tools.call(prompt("weather"), "get_weather")
    results = [
        {"role": "tool", "tool_call_id": c.id, "content": "Sunny."} for c in first.tool_calls
    ]
    require(
        all(c.id and c.arguments for c in first.tool_calls), "Blocked by another finding: no call"
    )
    question, answer = first.request["messages"], {"role": "assistant", "content": "It is sunny."}
    again = [*question, own_message(first), *results, answer, *question]
    holds(tool_calls.have_new_ids, [tools.call(again, "get_weather")])
