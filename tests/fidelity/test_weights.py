"""Given the same prompt, the server's model finds the same tokens likely as the trained one."""

from math import sqrt
from statistics import fmean

from chatcheck.fidelity.conversations import LONG
from chatcheck.fidelity.distance import FOUR_BITS, LEAST_CONVERSATIONS, SOUND
from chatcheck.outcome import expect, prefer, require
from chatcheck.probing import server_checks

pytestmark = server_checks(
    "contract",
    "fidelity",
    feature="trained weights",
    source="https://github.com/vllm-project/vllm/issues/48019",
)

SURE = 0.5
"""A lead in probability that rounded weights seldom overturn."""
NEAR_TIE = 0.15


def test_weights_are_the_trained_ones(trial, attach):
    """The served model is the one that was trained, within the noise of engines. A lost adapter
    or a wrong RoPE setting gives fluent answers that are worse."""
    attach("fidelity", trial.figures())
    differing = len(trial.agreeing) < len(trial.answered)
    require(
        len(trial.agreeing) >= LEAST_CONVERSATIONS,
        "Blocked by another finding: the prompts differ" if differing else "Too few replies came",
    )
    if trial.weighing.is_possible:
        judge_probabilities(trial)
    else:
        judge_texts(trial)


def judge_probabilities(trial):
    weighing, replies = trial.weighing, {x.recorded.prompt: x.reply for x in trial.agreeing}
    means = dict(zip((name for name, _ in weighing.conversations), weighing.means(), strict=True))
    worst, (low, high) = replies[max(means, key=means.__getitem__)], weighing.interval
    expected = f"a distance under {SOUND}"
    actual = f"a distance of {weighing.distance:.3f} (95% interval {low:.3f} to {high:.3f})"

    share, rest = weighing.nearest_blend
    # Noise flattens a sure model, which is also a step towards its base, but explains less.
    is_explained = rest < 0.6 * min(weighing.distance, FOUR_BITS + SOUND)
    if weighing.distance > SOUND and abs(share) >= 0.25 and is_explained:
        actual += f"; {rest:.3f} from a model with {1 - share:.0%} of the fine-tune's change"
        expect(False, cause_of_a_blend(share), worst, expected=expected, actual=actual)
    if LONG in means:
        far, near = means[LONG], fmean(mean for name, mean in means.items() if name != LONG)
        tokens = len(dict(weighing.conversations)[LONG])  # few tokens lie far out by chance
        expect(
            far < (near + SOUND) * (2 + 3.5 / sqrt(tokens)),
            "The served model departs from the trained one as the prompt grows\n"
            "Look first at its RoPE settings, its sliding window and the precision of its cache.",
            replies[LONG],
            expected=expected,
            actual=f"a distance of {far:.3f} after the long prompt, and {near:.3f} otherwise",
        )
    expect(
        weighing.distance <= FOUR_BITS or low <= FOUR_BITS / 2,
        "The served weights are far from the trained ones\n"
        "It is another checkpoint, has too few bits, or was converted or configured wrongly.",
        worst,
        expected=expected,
        actual=actual,
    )
    prefer(
        weighing.distance <= SOUND,
        "The served weights differ from the trained ones by about as much as 4-bit weights do\n"
        "If they have 8 bits or more, something else is wrong. Your datasets show what it costs.",
        worst,
        expected=expected,
        actual=actual,
    )


def cause_of_a_blend(share):
    if share >= 0.8:
        return (
            "The server runs the base model, not the fine-tune\n"
            "The adapter is not loaded or not merged, or the request must name it as its model."
        )
    if share > 0:
        return (
            "The served model is only part of the way from the base to the fine-tune\n"
            "Look at the adapter's scale and alpha, the layers that got it, and the checkpoint."
        )
    return (
        "The served model goes beyond the fine-tune\n"
        "The adapter's scale is too large, it is applied twice, or this is a later checkpoint."
    )


def judge_texts(trial):
    """Without logprobs: where a reply leaves the recorded one, how sure was the model?"""
    readable = [x for x in trial.agreeing if x.recorded.steps and x.served.text.strip()]
    readable = [x for x in readable if not (x.reply.shows_thinking or x.reply.tool_calls)]
    if len(readable) < 2 * LEAST_CONVERSATIONS:
        equal = sum(x.recorded.text.strip() == x.served.text.strip() != "" for x in trial.agreeing)
        require(
            2 * equal > len(trial.agreeing),
            "Without logprobs, the replies are too few or too different to judge the weights",
        )
        return expect(equal, "No reply is the recorded one")
    leads = [(lead_overturned(twin, trial.spelling), twin) for twin in readable]
    sure = [twin for lead, twin in leads if lead > SURE]
    largest, worst = max(leads, key=lambda each: each[0])
    texts = {"expected": worst.recorded.text, "actual": worst.served.text}
    expect(
        len(sure) < 0.4 * len(readable),
        "The replies leave the trained model's where it was sure of its words\n"
        "Without logprobs, other weights can't be told from a hidden sampling setting.",
        worst.reply,
        **texts,
    )
    prefer(
        largest <= NEAR_TIE,
        "The replies differ from the trained model's by about as much as with 4-bit weights\n"
        "The server gives no logprobs, so a small fault would look the same.",
        worst.reply,
        **texts,
    )


def lead_overturned(twin, spelling):
    """By how much the recorded token led the served one, where the two texts part."""
    rest = twin.served.text
    for step in twin.recorded.steps:
        rest, chances = rest.lstrip(), spelling.chances(step.top)
        # Where either reply ends is for the check of endings to judge.
        if not (rest and (token := spelling(step.token)) and token in chances):
            break
        fitting = [x for x in chances if rest.startswith(x.strip())]
        if token not in fitting:
            return chances[token] - max((chances[x] for x in fitting if x.strip()), default=0)
        rest = rest.removeprefix(token.strip())
    return 0
