"""Finds out whether a server gains from several requests at once, and answers them as well."""

import threading
from contextlib import closing, suppress

from chatcheck.api_client import APIClient
from chatcheck.api_client.workers import as_finished
from chatcheck.base.language import stored
from chatcheck.exchange import Exchange
from chatcheck.outcome import Conclusion
from chatcheck.overlap.fetcher import Fetcher, Stopped
from chatcheck.overlap.rehearsing import Rehearsing
from chatcheck.probing import crowd, sampling
from chatcheck.probing.chat import Chat
from chatcheck.probing.endpoint import Probe

FEWEST_TASKS = 12
"""With fewer, to gauge the server costs more than it saves."""
QUICK_SECONDS = 0.1
"""With replies quicker than this, there is little waiting to overlap."""
_LEAST_GAIN = 2
_TOKENS = 6
_MOST_GUESTS = 16
_gauging = threading.Lock()


def gains(client: APIClient, jobs: int, tasks: int) -> bool:
    """Whether so many tasks end sooner with `jobs` at once. Only a slow server has to show it."""
    pacer, settings = client.pacer, client.settings
    is_worth_it = tasks >= FEWEST_TASKS and client.greeting_seconds >= QUICK_SECONDS
    with _gauging:
        if is_worth_it and pacer.overlap_pays is None and not settings.requests_per_minute:
            pacer.overlap_pays, fetcher = not settings.is_slow, Fetcher(client, jobs)
            with closing(fetcher.client), suppress(Stopped, Conclusion):
                why_not_overlap(fetcher)
    return not settings.is_slow if pacer.overlap_pays is None else pacer.overlap_pays


def why_not_gauge(client: APIClient, *, embedded: bool) -> str:
    """What is known to speak against overlap after the preflight. Empty if nothing is."""
    if client.settings.requests_per_minute:
        return stored("REQUESTS_PER_MINUTE is set")
    quick = embedded or client.greeting_seconds < QUICK_SECONDS
    return stored("the server is quick enough") if quick else ""


def in_words(jobs: int, why: str, *, has_begun: bool) -> str:
    """How many requests went at once, and `why` no more did."""
    if not has_begun:
        return why and stored("one request at a time, as {why}", why=why)
    if why:
        return stored("up to {jobs} requests at once, until {why}", jobs=jobs, why=why)
    return stored("up to {jobs} requests at once", jobs=jobs)


def why_not_overlap(fetcher: Fetcher) -> str:
    """Sends one request, then two, then as many as are allowed. Empty if all goes well."""
    chat = Chat(Rehearsing(fetcher))
    guests = crowd.guests(min(fetcher.jobs, _MOST_GUESTS))
    first = _probe(chat, guests[0], 0)
    if not (alone := fetcher.fetch(first)).ok:
        return stored("a small request failed ({problem})", problem=alone.problem)
    if alone.seconds < QUICK_SECONDS:
        return stored("the server is quick enough")
    pacer = fetcher.client.pacer
    fetcher.overlapping, pacer.overlap_pays = True, False
    # Two come first, so that a server that queues is not made to work through many.
    pair = [_probe(chat, guest, number) for number, guest in enumerate(guests[:2], 1)]
    many = [first, *(_probe(chat, guest, number) for number, guest in enumerate(guests[1:], 3))]
    for probes in (pair, many):
        replies, count = _at_once(fetcher, probes), len(probes)
        if failed := next((reply for reply in replies if not reply.ok), None):
            return stored(
                "one of {count} at once failed ({problem})", count=count, problem=failed.problem
            )
        gain = count * alone.seconds / max(reply.seconds for reply in replies)
        if gain < min(0.75 * count, _LEAST_GAIN):
            return stored("the server gains too little from more")
    pacer.overlap_pays = True
    changed = _are_changed(replies, alone, guests, greedy=bool(chat.quirks.greedy))
    return stored("answers change beside other requests") if changed else ""


def _probe(chat: Chat, guest: crowd.Guest, number: int) -> Probe:
    """Each begins in its own way. Otherwise a prefix cache would pass for a gain."""
    opening, *turns = guest.prompt
    prompt = [opening | {"content": f"{number}. {opening['content']}"}, *turns]
    return chat.probe(prompt, max_tokens=_TOKENS, stream=bool(number % 2), stream_options=...)


def _at_once(fetcher: Fetcher, probes: list[Probe]) -> list[Exchange]:
    """Raises Stopped only once none is in flight."""
    replies: dict[int, Exchange] = {}

    def fetch(place: int) -> None:
        with suppress(Stopped):
            replies[place] = fetcher.fetch(probes[place])

    list(as_finished(fetch, range(len(probes)), len(probes)))
    if fetcher.stopped:
        raise Stopped
    return [replies[place] for place in sorted(replies)]


def _are_changed(
    replies: list[Exchange], alone: Exchange, guests: list[crowd.Guest], *, greedy: bool
) -> bool:
    said = list(map(sampling.output, replies))
    mixed = any(crowd.intruder(*pair, guests) for pair in zip(guests, replies, strict=False))
    emptied = bool(sampling.output(alone)) and not all(said)
    return mixed or emptied or (greedy and said[0] != sampling.output(alone))
