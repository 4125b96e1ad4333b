import functools
import re
from collections import Counter

import pytest

from chatcheck.invariants import envelope, logprobs, symptoms
from chatcheck.outcome import (
    expect,
    prefer,
    require,
)
from chatcheck.probing import (
    holds,
    in_both_modes,
    prompt,
    prompts,
    report,
    sampling,
    server_checks,
)

pytestmark = server_checks("contract")


def expect_repeats(chat, message, control, judge=expect, **fields):
    """Samples must be mostly one text, on a server that is steady with the `control` fields."""
    if different := sampling.scattered(chat, **fields):
        sampling.require_steadiness(chat, **control)
    texts = [reply.text for reply in different]
    judge(not different, message, *different[:2], expected="mostly one text", actual=texts)


@report("Blaizzy/mlx-vlm/issues/1818")
def test_sampling_varies(chat):
    """Samples at temperature 1 differ. Otherwise "regenerate" gives the same answer for ever."""
    same = sampling.all_alike(chat, lively=True)
    found = {"expected": "different texts", "actual": same and f"five times {same[0].text!r}"}
    replayed = same and same[0].reply.id == same[1].reply.id != chat.short().reply.id
    prefer(not replayed, "A cache replays the answer to an equal request", *same[:2], **found)
    # A model may be very sure of its first words, but not at this temperature.
    message = "Sampling is frozen: temperature is ignored, a seed is fixed or answers are cached"
    expect(not (same and sampling.all_alike(chat, temperature=1.8)), message, *same[:2], **found)


@pytest.mark.sameness
def test_temperature_zero_is_greedy(chat):
    """Temperature 0 picks the likeliest tokens. A server that takes 0 for "unset" samples at its
    default instead."""
    message = "Temperature 0 is ignored, though 0.01 works"
    expect_repeats(chat, message, {"temperature": 0.01}, temperature=0)


@pytest.mark.slow
@pytest.mark.feature("streaming")
def test_stream_is_greedy_too(chat):
    """Temperature 0 holds in a stream. Some servers build a stream's sampler apart."""
    chat.short(stream=True)
    expect_repeats(chat, "Temperature 0 is ignored in a stream", {}, stream=True)


@pytest.mark.slow
def test_top_p_narrows_sampling(chat):
    """A tiny top_p leaves only the likeliest token. Model cards prescribe it to keep nonsense
    out."""
    sampling.require_variety(chat)
    expect_repeats(chat, "top_p is ignored", {}, lively=True, top_p=0.0001)


@pytest.mark.slow
@pytest.mark.feature("seed")
@report("GD4AI/obsidian-llm-wiki/issues/423")
def test_seed_repeats_a_sample(chat):
    """One seed mostly gives one text, and other seeds give others. Evaluations are repeated by
    it."""
    sampling.require_variety(chat)
    first = sampling.sample(chat, lively=True, seed=0)  # the seed most easily taken for none
    others = (sampling.sample(chat, lively=True, seed=seed) for seed in range(101, 108))
    varies = any(sampling.output(other) != sampling.output(first) for other in others)
    expect(varies, "Every seed gives the same text", first, expected="others", actual=first.text)
    for how, seed, place in [({}, 0, "a plain reply"), ({"stream": True}, 7, "a stream")]:
        message = f"The seed is ignored in {place}"
        expect_repeats(chat, message, how, prefer, lively=True, seed=seed, **how)


@pytest.mark.feature("n")
@report("InternLM/lmdeploy/pull/4419")
def test_n_gives_n_choices(chat):
    """n = 3 gives three choices, or a clean refusal. Clients index into the list."""
    ask = functools.partial(sampling.sample, chat, lively=True, n=3)
    holds(envelope.n_is_honoured, in_both_modes(ask))


@pytest.mark.slow
@pytest.mark.feature("n")
def test_choices_are_sampled_apart(chat):
    """The n choices are separate samples. Copies make a majority vote worthless."""
    sampling.require_choices(chat)
    sampling.require_variety(chat)
    apart = sampling.has_distinct_choices(chat)
    expect(apart, "The n choices are copies of one sample", expected="different texts")


@pytest.mark.slow
@pytest.mark.feature("logit_bias")
def test_logit_bias_steers_the_output(chat):
    """A bias of 100 forces its token. Classifiers built on it silently stop working otherwise."""
    plain = sampling.sample(chat)
    # Any vocabulary has an ordinary token at this id.
    biased = sampling.sample(chat, logit_bias={"1500": 100})
    steered = sampling.output(biased) != sampling.output(plain)
    expect(steered, "logit_bias is ignored", biased, plain, expected="other", actual=biased.text)
    if not symptoms.is_degenerate(biased.text):  # one token over and over is proof enough
        sampling.require_steadiness(chat)


@pytest.mark.slow
@pytest.mark.feature("penalties")
def test_frequency_penalty_curbs_repeats(chat):
    """The highest frequency_penalty stops a word from being repeated. It is the usual cure for a
    model that loops."""
    ask = functools.partial(chat, prompts.echo(prompt("repetitive")), answer_tokens=24)
    # By the sixteenth time, the word has lost 30 logits, which no preference survives.
    replies = [ask(), ask(frequency_penalty=2)]
    before, after = (max(Counter(r.text.split()).values(), default=0) for r in replies)
    require(before >= 16, "The model didn't repeat itself, so there is nothing to curb")
    expect(after < 16, "frequency_penalty is ignored", expected="fewer", actual=replies[1].text)


@pytest.mark.slow
@pytest.mark.feature("penalties")
def test_presence_penalty_changes_the_output(chat):
    """presence_penalty changes which words are chosen. Qwen's model cards prescribe it against
    endless repetition."""

    def changes(value, tokens, field="presence_penalty"):
        fields = {"prompt": f"{prompt('long')} {prompt('repetitive')}", "answer_tokens": tokens}
        penalised = chat(**fields, **{field: value})
        return sampling.output(penalised) != sampling.output(chat.given(**fields))

    works = any(changes(*each) for each in [(2, 32), (-2, 32), (2, 128), (-2, 128)])
    require(works or changes(2, 32, "frequency_penalty"), "No penalty changes this answer")
    expect(works, "presence_penalty is ignored", expected="other", actual="the same at 2 and -2")
    sampling.require_steadiness(chat)


@pytest.mark.slow
@pytest.mark.deep
@pytest.mark.feature("n")
def test_seeded_choices_are_sampled_apart(chat):
    """With a seed, the n choices still differ. A server that seeds each alike returns copies."""
    sampling.require_choices(chat)
    require(sampling.has_distinct_choices(chat), "Blocked by another finding: choices are copies")
    apart = any(sampling.has_distinct_choices(chat, seed=seed) for seed in (7, 8))
    expect(apart, "With a seed, the n choices are copies of one sample", expected="different texts")


@pytest.mark.slow
@pytest.mark.deep
@pytest.mark.feature("logit_bias")
def test_negative_logit_bias_bans_its_token(chat):
    """A bias of -100 bans its token. Users keep words and markup out that way."""
    # Forcing a token shows which word it is.
    forced = {
        n: chat("Hi", logit_bias={n: 100}, answer_tokens=3).text
        for n in map(str, range(1500, 1506))
    }
    words = {n: m[1] for n, text in forced.items() if (m := re.match(r" ?([a-z]+) \1\b", text))}
    for token, word in list(words.items())[:2]:
        ask = functools.partial(chat, prompts.echo(f"We {word} it."), answer_tokens=12)
        if f" {word} " in ask().text:
            # The model may spell the word anyway, in smaller tokens.
            both = {
                (r.text, r.usage and r.usage.completion_tokens)
                for r in (ask(), ask(logit_bias={token: -100}))
            }
            expect(len(both) == 2, "A negative logit_bias is ignored", actual=ask().text)


@pytest.mark.slow
@pytest.mark.deep
@pytest.mark.feature("logprobs")
def test_temperature_one_follows_the_logprobs(chat):
    """At temperature 1, tokens are drawn as often as their logprobs say. On a server that scales
    the temperature, the values of a model card give nonsense or loops."""
    require(chat.quirks.greedy, "The server fixes the temperature")
    ask = functools.partial(chat, prompts.story(), logprobs=True, top_logprobs=5, temperature=1)
    replies = [ask(answer_tokens=160, top_p=1, provoking=True, take=take) for take in range(4)]
    require(all(map(logprobs.are_well_formed, replies)), "Blocked by another finding: no logprobs")
    sampling.require_variety(chat)
    how, counts = sampling.departure_from_logprobs(
        [e for r in replies for e in logprobs.entries(r)]
    ) or ("", "")
    expect(not how, f"Sampling is far {how} than the temperature", *replies[:1], actual=counts)
