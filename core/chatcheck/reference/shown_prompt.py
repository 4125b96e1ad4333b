"""Shows a chat's prompt by vLLM's routes. It has as many ids as usage counts, pictures aside."""

from chatcheck.reference import seams
from chatcheck.reference.call import ApiError, Call, Response, json_response
from chatcheck.reference.fields import json_object
from chatcheck.reference.generation import accept
from chatcheck.reference.tokenizer import tokenize
from chatcheck.reference.validation import Dialect

TURN_START, TURN_END = "\x02", "\x03"
CONTROL_TOKENS = {TURN_START: "<|im_start|>", TURN_END: "<|im_end|>"}


def to_ids(call: Call) -> Response:
    body = call.through(seams.REQUEST, dict(json_object(call)))
    job = call.job = call.through(seams.JOB, accept(body, Dialect()))
    pieces = _pieces(job.written_tools)
    for turn in job.turns:
        pieces += [*_opening(turn.role), *_pieces(turn.written), TURN_END.encode()]
    pieces += [*_opening("assistant"), b"\n"]
    # An id spells its token, so there is no vocabulary to keep.
    ids = [int.from_bytes(b"\1" + piece) for piece in pieces]
    return json_response({"count": len(ids), "tokens": ids})


def to_text(call: Call) -> Response:
    ids = json_object(call).get("tokens")
    if not (isinstance(ids, list) and all(type(each) is int and each > 0 for each in ids)):
        raise ApiError(400, "Invalid 'tokens': expected a list of token ids.", "tokens")
    raw = b"".join(each.to_bytes((each.bit_length() + 7) // 8)[1:] for each in ids)
    text = raw.decode(errors="replace").translate(str.maketrans(CONTROL_TOKENS))
    return json_response({"prompt": text})


def _opening(role: str) -> list[bytes]:
    return [TURN_START.encode(), f"{role}\n".encode()]


def _pieces(text: str) -> list[bytes]:
    return [each.raw for each in tokenize(text)]
