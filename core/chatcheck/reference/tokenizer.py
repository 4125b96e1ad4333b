"""A tokenizer of about real granularity: a token a word, several for a rare character."""

import functools
import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

VOCABULARY_SIZE = 200_000

_LETTER = r"A-Za-z\u00c0-\u024f\u0370-\u052f"
_PIECE = re.compile(rf" ?[{_LETTER}]{{1,10}}| ?[0-9]{{1,3}}| ?[!-/:-@\[-`{{-~]{{1,2}}|\s{{1,4}}|.")


class Token(NamedTuple):
    text: str  # empty until the last token of a character that takes several
    raw: bytes
    logprob: float = -0.01
    rivals: tuple[tuple[bytes, float], ...] = ()  # the likeliest tokens at its place, best first


def token(text: str) -> Token:
    return Token(text, text.encode())


def tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    for piece in _PIECE.findall(text):
        raw = piece.encode()
        if len(piece) == 1 and len(raw) > 2 and not piece.encode("gb2312", errors="ignore"):
            *leading, last = raw[:2], *(bytes([byte]) for byte in raw[2:])
            tokens += [*(Token("", part) for part in leading), Token(piece, last)]
        else:
            tokens.append(Token(piece, raw))
    return tokens


def retokenize(text: str, known: list[Token]) -> list[Token]:
    """The tokens that the text was made from, unless it has been changed since."""
    return known if spell(known) == text else tokenize(text)


@functools.lru_cache(maxsize=256)  # a conversation repeats its history
def count_tokens(text: str) -> int:
    return len(tokenize(text))


def spell(tokens: Iterable[Token]) -> str:
    return "".join(each.text for each in tokens)


def token_id(raw: bytes) -> int:
    return zlib.crc32(raw) % VOCABULARY_SIZE
