"""Faults and oddities of /v1/embeddings."""

import base64
import random
import struct

from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.embeddings import CONTEXT_TOKENS, PATH
from chatcheck.reference.fields import invalid
from chatcheck.reference.job import MODEL
from chatcheck.reference.seams import (
    ARRIVAL,
    EMBEDDING_REQUEST,
    EMBEDDINGS,
    ERROR,
    VECTORS,
    Vectors,
)
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.switches.shared import crash
from chatcheck.reference.tokenizer import spell, tokenize


def _items(body: Json) -> list[object]:
    given = body.get("input")
    return given if isinstance(given, list) else [given]


def _has_ids(body: Json) -> bool:
    return any(isinstance(item, int | list) for item in _items(body))


def _padded(call: Call) -> list[int]:
    """The places of the texts that are shorter than another of their batch."""
    lengths = [len(item) for item in _items(call.body) if isinstance(item, str)]
    return [at for at, length in enumerate(lengths) if length < max(lengths)]


@switch("embeddings-base64-ignored", "fault", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """Floats come back, whatever encoding_format says."""
    body.pop("encoding_format", None)


@switch("embeddings-base64-ignored:float64", "fault", EMBEDDINGS)
def _(reply: Json, call: Call) -> None:
    """base64 holds 64-bit floats."""
    for entry in reply["data"] if call.body.get("encoding_format") == "base64" else []:
        packed = base64.b64decode(entry["embedding"])
        values = [value for (value,) in struct.iter_unpack("<f", packed)]
        entry["embedding"] = base64.b64encode(struct.pack(f"<{len(values)}d", *values)).decode()


@switch("embeddings-batch-shuffled", "fault", VECTORS)
def _(vectors: Vectors, call: Call) -> Vectors | None:
    """A batch is sorted by length to save padding, and never put back in order."""
    if len(items := _items(call.body)) != len(vectors):
        return None
    return [vectors[at] for at in sorted(range(len(items)), key=lambda at: len(str(items[at])))]


@switch("embeddings-batch-shuffled:index-zero", "fault", EMBEDDINGS)
def _(reply: Json, call: Call) -> None:
    """Every entry has the index 0."""
    for entry in reply["data"]:
        entry["index"] = 0


@switch("embeddings-batch-shuffled:parts", "fault", EMBEDDINGS)
def _(reply: Json, call: Call) -> None:
    """A batch is cut into parts of 32, and the index starts anew in each."""
    for entry in reply["data"]:
        entry["index"] %= 32


@switch("embeddings-batch-shuffled:only-first", "fault", VECTORS)
def _(vectors: Vectors, call: Call) -> Vectors:
    """Only the first input is embedded."""
    return vectors[:1]


@switch("embeddings-null-values", "fault", EMBEDDINGS)
def _(reply: Json, call: Call) -> None:
    """In a batch of mixed lengths, the shorter texts get vectors of nulls."""
    for entry in (reply["data"][at] for at in _padded(call)):
        entry["embedding"] = [None] * len(entry["embedding"])


@switch("embeddings-padding-pooled", "fault", VECTORS)
def _(vectors: Vectors, call: Call) -> None:
    """In a batch of mixed lengths, the padding is averaged into the shorter texts' vectors."""
    for at in _padded(call):
        vectors[at] = [value + 0.04 for value in vectors[at]]


@switch("embeddings-constant", "fault", VECTORS)
def _(vectors: Vectors, call: Call) -> Vectors:
    """Every text gets the same vector."""
    return [[0.125] * len(vector) for vector in vectors]


@switch("embeddings-bare-list", "fault", EMBEDDINGS)
def _(reply: Json, call: Call) -> None:
    """`data` holds bare vectors, not objects."""
    reply["data"] = [entry["embedding"] for entry in reply["data"]]


@switch("embeddings-usage-wrong", "fault", EMBEDDINGS)
def _(reply: Json, call: Call) -> None:
    """Usage is zero."""
    reply["usage"] = dict.fromkeys(reply["usage"], 0)


@switch("embeddings-usage-wrong:batch", "fault", EMBEDDINGS)
def _(reply: Json, call: Call) -> None:
    """Usage counts only one input of a batch."""
    reply["usage"] = {name: count // len(reply["data"]) for name, count in reply["usage"].items()}


@switch("embeddings-dimensions-ignored", "fault", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """`dimensions` has no effect."""
    body.pop("dimensions", None)


@switch("embeddings-tokens-refused", "grey", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """Token ids, which LangChain sends, get 400."""
    if _has_ids(body):
        raise invalid("input", "expected text")


@switch("embeddings-tokens-as-text", "fault", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """Token ids are embedded as the text of their digits."""
    if _has_ids(body):
        items = _items(body)
        body["input"] = list(map(str, items if isinstance(items[0], list) else [items]))


@switch("embeddings-token-each", "fault", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """A flat list of token ids is taken for a batch."""
    if _has_ids(body):
        body["input"] = [item if isinstance(item, list) else [item] for item in _items(body)]


@switch("embeddings-truncated-silently", "fault", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """A text over the context loses its end."""
    if not _has_ids(body) and body.get("input"):
        body["input"] = [spell(tokenize(str(text))[:CONTEXT_TOKENS]) for text in _items(body)]


@switch("embeddings-error-500", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """An empty input gets 500."""
    return crash() if call.path == PATH and not all(_items(call.body)) else None


@switch("embeddings-error-500:long", "fault", ERROR)
def _(error: ApiError, call: Call) -> ApiError | None:
    """A text over the context gets 500."""
    return crash() if call.path == PATH and error.code == "context_length_exceeded" else None


@switch("embeddings-need-no-key", "fault", ARRIVAL, needs_key=True)
def _(_arrived: Call, call: Call) -> None:
    """/v1/embeddings is served with no key."""
    if call.path == PATH:
        call.headers["authorization"] = f"Bearer {call.site.api_key}"


@switch("embeddings-dimensions-refused", "legal", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """`dimensions` gets 400."""
    if "dimensions" in body:
        raise invalid("dimensions", "this model has one size")


@switch("embeddings-batch-limit", "legal", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """More than ten texts get 400."""
    if not _has_ids(body) and len(_items(body)) > 10:
        raise invalid("input", "expected at most 10 items")


@switch("embeddings-batch-noise", "legal", VECTORS)
def _(vectors: Vectors, call: Call) -> Vectors:
    """Values move slightly with the size of the batch."""
    rng = random.Random(len(vectors))
    return [[value + rng.gauss(0, 0.002) for value in vector] for vector in vectors]


@switch("embeddings-not-unit-length", "legal", VECTORS)
def _(vectors: Vectors, call: Call) -> Vectors:
    """Vectors are not of unit length."""
    return [[value * 17 for value in vector] for vector in vectors]


@switch("embeddings-small-vocabulary", "legal", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """Token ids over 30,000, as OpenAI's tokenizer has them, get 400."""
    rows = (item if isinstance(item, list) else [item] for item in _items(body))
    if any(isinstance(number, int) and number > 30_000 for row in rows for number in row):
        raise invalid("input", "a token id is out of the vocabulary")


@switch("embeddings-own-model", "mode", EMBEDDING_REQUEST)
def _(body: Json, call: Call) -> None:
    """Only the model `parrot-embed` gives embeddings."""
    if body.get("model") != f"{MODEL}-embed":
        raise invalid("model", "it does not support embeddings")
    body["model"] = MODEL
