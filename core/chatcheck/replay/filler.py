"""Replaces all that may be private in a request, wherever it stands.

Only the API's own words are known to be public. So every other key, string and number is replaced,
each in the same way wherever it occurs: a call still names its tool, and a result its call.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

import regex

from chatcheck.exchange.reply import parse_json
from chatcheck.invariants.shrinking import Request
from chatcheck.replay.shapes import MARKUP
from chatcheck.replay.vocabulary import PUBLIC

_GREY_SQUARE = (
    "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAAAAABWESUoAAAAFklEQVR42mNoIAAYRhWMKhhVMFIVAABC"
    "AAAfN5c2AAAAAABJRU5ErkJggg=="
)
_PROSE_KEYS = {"content", "text", "description", "arguments", "reasoning", "reasoning_content"}
_DATA_KEYS = {"metadata", "arguments", "input", "default", "const", "enum", "examples"}
_MEDIA_KEYS = {"url", "image_url", "file_data", "file_url", "data"}
_NAME = regex.compile(r"[\w.:/#$-]{1,200}", regex.ASCII)
# Markup and the syntax of JSON stay, so that a text that parsed still does.
_PIECE = regex.compile(
    rf"(?P<public>{MARKUP.pattern}|^#/(\$defs|definitions|properties)/|\\[\\bfnrt]"
    r"|(?<![A-Za-z])(true|false|null)(?![A-Za-z])|(?<=[0-9])[eE](?=[-+]?[0-9])|\ufe0f)"
    r"|\\u[0-9a-fA-F]{4}|[A-Za-z]+|[0-9]+|(?:(?![\x00-\x7f\ufe0f])[\p{L}\p{M}\p{N}]){1,4}"
)

Change = Callable[[str, str], str]
"""From a string and the key that it stands under."""


class Filler:
    def __init__(self) -> None:
        self._words: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._made: Counter[tuple[str, int]] = Counter()

    def fill(
        self, request: Request, outlines: Mapping[str, str] = {}, words: Collection[str] = ()
    ) -> Request:
        """Each text becomes a short stock phrase, and each name other letters.

        A text among the keys of `outlines` is replaced by its value, which keeps its length,
        spacing and punctuation, and has only its words replaced. The given `words` stay.
        """

        def masked(found: regex.Match[str]) -> str:
            return found[0] if found["public"] or found[0] in words else self._word(found[0])

        def change(text: str, key: str) -> str:
            if key in _MEDIA_KEYS:
                picture = "data:image/png;base64," * (key != "data") + _GREY_SQUARE
                return text if text in words else picture
            if text in outlines or not _is_prose(text, key):
                return _PIECE.sub(masked, outlines.get(text, text))
            stock = self._texts.setdefault(text, f"Some text {len(self._texts) + 1}.")
            if key != "arguments":
                return stock
            return json.dumps({"text": stock}) if isinstance(parse_json(text), dict) else stock

        return _rewritten(request, change)

    def _word(self, word: str) -> str:
        if word not in self._words:
            self._words[word] = self._another(word)
        return self._words[word]

    def _another(self, word: str) -> str:
        """As long, of the same kind, and unlike the others as far as its length allows."""
        if word.startswith("\\u"):
            return "\\u6587"
        if word.isascii():
            signs = "123456789" if word.isdigit() else "abcdefghijklmnopqrstuvwxyz"
        else:
            signs = "文字样例甲乙丙丁" if word[0] >= "\u2e80" else "éàüöñçøå"
        number = self._made[signs, len(word)]
        self._made[signs, len(word)] += 1
        ending = [signs[number // len(signs) ** place % len(signs)] for place in (2, 1, 0)]
        return (signs[0] * len(word) + "".join(ending))[-len(word) :]


def prose_in(request: Request) -> list[str]:
    """The texts that have an outline, the last message's last."""
    return list(dict.fromkeys(text for text, key in _strings(request) if _is_prose(text, key)))


def words_in(request: Request) -> list[str]:
    """All that filler would replace. A picture or a file is one word."""
    found = [[x] if key in _MEDIA_KEYS else words_of(x) for x, key in _strings(request)]
    return list(dict.fromkeys(word for some in found for word in some))


def words_of(text: str) -> list[str]:
    return [found[0] for found in _PIECE.finditer(text) if not found["public"]]


def _is_prose(text: str, key: str) -> bool:
    return key not in _MEDIA_KEYS and (key in _PROSE_KEYS or not _NAME.fullmatch(text))


def _strings(request: Request) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []

    def note(text: str, key: str) -> str:
        found.append((text, key))
        return text

    _rewritten(request, note)
    return found


def _rewritten(request: Request, change: Change) -> Request:
    def walk(node: Any, key: str, is_data: bool) -> Any:
        if isinstance(node, dict):
            return {
                walk(name, "", False): walk(
                    value, name, is_data or (name in _DATA_KEYS and key != "properties")
                )
                for name, value in node.items()
            }
        if isinstance(node, list):
            return [walk(each, key, is_data) for each in node]
        if isinstance(node, str):
            return node if node in PUBLIC or node.strip() in ("", "{}") else change(node, key)
        if type(node) in (int, float) and (is_data or key not in PUBLIC or key.endswith("id")):
            return parse_json(change(json.dumps(node).replace("+", ""), ""))
        return node

    def stays(name: str, value: Any) -> bool:
        """A number at the top is a setting, unless it names someone."""
        is_number = type(value) in (int, float)
        return name == "model" or (is_number and name != "user" and not name.endswith("id"))

    return {
        name: value if stays(name, value) else walk(value, name, name in ("metadata", "user"))
        for name, value in request.items()
    }
