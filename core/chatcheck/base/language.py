"""The language of what people read. The translations are in `chatcheck/locale/`.

Text is English except within `speaking`, which stands only around a summary or a page. So nothing
that is stored can change with the language.
"""

import itertools
import locale
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path

LANGUAGES = {"en": "en", "zh": "zh-CN"}
"""Each language, and the tag by which a browser chooses its fonts."""
CATALOGUES = Path(__file__).resolve().parents[1] / "locale"
STORED = "stored"
"""The gettext context of text that is kept in English, and translated when it is shown."""
PLACEHOLDER = re.compile(r"\{(\w+)(?::[^{}]*)?\}")
OURS = ":ours"
"""In a translation, `{0:ours}` marks a value that is our own phrase, as `{why}` always is."""
CLAUSE_ENDS = re.compile(r"(\n\s*|; |(?<=[.?]) (?=[A-Za-z`{]))")
"""Each clause of a message has its own entry."""
_LINE_ENDS, _JOINTS = re.compile(r"(\n\s*)"), re.compile(r"(: |, | \(|\))")
_RUNS_ON = re.compile(r"[;:] |\n|, (or|with) |,$")
_FULL_WIDTH = {"; ": "；", ": ": "：", ", ": "，"}
_QUOTED = re.compile(r""""[^"\n]*"|`[^`\n]*`|(?<!\w)'[^'\n]*'""")
_EDGE = "\uffff"
_SPACE_AT_A_VALUE = re.compile(f"(?<=[、-～])({_EDGE} {_EDGE}?| {_EDGE})(?=[、-～])")
"""Chinese has a space beside Latin letters, and none between its own."""
_LONGEST_SENTENCE, _DEEPEST, _MOST_JOINTS, _FEW_LETTERS = 1000, 10, 16, 14

_spoken = ContextVar("language", default="en")


def language_named(name: str) -> str:
    """`zh` for `zh`, `zh-CN` or `zh_CN.UTF-8`."""
    if (language := _language_of(name)) not in LANGUAGES:
        raise ValueError(f"should be {' or '.join(LANGUAGES)}")
    return language


def language_of_locale() -> str:
    """By gettext's rules: LANGUAGE lists preferences, and counts unless the locale is C."""
    names = filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG")))
    own = _language_of(next(names, "") or _windows_display_locale())
    preferred = [] if own in ("c", "posix") else os.environ.get("LANGUAGE", "").split(":")
    return next((each for each in [*map(_language_of, preferred), own] if each in LANGUAGES), "en")


def _language_of(name: str) -> str:
    return re.split(r"[-_.@]", name.strip().lower())[0]


def _windows_display_locale() -> str:
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return ""


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def language_tag() -> str:
    return LANGUAGES[_spoken.get()]


def _(text: str, /, **values: object) -> str:
    """The text in the language being spoken, with its `{placeholders}` filled if any are given."""
    text = _catalogue(_spoken.get(), None).get(text, text)
    return text.format(**values) if values else text


def ngettext(one: str, many: str, count: int, /, **values: object) -> str:
    """The same, for text with a `{count}`. Chinese has one form for every number."""
    text = _catalogue(_spoken.get(), None).get(one, one if count == 1 else many)
    return text.format(count=count, **values)


def stored(text: str, /, **values: object) -> str:
    """Always English, but marked for the catalogue, so that `translated` can show it later."""
    return text.format(**values) if values else text


def translated(text: str) -> str:
    """Our own messages, which scripts/translations.py finds in the source. Other text stays.

    Results hold only the finished sentence, so its values are read back out of it.
    """
    language = _spoken.get()
    return text if language == "en" else _translated(str(text), language, _DEEPEST)


def sentences(parts: Iterable[str]) -> str:
    """One after another. A Chinese full stop has its space built in."""
    return "".join(part + " " * (not part.endswith("。")) for part in parts if part).strip()


@lru_cache(maxsize=4096)
def _translated(text: str, language: str, depth: int) -> str:
    whole, masked = _sentence(text, language, depth), _masked(text)
    if ends := next((x for x in (_LINE_ENDS, CLAUSE_ENDS) if x.search(masked)), None):
        old = _split(text, ends)
        new = [_translated(x, language, depth) if " " in x.strip() else x for x in old]
        # A value at the end of one clause may have swallowed the clauses after it.
        return min(_joined(old, new), whole or text, key=_letters)
    old = _split(text, _JOINTS)
    if whole or not 1 < len(old) <= 2 * _MOST_JOINTS:
        return whole or text
    new, start = list(old), 0
    while start < len(old):
        for end in range(len(old), start, -2):
            run = "".join(old[start:end])
            # A lone word is more likely a name than a word of ours.
            if " " in run and (known := _sentence(run, language, depth)):
                old[start:end], new[start:end] = [run], [known]
                break
        start += 2
    return _joined(old, new)


def _split(text: str, joints: re.Pattern[str]) -> list[str]:
    """Parts and joints in turn. What stands in quotes is not split."""
    cuts = [at for joint in joints.finditer(_masked(text)) for at in joint.span()]
    return [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)])]


def _joined(old: list[str], new: list[str]) -> str:
    for n in range(1, len(old), 2):
        left, right = new[n - 1] != old[n - 1], new[n + 1] != old[n + 1]
        if old[n : n + 3 : 2] == [" (", ")"] and (left or right):
            new[n : n + 3 : 2] = "（）"
        elif old[n] == " " and left and new[n - 1].endswith(("。", "？")):
            new[n] = ""
        elif old[n] in _FULL_WIDTH and (right or (left and old[n] == ": ")):
            new[n] = _FULL_WIDTH[old[n]]
    return "".join(new)


def _phrase(text: str, language: str) -> str | None:
    """A phrase gains or loses its capital by where it stands."""
    known = _catalogue(language, STORED)
    return known.get(text) or (known.get(text[0].swapcase() + text[1:]) if " " in text else None)


@lru_cache(maxsize=16384)
def _sentence(text: str, language: str, depth: int) -> str | None:
    """By one entry of the catalogue. Of several that fit, the one that leaves the least English."""
    known = _phrase(text, language)
    if known or not depth or " " not in text or len(text) > _LONGEST_SENTENCE:
        return known
    bare = text.removesuffix(".")  # messages are listed without their full stop
    if known := _phrase(bare, language):
        return f"{known}。"
    readings: list[tuple[int, bool, int, str]] = []
    for anchor, parts, translation in _patterns(language):
        if anchor in text:
            stop = bare != text and not parts[-1].endswith(".")
            values = _values(bare if stop else text, parts, language)
            if values and (filled := _filled(translation, parts, values, language, depth - 1)):
                is_quoted = parts[-3].endswith(": ") and filled[-1].isascii()
                filled += ("." if is_quoted else "。") * stop
                readings.append((_letters(filled), not parts[-1], len(readings), filled))
    return next((x[-1] for x in sorted(readings) if x[-1].rstrip("。") != bare), None)


def _values(text: str, parts: list[str], language: str) -> dict[str, str]:
    """`parts` are fixed words and names in turn. A regular expression would backtrack."""
    head, end = parts[0], len(text) - len(parts[-1])
    heads = (head, head[:1].swapcase() + head[1:]) if parts[1].isdigit() else head
    if not (text.startswith(heads) and text.endswith(parts[-1])):
        return {}
    values, start = {}, len(head)
    for name, after in zip(parts[1:-2:2], parts[2:-2:2], strict=True):
        stops = [x.start() for x in re.compile(re.escape(after)).finditer(text, start, end)]
        if not stops:
            return {}
        stop = next((x for x in stops[12::-1] if _phrase(text[start:x], language)), stops[0])
        values[name], start = text[start:stop], stop + len(after)
    return values | {parts[-2]: text[start:end]} if start <= end else {}


def _filled(
    translation: str, parts: list[str], values: dict[str, str], language: str, depth: int
) -> str | None:
    """Nothing if the sentence only looks like this one. After ": " or "(", any value may stand."""
    words, shown = "".join(parts[::2]), dict(values)
    fixed = _letters(words) + 4 * bool(parts[0] and ", " in words)  # rarely met by chance
    for before, name in zip(parts[::2], parts[1::2], strict=False):
        value, is_ours = values[name], name == "why" or f"{{{name}{OURS}}}" in translation
        if ", " in value and fixed > len("and"):
            value = value.removesuffix(",")  # it closes an aside
        if not name.isdigit() or before.endswith((": ", "(")):
            shown[name] = _translated(value, language, depth) if is_ours else value
        elif _RUNS_ON.search(_masked(value)) and not _phrase(value, language):
            return None
        elif is_ours and (fixed or " " in value) and (known := _sentence(value, language, depth)):
            shown[name] = known
        elif not fixed or _may_be_prose(before[-1:].strip() + _masked(value), fixed):
            return None
    if fixed <= len("and") and depth == _DEEPEST - 1 and shown == values:  # a model's "3 or 4"
        return None
    marked = PLACEHOLDER.sub(lambda found: _EDGE + shown[found[1]] + _EDGE, translation)
    return _SPACE_AT_A_VALUE.sub("", marked).replace(_EDGE, "")


def _may_be_prose(value: str, fixed_letters: int) -> bool:
    """A model may write "... is lost" too. So the fewer words are fixed, the less fits between."""
    if fixed_letters < _FEW_LETTERS // 2 and value.isalpha():
        return True
    prose = r"\w [a-z]" if fixed_letters < _FEW_LETTERS else ", [a-z]+ "
    return bool(re.search(prose, value))


def _masked(text: str) -> str:
    return _QUOTED.sub(lambda quoted: "`" * len(quoted[0]), text)


def _letters(text: str) -> int:
    return len(re.sub("[^a-zA-Z]+", "", text))


@cache
def _patterns(language: str) -> list[tuple[str, list[str], str]]:
    """With the most fixed words first. The longest run of them rules out most texts at once."""
    split = ((PLACEHOLDER.split(x), words) for x, words in _catalogue(language, STORED).items())
    found = [(max(x[::2], key=len)[1:], x, words) for x, words in split if x[1:]]
    return sorted(found, key=lambda pattern: -len("".join(pattern[1][::2])))


@cache
def _catalogue(language: str, context: str | None) -> dict[str, str]:
    """Less what was found in the source and is no message, which is its own translation."""
    entries = _read(language).items()
    return {text: words for (within, text), words in entries if within == context and words != text}


@cache
def _read(language: str) -> dict[tuple[str | None, str], str]:
    if language == "en":
        return {}
    import polib

    entries = polib.pofile(str(CATALOGUES / f"{language}.po")).translated_entries()
    return {(each.msgctxt, each.msgid): each.msgstr or each.msgstr_plural[0] for each in entries}
