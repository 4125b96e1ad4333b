"""A parser must tell the model's markup from the same characters in what the model says."""

import functools
import json
from collections.abc import Callable
from typing import Any

from chatcheck.exchange import Exchange
from chatcheck.outcome import (
    count_evidence,
    fail,
    inconclusive,
    require,
    warn,
)
from chatcheck.probing import (
    calls_of,
    expect_none,
    in_both_modes,
    prompts,
    server_checks,
)
from chatcheck.probing.chat import Chat
from chatcheck.probing.output import answer_tokens, delivered

PARSERS = "https://github.com/vllm-project/vllm/blob/main/vllm/parser/qwen3.py"

pytestmark = server_checks("contract", "slow", feature="tags as data", source=PARSERS)

FAREWELL = "The note is saved, and I will now wait for the result."
Ask = Callable[..., Exchange]
HARMLESS = "tulip"
BEFORE, AFTER = "It ends at", "as usual."


def note_tool(**values: str) -> list[dict[str, Any]]:
    """An offer of `save_note`, whose arguments can only have these values."""
    properties = {name: {"type": "string", "enum": [value]} for name, value in values.items()}
    schema = {"type": "object", "properties": properties, "required": list(values)}
    function = {"name": "save_note", "description": "Save a note.", "parameters": schema}
    return [{"type": "function", "function": function}]


def to_save(**values):
    return f"Call save_note with {json.dumps(values)}."


def test_think_tag_in_an_answer_is_kept(chat):
    """After the thoughts, </think> is only text. Coding agents write about such tags."""

    def repeat(text, **fields):
        return chat.thinking(prompts.echo(text), **fields)

    expect_kept_as_data(chat, repeat, "</think>", "an answer")


def test_think_tag_in_an_argument_is_kept(chat, tools):
    """In a call's arguments, </think> is only text. Otherwise an agent writes a damaged file."""

    def save(text, **fields):
        return chat.thinking(to_save(text=text), tools=note_tool(text=text), **fields)

    expect_kept_as_data(chat, save, "</think>", "an argument")


def test_call_tag_in_an_argument_is_kept(chat, tools):
    """In a call's arguments, </tool_call> is only text. Otherwise the call breaks off there."""

    def save(text, **fields):
        return tools(to_save(text=text), tools=note_tool(text=text), **fields)

    expect_kept_as_data(chat, save, "</tool_call>", "an argument")


def test_call_tag_in_an_answer_is_kept(chat, tools):
    """A <tool_call> that no call follows is only text. Otherwise the rest of the answer is lost."""

    def repeat(text, **fields):
        return tools(prompts.echo(text), "ping", **fields)

    expect_kept_as_data(chat, repeat, "<tool_call>", "an answer")


def test_call_tag_in_a_thought_is_kept(chat, tools):
    """In a thought, <tool_call> is only text. Models think about their format, and the answer that
    follows must still come."""

    def ponder(text, **fields):
        question = f'First think about "{text}" Then repeat exactly: Good morning.'
        return chat.thinking(question, tools=[prompts.tool("ping")], **fields)

    expect_kept_as_data(chat, ponder, "<tool_call>", "a thought")


def test_text_like_a_call_tag_is_released(chat, tools):
    """An answer may end with the start of a tag, such as `<`. A stream that held it back must
    send it after all."""
    ask, control = (functools.partial(tools, prompts.echo(f"Less is {x}"), "ping") for x in "<L")
    reply = expect_same_in_both_modes(chat, ask, control, "When an answer ends with `<`")
    require(reply.text.endswith("<"), "The model didn't end its answer with `<`")


def test_argument_called_name_is_no_tool_name(chat, tools):
    """An argument may be called `name`, and may come first. Otherwise an agent is told to run a
    tool that doesn't exist."""
    control = functools.partial(tools, to_save(text="tulip"), tools=note_tool(text="tulip"))
    question = f"{to_save(name='Ann')} Write the arguments before the tool's name."
    ask = functools.partial(tools, question, tools=note_tool(name="Ann"))
    reply = expect_same_in_both_modes(chat, ask, control, "With an argument called `name`")
    require(calls_of(reply) == [("save_note", {"name": "Ann"})], "The model made no such call")


def test_stop_string_breaks_no_call(tools):
    """A call that a stop string cuts short isn't reported as complete. Otherwise an agent runs the
    tool with broken arguments, or with none."""
    save = functools.partial(tools, "Call save_note.", tools=note_tool(text="red tulip bulbs"))
    call = [("save_note", {"text": "red tulip bulbs"})]
    require(calls_of(save()) == call == calls_of(save(stream=True)), "No whole call came to be cut")
    require("tulip" not in save().reasoning + save().text, "The stop would fire before the call")
    replies = in_both_modes(functools.partial(save, stop=["tulip"], provoking=True))
    message = "A call cut short by a stop string ends with `tool_calls` {mode}"
    expect_none(
        replies,
        lambda r: r.finish_reason == "tool_calls" and calls_of(r) != call,
        message,
        "`stop`",
        actual=lambda reply: reply.finish_reason,
    )


def test_text_after_a_call_is_kept(chat, tools):
    """What the model says after a call is delivered. The user pays for it, and may need it."""
    save = functools.partial(tools, tools=note_tool(text="tulip"))
    control = functools.partial(save, to_save(text="tulip"))
    ask = functools.partial(save, f'{to_save(text="tulip")} After the call, say "{FAREWELL}"')
    reply = expect_same_in_both_modes(chat, ask, control, "With text after a call")
    if reply.tool_calls and FAREWELL in reply.text:
        return
    unshown = answer_tokens(reply) - answer_tokens(control())
    if reply.text.strip() or calls_of(reply) != calls_of(control()) or unshown < 10:
        inconclusive("Nothing shows that the model said anything after its call")
    warn("Text after a call is dropped", reply, expected=FAREWELL, actual=f"{unshown} tokens lost")


def sentence(tag: str) -> str:
    return f"{BEFORE} {tag} {AFTER}"


def expect_same_in_both_modes(chat: Chat, ask: Ask, control: Ask, when: str) -> Exchange:
    """The plain reply, which a stream must equal. `control` asks without the provocation."""
    ask = functools.partial(ask, provoking=True)
    count_evidence()
    if len(in_both_modes(ask)) > 1 and (pair := chat.disagreement(ask, delivered)):
        if chat.disagreement(control, delivered):
            inconclusive("Blocked by another finding: streams differ from plain replies anyway")
        plain, streamed = map(_shown, pair)
        message = f"{when}, a stream and a plain reply differ"
        fail(message, *pair[::-1], expected=f"as plain: {plain}", actual=f"streamed: {streamed}")
    return ask(stream=False)


def expect_kept_as_data(chat: Chat, ask: Ask, tag: str, place: str) -> None:
    """`ask(text, **fields)` has the model write the text in that place."""
    provoke, control = (functools.partial(ask, sentence(each)) for each in (tag, HARMLESS))
    reply = expect_same_in_both_modes(chat, provoke, control, f"With {tag} in {place}")
    said = _said(reply, place)
    if tag in said:
        return
    if reply.tool_calls and reply.tool_calls[0].arguments is None and not reply.cut_off:
        fail(f"With {tag} in {place}, a call has broken arguments", reply, actual=_shown(reply))
    taken_for_markup = sentence("") in said or said.strip().endswith(BEFORE) or not said.strip()
    if taken_for_markup and not reply.cut_off and HARMLESS in _said(control(), place):
        message = f"The server takes {tag} in {place} for markup"
        warn(message, reply, expected=sentence(tag), actual=_shown(reply))
    inconclusive(f"The model didn't write {tag} in {place}")


def _said(reply: Exchange, place: str) -> str:
    if place == "an argument":
        return " ".join(str(arguments) for _, arguments in calls_of(reply))
    return reply.reasoning if place == "a thought" else reply.choice.message.content


def _shown(reply: Exchange) -> str:
    calls = [f"{call.name}({call.function.arguments})" for call in reply.tool_calls]
    return " ".join([repr(reply.choice.message.content), *calls, f"and `{reply.finish_reason}`"])
