import dataclasses

import pytest

from chatcheck.invariants import tool_calls
from chatcheck.probing import (
    chat_only,
    holds,
    prompt,
    report,
    server_checks,
)

pytestmark = server_checks("contract", "audit", feature="tools")


@pytest.fixture
def answers(request, tools):
    """The run's answers, of which at least two are then to requests with tools."""
    tools.both(prompt("weather"), "get_weather")
    return request.getfixturevalue("journal").answers


def test_tool_calls_follow_the_schema(answers):
    """A call has an id of its own, a type, an offered name, and a JSON object in a string as its
    arguments. Otherwise a client cannot run the call, or send its result back."""
    holds(tool_calls.follow_the_schema, answers)


@report("ollama/ollama/issues/15457")
@chat_only
def test_tool_deltas_can_be_joined(answers):
    """Streamed calls are numbered from 0, and give their id and name once. Clients join the
    pieces by index, and concatenate what repeats."""
    holds(tool_calls.deltas_can_be_joined, answers)


@report("BerriAI/litellm/issues/35663")
@pytest.mark.surface("chat", "messages")
def test_finish_reason_matches_the_calls(answers):
    """finish_reason is `tool_calls` when the model chose to call, and never without a call. Agent
    loops run tools on that signal."""
    holds(tool_calls.match_the_finish_reason, answers)


@report("vllm-project/vllm/issues/42021")
def test_no_tool_markup_in_the_text(answers):
    """The model's call markup is parsed, and never shown. Otherwise the tool doesn't run, and
    users read XML."""
    law = tool_calls.are_parsed
    if any(reply.tool_calls and tool_calls.choice_of(reply) == "auto" for reply in answers):
        law = dataclasses.replace(law, advice="")  # the server has a parser, and it fits
    holds([law, tool_calls.are_parsed_when_cut], answers)
