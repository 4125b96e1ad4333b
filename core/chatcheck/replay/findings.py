"""Gathers what was seen by cause, and words it with no more of the log than is allowed."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field

from chatcheck.base.language import stored
from chatcheck.base.terminal import shorten
from chatcheck.exchange import Exchange, encode_json
from chatcheck.invariants import advice
from chatcheck.invariants.definition import Breach, code_of
from chatcheck.invariants.judging import ACCEPTED
from chatcheck.invariants.shrinking import Request
from chatcheck.outcome import Outcome
from chatcheck.replay.examining import Case
from chatcheck.replay.judging import OPTIONAL, Before
from chatcheck.replay.privacy import Privacy
from chatcheck.replay.reducing import Reduced
from chatcheck.replay.result import FOR_MANY, FOR_MOST, Finding
from chatcheck.replay.scanning import Place
from chatcheck.replay.shapes import in_words
from chatcheck.replay.tally import Lines
from chatcheck.replay.validity import EVERYDAY, is_everyday
from chatcheck.results import Proof

_A_FEW = 2


@dataclass
class Sighting:
    place: Place
    case: Case
    breach: Breach

    @property
    def size(self) -> int:
        return len(self.breach.proof[0].request_body)


@dataclass
class Cause:
    example: Sighting
    lines: Lines = field(default_factory=Lines)
    reduced: Reduced | None = None
    """If there is one, `example` has its proof."""
    trigger: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    """Of the log, if the trigger needs some. They are never shown."""
    is_another: bool = False
    """Whether an earlier cause has the same message and trigger, and needs other words."""
    notes: list[str] = field(default_factory=list)

    def finding(self, privacy: Privacy, judged: int, server: str, *, strict: bool) -> Finding:
        breach, case, reduced = self.example.breach, self.example.case, self.reduced
        law, outcome = breach.law, breach.outcome
        unproven = law == ACCEPTED and case.before is not Before.ANSWERED
        if unproven and not is_everyday(breach.proof[0]):
            law, outcome = OPTIONAL, Outcome.WARN if strict else Outcome.UNSUPPORTED
        request = privacy.screened(case.body, reduced.filler if reduced else None)
        left = len(reduced.words_left) if reduced else 0
        # A reply is shown only with the very request that it answers.
        as_sent = privacy.keep_text or bool(reduced and not left)
        if as_sent:
            proof = [Proof.of(privacy.screened(each)) for each in breach.proof]
        else:
            proof = [unsent(breach.proof[0], request)]
        message, count = privacy.screened(breach.message), self.lines.count
        notes = [f"{count:,} request{'s' if count > 1 else ''}: {self.lines}", breach.advice]
        notes.append(advice.remedy(breach.advice, server))
        actual = repr(breach.value) if as_sent and breach.value is not None else ""
        return Finding(
            code=code_of(message),
            message=", ".join([message, *self._particulars(judged)]),
            count=count,
            request=request,
            law=law,
            outcome=outcome,
            lines=self.lines.numbers,
            shrunk=as_sent and bool(reduced),
            words_left=left if as_sent else 0,
            both_ways=case.both_ways,
            part=case.part,
            was_answered=case.before is Before.ANSWERED,
            notes=list(filter(None, [*notes, *self.notes, self._on_privacy(as_sent, left)])),
            actual=shorten(privacy.screened(actual), 600),
            proof=proof,
        )

    def _particulars(self, judged: int) -> Iterator[str]:
        """What tells one "HTTP 500" from another, so that a known list accepts only the one."""
        if self.trigger:
            yield "with " + in_words(self.trigger).replace("; ", ", ")
        if self.is_another:
            yield "for another reason"
        is_vague = self.words or self.trigger <= EVERYDAY
        count = self.lines.count
        if is_vague and not self.example.breach.proof[0].ok and count > max(_A_FEW, judged / 10):
            yield FOR_MOST if 2 * count > judged else FOR_MANY

    def _on_privacy(self, as_sent: bool, left: int) -> str:
        if as_sent and not self.reduced:
            return stored("This request is as the log has it. Read it before you share it.")
        if as_sent and left:
            return stored(
                "Words of the log are left in this request ({count}). Read it before you share it.",
                count=left,
            )
        if as_sent:
            return stored("No text of the log is left in this request.")
        return stored(
            "This is line {line} with made-up words, and may not show the fault."
            " --keep-text shows the real ones.",
            line=self.example.place,
        )


def cause_of_all(sightings: list[Sighting]) -> Cause:
    cause = Cause(min(sightings, key=lambda each: each.size))
    for place in dict.fromkeys(each.place for each in sightings):
        cause.lines.add(place)
    return cause


def merged(causes: list[Cause]) -> list[Cause]:
    """A trigger that is refused is one cause, whether or not the log shows an answer to it."""
    refusals = [x for x in causes if x.example.breach.law == ACCEPTED and x.trigger]
    proven = {x.trigger: x for x in refusals if x.example.case.before is Before.ANSWERED}
    for cause in refusals:
        if cause.example.case.before is not Before.ANSWERED and cause.trigger in proven:
            for place in cause.lines.places:
                proven[cause.trigger].lines.add(place)
            causes = [each for each in causes if each is not cause]
    return causes


def unsent(like: Exchange, request: Request) -> Proof:
    """A `curl` line, with no reply."""
    blank = dataclasses.replace(like, request_body=encode_json(request), pieces=[])
    return Proof.of(blank).model_copy(update={"response": ""})
