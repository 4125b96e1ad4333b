"""What the spec allows, and common clients can't take."""

import re

from chatcheck.exchange import Exchange
from chatcheck.invariants.definition import CHAT, Problems, invariant
from chatcheck.invariants.reading import pieces
from chatcheck.outcome import Outcome


@invariant("what OpenAI itself sends", outcome=Outcome.WARN, surfaces=CHAT)
def can_read_the_reply(reply: Exchange) -> Problems:
    if any(sum(bool(piece.delta.role) for piece in choice) > 1 for choice in pieces(reply)):
        yield "The role is repeated, which the stream helper of OpenAI's SDK joins into another"
    for chunk in reply.stream.chunks if reply.stream else []:
        choices = chunk.data.get("choices")
        for choice in choices if isinstance(choices, list) else []:
            if isinstance(choice, dict) and choice.get("delta") is None:
                yield "A chunk has no `delta`, which breaks `delta.content` in OpenAI's SDK"
    if reply.stream and reply.tool_calls and re.search(rb'"type": ?null', reply.body):
        yield "A tool delta has a null `type`, on which the stream helper of OpenAI's SDK raises"
    if not reply.stream and reply.search("choices[0].message.tool_calls") == []:
        yield "A reply with no call has `tool_calls: []`, so agents that test for the key loop"
