"""Counts how much of a prompt has been seen before. It changes no answer."""

from dataclasses import replace

from chatcheck.reference.call import Call, Json
from chatcheck.reference.job import Job

_MOST_PREFIXES = 100_000


def cache_details(call: Call, job: Job) -> Json:
    """Whole turns are cached, and the tools along with the first."""
    seen: set[int] = call.site.memory("cached prefixes", set())
    if len(seen) > _MOST_PREFIXES:
        seen.clear()
    prefix = hash(repr(job.tools))
    tokens = replace(job, turns=[]).prompt_tokens - replace(job, turns=[], tools=[]).prompt_tokens
    read = 0
    for turn in job.turns:
        prefix = hash((prefix, turn.role, turn.text, repr(turn.calls), repr(turn.pictures)))
        tokens += turn.tokens
        read = tokens if prefix in seen else read
        seen.add(prefix)
    written = tokens - read if job.caching == "asked" else 0
    return {"cached_tokens": read, "cache_write_tokens": written}
