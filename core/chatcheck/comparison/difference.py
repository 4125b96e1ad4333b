"""Where two texts differ, so that it can be marked and kept in view."""

import re

from chatcheck.base.sequences import shared_start
from chatcheck.base.terminal import printable, shorten

_WORD = re.compile(r"[A-Za-z0-9]+\s*|.\s*", re.DOTALL)
_AGREEING = 3
"""How many words in a row end a difference."""


def pieces(old: str, new: str) -> list[tuple[str, str]]:
    """Both texts, printable and cut into pairs of pieces that are either equal or not.

    difflib is quadratic, and loses its way in the answers of a model that repeats itself.
    """
    before, after = (_WORD.findall(printable(text)) for text in (old, new))
    found = []
    while before or after:
        same = shared_start(before, after)
        taken, given = (same, same) if same else _until_they_agree(before, after)
        found.append(("".join(before[:taken]), "".join(after[:given])))
        del before[:taken], after[:given]
    return found


def _until_they_agree(one: list[str], other: list[str]) -> tuple[int, int]:
    """How many words of each come before the nearest run that both have, or their ends."""
    in_one: dict[tuple[str, ...], int] = {}
    in_other: dict[tuple[str, ...], int] = {}
    for at in range(max(len(one), len(other))):
        runs = [tuple(words[at : at + _AGREEING]) for words in (one, other)]
        in_one.setdefault(runs[0], at)
        in_other.setdefault(runs[1], at)
        for run in runs:
            if run in in_one and run in in_other:
                return in_one[run], in_other[run]
    return len(one), len(other)


def excerpts(old: str, new: str, limit: int) -> tuple[str, str]:
    """Each in about `limit` characters. What they have in common is left out first."""
    if max(len(old), len(new)) > limit and old != new:
        context = limit // 8
        kept = [
            (f"{a[:context]} … {a[-context:]}",) * 2 if a == b and a[3 * context :] else (a, b)
            for a, b in pieces(old, new)
        ]
        old, new = ("".join(pair[side] for pair in kept) for side in (0, 1))
    return shorten(old, limit), shorten(new, limit)


def marked(text: str, other: str) -> list[tuple[str, bool]]:
    """The pieces of a text, and whether each differs. In unlike texts, none stands out."""
    pairs = pieces(text, other)
    alike = 2 * sum(len(a) for a, b in pairs if a == b) >= min(len(text), len(other)) > 0
    return [(a, alike and a != b) for a, b in pairs]
