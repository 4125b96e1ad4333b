"""The result of a suite run, as `--chat-json` stores it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from chatcheck.base.language import _, translated
from chatcheck.base.terminal import printable, shorten
from chatcheck.exchange import Exchange
from chatcheck.outcome import Outcome
from chatcheck.results.clients import CLIENT_NAMES, ClientLine, client_lines
from chatcheck.results.header import RunHeader

KIND = "suite"
LAYERS = ("infrastructure", "contract", "capability", "boundary", "performance")
SUBJECTS = ("server", "model")
PASS_FIRST = (Outcome.PASS, *(outcome for outcome in Outcome if outcome is not Outcome.PASS))
_WORST_FIRST = (Outcome.FAIL, Outcome.KNOWN, Outcome.WARN, Outcome.PASS)
VERDICTS = (Outcome.PASS, Outcome.WARN, Outcome.KNOWN, Outcome.FAIL)
CUT, NOT_TRIED = "cut_by_budget", "not tried"
"""The key in a check's details that says what the time budget left out, and the most it can."""


class _Stored(BaseModel):
    model_config = ConfigDict(extra="allow")


class Proof(_Stored):
    """An exchange, shortened and scrubbed for people to read."""

    request: str
    response: str
    curl: str

    @classmethod
    def of(cls, exchange: Exchange) -> Self:
        sent = shorten(exchange.request_body.decode(errors="replace"), 1500)
        got = shorten(exchange.body.decode(errors="replace"), 3000)
        status = f"HTTP {exchange.status} {exchange.content_type}" if exchange.status else ""
        notes = [status, exchange.problem if exchange.trouble else "", f"{exchange.seconds:.2f} s"]
        notes += [f"after {earlier.problem}" for earlier in exchange.earlier_attempts]
        return cls(
            request=printable(f"{exchange.method} {exchange.url}\n{sent}".strip()),
            response=printable(f"{', '.join(filter(None, notes))}\n{got}".strip()),
            curl=printable(exchange.curl()),
        )


class CheckResult(_Stored):
    id: str
    node: str = ""
    layer: str | None = None
    subject: str | None = None
    outcome: Outcome
    message: str = ""
    requirement: str = ""
    impact: str = ""
    """What breaks for users when the requirement doesn't hold."""
    source: str = ""
    """A link to the spec or report that the requirement rests on."""
    expected: str = ""
    actual: str = ""
    proof: list[Proof] = []
    feature: str | None = None
    """The optional feature that the check exercises, such as `tools`."""
    known_reason: str = ""
    reruns: int = 0
    seconds: float = 0.0
    details: dict[str, Any] = {}
    """What the check attached, by section: `evaluation`, `transcript`, `bench`, `rules`."""

    @property
    def cause(self) -> str:
        return self.message.partition("\n")[0]


class Endpoint(_Stored):
    url: str = ""
    model: str = ""
    surface: str = "chat"
    embedded: bool = False
    other_routes: dict[str, str] = {}
    """In a chat run, for each other surface: `answers`, `missing`, or `fails: ` and how."""


class Selection(_Stored):
    """What was asked to run."""

    markers: str = ""
    keywords: str = ""
    paths: list[str] = []
    risky: bool = False
    strict: bool = False
    required: list[str] = []
    """The features and clients that the user needs."""
    deselected: list[str] = []
    """The ids that were collected and left out."""
    narrowed_by: list[str] = []
    """The options that dropped checks unseen, such as `--ignore`."""


class SuiteResult(RunHeader):
    label: str = ""
    endpoint: Endpoint = Endpoint()
    selection: Selection = Selection()
    seconds: float = 0.0
    overlap: str = ""
    """How many requests the checks sent at once, and why no more."""
    stopped: str = ""
    """Why the run could not start, or ended early."""
    stale_known: list[str] = Field(default_factory=list)
    """Checks on the known-deviation list that now pass."""
    clients: list[ClientLine] = Field(default_factory=list)
    """Whether each client will work, as of `judge_clients`."""
    checks: list[CheckResult] = Field(default_factory=list)

    def judge_clients(self) -> None:
        self.clients = client_lines(self) if self.checks else []

    @property
    def cuts(self) -> list[str]:
        """What the time budgets left out: a line for each check, and one for the untried."""
        cut = {check.id: check.details[CUT] for check in self.checks if CUT in check.details}
        untried = [name for name, what in cut.items() if what == NOT_TRIED]
        lines = [f"{name}: {translated(what)}" for name, what in cut.items() if what != NOT_TRIED]
        return lines + [_("not tried: {names}", names=", ".join(untried))] * bool(untried)

    def counts(self, *, layer: str | None = None, subject: str | None = None) -> Counter[Outcome]:
        return Counter(
            check.outcome
            for check in self.checks
            if layer in (None, check.layer) and subject in (None, check.subject)
        )

    def counts_by_layer(self) -> dict[str, Counter[Outcome]]:
        rows = {layer: self.counts(layer=layer) for layer in LAYERS}
        others = Counter(check.outcome for check in self.checks if check.layer not in LAYERS)
        return rows | ({"other": others} if others else {})

    def support(self) -> dict[str, Outcome]:
        """Each feature by its worst verdict, or unsupported if more checks say that."""
        tallies: dict[str, Counter[Outcome]] = defaultdict(Counter)
        for check in self.checks:
            if check.feature and check.feature not in CLIENT_NAMES:
                tallies[check.feature][check.outcome] += 1

        def overall(tally: Counter[Outcome]) -> Outcome:
            refused = tally[Outcome.UNSUPPORTED] > sum(tally[each] for each in VERDICTS)
            if refused and not tally[Outcome.FAIL]:
                return Outcome.UNSUPPORTED
            return next(filter(tally.get, _WORST_FIRST), Outcome.INCONCLUSIVE)

        return {name: overall(tallies[name]) for name in sorted(tallies, key=str.lower)}

    def required_but(self, outcome: Outcome) -> list[str]:
        """The required features and clients that are `unsupported`, or stayed `inconclusive`."""
        support = self.support() if self.selection.required else {}
        support |= {line.name: line.support for line in self.clients}
        return [x for x in self.selection.required if support.get(x, "inconclusive") == outcome]

    def verdict(self, subject: str | None = None) -> str:
        """`fail`, `error`, `pass`, or `untested` if nothing reached a verdict."""
        counts = self.counts(subject=subject)
        if counts[Outcome.FAIL] or (self.selection.strict and counts[Outcome.WARN]):
            return "fail"
        if subject != "model" and self.required_but(Outcome.UNSUPPORTED):
            return "fail"
        unproven = subject != "model" and self.required_but(Outcome.INCONCLUSIVE)
        tested = any(counts[outcome] for outcome in VERDICTS)
        if counts[Outcome.ERROR] or ((self.stopped or unproven) and tested):
            return "error"
        return "pass" if tested else "untested"

    @property
    def exit_status(self) -> int:
        return {"pass": 0, "fail": 1}.get(self.verdict(), 2)

    @property
    def shortfall(self) -> str:
        return self._shortfall(self.stopped.partition("\n")[0], tested=self.verdict() != "untested")

    @property
    def findings(self) -> list[CheckResult]:
        noteworthy = (Outcome.FAIL, Outcome.ERROR, Outcome.WARN, Outcome.KNOWN)
        return worst_first(check for check in self.checks if check.outcome in noteworthy)


def worst_first(checks: Iterable[CheckResult]) -> list[CheckResult]:
    outcomes, layers = list(Outcome), [*LAYERS, None]
    return sorted(
        checks,
        key=lambda check: (
            outcomes.index(check.outcome),
            layers.index(check.layer if check.layer in LAYERS else None),
            check.id,
        ),
    )
