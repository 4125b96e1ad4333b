"""Where texts, or lists of tokens, begin to differ."""

from collections.abc import Sequence


def shared_start(first: Sequence[object], *others: Sequence[object]) -> int:
    """How many items they all begin with."""
    for at, (item, *theirs) in enumerate(zip(first, *others, strict=False)):
        if any(each != item for each in theirs):
            return at
    return min(map(len, (first, *others)))
