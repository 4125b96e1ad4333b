"""How a stream is framed, begun and ended."""

from chatcheck.exchange import Exchange, Trouble
from chatcheck.exchange.stream import Stream
from chatcheck.invariants.definition import CHAT, Problems, invariant
from chatcheck.invariants.reading import (
    documents,
    ends_abruptly,
    is_begun_stream,
    is_whole_stream,
    pieces,
)
from chatcheck.outcome import Outcome

_TROUBLES = {
    Trouble.TIMEOUT: "A stream stalls, with the connection left open",
    Trouble.BROKEN: "A stream's connection drops before its end",
    Trouble.OVERSIZED: "A stream runs on without end, far past its cap",
}


@invariant("`data: {...}` and a blank line", lambda r: is_begun_stream(r) and not r.trouble)
def is_valid_sse(reply: Exchange) -> Problems:
    for fault, sample in reply.stream.framing_faults.items() if reply.stream else []:
        yield f"Broken SSE framing: {fault}", sample


@invariant("a finish_reason, or an error event", is_begun_stream)
def runs_to_its_end(reply: Exchange) -> Problems:
    stream = reply.stream or Stream()
    if reply.trouble in _TROUBLES and not stream.error:
        yield _TROUBLES[reply.trouble], reply.problem
    elif stream.error and not stream.chunks:
        yield "A valid stream carries an error and nothing else", reply.error_message
    elif not stream.chunks and not stream.framing_faults:
        yield "A stream has no chunks"
    elif ends_abruptly(reply) and not (stream.error or stream.framing_faults):
        yield "A stream is cut silently, with no finish_reason, error or [DONE]"


@invariant("`data: [DONE]` last", is_whole_stream, surfaces=CHAT)
def ends_with_done(reply: Exchange) -> Problems:
    if reply.stream and not reply.stream.done:
        yield "A stream closes without `data: [DONE]`"
    elif reply.stream and reply.stream.after_done:
        yield "Chunks come after [DONE]"


@invariant("one [DONE]", is_whole_stream, Outcome.WARN, surfaces=CHAT)
def done_comes_once(reply: Exchange) -> Problems:
    if reply.stream and reply.stream.repeats_done:
        yield "[DONE] is sent twice"


def _values_of(reply: Exchange, field: str) -> list[str]:
    return sorted({str(chunk[field]) for chunk in documents(reply) if chunk.get(field)})


@invariant("one id", is_whole_stream, surfaces=CHAT)
def chunks_share_one_id(reply: Exchange) -> Problems:
    if len(ids := _values_of(reply, "id")) > 1:
        yield "The id changes from chunk to chunk", ids[:3]


@invariant("one time", is_whole_stream, Outcome.WARN, surfaces=CHAT)
def chunks_share_one_time(reply: Exchange) -> Problems:
    if len(times := _values_of(reply, "created")) > 1:
        yield "`created` changes from chunk to chunk", times[:3]


@invariant('a first delta with "role": "assistant"', is_whole_stream, surfaces=CHAT)
def opens_with_the_role(reply: Exchange) -> Problems:
    for deltas in ([piece.delta for piece in choice] for choice in pieces(reply)):
        opening = next((d for d in deltas if d.role or d.content or d.tool_calls), None)
        if opening and not opening.role:
            yield "No opening delta gives the role"
