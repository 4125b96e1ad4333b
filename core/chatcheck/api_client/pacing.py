"""Spaces requests out to stay under a gateway's rate limit."""

import threading
import time
from pathlib import Path

_LONGEST_WINDOW = 65  # rate limits count by the minute


class Pacer:
    """Hands out turns to threads and, through a shared file, to other processes."""

    def __init__(self, per_minute: float | None) -> None:
        self._interval = 60 / per_minute if per_minute else 0.0
        self.overlap_pays: bool | None = None
        """Whether the server gains from several requests at once, if that has been gauged."""
        self._file: Path | None = None
        self._next_turn = 0.0
        self._burst_counts_until = 0.0
        self._lock = threading.Lock()

    def share_through(self, file: Path) -> None:
        self._file = file

    def note_burst(self) -> None:
        self._burst_counts_until = time.monotonic() + _LONGEST_WINDOW

    @property
    def after_a_burst(self) -> bool:
        """Whether a rate limit may strike only because we have lately overlapped requests."""
        return time.monotonic() < self._burst_counts_until

    def wait(self) -> None:
        if self._interval:
            with self._lock:
                turn = self._book_in_file(self._file) if self._file else self._book()
            time.sleep(max(0.0, turn - time.time()))

    def _book(self) -> float:
        turn = max(self._next_turn, time.time())
        self._next_turn = turn + self._interval
        return turn

    def _book_in_file(self, path: Path) -> float:
        from filelock import FileLock

        with FileLock(f"{path}.lock"):
            if path.exists():
                self._next_turn = max(self._next_turn, float(path.read_text()))
            turn = self._book()
            path.write_text(repr(self._next_turn))
        return turn
