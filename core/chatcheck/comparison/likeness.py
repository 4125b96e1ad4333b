"""Whether two fingerprints come from one model.

One model doesn't repeat itself exactly, even at temperature 0: batching and caches move its
logits a little, and a near tie then turns the rest of a reply. So this measures how far apart two
runs are. What the server says of its model is no evidence, since that is what may be stale.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from statistics import fmean, median
from typing import Literal

from chatcheck.base.language import stored
from chatcheck.comparison.cases import Pair
from chatcheck.comparison.identity import Identity, Sample, Step
from chatcheck.comparison.result import Likeness

# benchmarks/fingerprint.py shows where real servers fall on each side of these.
LOGPROB_LIMIT = 0.2
SHARED_TEXT_LIMIT = 0.5
_LEAST_SAMPLES = 3
_SAME_ANSWERS = 0.9


def likeness(old: Identity, new: Identity) -> Likeness:
    before = {sample.prompt: sample for sample in old.fingerprint}
    twins = [
        (twin, sample)
        for sample in new.fingerprint
        if (twin := before.get(sample.prompt)) and (twin.text or sample.text)
    ]
    if len(twins) < _LEAST_SAMPLES:
        return Likeness(verdict="unknown", reason=_why_no_fingerprint(old, new))
    recounted = all(
        a.prompt_tokens and b.prompt_tokens and a.prompt_tokens != b.prompt_tokens for a, b in twins
    )
    if (distance := logprob_distance(twins)) is not None:
        reason = stored(
            "logprobs on fixed prompts moved by {distance:.2f}, where up to {limit} is noise",
            distance=distance,
            limit=LOGPROB_LIMIT,
        )
        verdict: Literal["same", "different"] = "same" if distance <= LOGPROB_LIMIT else "different"
        return Likeness(verdict=verdict, reason=_with_hint(reason) if recounted else reason)
    shared, equal = shared_text(twins), sum(a.text == b.text for a, b in twins)
    repeatability = min(_repeatability(old), _repeatability(new))
    reason = stored(
        "{equal} of {total} replies to fixed prompts are equal, and {shared:.0%} of their text",
        equal=equal,
        total=len(twins),
        shared=shared,
    )
    reason = _with_hint(reason) if recounted else reason
    # Noise spares some replies, unless it is so strong that it shows within a run too.
    if shared >= SHARED_TEXT_LIMIT and (equal or repeatability < 1):
        return Likeness(verdict="same", reason=reason)
    if repeatability < SHARED_TEXT_LIMIT:
        reason = stored("the server gives no logprobs, and doesn't repeat itself at temperature 0")
        return Likeness(verdict="unknown", reason=reason)
    return Likeness(verdict="different", reason=reason)


def _with_hint(why: str) -> str:
    return stored(
        "{why}; the prompts' token counts changed, as with another template or tokenizer", why=why
    )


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


def logprob_distance(twins: Sequence[tuple[Sample, Sample]]) -> float | None:
    """The usual shift of the likeliest tokens, where both runs had written the same so far."""
    shifts = [list(_shifts(old, new)) for old, new in twins]
    if sum(map(bool, shifts)) < _LEAST_SAMPLES:
        return None
    # Each prompt has one vote, so that one long stock phrase can't outweigh the rest.
    return median(fmean(each) for each in shifts if each)


def shared_text(twins: Sequence[tuple[Sample, Sample]]) -> float:
    """The mean share of a reply that comes before the first difference."""
    return fmean(_shared_start(old.text, new.text) for old, new in twins)


def _shifts(old: Sample, new: Sample) -> Iterator[float]:
    for before, after in zip(old.steps, new.steps, strict=False):
        if before.top and after.top:
            yield _shift(before, after)
        if before.token != after.token:
            return


def _shift(old: Step, new: Step) -> float:
    if not old.top.keys() & new.top.keys():
        return max(1.0, abs(max(old.top.values()) - max(new.top.values())))
    # A token that one list lacks was at most as likely there as the last one listed.
    return fmean(
        abs(logprob - other.get(token, min(logprob, *other.values())))
        for own, other in ((old.top, new.top), (new.top, old.top))
        for token, logprob in own.items()
    )


def _shared_start(old: str, new: str) -> float:
    alike = takewhile(lambda both: both[0] == both[1], zip(old, new, strict=False))
    return sum(1 for _ in alike) / max(len(old), len(new), 1)


def _repeatability(identity: Identity) -> float:
    repeat = identity.repeat
    return shared_text([(identity.fingerprint[0], repeat)]) if repeat else 1.0


def _why_no_fingerprint(old: Identity, new: Identity) -> str:
    for identity, lack in (
        (new, stored("the new run has no fingerprint")),
        (old, stored("the old run has no fingerprint")),
    ):
        if len(identity.fingerprint) < _LEAST_SAMPLES:
            return f"{lack} ({identity.problem})".removesuffix(" ()")
    return stored("the fixed prompts got empty replies, as from a model that thinks unseen")
