"""Unusual ways to put a reply on the wire, all allowed by HTTP, SSE and JSON."""

import itertools
import json
import re
import zlib
from collections.abc import Iterable, Iterator

from chatcheck.reference.call import Call, Json, Response
from chatcheck.reference.parrot import Draft
from chatcheck.reference.seams import BODY, DRAFT, EVENTS, RESPONSE
from chatcheck.reference.switches.registry import also, switch
from chatcheck.reference.switches.shared import is_prose, is_streamed, pieces
from chatcheck.reference.tokenizer import token

_SEPARATORS = "\u0085\u2028\u2029"


def _gzip(body: Iterable[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(wbits=31)
    for position, piece in enumerate(body, start=1):
        yield packer.compress(piece)
        if position % 16 == 0:
            yield packer.flush(zlib.Z_SYNC_FLUSH)
    yield packer.flush()


def _escape(piece: bytes) -> bytes:
    # Only whole characters, since another switch may have split one.
    whole = rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}"
    return re.sub(whole, lambda m: json.dumps(m[0].decode())[1:-1].encode(), piece)


@switch("data-without-space", "legal", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """No space follows `data:`."""
    return (each.replace(b"data: ", b"data:", 1) for each in events)


@switch("crlf-or-cr", "legal", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Lines end with CRLF, and a CRLF straddles two writes."""
    for each in events:
        ended = each.replace(b"\n", b"\r\n")
        yield ended[:-3]
        call.wait(0.0002)
        yield ended[-3:]


@switch("crlf-or-cr:cr", "legal", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Lines end with a bare CR."""
    return (each.replace(b"\n", b"\r") for each in events)


@switch("sse-comments", "legal", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Comment lines come between events, with and without a blank line."""
    for position, each in enumerate(events):
        yield (b": PROCESSING\n\n", b": ping\n", b"", b":\n")[position % 4] + each


@switch("sse-other-fields", "legal", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Events have `id:`, `event:` and `retry:` lines."""
    for position, each in enumerate(events):
        yield b"id: %d\nevent: message\nretry: 3000\n%b" % (position, each)


@switch("multi-line-data", "legal", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Each chunk is spread over several `data:` lines."""
    return (re.sub(rb',"(object|choices)":', rb',\ndata: "\1":', each) for each in events)


@switch("multi-line-data:indented", "legal", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Each chunk is indented JSON, with a `data:` line for each field."""
    return (re.sub(rb'(?<=[{,])(?="\w+":)', rb"\ndata:   ", each) for each in events)


@switch("arbitrary-read-boundaries", "legal", EVENTS)
def _(events: Iterator[bytes], call: Call) -> Iterator[bytes]:
    """Writes split JSON and UTF-8 characters, and spare blank lines follow events."""
    for position, each in enumerate(events):
        wide = re.search(rb"[\xc0-\xff]", each)
        at = wide.end() if wide else 1 + position * 37 % (len(each) - 1)
        yield each[:at]
        call.wait(0.0002)
        yield each[at:] + b"\n" * (position % 3)


@switch("blank-lines-before-json", "legal", RESPONSE)
def _(response: Response, call: Call) -> None:
    """A whole reply starts with keep-alive newlines."""
    if call.is_chat and response.status == 200 and not is_streamed(response):
        response.body = itertools.chain([b"\n", b"\n", b"\n"], pieces(response))


@switch("charset-optional", "legal", RESPONSE)
def _(response: Response, call: Call) -> None:
    """A stream's Content-Type has no charset."""
    if is_streamed(response):
        response.headers["Content-Type"] = "text/event-stream"


@switch("unicode-line-separators", "legal", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """U+0085, U+2028 and U+2029 stand unescaped in the answer and in an extra field."""
    if is_prose(draft, call):
        draft.text = [*draft.text, token(_SEPARATORS)]


@also("unicode-line-separators", BODY)
def _(body: Json, call: Call) -> None:
    body["note"] = f"one{_SEPARATORS}two"


@switch("compression", "legal", RESPONSE)
def _(response: Response, call: Call) -> None:
    """Bodies are gzipped if the client offers it, which batches a stream's events."""
    if "gzip" in call.headers.get("accept-encoding", ""):
        response.headers["Content-Encoding"] = "gzip"
        packed = _gzip(pieces(response))
        response.body = b"".join(packed) if isinstance(response.body, bytes) else packed


@switch("json-unicode-escapes", "legal", RESPONSE)
def _(response: Response, call: Call) -> None:
    """Non-ASCII is written as escapes, in bodies and inside tool arguments."""
    body = response.body
    if "Content-Encoding" not in response.headers:
        response.body = _escape(body) if isinstance(body, bytes) else map(_escape, body)


@also("json-unicode-escapes", DRAFT)
def _(draft: Draft, call: Call) -> None:
    for each in draft.calls:
        each.arguments = [token(_escape(part.text.encode()).decode()) for part in each.arguments]
