"""The requests that users really send, held to every law. docs/deep-checks.md has the method."""

import pytest

from chatcheck.probing import deep, report, server_checks

pytestmark = server_checks("contract", "slow", "deep")


@pytest.fixture
def generated(examiner, pytestconfig, attach):
    option = pytestconfig.option
    findings = deep.explore(examiner, option.chat_seed or 0, risky=option.chat_risky)
    attach("reached", findings.notes)
    return findings


@pytest.mark.feature("tools")
@report("sgl-project/sglang/issues/17551")
def test_agent_loop_keeps_every_law(examiner, tools, attach):
    """Each turn of an agent's loop is sound, with the server's own messages as its history. This
    is what coding agents and assistants send all day."""
    findings = deep.run_agent_loops(examiner)
    attach("reached", findings.notes)
    findings.expect_none()


@report("smg-project/smg/issues/1888")
def test_output_arrives_as_written(examiner, attach):
    """What the model writes arrives unchanged, in an answer, in a call and in JSON. An agent that
    edits files needs every character."""
    findings = deep.dictate(examiner)
    attach("reached", findings.notes)
    findings.expect_none()


def test_generated_requests_are_answered(generated):
    """Any mix of valid messages, tools and fields gets an answer. Clients send mixes that nobody
    tried by hand."""
    generated.expect_none(deep.Law.ANSWERED)


@report("vllm-project/vllm/issues/54881")
def test_generated_requests_get_sound_replies(generated):
    """The reply to any valid request keeps every invariant. Features that work alone often break
    together."""
    generated.expect_none(deep.Law.WELL_FORMED)


@report("sgl-project/sglang/issues/34214")
def test_generated_requests_stream_the_same_reply(generated):
    """Text, thoughts, calls, finish reason and usage are the same in a stream. Streams have parsers
    of their own."""
    generated.expect_none(deep.Law.SAME_IN_A_STREAM)


def test_generated_requests_reach_the_model_whole(generated):
    """Every message, result and description reaches the model, whatever stands around it. The
    model can't use what a template drops."""
    generated.expect_none(deep.Law.NOTHING_SENT_IS_LOST)


@report("vllm-project/vllm/issues/39929")
def test_generated_fields_take_nothing_away(generated):
    """A field that leaves the prompt as it is costs no text and no call. Otherwise a client's
    defaults switch its tools off."""
    generated.expect_none(deep.Law.UNMOVED)
