"""The fields around an answer."""

from chatcheck.exchange import Exchange
from chatcheck.invariants.definition import CHAT, Problems, invariant
from chatcheck.invariants.reading import (
    documents,
    is_answer,
    mode,
    off_schema,
)


@invariant("OpenAI's schema")
def follows_the_schema(reply: Exchange) -> Problems:
    yield from off_schema(reply)


@invariant("application/json, or text/event-stream for a stream")
def content_type_is_right(reply: Exchange) -> Problems:
    streamed = reply.request.get("stream")
    if streamed and not reply.stream:
        yield "A request for a stream gets a plain reply"
    elif reply.content_type != ("text/event-stream" if streamed else "application/json"):
        yield f"Content-Type is {reply.content_type or 'absent'} {mode(reply)}"


@invariant("a time of this century, in seconds", surfaces=CHAT)
def created_is_unix_seconds(reply: Exchange) -> Problems:
    for created in (document.get("created") for document in documents(reply)):
        if isinstance(created, int) and not 10**9 < created < 10**10:
            yield f"`created` is not a time in seconds {mode(reply)}", created


@invariant("indexes from 0 to n - 1", surfaces=CHAT)
def choices_are_numbered(reply: Exchange) -> Problems:
    indexes = sorted(choice.index for choice in reply.reply.choices)
    if indexes != list(range(len(indexes))) or len(indexes) > (reply.request.get("n") or 1):
        yield f"A choice's `index` is wrong {mode(reply)}", indexes


@invariant("n choices", lambda reply: is_answer(reply) and reply.request.get("n"))
def n_is_honoured(reply: Exchange) -> Problems:
    if (count := len(reply.reply.choices)) < (wanted := reply.request["n"]):
        yield f"n is ignored {mode(reply)}", f"{count} of {wanted} choices"
