"""Asks /v1/embeddings, and reads and compares its vectors."""

import base64
import math
import struct
from collections.abc import Sequence
from typing import Any

from chatcheck import schemas
from chatcheck.exchange import Exchange
from chatcheck.invariants.definition import Problems
from chatcheck.outcome import require, unsupported, warn
from chatcheck.probing import prompts
from chatcheck.probing.endpoint import Endpoint
from chatcheck.probing.raw_text import Route, count_of
from chatcheck.probing.reach import prompt_tokens

Vector = list[float]

_ALIKE = 0.99  # batching and quantised kernels move values slightly
_IDENTICAL = 1 - 1e-9
# Which text stands at each place of the batch. No rotation, reversal or sort keeps this order.
# It has over 64 places, since servers cut a batch into parts, and then have to join them.
_PLACES = (1, 0, 2, 0, 1, 2, 2, 0, 2, 0, 0, 1, *(2 * (place % 9 == 0) for place in range(53)), 1)
_BATCH_SIZES = (len(_PLACES), 10, 3)  # some providers take only a few
_ADVICE = ". If another model gives embeddings, name it in API_EMBEDDING_MODEL"


def texts() -> list[str]:
    """A short text, a longer one, and a Chinese one."""
    return [prompts.prompt("embedded"), prompts.text("passage"), prompts.prompt("short_chinese")]


class Embedder(Route):
    """It ends the check unless one text gets a vector. Without `blame`, another check says why."""

    def __init__(self, endpoint: Endpoint, *, blame: bool = False) -> None:
        settings = endpoint.client.settings
        chosen = settings.api_embedding_model
        super().__init__(endpoint, "/v1/embeddings", chosen or settings.api_model, "data")
        self.first = self.attempt(input=texts()[0])
        if not (chosen or self.is_answer(self.first)):
            self._excuse_the_chat_model(blame)
        self.require_route(self.first)
        self.require_answer(self.first, "one text", blame=blame)
        broken = not blame and any(flaws(self.first))
        require(not broken, "Blocked by another finding: one text gets no sound vector")

    def __call__(self, asked: str, given: object, *, blame: bool = True, **fields: Any) -> Exchange:
        return self.require_answer(self.attempt(input=given, **fields), asked, blame=blame)

    def alone(self, *, blame: bool = True) -> list[Exchange]:
        """A reply for each of the texts."""
        return [self("a text", text, blame=blame) for text in texts()]

    def batch(self, *, blame: bool = True) -> Exchange:
        for size in _BATCH_SIZES:
            if not (reply := self.attempt(input=[texts()[at] for at in _PLACES[:size]])).refused:
                break
        return self.require_answer(reply, "a batch", blame=blame)

    def _excuse_the_chat_model(self, blame: bool) -> None:
        """Nobody said that the chat model gives embeddings, so a 5xx is only a warning."""
        self.require_route(self.first, _ADVICE)
        if not blame:
            unsupported(f"The server refuses {self.path} ({self.first.problem}){_ADVICE}")
        message = f"{self.path} fails with the chat model: {self.cause_of(self.first)}"
        warn(f"{message}\n{_ADVICE[2:]}.", expected="HTTP 200 or 4xx", actual=self.first.problem)


def vectors(reply: Exchange) -> list[Vector]:
    """By index, in a reply that has no flaws."""
    entries = sorted(reply.json["data"], key=lambda entry: entry["index"])
    return [entry["embedding"] for entry in entries]


def cosine(first: Vector, second: Vector) -> float:
    if len(first) != len(second):
        return 0
    products = math.fsum(a * b for a, b in zip(first, second, strict=True))
    return products / (math.hypot(*first) * math.hypot(*second))


def are_alike(first: Vector, second: Vector) -> bool:
    return cosine(first, second) >= _ALIKE


def are_identical(first: Vector, second: Vector) -> bool:
    return cosine(first, second) > _IDENTICAL


def flaws(reply: Exchange) -> Problems:
    """Of a reply with floats: its shape, its indices, and vectors that are none."""
    if deviations := schemas.deviations(schemas.EmbeddingList, reply.json):
        yield from ((f"In a reply of embeddings, {each}", each.value) for each in deviations)
        return
    count, entries = count_of(reply.request["input"]), reply.json["data"]
    indices = [entry["index"] for entry in entries]
    if len(entries) != count:
        yield "The count of vectors differs from that of the inputs", f"{len(entries)} for {count}"
    elif sorted(indices) != list(range(count)):
        yield "The indices of the vectors are not those of the inputs", indices
    where = "in a batch" if count > 1 else "for one input"
    for vector in (entry["embedding"] for entry in entries):
        if flaw := _flaw_of(vector):
            yield f"A vector {where} {flaw}", str(vector)[:60]


def _flaw_of(vector: Any) -> str:
    if vector is None or (isinstance(vector, list) and None in vector):
        return "holds null values"
    if not (vector and isinstance(vector, list) and {type(x) for x in vector} <= {int, float}):
        return "is not a list of numbers"
    if not all(abs(value) < 1e38 for value in vector):
        return "holds NaN or infinite values"
    return "" if math.hypot(*vector) > 1e-38 else "is all zeros"


def batch_faults(batch: Exchange, alone: Sequence[Exchange]) -> Problems:
    """How the vectors of a batch differ from those that its texts get alone."""
    known = [vectors(reply)[0] for reply in alone]
    for place, (vector, which) in enumerate(zip(vectors(batch), _PLACES, strict=False)):
        likeness = [cosine(vector, each) for each in known]
        ratio = math.hypot(*vector) / math.hypot(*known[which])
        if max(likeness) > max(_ALIKE, likeness[which] + 1e-3):
            yield "In a batch, vectors are shuffled and land on the wrong inputs", f"index {place}"
        elif likeness[which] < _ALIKE:
            yield "A text's vector in a batch differs from its vector alone", likeness[which]
        elif not math.isclose(ratio, 1, rel_tol=0.05):
            yield "A text's vector has another length in a batch than alone", ratio


def base64_faults(reply: Exchange, floats: Vector) -> Problems:
    encoded = reply.search("data[0].embedding")
    if not isinstance(encoded, str):
        yield "encoding_format base64 is ignored, and floats come back", str(encoded)[:60]
        return
    try:
        decoded = [value for (value,) in struct.iter_unpack("<f", base64.b64decode(encoded))]
    except (ValueError, struct.error):
        decoded = []
    if _flaw_of(decoded) or not are_alike(decoded, floats):
        yield "base64 does not hold the vector as little-endian float32", decoded[:4]


def usage_faults(reply: Exchange, alone: Sequence[Exchange]) -> Problems:
    counted, counts = prompt_tokens(reply), list(map(prompt_tokens, alone))
    if not counted:
        yield "Usage of embeddings is zero beside real text", reply.json["usage"]
    elif reply.usage and reply.usage.total_tokens != counted:
        yield "total_tokens of embeddings is not prompt_tokens", reply.json["usage"]
    elif 0 < counts[1] <= counts[0]:
        yield "prompt_tokens of embeddings does not grow with the text", counts[:2]
    elif (size := len(vectors(reply))) > 1:
        # Start and end tokens may be counted once a request.
        total = sum(counts[which] for which in _PLACES[:size])
        if abs(counted - total) > 2 * size + total / 10:
            yield "prompt_tokens of a batch is not the sum of its texts'", f"{counted}, not {total}"
