"""Printing that is safe for text from users and models."""

import re
import sys
from typing import TYPE_CHECKING

from chatcheck.base.redaction import scrub

if TYPE_CHECKING:
    from rich.console import Console

# Controls but tab and newline, direction overrides, and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text without secrets, and with anything that a terminal would obey spelled out."""
    spelled = _UNPRINTABLE.sub(
        lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n")
    )
    return scrub(spelled)


def shorten(text: str, limit: int) -> str:
    """Printable text of about `limit` characters, with the middle left out."""
    text = scrub(text)
    if len(text) > limit:
        head, tail = text[: limit * 2 // 3], text[-(limit // 3) :]
        text = f"{head} [{len(text) - len(head) - len(tail):,} more characters] {tail}"
    return printable(text)


def one_line(text: str, limit: int) -> str:
    """The same, with each run of white space as one space."""
    return shorten(" ".join(text.split()), limit)


def cells_wide(text: str) -> int:
    """A Chinese character takes two cells of a terminal."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells_wide(text))


def tolerate_narrow_encodings() -> None:
    """Escape what a cp1252 or GBK console can't show, instead of crashing on it."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def console(*, stderr: bool = False) -> "Console":
    """A rich console that never reads text as markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
