import pytest

from chatcheck import APIClient
from chatcheck.api_client.preflight import connect
from chatcheck.comparison.identity import PROMPTS, identify
from chatcheck.comparison.likeness import likeness
from chatcheck.fidelity.fingerprint import Fingerprint, Sample, Step
from chatcheck.settings import load_settings
from selftests.comparison.stored import compare, evaluation, identity, suite
from selftests.fidelity.toy import TEMPLATE, Toy


def take():
    with connect(load_settings(api_model="parrot")) as client:
        before = client.usage.as_dict()
        taken = Fingerprint.model_validate(identify(client))
        return taken, {name: now - before[name] for name, now in client.usage.as_dict().items()}


@pytest.mark.parametrize(
    "switches",
    [
        (),
        ("thinking",),
        ("thinking-stubborn",),
        ("hidden-model-list",),
        ("logprobs-ignored",),
        ("logprobs-legacy-shape",),
        ("logprobs-not-finite",),
        ("logprobs-positive",),
        ("logprob-oddities",),
    ],
    ids=str,
)
def test_one_endpoint_looks_the_same_twice_and_costs_little(serve, switches):
    serve(*switches)
    (first, cost), (second, _) = take(), take()
    assert likeness(first, second).verdict == "same"
    assert first.server["model"] == "parrot"
    assert cost["prompt_tokens"] <= 300
    assert cost["completion_tokens"] <= (180 if "thinking-stubborn" in switches else 100)


def test_thinking_is_switched_off_where_it_can_be(serve):
    serve("thinking")
    assert [sample.text for sample in take()[0].samples] == list(PROMPTS)


def test_a_server_that_refuses_temperature_0_is_still_asked(serve):
    serve("valid-boundary-rejected:temperature-zero")
    assert len(take()[0].samples) == len(PROMPTS)


def test_trouble_ends_the_fingerprint_and_raises_nothing(serve):
    serve("dies-mid-run")
    with connect(load_settings()) as client:
        identify(client)
        taken = Fingerprint.model_validate(identify(client))
    assert taken.problem
    assert likeness(taken, taken).verdict == "unknown"


def with_logprobs(shift=0.0, chosen="a", rivals="abc"):
    top = {token: -1.0 - rank - shift * (-1) ** rank for rank, token in enumerate(rivals)}
    steps = [Step(token=chosen, top=top), Step(token="x", top={chosen: -0.1, chosen * 2: -3.0})]
    return Fingerprint(samples=[Sample(prompt=p, text=chosen * 9, steps=steps) for p in PROMPTS])


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        (with_logprobs(shift=0.1), "same"),
        (with_logprobs(shift=0.1, chosen="b"), "same"),
        (with_logprobs(shift=0.6), "different"),
        (with_logprobs(chosen="d", rivals="def"), "different"),
    ],
)
def test_logprobs_decide_whatever_text_was_chosen(new, verdict):
    assert likeness(with_logprobs(), new).verdict == verdict


def with_texts(*texts, repeat=None):
    samples = [Sample(prompt=p, text=text) for p, text in zip(PROMPTS, texts, strict=True)]
    return Fingerprint(samples=samples, repeat=Sample(prompt=PROMPTS[0], text=repeat or texts[0]))


USUAL, TURNED, OTHER = "one two three four", "one two three five", "six seven eight"


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        (with_texts(USUAL, USUAL, USUAL, TURNED, OTHER, OTHER), "same"),
        (with_texts(*[TURNED] * 6, repeat=USUAL), "same"),
        (with_texts(USUAL, *[OTHER] * 5), "different"),
        (with_texts(*[TURNED] * 6), "different"),
        (with_texts(*[OTHER] * 6, repeat="nine ten"), "unknown"),
        (Fingerprint(), "unknown"),
    ],
)
def test_without_logprobs_the_text_decides(new, verdict):
    assert likeness(with_texts(*[USUAL] * 6), new).verdict == verdict


def test_empty_replies_say_nothing_of_the_model():
    assert likeness(with_texts(*[""] * 6), with_texts(*[""] * 6)).verdict == "unknown"


@pytest.mark.parametrize(
    ("new", "status"),
    [(identity("old") | {"server": {"root": "v2"}}, 1), (identity("another"), 0), ({}, 2)],
)
def test_expect_change_believes_the_replies_and_not_the_name(new, status):
    runs = suite(identity=identity("old")), suite(identity=new, endpoint={"model": "v2"})
    assert compare(*runs, "--expect-change").status == status
    assert compare(*runs).status == 0


def test_equal_answers_stand_in_for_a_fingerprint():
    assert compare(evaluation("ppf"), evaluation("ppf"), "--expect-change").status == 1


def identity_of(toy):
    with toy.serve() as server, APIClient(api_base_url=server.url, api_model="parrot") as client:
        return identify(client)


@pytest.mark.parametrize("shows", ["llama.cpp", "nothing"])
@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"adapter": 0}, "the weights changed, and the prompt did not"),
        ({"template": f"Secret. {TEMPLATE}"}, "the prompt changed, but"),
        ({"template": f"Secret. {TEMPLATE}", "adapter": 0}, "the prompt changed, which hides"),
    ],
)
def test_a_comparison_says_whether_the_prompt_or_the_weights_changed(shows, changes, words):
    old, new = identity_of(Toy(shows)), identity_of(Toy(shows, **changes))
    assert words in compare(suite(identity=old), suite(identity=new), "--expect-change").out
    assert "Secret" not in str(new)
