"""Valid requests that no translation from chat would write."""

import pytest

from chatcheck.invariants import responses
from chatcheck.outcome import unsupported
from chatcheck.probing import expect_accepted, holds, report, server_checks, surfaces

pytestmark = server_checks("contract")


@pytest.mark.surface("responses", "messages")
@report("ggml-org/llama.cpp/issues/29159")
def test_every_form_of_history_is_accepted(chat):
    """A server that takes the usual form of a thought, call or result takes its other valid forms.
    One such item in a history leaves the conversation stuck for good."""
    expect_accepted(chat, dict(surfaces.other_forms(chat)))


@pytest.mark.surface("responses")
@pytest.mark.feature("custom tools")
@report("antirez/ds4/issues/745")
def test_custom_tool_gets_a_custom_call(chat, tools):
    """A custom tool is called with free text, in a custom_tool_call. Codex edits files through one,
    and can't run it from a function_call."""
    tool = {"type": "custom", "name": "write_note", "description": "Write a note, as plain text."}
    fields = {
        "tools": [tool],
        "input": "Call write_note.",
        "max_output_tokens": 64 + chat.quirks.room,
    }
    if (reply := surfaces.as_written(chat, **fields)).refused:
        unsupported(f"The server refuses custom tools ({reply.problem})")
    holds(
        responses.calls_have_their_tools_type,
        [reply, surfaces.as_written(chat, **fields, stream=True)],
    )
