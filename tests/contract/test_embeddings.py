"""/v1/embeddings.

A reply is a `list` with the `model`. Under `data`, each input has an `embedding` with its `index`.
`embed(...)` ends a check as unsupported on a 4xx, and fails it on any other lack of an answer.
"""

import base64
import itertools
import math
import struct
from collections.abc import Sequence
from typing import Any

import pytest

from chatcheck import schemas
from chatcheck.exchange import Exchange
from chatcheck.invariants.definition import Problems
from chatcheck.outcome import expect, prefer, require, skip, unsupported, warn
from chatcheck.probing import audit, prompts, report, server_checks
from chatcheck.probing.endpoint import Endpoint
from chatcheck.probing.prompt_growth import prompt_tokens
from chatcheck.probing.raw_text import Route, count_of

pytestmark = server_checks("contract", feature="embeddings")

TOKEN_LISTS = [list(range(2000, 2008)), list(range(2008, 2016))]  # ordinary in any vocabulary
ONE_EACH = "a vector of numbers for each input"
Vector = list[float]
ALIKE = 0.99  # batching and quantised kernels move values slightly
IDENTICAL = 1 - 1e-9
# Which text stands at each place of the batch. No rotation, reversal or sort keeps this order.
# It has over 64 places, since servers cut a batch into parts, and then have to join them.
PLACES = (1, 0, 2, 0, 1, 2, 2, 0, 2, 0, 0, 1, *(2 * (place % 9 == 0) for place in range(53)), 1)
BATCH_SIZES = (len(PLACES), 10, 3)  # some providers take only a few
ADVICE = "\nIf another model gives embeddings, name it in API_EMBEDDING_MODEL."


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
        for size in BATCH_SIZES:
            if not (reply := self.attempt(input=[texts()[at] for at in PLACES[:size]])).refused:
                break
        return self.require_answer(reply, "a batch", blame=blame)

    def _excuse_the_chat_model(self, blame: bool) -> None:
        """Nobody said that the chat model gives embeddings, so a 5xx is only a warning."""
        self.require_route(self.first, ADVICE)
        if not blame:
            unsupported(f"The server refuses {self.path} ({self.first.problem}){ADVICE}")
        message = f"{self.path} fails with the chat model: {self.cause_of(self.first)}"
        warn(f"{message}{ADVICE}", expected="HTTP 200 or 4xx", actual=self.first.problem)


@pytest.fixture
def embed(endpoint):
    return Embedder(endpoint)


def sound(*replies):
    broken = any(any(flaws(reply)) for reply in replies)
    require(not broken, "Blocked by another finding: there are no sound vectors to compare")
    return replies


def require_working_batches(embed):
    sound(embed.batch(blame=False))


def test_embedding_is_well_formed(endpoint):
    """A text gets one vector of numbers, in OpenAI's shape, or the route is cleanly refused. Every
    search index is built from these."""
    audit([Embedder(endpoint, blame=True).first], flaws, ONE_EACH)


@report("openai/openai-node/pull/2150")
def test_base64_embedding_is_the_same_vector(embed):
    """`encoding_format: base64` gives the vector as little-endian float32. The official SDKs ask
    for it by default, and the one for Node misreads anything else."""
    reply = embed.attempt(input=texts()[0], encoding_format="base64")
    prefer(not reply.refused, "encoding_format base64 is refused", reply, actual=reply.problem)
    embed.require_answer(reply, "base64")
    [floats] = vectors(embed.first)
    audit([reply], lambda r: base64_faults(r, floats), "the same vector, in base64")


@pytest.mark.slow
def test_other_texts_get_other_embeddings(embed):
    """Different texts get different vectors of one size. Otherwise a search finds anything."""
    audit(replies := embed.alone(), flaws, ONE_EACH)
    for pair in itertools.combinations(replies, 2):
        first, second = (vectors(reply)[0] for reply in pair)
        expect(len(first) == len(second), "Vectors differ in size", *pair, expected="one size")
        same = are_identical(first, second)
        expect(not same, "Different texts get the same vector", *pair, expected="two vectors")


@pytest.mark.slow
@report("ollama/ollama/issues/6187")
def test_embedding_batch_equals_its_texts_alone(embed):
    """Each text of a batch gets the vector that it gets alone, under its own index. Documents are
    indexed in batches, and queries come alone."""
    audit([batch := embed.batch()], flaws, ONE_EACH)
    alone = sound(*embed.alone(blame=False))
    audit([batch], lambda r: batch_faults(r, alone), "a cosine of 0.99 with its own")
    indices = batch.search("data[].index")
    prefer(indices == sorted(indices), "Vectors are not listed in order", batch, actual=indices)


@pytest.mark.slow
def test_embedding_usage_is_true(embed):
    """Usage counts the input, and a batch costs the sum of its texts. Bills rest on it."""
    *alone, batch = sound(*embed.alone(blame=False), embed.batch(blame=False))
    prefer(all(r.usage for r in [*alone, batch]), "Embeddings have no usage", expected="usage")
    audit([*alone, batch], lambda r: usage_faults(r, alone), "the input's tokens")


@pytest.mark.slow
@report("QwenLM/Qwen3-Embedding/issues/101")
def test_dimensions_sets_the_size(embed):
    """`dimensions` gives a vector of that size, or is cleanly refused. An index has a fixed
    width."""
    size = -(-len(vectors(embed.first)[0]) // 2)
    reply = embed("dimensions", texts()[0], dimensions=size)
    audit([reply], flaws, ONE_EACH)
    given = len(vectors(reply)[0])
    expect(given == size, "dimensions is ignored", reply, expected=size, actual=given)


@pytest.mark.slow
@report("ollama/ollama/issues/5907")
def test_token_ids_are_embedded(embed):
    """Lists of token ids are embedded as tokens. LangChain sends them by default."""
    require_working_batches(embed)
    reply = embed.attempt(input=TOKEN_LISTS)
    prefer(not reply.refused, "Embeddings refuse token lists", reply, actual=reply.problem)
    audit([embed.require_answer(reply, "token lists")], flaws, ONE_EACH)
    sent, counted = sum(map(len, TOKEN_LISTS)), prompt_tokens(reply)
    message = "Token ids are embedded as the text of their digits"
    expect(counted < 2 * sent, message, reply, expected=sent, actual=counted)


@pytest.mark.slow
def test_flat_token_list_is_one_input(embed):
    """A flat list of token ids is one input, with the vector that it gets in a list of lists.
    Otherwise each token gets a vector, and clients keep the first."""
    require_working_batches(embed)
    [nested] = sound(embed("token lists", TOKEN_LISTS, blame=False))
    audit([flat := embed("a flat list of token ids", TOKEN_LISTS[0])], flaws, ONE_EACH)
    alike = are_alike(vectors(flat)[0], vectors(nested)[0])
    expect(alike, "A flat token list gets another vector", flat, nested, expected="one vector")


@pytest.mark.slow
@report("lemonade-sdk/lemonade/issues/3591")
def test_long_text_is_embedded_whole(embed):
    """A text of over 512 tokens is embedded to its end, or cleanly refused. What is cut off in
    silence can never be found."""
    require_working_batches(embed)
    reply = embed.attempt(input=[prompts.filler(600) + end for end in texts()[:2]])
    embed.expect_no_crash(reply, "a long text")
    if not reply.refused:
        audit([reply], flaws, ONE_EACH)
        cut = are_identical(*vectors(reply))
        expect(not cut, "A long text to embed is truncated silently", expected="its end counts")


@pytest.mark.slow
def test_empty_embedding_input_is_no_server_error(embed):
    """An empty text gets a 4xx or a vector. Splitters make empty pieces, and clients retry a
    5xx."""
    embed.expect_no_crash(embed.attempt(input=""), "an empty text")


@pytest.mark.slow
def test_embeddings_need_the_key(chat, embed, chat_settings):
    """Embeddings without a key get 401. Otherwise anyone can use the model."""
    if chat_settings.api_key is None:
        skip("API_KEY is not set")
    no_key, probe = {chat_settings.api_auth_header: None}, chat.probe("Hi", max_tokens=2)
    keyless = chat.endpoint.http("POST", probe.url, probe.body, headers=no_key)
    require(keyless.status != 200, "Blocked by another finding: chat needs no key")
    reply = embed.attempt(input=texts()[0], headers=no_key)
    expect(not embed.is_answer(reply), "Embeddings are served with no key", expected="HTTP 401")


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
    return cosine(first, second) >= ALIKE


def are_identical(first: Vector, second: Vector) -> bool:
    return cosine(first, second) > IDENTICAL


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
    for place, (vector, which) in enumerate(zip(vectors(batch), PLACES, strict=False)):
        likeness = [cosine(vector, each) for each in known]
        ratio = math.hypot(*vector) / math.hypot(*known[which])
        if max(likeness) > max(ALIKE, likeness[which] + 1e-3):
            yield "In a batch, vectors are shuffled and land on the wrong inputs", f"index {place}"
        elif likeness[which] < ALIKE:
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
        total = sum(counts[which] for which in PLACES[:size])
        if abs(counted - total) > 2 * size + total / 10:
            yield "prompt_tokens of a batch is not the sum of its texts'", f"{counted}, not {total}"
