"""Whether two results come from one model, and if not, whether its prompt or its weights changed.

What the server says of its model is no evidence, since that is what may be stale.
"""

from collections.abc import Sequence
from statistics import fmean

from chatcheck.base.language import stored
from chatcheck.base.sequences import shared_start
from chatcheck.comparison.cases import Pair
from chatcheck.comparison.result import Likeness
from chatcheck.fidelity.distance import LEAST_CONVERSATIONS, Spelling, Weighing
from chatcheck.fidelity.fingerprint import Fingerprint, Sample

DISTANCE_LIMIT = 0.05  # more than against the weights, since both sides have an engine's noise
SHARED_TEXT_LIMIT = 0.5
_SAME_ANSWERS = 0.9

Twins = Sequence[tuple[Sample, Sample]]


def likeness(old: Fingerprint, new: Fingerprint) -> Likeness:
    before = {sample.prompt: sample for sample in old.samples}
    twins = [
        (twin, sample)
        for sample in new.samples
        if (twin := before.get(sample.prompt)) and (twin.text or sample.text)
    ]
    if len(twins) < LEAST_CONVERSATIONS:
        return Likeness(verdict="unknown", reason=_why_no_fingerprint(old, new))
    found = _of_the_replies(twins, min(_repeatability(old), _repeatability(new)))
    is_reworded, why = _prompt_has_changed(twins), found.reason
    if is_reworded and found.verdict == "different":
        found.reason = stored(
            "the prompt changed, which hides whether the weights did: {why}", why=why
        )
    elif is_reworded:
        found.reason = stored("the prompt changed, but {why}", why=why)
    elif is_reworded is False and found.verdict == "different":
        found.reason = stored("the weights changed, and the prompt did not: {why}", why=why)
    return found


def _prompt_has_changed(twins: Twins) -> bool | None:
    """By its text where both servers showed it, or else by its token counts, if they have any."""
    if digests := [
        (a.prompt_digest, b.prompt_digest) for a, b in twins if a.prompt_digest and b.prompt_digest
    ]:
        return any(a != b for a, b in digests)
    counts = [(a.prompt_tokens, b.prompt_tokens) for a, b in twins]
    return all(a != b for a, b in counts) if all(map(all, counts)) else None


def _of_the_replies(twins: Twins, repeatability: float) -> Likeness:
    if (weighing := Weighing(twins, Spelling())).is_possible:
        reason = stored(
            "probabilities on fixed prompts moved by {distance:.3f}, where up to {limit} is noise",
            distance=weighing.distance,
            limit=DISTANCE_LIMIT,
        )
        return Likeness(
            verdict="same" if weighing.distance <= DISTANCE_LIMIT else "different", reason=reason
        )
    shared, equal = shared_text(twins), sum(a.text == b.text for a, b in twins)
    reason = stored(
        "{equal} of {total} replies to fixed prompts are equal, and {shared:.0%} of their text",
        equal=equal,
        total=len(twins),
        shared=shared,
    )
    # Noise spares some replies, unless it is so strong that it shows within a run too.
    if shared >= SHARED_TEXT_LIMIT and (equal or repeatability < 1):
        return Likeness(verdict="same", reason=reason)
    if repeatability < SHARED_TEXT_LIMIT:
        reason = stored("the server gives no logprobs, and doesn't repeat itself at temperature 0")
        return Likeness(verdict="unknown", reason=reason)
    return Likeness(verdict="different", reason=reason)


def likeness_of_answers(pairs: Sequence[Pair]) -> Likeness | None:
    """For evaluations with no fingerprint. Other answers prove nothing, since they are sampled."""
    same = [pair.old.output == pair.new.output for pair in pairs if pair.new.output]
    if same and fmean(same) >= _SAME_ANSWERS:
        return Likeness(
            verdict="same",
            reason=stored(
                "{equal:,} of {total:,} answers are equal", equal=sum(same), total=len(same)
            ),
        )
    return None


def shared_text(twins: Twins) -> float:
    """The mean share of a reply that comes before the first difference."""
    texts = ((old.text, new.text) for old, new in twins)
    return fmean(shared_start(*both) / max(1, *map(len, both)) for both in texts)


def _repeatability(identity: Fingerprint) -> float:
    repeat = identity.repeat
    return shared_text([(identity.samples[0], repeat)]) if repeat else 1.0


def _why_no_fingerprint(old: Fingerprint, new: Fingerprint) -> str:
    for identity, lack in (
        (new, stored("the new run has no fingerprint")),
        (old, stored("the old run has no fingerprint")),
    ):
        if len(identity.samples) < LEAST_CONVERSATIONS:
            return f"{lack} ({identity.problem})".removesuffix(" ()")
    return stored("the fixed prompts got empty replies, as from a model that thinks unseen")
