import pytest

from chatcheck.invariants import messages
from chatcheck.probing import ANTHROPIC, holds, report, server_checks, surfaces

pytestmark = server_checks("contract", "audit", surfaces=["messages"], source=ANTHROPIC)


@pytest.fixture
def answers(request, chat):
    surfaces.vary_the_replies(chat)
    return request.getfixturevalue("journal").valid


@report("earendil-works/pi/pull/1992")
def test_messages_events_are_named(answers):
    """Each event has an `event:` line that equals its `type`. The SDK skips any other."""
    holds(messages.events_are_named, answers)


def test_messages_stream_opens_and_ends(answers):
    """A stream runs from message_start through its blocks to message_delta and message_stop. The
    SDK raises on another start, and Claude Code asks again after another end."""
    holds(messages.opens_and_ends, answers)


@report("ollama/ollama/issues/14816")
def test_messages_blocks_are_in_order(answers):
    """Each block starts under the next index, gets deltas of its own type, and stops. The SDK drops
    a delta that meets another block."""
    holds([messages.blocks_are_in_order, messages.blocks_take_turns], answers)


def test_messages_blocks_suit_typed_clients(answers):
    """A thought has a signature, and no text block is empty. A conversation with either breaks a
    typed client, or the next provider."""
    holds(messages.blocks_suit_typed_clients, answers)


def test_messages_stop_reason_is_consistent(answers):
    """stop_sequence names the matched string and nothing else, and a forced call ends with
    `tool_use`. Agent loops branch on both."""
    holds(messages.stop_reason_is_consistent, answers)


@report("envoyproxy/ai-gateway/pull/2350")
def test_messages_stream_counts_its_tokens(answers):
    """A stream gives its input count, and running totals of its output. Claude Code shortens its
    history by these."""
    holds(messages.stream_counts_its_tokens, answers)


@report("BerriAI/litellm/pull/39037")
def test_messages_errors_have_their_types(journal):
    """An error has the outer type `error`, and the inner one of its status. Typed clients tell
    errors apart by them."""
    holds(messages.errors_have_their_types, journal.errors + journal.begun_streams)
