"""The result of a suite run, as `--chat-json` stores it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from chatcheck.base.language import _, translated
from chatcheck.base.terminal import printable, shorten
from chatcheck.exchange import Exchange
from chatcheck.outcome import Outcome
from chatcheck.results.clients import CLIENT_NAMES, ClientLine, client_lines
from chatcheck.results.header import RunHeader
from chatcheck.results.links import cause_of
from chatcheck.results.scripts import runnable
from chatcheck.results.severity import MINOR, rank

KIND = "suite"
LAYERS = ("infrastructure", "contract", "capability", "boundary", "performance")
SUBJECTS = ("server", "model")
NEW = "new"
PASS_FIRST = (Outcome.PASS, *(outcome for outcome in Outcome if outcome is not Outcome.PASS))
_WORST_FIRST = (Outcome.FAIL, Outcome.KNOWN, Outcome.WARN, Outcome.PASS)
VERDICTS = (Outcome.PASS, Outcome.WARN, Outcome.KNOWN, Outcome.FAIL)
CUT, NOT_TRIED = "cut_by_budget", "not tried"
"""The key in a check's details that says what a budget left out, and the most it can."""
MAIN_USES = {
    "completions": ["completion_is_well_formed"],
    "embeddings": ["embedding_is_well_formed"],
    "images": ["image_reaches_the_model"],
    "json_schema": ["json_schema_is_enforced"],
    "logit_bias": ["logit_bias_steers_the_output", "negative_logit_bias_bans_its_token"],
    "logprobs": ["logprobs_are_given"],
    "n": ["n_gives_n_choices"],
    "reasoning": ["thoughts_are_kept_out_of_the_content", "stream_has_the_same_thoughts"],
    "stop": ["stop_word_ends_the_output", "stop_phrase_in_a_list_ends_the_output"],
    "stored responses": ["previous_response_is_remembered", "stored_response_can_be_fetched"],
    "streaming": ["stream_is_answered"],
    # The second reaches a verdict only after a call of the model's own choice.
    "tools": ["automatic_call_is_made", "tool_choice_none_gives_text"],
}
"""A feature works only where one of these checks has seen it work. Its others test side matters."""


class _Stored(BaseModel):
    model_config = ConfigDict(extra="allow")


class Proof(_Stored):
    """An exchange, shortened and scrubbed for people to read."""

    request: str
    response: str
    curl: str
    """The upstream's end of a gateway has none: only the client's request can be sent again."""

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
            curl="" if exchange.is_upstream else runnable(exchange.curl()),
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
    severity: str | None = None
    """Of a finding: `critical`, `major` or `minor`."""
    caused_by: str | None = None
    """The id of the check whose finding explains this one."""
    script: str = ""
    """A shell script that shows the fault, where the proof's `curl` lines alone can't."""
    shareable: bool = False
    """Whether a finding's requests hold none but chatcheck's own words."""
    in_baseline: bool = False
    """Whether the baseline had this finding too."""
    known_reason: str = ""
    reruns: int = 0
    seconds: float = 0.0
    details: dict[str, Any] = {}
    """What the check attached, by section: `evaluation`, `transcript`, `bench`, `rules`."""

    @property
    def is_undecided(self) -> bool:
        """Whether a budget cut it before its verdict. A pack that has failed has one."""
        has_failed = self.outcome is Outcome.KNOWN and self.subject == "model"
        return CUT in self.details and not (has_failed or self.outcome is Outcome.FAIL)

    @property
    def cause(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def faults(self) -> set[str]:
        """The parts of its cause."""
        return set(self.cause.split("; "))

    @property
    def name(self) -> str:
        """Its id, less the variant."""
        return self.id.partition("[")[0]

    @property
    def budget(self) -> str:
        """The setting that cut it. A deep check's note begins with that."""
        return "MODEL_TIME_BUDGET" if self.subject == "model" else self.details[CUT].split()[0]


@dataclass(frozen=True)
class Cause:
    """A finding that no other explains."""

    check: CheckResult
    effects: list[CheckResult]
    """The findings that it explains, worst first, and then the checks that it blocks."""


class Endpoint(_Stored):
    url: str = ""
    model: str = ""
    server: str = ""
    """The server's name and version, if it tells them."""
    surface: str = "chat"
    embedded: bool = False
    other_routes: dict[str, str] = {}
    """In a chat run, for each other surface: `answers`, `missing`, or `fails: ` and how."""
    upstream: list[str] = []
    """With --chat-upstream: that no model was tested, and what the gateway is set to change."""


class Selection(_Stored):
    """What was asked to run."""

    markers: str = ""
    keywords: str = ""
    paths: list[str] = []
    risky: bool = False
    strict: bool = False
    fail_on: str = MINOR
    """The least severity that fails the run, or `new`."""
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

    def judge_clients(self, unfinished: str = "") -> None:
        """`unfinished` says why some of the selected checks did not run."""
        self.clients = client_lines(self, unfinished) if self.checks else []

    def link_causes(self) -> None:
        """Give each effect its first cause, and each cause the severity of its gravest effect."""
        findings = {x.id: x for x in self.findings if x.outcome is not Outcome.ERROR}

        def chain(check: CheckResult) -> list[CheckResult]:
            cause = findings.get(check.caused_by or "")
            return [cause, *chain(cause)] if cause and _may_fold(check, cause) else []

        blocked = [check for check in self.checks if check.outcome is Outcome.INCONCLUSIVE]
        for check in [*findings.values(), *blocked]:
            others = [x for x in findings.values() if check not in [x, *chain(x)]]
            check.caused_by = check.caused_by or cause_of(check, others, self.endpoint.server)
        for check in self.checks:
            for cause in chain(check):
                check.caused_by = cause.id
                cause.severity = min(cause.severity, check.severity, key=rank)

    def fails_on(self, check: CheckResult) -> bool:
        """Whether this check makes the exit status 1."""
        bar = self.selection.fail_on
        is_over = not check.in_baseline if bar == NEW else rank(check.severity or bar) <= rank(bar)
        return is_over and self.is_failure(check)

    def is_failure(self, check: CheckResult) -> bool:
        strictly = self.selection.strict and check.outcome is Outcome.WARN
        return strictly or check.outcome is Outcome.FAIL

    @property
    def cuts(self) -> list[str]:
        """What the budgets left undecided: a line for each check, and one for the untried."""
        cut = {check.id: check.details[CUT] for check in self.checks if check.is_undecided}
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

        def overall(feature: str, tally: Counter[Outcome]) -> Outcome:
            refused = tally[Outcome.UNSUPPORTED] > sum(tally[each] for each in VERDICTS)
            if refused and not tally[Outcome.FAIL]:
                return Outcome.UNSUPPORTED
            worst = next(filter(tally.get, _WORST_FIRST), Outcome.INCONCLUSIVE)
            return worst if worst is Outcome.FAIL or self.shows(feature) else Outcome.INCONCLUSIVE

        return {name: overall(name, tallies[name]) for name in sorted(tallies, key=str.lower)}

    def shows(self, feature: str) -> bool:
        """Whether the main use of a feature has reached a verdict."""
        ids = MAIN_USES.get(feature)
        return not ids or any(x.id in ids and x.outcome in VERDICTS for x in self.checks)

    def required_but(self, outcome: Outcome) -> list[str]:
        """The required features and clients that are `unsupported`, or stayed `inconclusive`."""
        support = self.support() if self.selection.required else {}
        support |= {line.name: line.support for line in self.clients}
        return [x for x in self.selection.required if support.get(x, "inconclusive") == outcome]

    def verdict(self, subject: str | None = None) -> str:
        """`fail`, `error`, `undecided`, `pass`, or `untested` if nothing reached a verdict."""
        counts = self.counts(subject=subject)
        if any(self.fails_on(x) for x in self.checks if subject in (None, x.subject)):
            return "fail"
        if subject != "model" and self.required_but(Outcome.UNSUPPORTED):
            return "fail"
        unproven = subject != "model" and self.required_but(Outcome.INCONCLUSIVE)
        tested = any(counts[outcome] for outcome in VERDICTS)
        if counts[Outcome.ERROR] or (self.stopped and tested):
            return "error"
        cut = any(x.is_undecided and subject in (None, x.subject) for x in self.checks)
        if cut or (unproven and tested):
            return "undecided"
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

    def causes(self) -> list[Cause]:
        """Every finding, as a cause or among the effects of one. The worst is first."""
        findings = {check.id: check for check in self.findings}
        causes: dict[str, Cause] = {}
        for check in worst_first(self.checks):
            cause = findings.get(check.caused_by or "")
            # Neither a known list nor a baseline vouches for more than it names.
            if cause and _may_fold(check, cause) and self.fails_on(cause) >= self.fails_on(check):
                causes.setdefault(cause.id, Cause(cause, [])).effects.append(check)
            elif check.id in findings:
                causes.setdefault(check.id, Cause(check, []))
        return sorted(
            causes.values(),
            key=lambda x: (not self.fails_on(x.check), *_gravity(x.check), -len(x.effects)),
        )


def _may_fold(effect: CheckResult, cause: CheckResult) -> bool:
    return _gravity(cause)[0] <= _gravity(effect)[0]


def _gravity(check: CheckResult) -> tuple[int, int]:
    return list(Outcome).index(check.outcome), rank(check.severity)


def worst_first(checks: Iterable[CheckResult]) -> list[CheckResult]:
    layers = [*LAYERS, None]
    return sorted(
        checks,
        key=lambda check: (
            *_gravity(check),
            layers.index(check.layer if check.layer in LAYERS else None),
            check.id,
        ),
    )
