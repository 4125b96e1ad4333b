import functools

import pytest

from chatcheck.invariants import advice, tool_calls
from chatcheck.outcome import (
    expect,
    require,
    warn,
)
from chatcheck.probing import (
    TWO_TOOLS,
    are_dropped,
    expect_none,
    holds,
    in_both_modes,
    no_call,
    prompt,
    prompt_growth,
    prompts,
    report,
    server_checks,
)
from chatcheck.probing.tools import UNPARSED, is_unparsed

pytestmark = server_checks("contract", feature="tools")


def test_tools_reach_the_model(chat):
    """Tools reach the model, or are cleanly refused. Dropped silently, they leave the model to
    invent results."""
    ask = functools.partial(chat.attempt, prompt("weather"), tools=[prompts.tool("get_weather")])
    reply = ask(answer_tokens=96)
    if reply.refused and ask(tool_choice=prompts.named_tool("get_weather")).tool_calls:
        message = f"Only a named tool_choice works, and `auto` is refused\n{advice.TOOL_PARSER}"
        warn(message, reply, expected="HTTP 200", actual=reply.problem)
    proof = are_dropped(chat, blame=True)
    message = f"Tools are dropped silently, and never reach the model\n{advice.TOOLS_IN_TEMPLATE}"
    expect(
        not proof, message, *proof, expected="prompt_tokens grows with tools", actual="it doesn't"
    )
    told = reply.tool_calls or prompt_growth.counts_follow_the_prompt(chat)
    require(told, "prompt_tokens can't tell, and the model made no call")


def test_automatic_call_is_made(chat, tools):
    """The model calls a tool by its own choice, with tool_choice `auto` and without it. That is how
    agents and assistants use tools."""
    ways = {"Without tool_choice": {}, "With tool_choice `auto`": {"tool_choice": "auto"}}
    for question, name in [("weather", "get_weather"), ("ping", "ping")]:
        ask = functools.partial(tools, prompt(question), name)
        require(not is_unparsed(ask()), UNPARSED)
        if calling := [way for way, fields in ways.items() if ask(**fields).tool_calls]:
            break
    require(
        calling,
        "The model made no call of its own choice\nIt may not know how, or the server or a gateway"
        " may switch automatic calls off",
    )
    for way, fields in ways.items():
        # Output may vary, so the two ways must differ three times running.
        pairs = ((ask(**fields, take=n), ask(**ways[calling[0]], take=n)) for n in range(3))
        lost = all(control.tool_calls and not reply.tool_calls for reply, control in pairs)
        message = f"{way}, the model makes no call, though it does the other way"
        expect(not lost, message, ask(**fields), expected="a call", actual=ask(**fields).text)


def expect_forced(replies):
    holds(tool_calls.can_be_forced, replies)
    require(any(reply.tool_calls for reply in replies), "The cap was reached before any call")


@report("ollama/ollama/issues/17921")
def test_named_tool_is_called(tools):
    """A named tool_choice calls that tool, whatever the prompt. Extraction libraries rely on it."""
    choice = prompts.named_tool("get_time")
    tempted = tools(prompt("weather"), *TWO_TOOLS, tool_choice=choice)
    # Where the choice is ignored, the next question gets prose, of which a little will do.
    cap = {"answer_tokens": 24} if tool_calls.can_be_forced.faults(tempted) else {}
    expect_forced([*tools.both(prompt("short"), *TWO_TOOLS, tool_choice=choice, **cap), tempted])


@report("ollama/ollama/issues/17921")
def test_required_tool_is_called(tools):
    """tool_choice `required` gives a call, whatever the prompt. Agent loops stall on prose."""
    expect_forced(tools.both(prompt("short"), "get_weather", tool_choice="required"))


@report("ollama/ollama/issues/17921")
def test_tool_choice_none_gives_text(chat, tools):
    """tool_choice `none` gives no call, even when the prompt invites one. Agents use it to get
    their final answer."""
    if not (free := tools(prompt("weather"), "get_weather")).tool_calls:
        no_call("The model makes no call anyway", free)
    replies = tools.both(prompt("weather"), "get_weather", tool_choice="none", answer_tokens=48)
    holds([tool_calls.can_be_forbidden, tool_calls.leave_no_markup_when_forbidden], replies)
    empty = [r for r in replies if not (r.text.strip() or r.cut_off)]
    require(all(chat.short(stream=bool(r.stream)).text for r in empty), "All answers are empty")
    message = "With tool_choice `none`, the answer is empty {mode}"
    expect_none(replies, lambda reply: reply in empty, message, "text", advice.HIDE_TOOLS)


@pytest.mark.feature("parallel tool calls")
@report("vllm-project/vllm/pull/26233")
def test_parallel_calls_can_be_switched_off(tools):
    """With parallel_tool_calls false there is one call at most. Tools with side effects must run
    in turn."""
    for reply in in_both_modes(functools.partial(tools.several_calls, parallel_tool_calls=False)):
        holds(tool_calls.can_be_limited_to_one, [reply])
