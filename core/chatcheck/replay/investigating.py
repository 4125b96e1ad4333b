"""Confirms what a replay has seen, and shrinks a request for each cause."""

import contextlib
from collections.abc import Callable

from chatcheck.exchange import Exchange, Trouble
from chatcheck.invariants.shrinking import Request
from chatcheck.replay.examining import TAKES, Shown, shown_again
from chatcheck.replay.findings import Cause, Sighting
from chatcheck.replay.reducing import reduce
from chatcheck.replay.routes import as_chat
from chatcheck.replay.sending import OverBudget, Sender
from chatcheck.replay.shapes import traits_of

REQUESTS_A_FINDING = 60
_FOR_CHECKING = 8
"""Of those, what confirming and watching over the server may take."""
_MOST_TRIGGERS = 4
_MOST_TIMEOUTS = 2
_STEADYING = ("temperature", "seed")


class Suspect:
    """The sightings of one code."""

    def __init__(self) -> None:
        self.sightings: list[Sighting] = []
        self.repeated: Sighting | None = None
        """One whose request showed it twice."""

    @property
    def confirmed(self) -> bool:
        return bool(self.repeated) or len({each.place for each in self.sightings}) >= TAKES

    def add(self, sighting: Sighting, sender: Sender) -> None:
        self.sightings.append(sighting)
        if sighting.case.both_ways:  # it has come in every take already
            self.repeated = sighting
        elif not self.confirmed:
            slow = sighting.shown.proof[0].trouble is Trouble.TIMEOUT
            code, takes = sighting.shown.breach.code, 1 if slow else TAKES
            if shown_again(sighting.case, code, sender.send, takes):
                self.repeated = sighting

    def as_it_stands(self) -> Cause:
        return _cause_of(self.sightings)

    def investigate(
        self, sender: Sender, share: Callable[[], int], found: Callable[[list[Cause]], None]
    ) -> None:
        """`found` gets the causes so far, so that a halt loses none of them.

        "HTTP 500" can have many causes. So the requests that lack the trigger of one are taken up
        again, and are another finding if they shrink to another trigger.
        """
        causes: list[Cause] = []
        rest = self.sightings
        while rest:
            found([*causes, cause := _cause_of(rest)])
            _shrink(cause, sender, min(REQUESTS_A_FINDING, share()))
            last = len(causes) + 1 >= _MOST_TRIGGERS or share() < 2 * _FOR_CHECKING
            if not cause.example.shown.proof[0].ok and cause.reduced:
                logged = next(each for each in rest if each.place == cause.example.place)
                cause.trigger = _traits(cause.example) & _traits(logged)
            own = [each for each in rest if last or cause.trigger <= _traits(each)]
            rest = [each for each in rest if not (last or cause.trigger <= _traits(each))]
            # What can't be shown again, or is a narrower case of a known trigger, is nothing new.
            same = (old for old in causes if not cause.reduced or old.trigger <= cause.trigger)
            if home := next(same, None):
                for place in dict.fromkeys(each.place for each in own):
                    home.lines.add(place)
            else:
                cause.lines = _cause_of(own).lines
                causes.append(cause)
        found(causes)


def _cause_of(sightings: list[Sighting]) -> Cause:
    cause = Cause(min(sightings, key=lambda each: each.size))
    for place in dict.fromkeys(each.place for each in sightings):
        cause.lines.add(place)
    return cause


def _structure(body: Request, surface: str) -> frozenset[str]:
    return traits_of(as_chat(body, surface)).structure


def _traits(sighting: Sighting) -> frozenset[str]:
    traits = traits_of(as_chat(sighting.case.body, sighting.shown.proof[0].surface))
    marks = {mark for mark in traits.marks if not mark.endswith(("last message", "an argument"))}
    return (traits.structure | marks) - {"`store` as false"}


def _shrink(cause: Cause, sender: Sender, allowance: int) -> None:
    seen = cause.example
    case, code, first = seen.case, seen.shown.breach.code, seen.shown.proof[0]
    if allowance <= 0:
        cause.notes.append("The budget left no room to shrink it.")
        return
    proofs: list[tuple[Request, Shown]] = [(case.body, seen.shown)]
    timeouts = 0

    def send(body: Request) -> Exchange:
        nonlocal timeouts
        reply = sender.send(body, survived=True)
        timeouts += reply.trouble is Trouble.TIMEOUT
        return reply

    def shows(body: Request, takes: int = 1) -> Shown | None:
        with contextlib.suppress(OverBudget):
            if timeouts < _MOST_TIMEOUTS and (
                shown := shown_again(case.with_body(body), code, send, takes)
            ):
                proofs.append((body, shown))
                return shown
        return None

    def is_no_stranger(body: Request) -> bool:
        """Two user messages in a row, say, might be refused for a reason of their own."""
        new = _structure(body, first.surface) - _structure(case.body, first.surface)
        return not first.refused or all(trait.endswith(" last") for trait in new)

    tries = max(1, allowance - _FOR_CHECKING)
    keep = _STEADYING if first.ok else ()
    reduced = reduce(
        case.body, first.surface, lambda x: is_no_stranger(x) and shows(x), tries, keep
    )
    sender.require_alive()  # a dead server would have "shown" it for every smaller request
    again = shows(reduced.request, TAKES)
    sender.require_alive()
    shown = next((each for body, each in reversed(proofs) if body == reduced.request), None)
    if shown and (again or not case.both_ways):
        cause.reduced = reduced
        cause.example = Sighting(seen.place, case.with_body(reduced.request), shown)
        unsteady = not again and sender.left.requests > 0 and not timeouts
        cause.notes += ["This request shows it only now and then."] * unsteady
