"""Reads the JSON values of a file of any size, however they are laid out."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from chatcheck.base import outputs
from chatcheck.base.errors import ChatcheckError

MAX_ENTRY_CHARACTERS = 32 * 2**20
_BLOCK = 2**17
_GAP = re.compile(r"[\s,\[\]\ufeff\0]*")  # so the items of a list come one by one
_GAP_IN_A_HAR = re.compile(r"[\s,]*")
_HAR = re.compile(r'\{\s*"log"\s*:\s*\{\s*"(version|creator|browser|pages|entries|comment|_\w+)"')
_HAR_ENTRIES = re.compile(r'"entries"\s*:\s*\[')
_OBJECT_OR_LINE_END = re.compile(r"[{\n]")
_LINE_END = re.compile(r"\n")
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_LOOKAHEAD = 256


class Place(NamedTuple):
    line: int
    nth: int = 1
    """Which value of that line it is. A whole file may be on one."""

    def __str__(self) -> str:
        return f"{self.line}#{self.nth}" if self.nth > 1 else str(self.line)


@dataclass(frozen=True)
class Unread:
    """Stands for a value that can't be used."""

    reason: str


def values_in(path: Path) -> Iterator[tuple[Place, Any]]:
    """One a line, pretty-printed, the items of a list, or the entries of a HAR."""
    outputs.before_reading(path)
    try:
        with path.open("rb") as file:
            scanner, place = _Scanner(file), Place(0)
            for line, value in scanner.values():
                place = Place(line, place.nth + 1 if line == place.line else 1)
                yield place, value
    except OSError as error:
        raise ChatcheckError(f"{path}: {error.strerror or error}") from None


class _Scanner:
    def __init__(self, file: io.BufferedReader) -> None:
        self._file = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        self._decoder: codecs.IncrementalDecoder | None = None
        self._text, self._at, self._line = "", 0, 1
        self._ended = self._damaged = False

    def values(self) -> Iterator[tuple[int, Any]]:
        gap = _GAP
        while (indent := self._pass_over(gap)) is not None:
            line, first = self._line, self._text[self._at]
            if gap is _GAP_IN_A_HAR and first == "]":
                if not self._find(_HAR):  # another file may have been appended
                    break
                gap = _GAP
            elif _HAR.match(self._text, self._at):
                if found := self._find(_HAR_ENTRIES):
                    self._move_to(found.end())
                gap = _GAP_IN_A_HAR
            elif first in '{"':
                yield line, self._value(indent)
            elif not (found := self._find(_OBJECT_OR_LINE_END)) or found[0] == "\n":
                yield line, Unread("not JSON")  # else a logger's prefix stood before the object
        if self._damaged:
            yield self._line, Unread("the rest of the gzip file is cut off or damaged")

    def _value(self, indent: str) -> Any:
        while True:
            try:
                value, end = json.JSONDecoder().raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if cut and (held := len(self._text) - self._at) > MAX_ENTRY_CHARACTERS:
                    return self._give_up(indent, f"over {MAX_ENTRY_CHARACTERS >> 20} MB")
                if not (cut and self._read(min(held, MAX_ENTRY_CHARACTERS - held))):
                    return self._give_up(indent, "cut off, or not valid JSON")
            except (RecursionError, ValueError):
                return self._give_up(indent, "nested too deeply, or holds an enormous number")
            else:
                garbled = not self._text.isascii() and _BAD_BYTE.search(self._text, self._at, end)
                self._move_to(end)
                return Unread("not UTF-8; save the log as UTF-8") if garbled else value

    def _give_up(self, indent: str, reason: str) -> Unread:
        """Go on at the next value, and not at an object inside this one."""
        pretty = re.compile(r"\{[ \r]*\n").match(self._text, self._at)
        following = re.compile(rf"\n {{0,{len(indent)}}}\t{{0,{indent.count(chr(9))}}}\{{")
        self._find(following if pretty else _LINE_END)
        return Unread(reason)

    def _pass_over(self, gap: re.Pattern[str]) -> str | None:
        """What stood before the next value on its line, or None at the end of the file."""
        passed = ""
        while True:
            skipped = gap.match(self._text, self._at)
            assert skipped
            passed = (passed + skipped[0]).rpartition("\n")[2][-_LOOKAHEAD:]
            self._move_to(skipped.end())
            if len(self._text) - self._at >= _LOOKAHEAD or not self._read():
                return passed if self._at < len(self._text) else None

    def _find(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move to the next match, or to the end of the file."""
        while not (found := pattern.search(self._text, self._at)):
            self._move_to(max(self._at, len(self._text) - _LOOKAHEAD))
            if not self._read():
                self._move_to(len(self._text))
                return None
        self._move_to(found.start())
        return found

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read(self, at_least: int = 0) -> bool:
        data = bytearray()
        while not self._ended and len(data) < max(at_least, _BLOCK):
            try:
                piece = self._file.read1(_BLOCK)
            except (EOFError, zlib.error, gzip.BadGzipFile):
                piece, self._damaged = b"", True
            data += piece
            self._ended = not piece
        if not data:
            return False
        if self._decoder is None:
            wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            codec, errors = ("utf-16", "replace") if wide else ("utf-8", "surrogateescape")
            self._decoder = codecs.getincrementaldecoder(codec)(errors)
        self._text, self._at = self._text[self._at :] + self._decoder.decode(data), 0
        return True
