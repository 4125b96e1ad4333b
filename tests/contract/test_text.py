import functools

import pytest

from chatcheck.invariants import symptoms, text
from chatcheck.invariants.reading import mode
from chatcheck.outcome import (
    expect,
    require,
)
from chatcheck.probing import (
    audit,
    expect_none,
    holds,
    in_both_modes,
    prompt,
    prompts,
    report,
    server_checks,
)

pytestmark = server_checks("contract")


@report("vllm-project/vllm/issues/38077")
def test_answer_is_sane_text(chat):
    """A plain question gets words for an answer. Overflowing weights or a broken kernel give 200
    and nothing, or one character over and over."""
    reply = chat.finished(prompt("short"))
    said, only_thoughts = reply.text.strip(), reply.reasoning.strip() and not reply.text.strip()
    require(not (only_thoughts and reply.cut_off), "The thoughts used up the cap")
    expect(not only_thoughts, "The answer is in the reasoning field", actual=reply.reasoning)
    expect(said, "The answer is empty", expected="some words", actual=repr(reply.text))
    message = "The output is degenerate: one piece repeated, or no words"
    expect(not symptoms.is_degenerate(said), message, expected="some words", actual=said)


@report("ollama/ollama/issues/3759")
def test_answer_ends_with_its_turn(chat):
    """The answer is the assistant's turn and nothing more. With a wrong end-of-turn token, the
    model goes on to invent the user's next message."""
    replies = in_both_modes(chat.short)
    message = "The answer runs on into other turns of the chat {mode}"
    expect_none(replies, lambda reply: symptoms.TURN_LABEL.search(reply.text), message, "one turn")


@pytest.mark.audit
@report("ModelTC/LightLLM/issues/130")
def test_no_special_tokens_in_the_text(journal):
    """Control tokens and the vocabulary's own marks are stripped. Users see them, and they break
    the next turn's prompt."""
    holds(text.has_no_special_tokens, journal.answers)


def rare_character_asks(chat):
    """Ways to get characters of several tokens out of a model, however little it knows."""
    rare = prompt("rare_characters")
    yield functools.partial(chat.given, prompts.echo(rare))
    yield functools.partial(chat.given, prompt("short_chinese"), answer_tokens=24)
    if rare in chat.given(prompts.echo(rare)).text:
        return
    only = {"type": "string", "enum": [rare]}
    closed = {"type": "object", "required": ["text"], "additionalProperties": False}
    forced = prompts.json_schema("text", closed | {"properties": {"text": only}})
    if chat.attempt(prompt("json"), response_format=forced).ok:
        yield functools.partial(chat.given, prompt("json"), response_format=forced)


@pytest.mark.chain
def test_characters_survive_the_trip(chat):
    """Chinese and emoji come back as they were generated. A wrong decoding on the way turns them
    into mojibake, escapes or question marks."""

    def problems(reply):
        escapes = "response_format" not in reply.request  # which are proper inside JSON
        if how := symptoms.garbling(reply.text, prompt("rare_characters"), escapes=escapes):
            yield f"Non-ASCII text arrives as {how} {mode(reply)}", reply.text

    replies = [reply for ask in rare_character_asks(chat) for reply in in_both_modes(ask)]
    audit(replies, problems, prompt("rare_characters"))
    require(not all(reply.text.isascii() for reply in replies), "The model wrote nothing but ASCII")


@pytest.mark.feature("streaming")
@report("ggml-org/llama.cpp/issues/4036")
def test_stream_keeps_characters_whole(chat):
    """A character that spans tokens is streamed whole. Decoded a token at a time, rare Chinese and
    emoji become U+FFFD or vanish."""

    def beyond_ascii(reply):
        # The cap may fall inside the last character.
        return "".join(each for each in reply.text.rstrip("\ufffd") if not each.isascii())

    for ask in (asks := list(rare_character_asks(chat))):
        pair = chat.disagreement(ask, beyond_ascii) or (ask(), ask())
        plain, streamed = map(beyond_ascii, pair)
        found = {"expected": pair[0].text, "actual": pair[1].text}
        split = streamed.count("\ufffd") > plain.count("\ufffd")
        message = "A stream splits UTF-8 characters, which arrive as U+FFFD"
        expect(not split, message, *pair[::-1], **found)
        dropped = len(streamed) < len(plain) and symptoms.difference(plain, streamed)
        message = "A stream drops characters that span several tokens"
        expect(not dropped, message, *pair[::-1], **found)
    require(any(beyond_ascii(ask()) for ask in asks), "The model wrote nothing but ASCII")
