import pytest

from chatcheck.invariants import symptoms
from chatcheck.outcome import prefer, require, unsupported
from chatcheck.probing import (
    calls_of,
    expect_alike,
    in_both_modes,
    prompt,
    report,
    server_checks,
    surfaces,
)

pytestmark = server_checks("contract", surfaces=["responses", "messages"])


def spelled(reply):
    calls = (f"{call.name}{call.function.arguments}" for call in reply.tool_calls)
    return "".join("".join([reply.reasoning, reply.text, *calls]).split())


def is_sound(reply):
    return all(call.id and isinstance(call.arguments, dict) for call in reply.tool_calls)


@report("BerriAI/litellm/pull/30024")
def test_every_part_of_a_reply_is_streamed_whole(chat):
    """A thought, text and calls in one reply are each streamed whole. A server that translates from
    chat loses a piece where one gives way to the next."""

    def parts(reply):
        return reply.reasoning.strip(), reply.text.strip(), calls_of(reply)

    def describe(plain, streamed):
        how = symptoms.difference(spelled(plain), spelled(streamed))
        return how and f"In a reply of several items or blocks, a stream {how}"

    for ask in surfaces.several_parts(chat):
        thought, text, calls = parts(ask())
        if bool(thought) + bool(text) + len(calls) > 1:
            expect_alike(chat, ask, parts, describe)


def test_every_part_of_a_reply_can_be_sent_back(chat):
    """The server takes its own items or blocks as history, thoughts included. Clients of these
    APIs must send them back unchanged."""
    plainest = surfaces.after(chat, chat.short())
    require(plainest.ok, "Blocked by another finding: even its plainest reply is refused")
    for ask in surfaces.several_parts(chat):
        for reply in filter(is_sound, in_both_modes(ask)):
            own = f"The server's own reply with {'thoughts' if reply.reasoning else 'calls'}"
            chat.expect_answer(surfaces.after(chat, reply), f"{own}, sent back as history,")


@pytest.mark.feature("reasoning")
def test_own_switch_stops_the_thinking(chat):
    """The API's own switch stops a model from thinking. Its clients know no other."""
    require(chat.thinking(prompt("short")).shows_thinking, "The model shows no thoughts")
    only_its_own = dict.fromkeys(chat.quirks.switch_off, ...) | {"reasoning_effort": "none"}
    if (reply := chat.attempt(prompt("short"), **only_its_own)).refused:
        unsupported(f"The server refuses to switch thinking off ({reply.problem})")
    message = "The model still thinks though the request switches thinking off"
    prefer(not reply.shows_thinking, message, reply, expected="none", actual=reply.reasoning[:200])
