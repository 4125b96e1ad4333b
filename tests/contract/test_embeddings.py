import itertools

import pytest

from chatcheck.outcome import expect, prefer, require, skip
from chatcheck.probing import audit, embeddings, prompts, reach, report, server_checks

pytestmark = server_checks("contract", feature="embeddings")

TOKEN_LISTS = [list(range(2000, 2008)), list(range(2008, 2016))]  # ordinary in any vocabulary
ONE_EACH = "a vector of numbers for each input"


@pytest.fixture
def embed(endpoint):
    return embeddings.Embedder(endpoint)


def sound(*replies):
    broken = any(any(embeddings.flaws(reply)) for reply in replies)
    require(not broken, "Blocked by another finding: there are no sound vectors to compare")
    return replies


def test_embedding_is_well_formed(endpoint):
    """A text gets one vector of numbers, in OpenAI's shape, or the route is cleanly refused. Every
    search index is built from these."""
    audit([embeddings.Embedder(endpoint, blame=True).first], embeddings.flaws, ONE_EACH)


@report("openai/openai-node/pull/2150")
def test_base64_embedding_is_the_same_vector(embed):
    """`encoding_format: base64` gives the vector as little-endian float32. The official SDKs ask
    for it by default, and the one for Node misreads anything else."""
    reply = embed.attempt(input=embeddings.texts()[0], encoding_format="base64")
    prefer(not reply.refused, "encoding_format base64 is refused", reply, actual=reply.problem)
    embed.require_answer(reply, "base64")
    [floats] = embeddings.vectors(embed.first)
    audit([reply], lambda r: embeddings.base64_faults(r, floats), "the same vector, in base64")


@pytest.mark.slow
def test_other_texts_get_other_embeddings(embed):
    """Different texts get different vectors of one size. Otherwise a search finds anything."""
    audit(replies := embed.alone(), embeddings.flaws, ONE_EACH)
    for pair in itertools.combinations(replies, 2):
        first, second = (embeddings.vectors(reply)[0] for reply in pair)
        expect(len(first) == len(second), "Vectors differ in size", *pair, expected="one size")
        same = embeddings.are_identical(first, second)
        expect(not same, "Different texts get the same vector", *pair, expected="two vectors")


@pytest.mark.slow
@report("ollama/ollama/issues/6187")
def test_embedding_batch_equals_its_texts_alone(embed):
    """Each text of a batch gets the vector that it gets alone, under its own index. Documents are
    indexed in batches, and queries come alone."""
    audit([batch := embed.batch()], embeddings.flaws, ONE_EACH)
    alone = sound(*embed.alone(blame=False))
    audit([batch], lambda r: embeddings.batch_faults(r, alone), "a cosine of 0.99 with its own")
    indices = batch.search("data[].index")
    prefer(indices == sorted(indices), "Vectors are not listed in order", batch, actual=indices)


@pytest.mark.slow
def test_embedding_usage_is_true(embed):
    """Usage counts the input, and a batch costs the sum of its texts. Bills rest on it."""
    *alone, batch = sound(*embed.alone(blame=False), embed.batch(blame=False))
    prefer(all(r.usage for r in [*alone, batch]), "Embeddings have no usage", expected="usage")
    audit([*alone, batch], lambda r: embeddings.usage_faults(r, alone), "the input's tokens")


@pytest.mark.slow
@report("QwenLM/Qwen3-Embedding/issues/101")
def test_dimensions_sets_the_size(embed):
    """`dimensions` gives a vector of that size, or is cleanly refused. An index has a fixed
    width."""
    size = -(-len(embeddings.vectors(embed.first)[0]) // 2)
    reply = embed("dimensions", embeddings.texts()[0], dimensions=size)
    audit([reply], embeddings.flaws, ONE_EACH)
    given = len(embeddings.vectors(reply)[0])
    expect(given == size, "dimensions is ignored", reply, expected=size, actual=given)


@pytest.mark.slow
@report("ollama/ollama/issues/5907")
def test_token_ids_are_embedded(embed):
    """Lists of token ids are embedded as tokens. LangChain sends them by default."""
    sound(embed.batch(blame=False))
    reply = embed.attempt(input=TOKEN_LISTS)
    prefer(not reply.refused, "Embeddings refuse token lists", reply, actual=reply.problem)
    audit([embed.require_answer(reply, "token lists")], embeddings.flaws, ONE_EACH)
    sent, counted = sum(map(len, TOKEN_LISTS)), reach.prompt_tokens(reply)
    message = "Token ids are embedded as the text of their digits"
    expect(counted < 2 * sent, message, reply, expected=sent, actual=counted)


@pytest.mark.slow
def test_flat_token_list_is_one_input(embed):
    """A flat list of token ids is one input, with the vector that it gets in a list of lists.
    Otherwise each token gets a vector, and clients keep the first."""
    sound(embed.batch(blame=False))
    [nested] = sound(embed("token lists", TOKEN_LISTS, blame=False))
    audit([flat := embed("a flat list of token ids", TOKEN_LISTS[0])], embeddings.flaws, ONE_EACH)
    alike = embeddings.are_alike(embeddings.vectors(flat)[0], embeddings.vectors(nested)[0])
    expect(alike, "A flat token list gets another vector", flat, nested, expected="one vector")


@pytest.mark.slow
@report("lemonade-sdk/lemonade/issues/3591")
def test_long_text_is_embedded_whole(embed):
    """A text of over 512 tokens is embedded to its end, or cleanly refused. What is cut off in
    silence can never be found."""
    sound(embed.batch(blame=False))
    reply = embed.attempt(input=[prompts.filler(600) + end for end in embeddings.texts()[:2]])
    embed.expect_no_crash(reply, "a long text")
    if not reply.refused:
        audit([reply], embeddings.flaws, ONE_EACH)
        cut = embeddings.are_identical(*embeddings.vectors(reply))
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
    reply = embed.attempt(input=embeddings.texts()[0], headers=no_key)
    expect(not embed.is_answer(reply), "Embeddings are served with no key", expected="HTTP 401")
