import dataclasses
import functools
import itertools
import re

import pytest

from chatcheck.api_client.quirks import TEMPLATE_SWITCH_OFF
from chatcheck.invariants import advice, symptoms, text, usage
from chatcheck.invariants.reading import mode
from chatcheck.outcome import (
    expect,
    prefer,
    require,
    unsupported,
)
from chatcheck.probing import (
    audit,
    expect_alike,
    expect_none,
    holds,
    in_both_modes,
    prompt,
    report,
    server_checks,
)

pytestmark = server_checks("contract", feature="reasoning")

CAP = 6


@pytest.fixture
def think(chat):
    return functools.partial(chat.thinking, prompt("short"))


@pytest.fixture
def thought(chat, think):
    """The thoughts of a plain reply, from a field of their own."""
    own = think().choice.message.thoughts.strip()
    if not own and think().reasoning.strip():
        unsupported(f"The server leaves reasoning in the content\n{advice.REASONING_PARSER}")
    require(
        symptoms.fewest_tokens(own) > chat.cap(CAP), "The server shows no thoughts of some length"
    )
    return own


@report("vllm-project/vllm/issues/21130")
def test_thoughts_are_kept_out_of_the_content(chat, think):
    """Thoughts come in a field of their own. In the content, users read them as the answer."""
    holds(text.has_no_thoughts, replies := in_both_modes(think))
    # A template that always thinks ignores the switch, and a parser may not know that.
    if chat.attempt(prompt("short"), **TEMPLATE_SWITCH_OFF).ok:
        off = in_both_modes(functools.partial(think, **TEMPLATE_SWITCH_OFF))
        holds(dataclasses.replace(text.has_no_thoughts, advice=advice.ALWAYS_THINKS), off)
    holds(text.has_no_think_block, replies)


@report("raullenchai/Rapid-MLX/issues/575")
def test_cut_off_thoughts_stay_in_their_field(chat, think, thought):
    """Thoughts that the cap cuts short stay in the reasoning field, and their tag is never shown.
    In the content, they pass for an answer."""

    def problems(reply):
        content, apart = reply.choice.message.content, reply.choice.message.thoughts.strip()
        if reply.cut_off and content.strip() and not apart:
            what = "Thinking" if reply.text.strip() or reply.reasoning.strip() else "A think tag"
            yield f"{what} cut off by the cap is delivered as content {mode(reply)}", content

    replies = in_both_modes(functools.partial(think, max_tokens=CAP))
    for cap, stream in itertools.product((1, 2), (False, True)):  # these end at the tag
        fields = chat.quirks.thinking | {"max_tokens": cap, "stream": stream}
        replies.append(chat.attempt(prompt("short"), **fields))
    audit(replies, problems, "empty content")


def test_cut_off_thoughts_are_reported_as_length(think, thought):
    """A reply that reaches the cap while thinking ends with `length`. Otherwise an empty answer
    looks like the model's choice."""
    expect_none(
        in_both_modes(functools.partial(think, max_tokens=CAP)),
        lambda reply: reply.finish_reason == "stop" and not reply.text.strip(),
        "Reaching the cap while thinking is reported as `stop` {mode}",
        "`length`",
        actual=lambda reply: reply.finish_reason,
    )


def test_cap_counts_the_thoughts(think, thought):
    """Thoughts count towards the cap. Otherwise nothing bounds a request's cost."""
    reply = think(max_tokens=CAP)
    shown = symptoms.fewest_tokens(reply.reasoning)
    found = {"expected": f"{reply.cap} tokens", "actual": f"{shown} or more, of thought"}
    # Some providers document that only the newer name bounds the thoughts.
    newer = think(max_tokens=..., max_completion_tokens=CAP) if shown > reply.cap + 1 else reply
    judge = prefer if symptoms.fewest_tokens(newer.reasoning) <= reply.cap + 1 else expect
    judge(shown <= reply.cap + 1, "The cap doesn't count reasoning tokens", reply, **found)


@report("vllm-project/vllm/issues/43221")
def test_stream_has_the_same_thoughts(chat, think, thought):
    """A stream's reasoning deltas add up to the plain reply's thoughts. The last ones are often
    lost at the closing tag."""

    def describe(plain, streamed):
        if not streamed.reasoning.strip() and plain.reasoning.strip()[:40] in streamed.text:
            return "A stream sends the reasoning as content"
        how = symptoms.difference(plain.reasoning.strip(), streamed.reasoning.strip())
        return how and f"In the reasoning, a stream {how}"

    expect_alike(chat, think, lambda reply: reply.reasoning.strip(), describe)


@report("vllm-project/vllm-ascend/issues/13070")
def test_reasoning_tokens_are_counted(think, thought):
    """reasoning_tokens is positive beside thoughts, or left out. A zero hides what thinking
    costs."""
    holds(usage.reasoning_is_counted, in_both_modes(think))


@report("vllm-project/vllm/issues/17349")
def test_thinking_can_be_switched_off(chat, think):
    """With enable_thinking false, the answer comes at once, in the content. Otherwise thoughts use
    up a cap that was sized for the answer."""
    think()
    if not (reply := chat.attempt(prompt("short"), **TEMPLATE_SWITCH_OFF)).ok:
        unsupported(f"The server refuses chat_template_kwargs ({reply.problem})")
    expect_none(
        chat.both(prompt("short"), **TEMPLATE_SWITCH_OFF),
        lambda r: r.reasoning.strip() and not r.text.strip() and r.finish_reason == "stop",
        "With thinking off, the answer is in the reasoning field {mode}",
        "the answer in content",
        advice.PARSER_EXPECTS_THOUGHTS,
    )
    message = "The model still thinks though enable_thinking is false"
    prefer(not reply.shows_thinking, message, reply, expected="none", actual=reply.reasoning[:200])


@pytest.mark.feature("stop")
@report("vllm-project/vllm/issues/52393")
def test_stop_string_spares_the_thoughts(think, thought):
    """A stop string applies to the answer only. Otherwise a thought that mentions it leaves no
    answer at all."""
    answer = think().text
    words = [word for word in re.findall(r"\w{3,}", thought)[1:] if word not in answer]
    require(words and answer.strip(), "The thoughts have no word that the answer lacks")
    reply = think(stop=[words[0]])
    answered = reply.text.strip() or reply.finish_reason != "stop"
    message = "A stop string fires in the reasoning, and no answer comes"
    prefer(answered, message, reply, expected=repr(answer), actual="no content")
