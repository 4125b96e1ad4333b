"""What an invariant is. It is pure: it sends nothing, and knows nothing of pytest."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from chatcheck.exchange import SURFACES, Exchange
from chatcheck.invariants.reading import is_answer
from chatcheck.outcome import Outcome

Problem = str | tuple[str, object]
"""What is wrong, in words that don't vary between runs, perhaps with the offending value."""
Problems = Iterator[Problem]
Finder = Callable[[Exchange], Iterable[Problem]]
CHAT = ("chat",)


@dataclass(frozen=True)
class Fault:
    code: str
    """The same for one cause, in a stream and in a plain reply."""
    message: str
    value: object = None


@dataclass(frozen=True)
class Invariant:
    id: str
    expected: str
    problems: Finder
    applies: Callable[[Exchange], object] = is_answer
    outcome: Outcome = Outcome.FAIL
    advice: str = ""

    def faults(self, exchange: Exchange) -> list[Fault]:
        found = self.problems(exchange) if self.applies(exchange) else []
        pairs = ((each, None) if isinstance(each, str) else each for each in found)
        return [Fault(code_of(message), message, value) for message, value in pairs]


def invariant(
    expected: str,
    applies: Callable[[Exchange], object] = is_answer,
    outcome: Outcome = Outcome.FAIL,
    advice: str = "",
    surfaces: Collection[str] = tuple(SURFACES),
) -> Callable[[Finder], Invariant]:
    """Make an invariant of a function that yields an exchange's problems.

    A law of raw JSON or framing names its `surfaces`: a translation would keep it by itself.
    """

    def concerns(exchange: Exchange) -> object:
        return exchange.surface in surfaces and applies(exchange)

    return lambda finder: Invariant(finder.__name__, expected, finder, concerns, outcome, advice)


def code_of(message: str) -> str:
    modeless = re.sub(r"in a (stream|plain reply)", "", message)
    return "_".join(re.findall(r"\w+", modeless.lower()))
