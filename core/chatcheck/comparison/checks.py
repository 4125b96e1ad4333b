"""Compares two runs of the suite, check by check."""

from chatcheck.base.language import stored
from chatcheck.comparison.benches import compare_benches
from chatcheck.comparison.cases import (
    ALL_CASES,
    Pair,
    describe_replies,
    dropped_cases,
    pair_cases,
    pass_rate,
)
from chatcheck.comparison.chance import ALPHA, p_value
from chatcheck.comparison.details import bench_of, evaluation_of, transcript_of
from chatcheck.comparison.result import Change, Comparison
from chatcheck.comparison.selection import is_missing
from chatcheck.comparison.settings import differences
from chatcheck.evaluation.report import CaseResult
from chatcheck.outcome import Outcome
from chatcheck.results import CheckResult, SuiteResult, worst_first
from chatcheck.results.suite import MAIN_USES

_HELD = (Outcome.PASS, Outcome.WARN)
_BROKEN = (Outcome.FAIL, Outcome.KNOWN)
# Before checks had a source, and needed evidence, these passed though nothing exercised them.
_PASSED_WITHOUT_EVIDENCE = {
    "call_cut_short_is_reported_as_length",
    "cut_off_json_is_reported_as_length",
    "dropped_request_is_cancelled[plain]",
    "dropped_request_is_cancelled[stream]",
    "invalid_stream_is_refused_before_it_starts",
    "length_means_the_cap_was_reached",
    "presence_penalty_changes_the_output",
    "rate_limits_get_429",
    "retry_delay_is_in_retry_after",
    "stop_applies_to_its_own_request_only",
    "text_like_a_stop_string_is_released",
    "tool_deltas_can_be_joined",
    "no_special_tokens_in_the_text",
}


def compare_suites(old: SuiteResult, new: SuiteResult, found: Comparison, tolerance: float) -> None:
    before = {check.id: check for check in old.checks}
    twins = [
        (before[check.id], check)
        for check in worst_first(new.checks)
        if check.id in before and not _held_back(before[check.id], old) | _held_back(check, new)
    ]
    found.compared = len(twins)
    found.not_compared = len(before.keys() | {check.id for check in new.checks}) - len(twins)
    steady = found.likeness.verdict == "same" and not differences(old.settings, new.settings)
    for was, now in twins:
        _place(was, now, found, strict=new.selection.strict)
        if found.newly_failing and found.newly_failing[-1].name == now.id:
            _excuse(found.newly_failing[-1], _why_chance(was, now, steady, tolerance))
        reports = evaluation_of(was), evaluation_of(now)
        if reports[0] and reports[1] and now.outcome is not Outcome.SKIPPED:
            found.no_longer_exercised += dropped_cases(reports[0], reports[1], f"{now.id} ")
        benches = bench_of(was), bench_of(now)
        if benches[0] and benches[1]:
            # A suite's few requests decide nothing by themselves; the objectives do.
            rows = compare_benches(benches[0], benches[1], tolerance)
            found.figures += [row.model_copy(update={"regression": False}) for row in rows]
    if not new.stopped:
        _add_missing(old, new, found)
    # Checks that read a whole run's exchanges have less to go on in a narrower run.
    if not new.stopped and set(new.selection.deselected).isdisjoint(before):
        _weigh_inconclusive(twins, found)
    _weigh_main_uses(old, new, found)
    _add_failures_with_no_past(before, new, found)
    found.clients = _compare_clients(old, new)
    _add_pass_rates(twins, found)
    for changes in (found.newly_failing, found.no_longer_exercised):
        changes.sort(key=lambda change: not change.regression)


def _compare_clients(old: SuiteResult, new: SuiteResult) -> list[Change]:
    """Only a required client that stops working is a regression, as users need few of them."""
    if all(line.verdict == "not tested" for line in [*old.clients, *new.clients]):
        return []
    before = {line.name: line.verdict for line in old.clients}
    changes = []
    for line in new.clients:
        was = before.get(line.name, "not tested")
        lost = (was, line.verdict) == ("works", "breaks") and line.name in new.selection.required
        change = Change(name=line.name, old=was, new=line.verdict, note=line.note, regression=lost)
        changes.append(change)
    return changes


def _held_back(check: CheckResult, result: SuiteResult) -> bool:
    """A risky check is outside the selection of a run that didn't ask for those."""
    skipped = check.outcome is Outcome.SKIPPED and not result.selection.risky
    return skipped and "--chat-risky" in check.message


def _change(now: CheckResult, old: str, *, regression: bool = False) -> Change:
    return Change(name=now.id, old=old, new=now.outcome, note=now.cause, regression=regression)


def _place(was: CheckResult, now: CheckResult, found: Comparison, *, strict: bool) -> None:
    """Put a check on the list that tells what became of it."""
    change, held = _change(now, was.outcome), was.outcome in _HELD
    if was.outcome in _BROKEN and now.outcome in _BROKEN:
        if was.cause != now.cause:
            change.note = stored("{why} (before: {earlier})", why=now.cause, earlier=was.cause)
            # What was accepted is no excuse for a failure of another kind.
            change.regression = was.outcome is Outcome.KNOWN and now.outcome is Outcome.FAIL
            (found.newly_failing if change.regression else found.other_changes).append(change)
    elif was.outcome is now.outcome:
        return
    elif now.outcome is Outcome.FAIL or (strict and now.outcome is Outcome.WARN and held):
        change.regression = was.outcome is not Outcome.SKIPPED
        found.newly_failing.append(change)
    elif (
        now.id in _PASSED_WITHOUT_EVIDENCE
        and now.outcome is Outcome.INCONCLUSIVE
        and not was.source
    ):
        change.note = stored("the earlier version passed this without evidence")
        found.other_changes.append(change)
    elif held and now.outcome not in (*_HELD, *_BROKEN):
        change.regression = now.outcome in (Outcome.UNSUPPORTED, Outcome.SKIPPED)
        found.no_longer_exercised.append(change)
        if now.outcome is Outcome.ERROR:
            found.problems.append(stored("{id} passed before, and now could not run", id=now.id))
    elif was.outcome in (*_BROKEN, Outcome.WARN) and now.outcome in _HELD:
        found.fixed.append(change)
    else:
        found.other_changes.append(change)


def _excuse(change: Change, reason: str) -> None:
    if reason:
        change.regression, change.note = False, f"{change.note} ({reason})"


def _why_chance(was: CheckResult, now: CheckResult, steady: bool, tolerance: float) -> str:
    """Why a check that rests on sampled answers or on timings may have failed by chance."""
    if "rules" in now.details and now.cause.startswith("Replies break the rules"):
        return ""
    if (report := evaluation_of(now)) and not report.passed and (pairs := _pairs(was, now)):
        if any(pair.lost and pair.must_pass for pair in pairs):
            return ""
        rate = pass_rate(now.id, pairs)
        if any(pair.scored_before for pair in pairs) and float(rate.new) >= float(rate.old):
            return stored("the same answers are now scored differently")
        # Too few cases can never fall by more than chance, but they can all be lost.
        within_chance = rate.new != rate.old and rate.new and not rate.regression
        return stored("the drop may be chance") if within_chance else ""
    if steady and transcript_of(was) != transcript_of(now) and _pairs(was, now):
        return stored("the model looks the same, so it counts as one case of many")
    old, new = bench_of(was), bench_of(now)
    rows = compare_benches(old, new, tolerance) if old and new else []
    return (
        stored("within the tolerance") if rows and not any(row.regression for row in rows) else ""
    )


def _pairs(was: CheckResult, now: CheckResult) -> list[Pair]:
    """The cases of a dataset, or a conversation with the model as one case."""
    old, new = evaluation_of(was), evaluation_of(now)
    if old and new:
        return pair_cases(old, new, prefix=f"{now.id} ")
    if now.id.startswith("application_scenario") or Outcome.ERROR in (was.outcome, now.outcome):
        return []
    talks = transcript_of(was), transcript_of(now)
    # A transcript ends at the first wrong reply, so the last shared turn is the one that differs.
    turn = min(map(len, talks)) - 1
    if turn < 1:
        return []
    before, after = (
        CaseResult(
            id=check.id,
            outcome="pass" if check.outcome in _HELD else "fail",
            input=talk[turn - 1].content,
            output=talk[turn].content,
        )
        for check, talk in zip((was, now), talks, strict=True)
    )
    return [Pair(now.id, before, after)]


def _add_missing(old: SuiteResult, new: SuiteResult, found: Comparison) -> None:
    present = {check.id for check in new.checks} | set(new.selection.deselected)
    for check in old.checks:
        gone = check.outcome in _HELD and check.id not in present
        if gone and is_missing(check, old.selection, new.selection):
            change = Change(
                name=check.id, old=check.outcome, new=stored("missing"), regression=True
            )
            found.no_longer_exercised.append(change)
            found.not_compared -= 1


def _weigh_inconclusive(twins: list[tuple[CheckResult, CheckResult]], found: Comparison) -> None:
    """One turn to inconclusive is the model's whim. Many, and few back, leave the run blind."""
    turned = [c for c in found.no_longer_exercised if c.new == Outcome.INCONCLUSIVE]
    back = sum(was.outcome is Outcome.INCONCLUSIVE and now.outcome in _HELD for was, now in twins)
    for change in turned if p_value(len(turned), back) <= ALPHA else []:
        change.regression = True


def _weigh_main_uses(old: SuiteResult, new: SuiteResult, found: Comparison) -> None:
    """A feature that was seen to work, and now is not, is lost whatever the cause."""
    lost = [ids for feature, ids in MAIN_USES.items() if old.shows(feature) > new.shows(feature)]
    for change in found.no_longer_exercised if not new.stopped else []:
        if change.new == Outcome.INCONCLUSIVE and any(change.name in ids for ids in lost):
            change.regression = True


def _add_failures_with_no_past(
    before: dict[str, CheckResult], new: SuiteResult, found: Comparison
) -> None:
    """The old run can't say whether they are new, so the comparison is not green."""
    failing = [check for check in new.checks if check.outcome is Outcome.FAIL]
    found.other_changes += [_change(x, "not run") for x in failing if x.id not in before]
    if count := sum(x.id not in before or before[x.id].outcome is Outcome.SKIPPED for x in failing):
        problem = stored(
            "the old run did not run {count:,} of the checks that fail now", count=count
        )
        found.problems.append(problem)


def _add_pass_rates(twins: list[tuple[CheckResult, CheckResult]], found: Comparison) -> None:
    paired = [(now, pairs) for was, now in twins if (pairs := _pairs(was, now))]
    datasets = {now.id: pairs for now, pairs in paired if "evaluation" in now.details}
    every = [pair for _, pairs in paired for pair in pairs]
    if len(paired) == len(datasets) == 1:
        found.pass_rates = [pass_rate(name, pairs) for name, pairs in datasets.items()]
    elif every:
        # The chance of a false alarm is shared out, or it would grow with each dataset.
        found.pass_rates = [
            pass_rate(ALL_CASES, every, ALPHA / 2),
            *(pass_rate(name, datasets[name], ALPHA / 2 / len(datasets)) for name in datasets),
        ]
    describe_replies(every, found)
