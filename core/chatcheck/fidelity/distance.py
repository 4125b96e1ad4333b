"""How far a server's probabilities lie from the recorded ones, and in which direction.

Equal answers are no test: sound engines move the logits a little, and a near tie then turns the
rest of a reply. So two replies are compared up to the first token on which they differ.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import exp, log, sqrt
from statistics import fmean, stdev

from chatcheck.fidelity.fingerprint import LIKELIEST, PART_OF_A_CHARACTER, Sample, Step

# benchmarks/fidelity.py shows where real deployments fall on each side of these.
SOUND, FOUR_BITS = 0.035, 0.18
LEAST_CONVERSATIONS = 3
NO_TEXT = ""
"""How every control token is spelled here."""
_SHARES = [tenths / 10 for tenths in range(-10, 11)]

Chances = dict[str, float]


@dataclass(frozen=True)
class Spelling:
    """Servers differ in how they spell control tokens, and the space before a word."""

    control_tokens: Collection[str] = ()

    def __call__(self, token: str) -> str:
        return NO_TEXT if token in self.control_tokens else token.lstrip(" ▁Ġ") or token

    def chances(self, logprobs: dict[str, float]) -> Chances:
        found: Chances = defaultdict(float)
        for token, logprob in logprobs.items():
            if PART_OF_A_CHARACTER not in token:
                found[self(token)] += exp(min(logprob, 0))
        return dict(found)


@dataclass(frozen=True)
class Place:
    """Where both have written the same so far."""

    recorded: Step
    served: Step
    spelling: Spelling

    def distance(self, share_of_base: float = 0) -> float:
        """Half the summed difference in probability, over the likeliest recorded tokens."""
        ours = self.spelling.chances(_blend(self.recorded, share_of_base))
        theirs = self.spelling.chances(self.served.top)
        # A token that the server doesn't list was at most as likely as the last one listed.
        floor = exp(min(0, *self.served.top.values()))
        likeliest = sorted(ours, key=ours.__getitem__, reverse=True)[:LIKELIEST]
        return sum(abs(ours[x] - theirs.get(x, min(ours[x], floor))) for x in likeliest) / 2


def places(recorded: Sample, served: Sample, spelling: Spelling) -> Iterator[Place]:
    for ours, theirs in zip(recorded.steps, served.steps, strict=False):
        if PART_OF_A_CHARACTER in ours.token + theirs.token:  # servers join or leave out such
            return
        yield Place(ours, theirs, spelling)
        if spelling(ours.token) != spelling(theirs.token):
            return


class Weighing:
    """Each conversation has one vote, so that a long stock phrase can't outweigh the rest."""

    def __init__(self, twins: Iterable[tuple[Sample, Sample]], spelling: Spelling) -> None:
        found = ((ours.prompt, list(places(ours, theirs, spelling))) for ours, theirs in twins)
        self.conversations = [(name, each) for name, each in found if each]

    @property
    def is_possible(self) -> bool:
        return len(self.conversations) >= LEAST_CONVERSATIONS

    @cached_property
    def distance(self) -> float:
        return fmean(self.means())

    @cached_property
    def interval(self) -> tuple[float, float]:
        """At 95%, by a close approximation of Student's t."""
        means = self.means()
        free = len(means) - 1
        reach = (
            (1.96 + 2.37 / free + 2.82 / free**2 + 3.6 / free**3) * stdev(means) / sqrt(free + 1)
        )
        return max(0, self.distance - reach), min(1, self.distance + reach)

    @cached_property
    def nearest_blend(self) -> tuple[float, float]:
        """How far from the fine-tune to its base the server lies, and its distance from there.

        0 is the fine-tune, 1 is the base, and below 0 is beyond the fine-tune.
        """
        known = all(place.recorded.base for _, each in self.conversations for place in each)
        tried = ((share, fmean(self.means(share))) for share in (_SHARES if known else [0]))
        return min(tried, key=lambda each: each[1])

    def means(self, share_of_base: float = 0) -> list[float]:
        return [fmean(x.distance(share_of_base) for x in each) for _, each in self.conversations]


def _blend(step: Step, share: float) -> dict[str, float]:
    """The logprobs of a model between the two. An adapter's scale moves the logits about evenly."""
    if not share:
        return step.top

    def between(tuned: float, base: float) -> float:
        return min(50, (1 - share) * tuned + share * base)

    def rest(logprobs: dict[str, float]) -> float:
        return log(max(1e-4, 1 - sum(exp(min(each, 0)) for each in logprobs.values())))

    mixed = {x: between(step.top[x], step.base[x]) for x in step.top.keys() & step.base.keys()}
    total = sum(map(exp, [*mixed.values(), between(rest(step.top), rest(step.base))]))
    return {token: logit - log(total) for token, logit in mixed.items()}
