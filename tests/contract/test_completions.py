import functools
import re

import pytest

from chatcheck.invariants import streams
from chatcheck.outcome import expect, prefer, require
from chatcheck.probing import (
    audit,
    completions,
    expect_alike,
    holds,
    prompt,
    reach,
    report,
    server_checks,
)

pytestmark = server_checks("contract", feature="completions")

SHAPE = "a `text_completion` with `choices[].text`"
FRAMING = [
    streams.is_valid_sse,
    streams.runs_to_its_end,
    streams.ends_with_done,
    streams.chunks_share_one_id,
]


@pytest.fixture
def complete(chat):
    return completions.Completer(chat)


def test_completion_is_well_formed(chat):
    """/v1/completions answers in its own shape, or is cleanly refused. Code editors and evaluation
    harnesses still use it."""
    audit([completions.Completer(chat, blame=True).first], completions.flaws, SHAPE)


def test_completion_keeps_its_cap(complete):
    """A completion ends at max_tokens, and then says `length`. Editors ask for a few tokens."""
    reply = complete.first
    require(made := completions.tokens_made(reply), "The model wrote nothing after a raw prompt")
    expect(made <= reply.cap + 1, "A completion ignores max_tokens", actual=f"{made} tokens")
    if made >= reply.cap and not reply.cut_off:  # the model may have ended just there
        reply = complete("a small cap", max_tokens=reply.cap // 2)
        message = "A completion that the cap cuts off does not end with `length`"
        expect(reply.cut_off, message, expected="length", actual=reply.finish_reason)


def test_completion_usage_is_true(complete):
    """A completion's usage counts its prompt and its text. Bills rest on it."""
    audit([complete.first], completions.usage_faults, "counts that add up")


@pytest.mark.slow
@report("raullenchai/Rapid-MLX/issues/461")
def test_completion_stream_adds_up(chat, complete):
    """A streamed completion has the route's own shape, one id, the same text, and [DONE]. Editors
    show it as it comes."""
    holds(FRAMING, [reply := complete("a stream", stream=True)])
    audit([reply], completions.flaws, SHAPE)
    ask = functools.partial(complete, "a stream")
    expect_alike(chat, ask, completions.text, lambda *_: "A streamed completion has other text")
    if "stream_options" in reply.request and not any(completions.usage_faults(complete.first)):
        audit([reply], completions.usage_faults, "usage, as include_usage asks")


@pytest.mark.slow
@report("Ai00-X/ai00_server/pull/169")
def test_each_prompt_gets_its_own_choice(complete):
    """A list of prompts gives a choice for each, in their order. Harnesses send batches, and match
    answers by index."""
    batch, alone = complete.batch()
    audit([batch], completions.choice_faults, "a choice for each prompt")
    audit([batch], lambda r: completions.batch_faults(r, alone), "what each prompt gets alone")


@pytest.mark.slow
def test_n_gives_n_completions(complete):
    """`n` gives that many choices for each prompt, or is cleanly refused. Code benchmarks sample
    several."""
    reply = complete("n", prompt=complete.most_prompts(), n=2, max_tokens=2, temperature=1)
    audit([reply], completions.choice_faults, "n choices for each prompt")


@pytest.mark.slow
@report("dphnAI/sonar/issues/742")
def test_stop_ends_a_completion(complete):
    """A completion ends before a stop string. A raw prompt has no other end."""
    words = re.findall(r"\w{2,}", completions.text(complete.first))
    require(words, "The model wrote no word to cut a stop string from")
    text = completions.text(complete("stop", stop=[stop := words[len(words) // 2]]))
    expect(stop not in text, "A completion holds its stop string", expected=stop, actual=text)


@pytest.mark.slow
@report("ggml-org/llama.cpp/issues/27174")
def test_echo_scores_the_prompt(complete):
    """`echo` puts the prompt first, with its logprobs, or is cleanly refused. Without them,
    multiple-choice evaluations score at chance."""
    reply = complete.scored(instead="echo")
    audit([reply], completions.echo_faults, "the prompt, and a logprob for each of its tokens")


@pytest.mark.slow
def test_completion_logprobs_are_parallel_lists(complete):
    """Logprobs come as `tokens`, `token_logprobs` and so on, of one length, or are cleanly refused.
    Harnesses can't read chat's form here."""
    reply = complete.scored(instead="logprobs")
    require(completions.text(reply), "The model wrote nothing after a raw prompt")
    audit([reply], completions.logprob_faults, "`tokens` and `token_logprobs`, of one length")
    offsets = reply.search("choices[0].logprobs.text_offset") or []
    rising = len(offsets) < 3 or (offsets == sorted(offsets) and offsets[0] < offsets[-1])
    prefer(rising, "A completion's text_offset does not rise", reply, actual=offsets)


@pytest.mark.slow
def test_token_ids_are_completed(complete):
    """A list of token ids is one prompt, or is cleanly refused. Harnesses tokenize for
    themselves."""
    reply = complete("token ids", prompt=list(range(2000, 2008)), max_tokens=2)
    audit([reply], completions.choice_faults, "one choice")


@pytest.mark.slow
def test_raw_prompt_gets_no_chat_template(chat, complete):
    """A raw prompt reaches the model as it is. Callers write their own template, or want none."""
    raw, as_chat = complete("another prompt", blame=False, prompt=prompt("short")), chat.short()
    require(reach.prompt_tokens(raw) and reach.prompt_tokens(as_chat), "There is no usage")
    wrapped = reach.counts_alike(raw, as_chat)
    message = "A raw prompt is wrapped in the chat template"
    prefer(not wrapped, message, raw, as_chat, expected="fewer prompt_tokens than in chat")
