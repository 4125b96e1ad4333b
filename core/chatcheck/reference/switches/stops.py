"""Faults in stop strings."""

import itertools

from chatcheck.reference.call import Call
from chatcheck.reference.job import Job
from chatcheck.reference.limits import Choice, first_characters
from chatcheck.reference.parrot import Draft
from chatcheck.reference.seams import CHOICE, DRAFT, JOB
from chatcheck.reference.switches.registry import switch
from chatcheck.reference.tokenizer import spell, tokenize


@switch("stop-text-in-output", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A stop string of one token is delivered."""
    if len(stop := tokenize(choice.stop)) == 1:
        choice.text = [*choice.text, *stop]


@switch("stop-text-in-output:any-length", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A stop string of any length is delivered."""
    choice.text = [*choice.text, *tokenize(choice.stop)]


@switch("stop-prefix-leaks", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """A stream delivers all but the last token of a stop string."""
    if call.streams:
        choice.text = [*choice.text, *tokenize(choice.stop)[:-1]]


@switch("stop-fires-in-reasoning", "grey", CHOICE, implies=("thinking",))
def _(choice: Choice, call: Call) -> Choice | None:
    """A stop string in the thought ends the reply, with no answer."""
    thought = spell(choice.thought)
    if found := [thought.index(stop) for stop in call.job.stops if stop in thought]:
        kept = first_characters(choice.thought, min(found))
        return Choice(kept, [], [], "stop", len(kept) + 1)
    return None


@switch("empty-stop-ends-answer", "grey", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """An empty stop string ends the answer after one token."""
    if call.body.get("stop") in ("", [""]):
        del draft.text[1:]


@switch("stop-ignored", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Stop strings have no effect."""
    job.stops = []


@switch("stop-ignored:stream", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Stop strings have no effect on a stream."""
    if call.streams:
        job.stops = []


@switch("stop-ignored:bare-string", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """`stop` works as a list, but not as a string."""
    if isinstance(call.body.get("stop"), str):
        job.stops = []


@switch("stop-ignored:list", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """`stop` works as a string, but not as a list."""
    if isinstance(call.body.get("stop"), list):
        job.stops = []


@switch("stop-ignored:all-but-first", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Only the first stop string counts."""
    del job.stops[1:]


@switch("stop-ignored:several-tokens", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A stop string that spans tokens is missed."""
    job.stops = [stop for stop in job.stops if len(tokenize(stop)) == 1]


@switch("stop-ignored:later-choices", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Stop strings end only the first of n choices."""
    call.job.stops = []


@switch("stop-string-split-up", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A bare stop string is taken for a list of characters."""
    if isinstance(call.body.get("stop"), str):
        job.stops = list(call.body["stop"])


@switch("stop-eats-text", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """The two tokens before a stop string are lost with it."""
    if choice.stop:
        choice.text = choice.text[:-2]


@switch("stop-prefix-swallowed", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Streamed text that looks like the start of a stop string is never released."""
    if call.streams and not choice.stop:
        starts = tuple(stop[:2] for stop in call.job.stops)
        choice.text = [
            each
            for each in choice.text
            if not (each.text.startswith(starts) or each.text.lstrip().startswith(starts))
        ]


@switch("stop-outlives-request", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """A request's stop strings also apply to the next one."""
    earlier: list[str] = call.site.memory("stops", [])
    earlier[:], job.stops = job.stops, [*job.stops, *earlier]


@switch("stop-ignored:inside-a-token", "fault", DRAFT)
def _(draft: Draft, call: Call) -> None:
    """A stop string is found only if it ends where a token does."""
    ends = list(itertools.accumulate(each.text for each in draft.text))
    call.job.stops = [stop for stop in call.job.stops if any(end.endswith(stop) for end in ends)]


@switch("stop-ignored:white-space", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Stop strings are trimmed, so a newline is none."""
    job.stops = [stop for stop in job.stops if stop.strip()]


@switch("stop-ignored:tools", "fault", JOB)
def _(job: Job, call: Call) -> None:
    """Stop strings have no effect when tools are on offer."""
    if job.tools:
        job.stops = []


@switch("stop-prefix-swallowed:at-the-cap", "fault", CHOICE)
def _(choice: Choice, call: Call) -> None:
    """Streamed text that is being held back is lost when the cap is reached."""
    held = spell(choice.text[-1:]).strip()
    cut_off = call.streams and choice.finish == "length"
    if cut_off and held and any(stop.startswith(held) for stop in call.job.stops):
        choice.text = choice.text[:-1]
