"""Where two texts differ, so that it can be marked and kept in view."""

import re
from difflib import SequenceMatcher
from os.path import commonprefix

from chatcheck.base.terminal import printable, shorten

_WORD = re.compile(r"[A-Za-z0-9]+\s*|.\s*", re.DOTALL)
_MOST_WORD_PAIRS = 250_000
"""difflib takes quadratic time. Beyond this, all between the common ends is one difference."""


def pieces(old: str, new: str) -> list[tuple[str, str]]:
    """Both texts, printable and cut into pairs of pieces that are either equal or not."""
    before, after = (_WORD.findall(printable(text)) for text in (old, new))
    head = before[: len(commonprefix([before, after]))]
    before, after = before[len(head) :], after[len(head) :]
    tail = list(commonprefix([before[::-1], after[::-1]]))[::-1]
    before, after = (words[: len(words) - len(tail)] for words in (before, after))
    middle = [(before, after)]
    if len(before) * len(after) <= _MOST_WORD_PAIRS:
        steps = SequenceMatcher(None, before, after).get_opcodes()
        middle = [(before[a:b], after[c:d]) for _kind, a, b, c, d in steps]
    return [("".join(a), "".join(b)) for a, b in [(head, head), *middle, (tail, tail)] if a or b]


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
