"""Holds the tokens that a server samples at temperature 1 to its own logprobs."""

import math
from collections.abc import Sequence
from typing import Any

Entry = dict[str, Any]

_SIGMAS = 5
_NEAR = math.log(0.2)  # top_k, top_p and min_p spare a token that is this close to the best
_MARGIN = 0.5  # a repetition penalty moves the shares a little


def departure(entries: Sequence[Entry]) -> tuple[str, str] | None:
    """Whether sampling is far "hotter" or "colder" than the logprobs say, and the counts.

    A server may cut off unlikely tokens, so only near rivals of the best can show cold.
    """
    anywhere, among_near = [], []
    for entry in (each for each in entries if each["top_logprobs"]):
        rivals = [each["logprob"] for each in entry["top_logprobs"]]
        best, chosen = max(rivals), entry["logprob"]
        near = sum(math.exp(each - best) for each in rivals if each - best > _NEAR)
        anywhere.append((1 - math.exp(min(best, 0)), chosen < best))
        if chosen - best > _NEAR and rivals.count(best) == 1:
            among_near.append((1 - 1 / near, chosen < best))
    for word, sign, draws in [("hotter", 1, anywhere), ("colder", -1, among_near)]:
        expected, seen = sum(p for p, _ in draws), sum(other for _, other in draws)
        spread = math.sqrt(1 + sum(p * (1 - p) for p, _ in draws))
        if sign * (seen - expected) > max(_SIGMAS * spread, _MARGIN * expected):
            return word, f"{seen} tokens were not the likeliest, where {expected:.0f} should be"
    return None
