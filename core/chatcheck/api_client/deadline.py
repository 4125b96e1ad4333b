"""Shuts a socket down when time is up. `timeout=` never fires on a reply that drips."""

import contextlib
import math
import os
import socket
import threading
import time


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.at = time.monotonic() + seconds
        self.fired = False
        self._socket: socket.socket | None = None
        _clock.arm(self)

    def watch(self, sock: socket.socket) -> None:
        self._socket = sock
        if self.fired:
            self.fire()

    def limit_silence(self, seconds: float) -> None:
        with contextlib.suppress(OSError):
            if self._socket:
                self._socket.settimeout(seconds)

    def cancel(self) -> None:
        _clock.disarm(self)

    def fire(self) -> None:
        self.fired = True
        with contextlib.suppress(OSError):
            if self._socket:
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


class _Clock:
    """One timer, set for the earliest deadline. A thread for each request would slow them all."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._armed: set[Deadline] = set()
        self._timer: threading.Timer | None = None
        self._rings_at = math.inf

    def arm(self, deadline: Deadline) -> None:
        with self._lock:
            self._armed.add(deadline)
            if deadline.at < self._rings_at:
                self._set(deadline.at)

    def disarm(self, deadline: Deadline) -> None:
        with self._lock:
            self._armed.discard(deadline)

    def _ring(self) -> None:
        with self._lock:
            for due in [each for each in self._armed if each.at <= time.monotonic()]:
                self._armed.remove(due)
                due.fire()
            self._rings_at = math.inf
            if self._armed:
                self._set(min(each.at for each in self._armed))

    def _set(self, at: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(at - time.monotonic(), self._ring)
        self._timer.daemon = True
        self._timer.start()
        self._rings_at = at


_clock = _Clock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_clock.reset)  # a child has none of its parent's threads
