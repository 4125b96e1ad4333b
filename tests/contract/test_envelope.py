import itertools

from chatcheck.base.sequences import shared_start
from chatcheck.invariants import clients, envelope
from chatcheck.outcome import (
    expect,
    prefer,
    require,
)
from chatcheck.probing import (
    chat_only,
    holds,
    report,
    server_checks,
)

pytestmark = server_checks("contract", "audit")


def test_envelope_follows_the_schema(journal):
    """Replies and chunks have every required field, with the right type and value. Typed clients
    reject the rest."""
    holds(envelope.follows_the_schema, journal.answers)


def test_content_type_is_right(journal):
    """A reply is application/json, and a stream text/event-stream. Clients and proxies choose
    their parser by it."""
    holds(envelope.content_type_is_right, journal.answers)


@chat_only
def test_created_is_unix_seconds(journal):
    """`created` counts seconds since 1970. Logs and date parsers break on any other clock."""
    holds(envelope.created_is_unix_seconds, journal.answers)


@chat_only
def test_choices_are_numbered_from_zero(journal):
    """Choices have the indexes 0 to n - 1. Clients join a stream's text by them."""
    holds(envelope.choices_are_numbered, journal.answers)


@report("ogx-ai/ogx/issues/2315")
def test_ids_are_unique(journal):
    """Each reply has an id of its own. Logs, billing and chat interfaces key on it."""
    # A cache may replay the reply to an equal request, id and all.
    distinct = {reply.request_body: reply for reply in reversed(journal.answers) if reply.reply.id}
    replies = sorted(distinct.values(), key=lambda reply: reply.started)
    ids = [reply.reply.id for reply in replies]
    require(len(ids) >= 4, "Too few replies have an id")
    found = {"expected": "unique ids", "actual": ", ".join(ids[:6])}
    expect(len(set(ids)) > 1, "Every reply has the same id", *replies[:2], **found)
    # A clash among a thousand ids would take hundreds of requests to show.
    varying = max(map(len, ids)) - shared_start(*ids) - shared_start(*(each[::-1] for each in ids))
    rises = sum((len(a), a) < (len(b), b) for a, b in itertools.pairwise(ids))
    safe = len(set(ids)) == len(ids) and (varying > 4 or rises >= 0.8 * (len(ids) - 1))
    message = "Ids vary in too few characters, so they collide across requests"
    prefer(safe, message, *replies[:2], **found)


@report("lmstudio-ai/lmstudio-bug-tracker/issues/1318")
@chat_only
def test_replies_suit_common_clients(journal):
    """Replies avoid what is legal but breaks common clients. The warning names the client."""
    holds(clients.can_read_the_reply, journal.answers)
