"""What the report's first screen says: can we ship, and what does the endpoint support?"""

from collections import Counter, defaultdict
from dataclasses import dataclass

from chatcheck.comparison.details import evaluation_of
from chatcheck.comparison.result import Comparison
from chatcheck.outcome import Outcome
from chatcheck.reports.changes import headline
from chatcheck.results import SUBJECTS, SuiteResult
from chatcheck.results.clients import CLIENT_NAMES

_SUPPORT = {
    Outcome.FAIL: "broken",
    Outcome.KNOWN: "known fault",
    Outcome.WARN: "with warnings",
    Outcome.PASS: "works",
    Outcome.UNSUPPORTED: "not supported",
    Outcome.INCONCLUSIVE: "not exercised",
}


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
    if result.exit_status == 1 or compared == 1:
        failed = counts[Outcome.FAIL] + counts[Outcome.WARN] * result.selection.strict
        reasons = [f"{_checks(failed)} failed."] if failed else []
        reasons += unmet(result)
        reasons += [f"Since the baseline: {headline(found).lower()}."] if found and compared else []
        return Answer("fail", "Do not ship", " ".join([*reasons, result.stopped]).strip())
    if result.exit_status or compared:
        reasons = [result.stopped, *unmet(result)]
        reasons += [f"{_checks(counts[Outcome.ERROR])} could not run."] * bool(
            counts[Outcome.ERROR]
        )
        reasons += [f"Since the baseline: {found.problems[0]}."] if found and compared else []
        return Answer("error", "Can't tell", next(filter(None, reasons), "Nothing was judged."))
    if found and found.lost:
        reason = f"No check failed. Since the baseline: {headline(found).lower()}."
        demo = " This was the embedded reference endpoint." * result.endpoint.embedded
        return Answer("warn", "Review the lost cases", reason + demo)
    if result.endpoint.embedded:
        reason = "This was the embedded reference endpoint. Set API_BASE_URL to test yours."
        return Answer("skipped", "Only a demo", reason)
    reasons = ["No check failed."]
    if noted := counts[Outcome.WARN] + counts[Outcome.KNOWN]:
        reasons.append(f"{_checks(noted)} gave a warning or a known failure.")
    if any(check.outcome is Outcome.KNOWN and evaluation_of(check) for check in result.checks):
        return Answer("warn", "Passed, but a dataset falls short", " ".join(reasons))
    if result.cuts:
        reasons.append("MODEL_TIME_BUDGET ran out before the model was fully tested.")
        return Answer("warn", "Passed, but not finished", " ".join(reasons))
    if gap := _gap(result):
        return Answer("pass", "Passed, as far as tested", " ".join([*reasons, gap]))
    return Answer("pass", "Ready to ship", " ".join(reasons))


def _gap(result: SuiteResult) -> str:
    if untested := [subject for subject in SUBJECTS if result.verdict(subject) == "untested"]:
        return f"This run did not judge the {' or the '.join(untested)}."
    if refused := [name for name, tone in result.support().items() if tone is Outcome.UNSUPPORTED]:
        return f"Not supported: {', '.join(refused)}."
    whole = not result.selection.deselected and all(result.counts_by_layer().values())
    return "" if whole else "This run left some checks out."


def features(result: SuiteResult) -> list[FeatureGroup]:
    names = defaultdict(list)
    for name, tone in result.support().items():
        names[tone].append(name)
    return [FeatureGroup(tone, _SUPPORT[tone], names[tone]) for tone in _SUPPORT if names[tone]]


def unmet(result: SuiteResult) -> list[str]:
    """Sentences on what is required, and is refused, breaks or was left untested."""
    refused = result.required_but(Outcome.UNSUPPORTED)
    lacking = {
        "not supported": [name for name in refused if name not in CLIENT_NAMES],
        "breaks": [name for name in refused if name in CLIENT_NAMES],
        "not tested by this run": result.required_but(Outcome.INCONCLUSIVE),
    }
    return [f"Required, and {how}: {', '.join(names)}." for how, names in lacking.items() if names]


def refusals(result: SuiteResult) -> list[str]:
    """What the endpoint doesn't support, in its own words. What cost the most checks is first."""
    reasons = Counter(c.message for c in result.checks if c.outcome is Outcome.UNSUPPORTED)
    return [f"{_checks(count)}: {reason}" for reason, count in reasons.most_common()]


def routes(result: SuiteResult) -> list[str]:
    """What a chat run has seen of the other surfaces, and how to test them."""
    return [
        f"/v1/{name} is not served"
        if state == "missing"
        else f"/v1/{name} {state}; test it with --chat-surface={name}"
        for name, state in result.endpoint.other_routes.items()
    ]


def _checks(count: int) -> str:
    return f"{count:,} check{'s' * (count != 1)}"
