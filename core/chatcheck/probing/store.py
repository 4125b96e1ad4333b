"""What the processes of one run share: answers already fetched, and whose turn it is."""

import contextlib
import fnmatch
import hashlib
import os
import pickle
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


class Store:
    """Pickles in a private temporary folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._loaded: dict[Path, Any] = {}

    def once(self, shelf: str, key: str, make: Callable[[], T]) -> T:
        """The value under this key. Whoever asks first makes it, and the others wait."""
        path = self._path(shelf, key)
        if path not in self._loaded:
            with self._locked(path.with_suffix(".lock")):
                if not path.exists():
                    self.put(shelf, key, make())
        value: T = self._load(path)
        return value

    def put(self, shelf: str, key: str, value: object) -> None:
        path = self._path(shelf, key)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(pickle.dumps(value))
        draft.replace(path)

    def has(self, shelf: str, key: str) -> bool:
        return self._path(shelf, key).exists()

    def all(self, shelf: str) -> list[Any]:
        names = fnmatch.filter(os.listdir(self.folder), f"{shelf}-*.pickle")  # noqa: PTH208
        return [self._load(self.folder / name) for name in sorted(names)]

    @property
    def halted(self) -> str:
        """Why no more requests are sent, if none are."""
        return self.once("halt", "", str) if self.has("halt", "") else ""

    def halt(self, reason: str) -> bool:
        """Stop sending. True for the first to say so."""
        first = not self.halted
        self.once("halt", "", lambda: reason)
        return first

    @contextlib.contextmanager
    def turn(self, *, alone: bool) -> Iterator[None]:
        """Each process holds its own lock during a check. To be alone is to hold them all."""
        own = self.folder / f"{os.getpid()}.turn"
        with contextlib.ExitStack() as held:
            with self._locked(self.folder / "queue.lock"):
                own.touch()
                for path in self.folder.glob("*.turn") if alone else [own]:
                    held.enter_context(self._locked(path.with_suffix(".turn.lock")))
                if alone:  # keep out processes that have had no turn yet
                    yield
                    return
            yield

    def _locked(self, path: Path) -> contextlib.AbstractContextManager[object]:
        from filelock import FileLock  # slow to import, and only xdist needs it

        return FileLock(path)

    def _path(self, shelf: str, key: str) -> Path:
        digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:24]
        return self.folder / f"{shelf}-{digest}.pickle"

    def _load(self, path: Path) -> Any:
        if path not in self._loaded:
            self._loaded[path] = pickle.loads(path.read_bytes())
        return self._loaded[path]


class MemoryStore(Store):
    """The same for the threads of one process."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], Any] = {}
        self._locks: dict[tuple[str, str], threading.Lock] = {}

    def once(self, shelf: str, key: str, make: Callable[[], T]) -> T:
        with self._locks.setdefault((shelf, key), threading.Lock()):
            if not self.has(shelf, key):
                self.put(shelf, key, make())
        value: T = self._values[shelf, key]
        return value

    def put(self, shelf: str, key: str, value: object) -> None:
        self._values[shelf, key] = value

    def has(self, shelf: str, key: str) -> bool:
        return (shelf, key) in self._values

    def all(self, shelf: str) -> list[Any]:
        return [value for (name, _), value in self._values.copy().items() if name == shelf]

    @contextlib.contextmanager
    def turn(self, *, alone: bool) -> Iterator[None]:
        yield
