import pytest

from chatcheck.invariants import finishing, symptoms
from chatcheck.outcome import (
    expect,
    prefer,
    require,
)
from chatcheck.probing import (
    expect_none,
    holds,
    prompt,
    prompts,
    report,
    server_checks,
)

pytestmark = server_checks("contract")


@pytest.mark.audit
def test_finish_reason_is_set(journal):
    """Each choice ends with one of the spec's finish reasons, after all its output. Agent loops
    and continuation logic branch on it."""
    holds(finishing.reason_is_set, journal.answers)


@report("PaddlePaddle/FastDeploy/pull/4543")
def test_cap_is_reported_as_length(chat, control):
    """An answer cut off by the cap ends with `length`. Otherwise half an answer passes for the
    whole."""
    replies = chat.both(control.prompt, max_tokens=5)
    cut = [reply for reply in replies if symptoms.fewest_tokens(reply.text) <= reply.cap]
    require(cut, "Blocked by another finding: the cap has no effect")
    cut = [reply for reply in cut if reply.cut_off or len(reply.text) < len(control.text)]
    message = "Reaching the cap is reported as `stop`, not `length`, {mode}"
    expect_none(
        cut,
        lambda reply: reply.finish_reason == "stop",
        message,
        "`length`",
        actual=lambda reply: reply.finish_reason,
    )


@pytest.mark.feature("json_schema")
def test_cut_off_json_is_reported_as_length(chat, control):
    """JSON that the cap cuts off ends with `length`. Otherwise callers parse half a document."""
    prose = chat.given(control.prompt, max_tokens=5)
    require(prose.finish_reason != "stop", "Blocked by another finding: no cap ends with `length`")
    reply = chat.given(prompt("json"), response_format=prompts.json_schema("label"), max_tokens=5)
    require(reply.text.startswith("{") and "}" not in reply.text, "The cap cut off no JSON")
    message = "JSON cut off by the cap is reported as `stop`, not `length`"
    expect(reply.finish_reason != "stop", message, reply, expected="`length`", actual=reply.text)


@pytest.mark.slow
def test_no_cap_means_the_whole_answer(chat, control):
    """Without a cap, an answer runs to its end. The completions API's default of 16 tokens would
    cut off every client that sets none."""
    require(not control.reply.cut_off, "The model doesn't end this answer, so it needs a cap")
    reply = chat.attempt(control.prompt, max_tokens=...)
    prefer(not reply.refused, "A request with no cap is rejected", reply, actual=reply.problem)
    shorter = chat.require_answer(reply).cut_off and len(reply.text) < len(control.text)
    message = "A request with no cap is cut off after a few tokens"
    expect(not shorter, message, reply, expected=repr(control.text), actual=repr(reply.text))


@pytest.mark.audit
def test_length_means_the_cap_was_reached(journal):
    """`length` is reported only at the cap that was asked for. Otherwise a hidden limit cuts
    answers short, or clients continue answers that are complete."""
    holds(finishing.length_means_the_cap, journal.answers)
