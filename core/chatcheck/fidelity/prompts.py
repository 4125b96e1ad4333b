"""Whether a server gives the model the recorded prompt: by ids, else by text, else by counts."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from chatcheck.base.language import stored
from chatcheck.base.sequences import shared_start
from chatcheck.fidelity.fingerprint import Sample

IDS, TEXT, COUNTS = stored("token ids"), stored("text"), stored("token counts")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:[A-Z][a-z]{2,5}day,? )?"
    rf"(?:\d{{4}}[-/年]\d\d?[-/月]\d\d?日?|\d\d?[/.]\d\d?[/.]\d{{4}}"
    rf"|(?: ?\d\d? {_MONTH}|{_MONTH} +\d\d?),? \d{{4}})"
    r"(?:,? ?(?:[A-Z][a-z]{2,5}day|星期.))?(?:[ T,]+\d\d?:\d\d(?::\d\d)?)?"
)
_TOKENS_OF_A_DATE, _DRIFT_OF_A_DATE, _DRIFT_OF_A_TOOL = 24, 3, 14
_CONTEXT, _EXCERPT = 30, 60
_VISIBLE = str.maketrans({" ": "␣", "\n": "⏎", "\t": "⇥", "\r": "␍", "\u00a0": "⍽"})


@dataclass(frozen=True)
class Difference:
    kind: Literal["text", "tokens", "count", "tools"]
    """`tools`: the same definitions, with their keys in another order or with defaults added."""
    expected: str
    actual: str
    """Each with its context. The place where they part is marked with ▶."""


def means(recorded: Sample, served: Sample) -> str:
    """The best way in which these two can be compared. Empty if there is none."""
    if recorded.ids and served.ids:
        return IDS
    if recorded.rendered and served.rendered:
        return TEXT
    return COUNTS if recorded.prompt_tokens and served.prompt_tokens else ""


def without_dates(text: str) -> str:
    return _DATE.sub("DATE", text)


def difference(recorded: Sample, served: Sample) -> Difference | None:
    """The first one that can matter to the model."""
    if not (recorded.rendered and served.rendered):
        return _of_counts(recorded, served, is_dated=_is_dated(recorded))
    ours, theirs = without_dates(recorded.rendered), without_dates(served.rendered)
    is_redated = _DATE.findall(recorded.rendered) != _DATE.findall(served.rendered)
    if recorded.ids and served.ids:
        changed = max(map(len, _middles(recorded.ids, served.ids)))
        if not changed or (is_redated and ours == theirs and changed <= _TOKENS_OF_A_DATE):
            return None
        if ours == theirs:
            at = shared_start(recorded.ids, served.ids)
            return Difference("tokens", *(_ids_from(each.ids, at) for each in (recorded, served)))
    else:
        # A text may be shown before the server adds the first token. The count tells if it does.
        lacking = ours.removesuffix(theirs)
        if ours == theirs or re.fullmatch(r"<[^<>]+>|\[\w+\]", lacking):
            return _of_counts(recorded, served, is_dated=is_redated)
    if "tools" in recorded.request and _with_tidy_json(ours) == _with_tidy_json(theirs):
        return Difference("tools", *_in_context(ours, theirs))
    return Difference("text", *_in_context(_with_tidy_json(ours), _with_tidy_json(theirs)))


def _of_counts(recorded: Sample, served: Sample, *, is_dated: bool) -> Difference | None:
    ours, theirs = recorded.prompt_tokens, served.prompt_tokens
    if not (ours and theirs) or (excess := abs(ours - theirs) - _DRIFT_OF_A_DATE * is_dated) <= 0:
        return None
    is_tools = not served.rendered and excess <= _DRIFT_OF_A_TOOL * len(
        recorded.request.get("tools", ())
    )
    return Difference("tools" if is_tools else "count", f"{ours:,} tokens", f"{theirs:,} tokens")


def _is_dated(sample: Sample) -> bool:
    """Whether the template may have written a date. Without the text, nobody can say."""
    sent = json.dumps(sample.request, ensure_ascii=False)
    return not sample.rendered or any(each not in sent for each in _DATE.findall(sample.rendered))


def _middles(one: Sequence[Any], other: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
    """What is left of each without the start and the end that they share."""
    start = shared_start(one, other)
    end = shared_start(one[start:][::-1], other[start:][::-1])
    return one[start : len(one) - end], other[start : len(other) - end]


def _in_context(ours: str, theirs: str) -> tuple[str, str]:
    at = shared_start(ours, theirs)

    def shown(text: str) -> str:
        start, end = max(0, at - _CONTEXT), at + _EXCERPT
        marked = f"{text[start:at]}▶{text[at:end]}".translate(_VISIBLE)
        return ("…" if start else "") + marked + ("…" if text[end:] else "")

    return shown(ours), shown(theirs)


def _ids_from(ids: list[int] | None, at: int) -> str:
    ids = ids or []
    return f"{ids[max(0, at - 3) : at]} ▶ {ids[at : at + 6]}"


def _with_tidy_json(text: str) -> str:
    """Servers read a tool into a class of their own, and write it again from that."""
    decoder, pieces, done = json.JSONDecoder(), [], 0
    for found in re.finditer(r'\{"', text):
        with suppress(ValueError, RecursionError):
            if found.start() >= done:
                value, end = decoder.raw_decode(text, found.start())
                if json.dumps(value, ensure_ascii=False) == text[found.start() : end]:
                    tidy = json.dumps(_without_defaults(value), ensure_ascii=False, sort_keys=True)
                    pieces += [text[done : found.start()], tidy]
                    done = end
    return "".join(pieces) + text[done:]


def _without_defaults(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = ((key, each) for key, each in value.items() if each is not None and each is not False)
    return {key: _without_defaults(each) if key == "function" else each for key, each in kept}
