"""Makes a reply take the time that a model would."""

from collections.abc import Iterator
from dataclasses import dataclass

from chatcheck.reference.call import Call
from chatcheck.reference.limits import Choice
from chatcheck.reference.tokenizer import Token

THOUGHT_COST = 0.02  # of a token's time, so that a long thought doesn't slow a test run


def spend_all(call: Call, choices: list[Choice]) -> None:
    """Wait for a whole reply."""
    cost = max(each.tokens - len(each.thought) * (1 - THOUGHT_COST) for each in choices)
    call.generate(sum(each.tokens for each in choices), cost * call.job.token_seconds)


@dataclass
class Pace:
    """Waits for a stream, piece by piece."""

    call: Call
    choices: int = 1
    _owed: float = 0  # tokens

    def spend(self, tokens: float) -> None:
        self._owed += tokens
        seconds = self._owed * self.call.job.token_seconds / self.choices
        if seconds >= 0.001:  # a shorter sleep would overshoot
            self.call.generate(self._owed, seconds)
            self._owed = 0

    def pieces(self, tokens: list[Token], cost: float = 1) -> Iterator[list[Token]]:
        for group in whole_characters(tokens):
            self.spend(cost * len(group))
            yield group


def whole_characters(tokens: list[Token]) -> Iterator[list[Token]]:
    group: list[Token] = []
    for each in tokens:
        group.append(each)
        if each.text:
            yield group
            group = []
