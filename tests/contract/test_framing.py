import pytest

from chatcheck.invariants import streams
from chatcheck.probing import (
    SSE,
    chat_only,
    holds,
    report,
    server_checks,
)

pytestmark = server_checks("contract", "audit")


@pytest.mark.source(SSE)
def test_stream_is_valid_sse(journal):
    """Each event is a `data:` line with a JSON object, then a blank line. SSE clients drop or
    choke on anything else."""
    holds(streams.is_valid_sse, journal.valid)


@report("Portkey-AI/gateway/issues/1797")
def test_stream_runs_to_its_end(journal):
    """A stream finishes, or says in an event that it failed. Otherwise half an answer passes for
    the whole, or the client waits for ever."""
    holds(streams.runs_to_its_end, journal.valid)


@chat_only
def test_stream_ends_with_done(journal):
    """`data: [DONE]` comes once, and last. Clients wait for it, and read nothing after it."""
    holds([streams.ends_with_done, streams.done_comes_once], journal.answers)


@chat_only
def test_chunks_share_one_id(journal):
    """All chunks of a stream have one id. Clients that group by it show a message for each word."""
    holds(streams.chunks_share_one_id, journal.answers)


@pytest.mark.slow  # only a long stream is sure to cross a second
@chat_only
def test_chunks_share_one_time(journal):
    """All chunks of a stream have one `created`. Few clients mind."""
    holds(streams.chunks_share_one_time, journal.answers)


@report("tensorzero/tensorzero/issues/1265")
@chat_only
def test_stream_opens_with_the_role(journal):
    """Each choice gives its role before, or with, its first output. The official SDK's stream
    helpers and LangChain need it."""
    holds(streams.opens_with_the_role, journal.answers)
