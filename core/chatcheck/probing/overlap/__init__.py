"""Overlaps the waiting for replies, and leaves the judging as it is.

Checks are rehearsed in threads, only to fetch the replies that they will ask for. Then pytest runs
each one in order, as ever, and it finds its replies ready. Whatever it still has to send waits
until nothing else is in flight.
"""

from chatcheck.probing.overlap.endpoints import Following, NothingToFetch, Rehearsing
from chatcheck.probing.overlap.fetcher import Fetcher, Stopped
from chatcheck.probing.overlap.gauge import QUICK_SECONDS, why_not_overlap

__all__ = [
    "QUICK_SECONDS",
    "Fetcher",
    "Following",
    "NothingToFetch",
    "Rehearsing",
    "Stopped",
    "why_not_overlap",
]
