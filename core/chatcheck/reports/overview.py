"""What the report's first screen says: can we ship, and what does the endpoint support?"""

from collections import Counter, defaultdict
from dataclasses import dataclass

from chatcheck.api_client.routes import MISSING
from chatcheck.base.language import _, ngettext, sentences, translated
from chatcheck.base.terminal import shorten
from chatcheck.comparison.details import evaluation_of
from chatcheck.comparison.result import Comparison
from chatcheck.evaluation import summary
from chatcheck.outcome import Outcome
from chatcheck.reports.changes import headline
from chatcheck.results import SEVERITIES, SUBJECTS, Cause, CheckResult, SuiteResult
from chatcheck.results.clients import CLIENT_NAMES
from chatcheck.results.suite import NEW


@dataclass(frozen=True)
class Answer:
    tone: str
    """The outcome whose colour it takes."""
    words: str
    reason: str


@dataclass(frozen=True)
class FeatureGroup:
    tone: str
    words: str
    names: list[str]


def can_we_ship(result: SuiteResult, found: Comparison | None) -> Answer:
    """Agrees with the run's exit status, and never says yes for what wasn't tested."""
    counts, compared = result.counts(), found.exit_status if found else 0
    stopped = translated(result.stopped)
    if result.exit_status == 1 or compared == 1:
        reasons = [_failures(result), *unmet(result)]
        reasons += [_since(headline(found).lower()), _lost(found)] if found and compared else []
        return Answer("fail", _("Do not ship"), sentences([*reasons, _spared(result), stopped]))
    if result.exit_status or compared:
        reasons = [stopped, *unmet(result)]
        if cut := sum(check.is_undecided for check in result.checks):
            reasons.append(
                sentences([_("A budget cut {checks}.", checks=_checks(cut)), to_decide(result)])
            )
        reasons.append(_errors(result))
        reasons += [_since(translated(found.problems[0]))] if found and compared else []
        reason = next(filter(None, reasons), _("Nothing was judged."))
        return Answer("error", _("Can't tell"), reason)
    reasons = [_spared(result) or _("No check failed.")]
    demo = _("This was the embedded reference endpoint.") * result.endpoint.embedded
    if found and found.lost:
        reasons += [_since(headline(found).lower()), demo]
        return Answer("warn", _("Review the lost cases"), sentences(reasons))
    if demo:
        reason = sentences([demo, _("Set API_BASE_URL to test yours.")])
        return Answer("skipped", _("Only a demo"), reason)
    if any("fidelity" in x.details and x.outcome is Outcome.PASS for x in result.checks):
        reasons.append(_("The server runs the model of the fingerprint."))
    if noted := counts[Outcome.WARN] + counts[Outcome.KNOWN]:
        reasons.append(_("{checks} gave a warning or a known failure.", checks=_checks(noted)))
    if any(x.outcome in (Outcome.KNOWN, Outcome.FAIL) and evaluation_of(x) for x in result.checks):
        return Answer("warn", _("Passed, but a dataset falls short"), sentences(reasons))
    if _spared(result):
        return Answer("warn", _("Passed, with faults"), sentences([*reasons, _gap(result)]))
    if gap := _gap(result):
        return Answer("pass", _("Passed, as far as tested"), sentences([*reasons, gap]))
    return Answer("pass", _("Ready to ship"), sentences(reasons))


def _failures(result: SuiteResult) -> str:
    failed = sum(map(result.fails_on, result.checks))
    causes = sum(result.fails_on(cause.check) for cause in result.causes())
    if causes == failed:
        return _("{checks} failed.", checks=_checks(failed)) if failed else ""
    return ngettext(
        "{checks} failed, from {count:,} cause.",
        "{checks} failed, from {count:,} causes.",
        causes,
        checks=_checks(failed),
    )


def _errors(result: SuiteResult) -> str:
    errors = [check for check in result.checks if check.outcome is Outcome.ERROR]
    remedies = [summary.remedies(report) for report in map(evaluation_of, errors) if report]
    if others := len(errors) - sum(map(bool, remedies)):
        said = _("{checks} could not run.", checks=_checks(others))
        return sentences([said, _("To get a verdict, fix that and run again.")])
    return sentences(dict.fromkeys(line for lines in remedies for line in lines))


def _lost(found: Comparison) -> str:
    names = [shorten(change.name, 100) for change in found.lost if change.regression]
    return _("Lost cases: {names}.", names=translated(summary.named(names))) if names else ""


def _spared(result: SuiteResult) -> str:
    """On the failures that --chat-fail-on lets through."""
    spared = [cause for cause in result.causes() if not result.fails_on(cause.check)]
    if not (count := sum(result.is_failure(x) for c in spared for x in (c.check, *c.effects))):
        return ""
    if (bar := result.selection.fail_on) == NEW:
        return _("Not counted: {checks} that failed in the baseline too.", checks=_checks(count))
    return _(
        "Not counted: {checks} whose failure is less than {severity}.",
        checks=_checks(count),
        severity=translated(bar),
    )


def tally(result: SuiteResult) -> str:
    """Such as "2 critical, 3 major, 9 minor". It counts causes, but not the known ones."""
    found = (cause.check for cause in result.causes())
    counts = Counter(x.severity for x in found if x.outcome in (Outcome.FAIL, Outcome.WARN))
    return _(", ").join(
        _("{count:,} {severity}", count=counts[each], severity=translated(each))
        for each in SEVERITIES
        if counts[each]
    )


def gist(check: CheckResult) -> str:
    """A finding's first line, in which a fault of plain replies and of streams is said once."""
    twins = {x: x.replace("in a plain reply", "in a stream") for x in check.cause.split("; ")}
    twins = {plain: twin for plain, twin in twins.items() if twin in check.faults - {plain}}
    return _("; ").join(
        _("{fault}, and in a stream", fault=translated(x)) if x in twins else translated(x)
        for x in check.cause.split("; ")
        if x not in twins.values()
    )


def what_happened(check: CheckResult) -> str:
    """Its message. A dataset's cases are written anew, since their texts must not be translated."""
    said, cases = check.message, list[str]()
    if (report := evaluation_of(check)) and not report.passed:
        said, cases = said.partition("\n\n")[0], summary.failure_lines(report, summary.IN_A_FINDING)
    return "\n".join([*map(translated, said.split("\n")), *cases])


def reach(cause: Cause) -> str:
    """A sentence on how much a cause explains, to stand above its effects."""
    blocked = sum(each.outcome is Outcome.INCONCLUSIVE for each in cause.effects)
    found, said = len(cause.effects) - blocked, []
    if found:
        said.append(
            ngettext(
                "It explains {count:,} other finding.",
                "It explains {count:,} other findings.",
                found,
            )
        )
    if blocked:
        said.append(_("It blocks {checks}.", checks=_checks(blocked)))
    return sentences(said)


def to_decide(result: SuiteResult) -> str:
    """How to get a verdict on the checks that a budget cut."""
    names = dict.fromkeys(check.budget for check in result.checks if check.is_undecided)
    return _("To get a verdict, raise {settings}.", settings=_(" and ").join(names))


def _since(change: str) -> str:
    return _("Since the baseline: {change}.", change=change)


def _gap(result: SuiteResult) -> str:
    if result.endpoint.upstream:
        return sentences(map(translated, result.endpoint.upstream))
    if untested := [translated(each) for each in SUBJECTS if result.verdict(each) == "untested"]:
        return _("This run did not judge the {subject}.", subject=_(" or the ").join(untested))
    if refused := [name for name, tone in result.support().items() if tone is Outcome.UNSUPPORTED]:
        return _("Not supported: {names}.", names=", ".join(refused))
    whole = not result.selection.deselected and all(result.counts_by_layer().values())
    return "" if whole else _("This run left some checks out.")


def features(result: SuiteResult) -> list[FeatureGroup]:
    words = {
        Outcome.FAIL: _("broken"),
        Outcome.KNOWN: _("known fault"),
        Outcome.WARN: _("with warnings"),
        Outcome.PASS: _("works"),
        Outcome.UNSUPPORTED: _("not supported"),
        Outcome.INCONCLUSIVE: _("not seen to work"),
    }
    names = defaultdict(list)
    for name, tone in result.support().items():
        names[tone].append(name)
    return [FeatureGroup(tone, words[tone], names[tone]) for tone in words if names[tone]]


def unmet(result: SuiteResult) -> list[str]:
    """Sentences on what is required, and is refused, breaks or was left untested."""
    refused = result.required_but(Outcome.UNSUPPORTED)
    untested = result.required_but(Outcome.INCONCLUSIVE)
    lacking = {
        _("Required, and not supported: {names}."): [x for x in refused if x not in CLIENT_NAMES],
        _("Required, and breaks: {names}."): [x for x in refused if x in CLIENT_NAMES],
        _("Required, and not seen to work in this run: {names}."): untested,
    }
    return [text.format(names=", ".join(names)) for text, names in lacking.items() if names]


def refusals(result: SuiteResult) -> list[str]:
    """What the endpoint doesn't support, in its own words. What cost the most checks is first."""
    reasons = Counter(c.message for c in result.checks if c.outcome is Outcome.UNSUPPORTED)
    return [f"{_checks(count)}: {translated(reason)}" for reason, count in reasons.most_common()]


def routes(result: SuiteResult) -> list[str]:
    """What a chat run has seen of the other surfaces, and how to test them."""
    return [_route(name, state) for name, state in result.endpoint.other_routes.items()]


def _route(name: str, state: str) -> str:
    if state == MISSING:
        return _("/v1/{name} is not served", name=name)
    state = translated(state)
    return _("/v1/{name} {state}; test it with --chat-surface={name}", name=name, state=state)


def _checks(count: int) -> str:
    return ngettext("{count:,} check", "{count:,} checks", count)
