import pytest

from chatcheck.invariants import logprobs
from chatcheck.outcome import (
    require,
)
from chatcheck.probing import (
    holds,
    prompt,
    report,
    server_checks,
)

pytestmark = server_checks("contract", feature="logprobs")


@pytest.fixture
def replies(chat):
    return chat.both(prompt("long"), logprobs=True, top_logprobs=3, answer_tokens=8)


@pytest.fixture
def well_formed(replies):
    found = list(filter(logprobs.are_well_formed, replies))
    require(found, "Blocked by another finding: there are no well-formed logprobs")
    return found


@report("ollama/ollama/issues/13638")
def test_logprobs_are_given(replies):
    """Logprobs come as `logprobs.content[]`, or are cleanly refused. Classifiers and evaluation
    harnesses read them."""
    holds(logprobs.are_given, replies)


def test_logprobs_spell_the_answer(well_formed):
    """The entries' tokens, and their bytes, spell the answer once. Scores are matched to words by
    position."""
    holds(logprobs.spell_the_answer, well_formed)


def test_top_logprobs_are_given(well_formed):
    """Each token has alternatives, and no more than were asked for. Confidence scores need them."""
    holds(logprobs.have_alternatives, well_formed)


def test_logprobs_are_probabilities(well_formed):
    """A token and its alternatives have a probability of at most 1 together. Placeholders make the
    model look sure of everything."""
    holds(logprobs.are_probabilities, well_formed)
