"""/v1/embeddings. A text's vector is the sum of its tokens' vectors, at unit length."""

import base64
import hashlib
import math
import struct

from chatcheck.reference import seams
from chatcheck.reference.call import Call, Json, Response, json_response
from chatcheck.reference.fields import get, invalid, json_object, one_of
from chatcheck.reference.job import MODEL
from chatcheck.reference.raw_text import items_of
from chatcheck.reference.tokenizer import Token
from chatcheck.reference.validation import unknown_model

PATH = "/v1/embeddings"
CONTEXT_TOKENS = 512
_DIMENSIONS = 64


def create(call: Call) -> Response:
    body = call.through(seams.EMBEDDING_REQUEST, dict(json_object(call)))
    if get(body, "model", "a string", required=True) != MODEL:
        raise unknown_model(body["model"])
    form = one_of(body, "encoding_format", ["float", "base64"], required=False) or "float"
    if (size := get(body, "dimensions", "an integer")) is None:
        size = _DIMENSIONS
    elif not 1 <= size <= _DIMENSIONS:
        raise invalid("dimensions", f"expected 1 to {_DIMENSIONS}")
    items = items_of(body.get("input"), "input", CONTEXT_TOKENS)
    vectors = call.through(seams.VECTORS, [_vector(tokens, size) for tokens in items])
    data = [
        {"object": "embedding", "index": index, "embedding": _encoded(vector, form)}
        for index, vector in enumerate(vectors)
    ]
    usage = dict.fromkeys(["prompt_tokens", "total_tokens"], sum(map(len, items)))
    reply: Json = {"object": "list", "data": data, "model": MODEL, "usage": usage}
    return json_response(call.through(seams.EMBEDDINGS, reply))


def _vector(tokens: list[Token], size: int) -> list[float]:
    rows = (hashlib.shake_128(each.raw).digest(size) for each in tokens)
    sums = [sum(column) - 127.4 * len(tokens) for column in zip(*rows, strict=True)]
    length = math.hypot(*sums) or 1
    return [round(value / length, 7) for value in sums]


def _encoded(vector: list[float], form: str) -> list[float] | str:
    if form == "float":
        return vector
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
