import functools
from typing import Any

import pytest

from chatcheck.invariants import symptoms
from chatcheck.invariants.reading import mode
from chatcheck.outcome import (
    expect,
    inconclusive,
    prefer,
    require,
)
from chatcheck.probing import audit, expect_alike, prompt, report, sampling, server_checks

pytestmark = server_checks("contract", feature="stop")

NEVER_SAID = "§§"


def expect_stopped(chat, replies, control, stop):
    before = control.before(stop).strip()

    def is_no_chance(reply):
        """A model that varies may just have reached the stop string a word sooner."""
        fields = {name: reply.request.get(name, ...) for name in ("stop", "n", "stream")}
        return all(
            chat.given(control.prompt, take=take).text.partition(stop)[0].strip() == before
            and chat.given(control.prompt, take=take, **fields).text == reply.text
            for take in (1, 2)
        )

    def problems(reply):
        for choice in reply.reply.choices:
            text = choice.text.strip()
            extra = text.removeprefix(before).strip() if text.startswith(before) else ""
            is_short = text != before and before.startswith(text)
            if stop in text:
                how = "is delivered" if text.endswith(stop) else "is ignored"
                yield f"The stop string {how} {mode(reply)}", text
            elif extra and stop.strip().startswith(extra):
                yield f"The first part of the stop string leaks {mode(reply)}", text
            elif is_short and (text or not choice.reasoning) and is_no_chance(reply):
                yield f"Text before the stop string is lost {mode(reply)}", text

    audit(replies, problems, repr(before))
    if not any(reply.text.strip() == before for reply in replies):
        if any(reply.reasoning.strip() and not reply.text.strip() for reply in replies):
            inconclusive("Blocked by another finding: the stop string fires in the thoughts")
        inconclusive("The model said something else this time, and never reached the stop string")


@report("mzau/mlx-knife/issues/68")
def test_stop_word_ends_the_output(chat, control):
    """Output ends just before a stop string. Clients that split on it break otherwise."""
    stop = control.word()
    expect_stopped(chat, chat.both(control.prompt, stop=stop), control, stop)


@report("vllm-project/vllm/issues/3574")
def test_stop_phrase_in_a_list_ends_the_output(chat, control):
    """Any stop string of a list ends the output, however many tokens it spans. A stream must hold
    its first tokens back."""
    stop = control.phrase()
    last = control.text.split()[-1]
    comes_later = len(control.before(last)) >= len(control.before(stop) + stop)
    stops = [last if comes_later else NEVER_SAID, stop]
    expect_stopped(chat, chat.both(control.prompt, stop=stops), control, stop)


def test_empty_stop_string_ends_nothing(chat):
    """An empty stop string is refused or ignored. A form with that field left blank sends it, and
    every answer would end at once."""
    usual = chat.given(prompt("long"), answer_tokens=5)
    require(len(usual.text.split()) > 1, "The model gave no answer to cut short")
    for stop in ([""], ""):
        reply = chat.invalid(prompt("long"), stop=stop, max_tokens=usual.cap)
        require(reply.ok or reply.refused, f"Blocked by another finding: {reply.problem}")
        ended = reply.ok and not reply.cut_off and len(reply.text.split()) < 2
        found = {"expected": "HTTP 400, or the usual answer", "actual": repr(reply.text)}
        prefer(not ended, "An empty stop string ends the answer at once", reply, **found)


def require_working_stop(chat, control):
    stop = control.word()
    works = chat.given(control.prompt, stop=stop).text.strip() == control.before(stop).strip()
    require(works, "Blocked by another finding: even a plain stop word fails")


def require_effect(chat, control):
    stopped = chat.given(control.prompt, stop=control.word())
    require(len(stopped.text) < len(control.text), "Blocked by another finding: stop is ignored")


@pytest.mark.slow
def test_stop_may_lie_inside_a_token(chat, control):
    """A stop string is matched in the text, not among the tokens. Callers can't know where those
    end."""
    require_working_stop(chat, control)
    stop = control.fragment()
    expect_stopped(chat, chat.both(control.prompt, stop=[stop]), control, stop)


@pytest.mark.slow
def test_newline_ends_the_output(chat, control):
    """A newline works as a stop string. It is the commonest, and trimming turns it into none."""
    require_working_stop(chat, control)
    require("\n" in control.text.strip(), "The model wrote only one line")
    if not control.reply.reasoning.strip():
        expect_stopped(chat, [chat(control.prompt, stop=["\n"])], control, "\n")
    if chat.quirks.thinking is not None and not chat.quirks.plain_fields:
        reply = chat.thinking(control.prompt, stop=["\n"], provoking=True)
        message = "With thinking on, a newline as a stop string leaves no answer"
        prefer(reply.text.strip() or reply.cut_off, message, reply, expected="the first line")
        if control.reply.reasoning.strip():
            expect_stopped(chat, [reply], control, "\n")


@pytest.mark.slow
@pytest.mark.feature("tools")
def test_stop_holds_with_tools(chat, tools, control):
    """A stop string holds when tools are on offer. The tool parser's own stop strings can replace
    it."""
    require_working_stop(chat, control)
    stop = control.word()
    said = tools(control.prompt, "get_weather", stop=[stop], answer_tokens=24).text
    expect(stop not in said, "With tools, the stop string is ignored", actual=said)
    require(
        said.strip() == control.before(stop).strip(), "With tools the model said something else"
    )


@pytest.mark.slow
def test_stop_ends_every_choice(chat, control):
    """A stop string ends each of n choices. Best-of-n pipelines parse them all."""
    sampling.require_choices(chat)
    require_working_stop(chat, control)
    stop = control.word()
    expect_stopped(chat, [chat(control.prompt, stop=[stop], n=2)], control, stop)


@pytest.mark.chain
def test_text_like_a_stop_string_is_released(chat, control):
    """Text that only begins like a stop string is streamed after all. Otherwise words vanish."""

    def said(reply):
        return reply.text.strip()

    def describe(plain, streamed):
        if (how := symptoms.difference(said(plain), said(streamed))) == "loses text":
            return "A stream swallows text that begins like a stop string"
        return how and f"With a stop string that never comes, a stream {how}"

    differ = chat.disagreement(functools.partial(chat.given, control.prompt), said)
    require(not differ, "Blocked by another finding: streams differ without a stop string too")
    # What is held back must come out in mid-text, at a natural end, and at the cap.
    stops = [control.phrase() + NEVER_SAID, control.text.split()[-1] + NEVER_SAID]
    at_the_cap = chat.given(control.prompt, max_tokens=5).text.split()[-1:]
    requests: list[dict[str, Any]] = [{"stop": stops}]
    requests += [{"stop": [word + NEVER_SAID], "max_tokens": 5} for word in at_the_cap]
    for fields in requests:
        expect_alike(chat, functools.partial(chat, control.prompt, **fields), said, describe)
    require_effect(chat, control)


@pytest.mark.slow
def test_stop_applies_to_its_own_request_only(chat, control, alone):
    """A stop string is forgotten when its request ends. Otherwise one client cuts another's
    answers short."""
    stop = control.word()
    asked = (
        [chat.given(control.prompt, take=take, **fields) for fields in ({"stop": [stop]}, {})]
        for take in ("first", "second")
    )
    sticks = all(later.text.strip() == control.before(stop).strip() for _, later in asked)
    expect(not sticks, "A request's stop string also ends the next request", expected=control.text)
    require_effect(chat, control)
