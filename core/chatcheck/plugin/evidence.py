"""What the requests behind a finding say of it: how grave it is, whose words it holds, and
how to see it again."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pytest

from chatcheck.exchange import Exchange
from chatcheck.invariants.judging import judge
from chatcheck.outcome import Conclusion, Outcome
from chatcheck.plugin.collection import CHECK, is_own
from chatcheck.plugin.run import Run, current_run, notes_of
from chatcheck.probing.endpoint import Record
from chatcheck.results import CheckResult, scripts
from chatcheck.results.severity import CRITICAL, LEAK, MAJOR, MINOR, class_of, gravest, rank


@dataclass(frozen=True)
class _Use:
    """The exchanges of one check, each by the time at which it started."""

    check: str
    severity: str
    is_private: bool
    asked: set[float]
    failed_on: set[float]


def weigh(item: pytest.Item, check: CheckResult, proof: Sequence[Exchange]) -> None:
    run, notes = current_run(item.config), notes_of(item)
    usual, failed = item.stash[CHECK].severity or CRITICAL, check.outcome is Outcome.FAIL
    is_private = is_own(item) or check.subject != "server" or not class_of(check.id)
    is_audit = item.get_closest_marker("audit") is not None
    asked = {each.started for each in notes.exchanges}
    cited = {each.started for each in proof}
    use = _Use(check.id, usual, is_private, asked, cited if failed and not is_audit else set())
    run.store.put("uses", item.nodeid, use)
    check.severity = None
    if not failed and check.outcome is not Outcome.WARN:
        return
    uses: list[_Use] = run.store.all("uses")
    theirs = set[float]().union(*(use.asked for use in uses if use.is_private))
    theirs.difference_update(*(use.asked for use in uses if not use.is_private))
    check.shareable = not (is_private or cited & theirs)
    check.severity = usual if failed else MINOR
    if is_audit and notes.conclusion and class_of(check.id) != LEAK:
        _weigh_audit(check, _offenders(run, notes.conclusion), uses)
    is_required = check.feature in run.result.selection.required and check.severity == MAJOR
    is_a_crash = run.store.halted and str(notes.conclusion).startswith(run.store.halted)
    if failed and (is_required or is_a_crash):
        check.severity = CRITICAL
    if not proof:
        return
    words = scripts.listed().repeated.get(check.name)
    if is_a_crash:
        check.script = scripts.in_sequence([], proof)
    elif check.name in scripts.listed().in_sequence and not is_private:
        check.script = scripts.in_sequence(notes.exchanges, proof)
    elif (words is not None and words in check.cause) or (is_audit and _broke_down(run, proof[0])):
        check.script = scripts.repeated(proof[0])


def _broke_down(run: Run, exchange: Exchange) -> bool:
    """Whether a valid request got a server error, as it may only now and then."""
    valid = (record.exchange.started for record in run.store.all("probe") if record.valid)
    return exchange.status >= 500 and exchange.started in valid


def _offenders(run: Run, conclusion: Conclusion) -> list[Record]:
    """Every exchange with an audit's faults, or none if the invariants don't know them all."""
    faults, found, met = set(conclusion.message.partition("\n")[0].split("; ")), [], set[str]()
    for record in run.store.all("probe"):
        key = repr(record.exchange.started)
        if own := faults & run.store.once("faults", key, partial(_faults_of, record)):
            found.append(record)
            met |= own
    return found if met == faults else []


def _faults_of(record: Record) -> set[str]:
    ruling = judge(record.exchange, valid=record.valid, owed=record.valid)
    return {breach.message for breach in ruling.breaches}


def _weigh_audit(check: CheckResult, offenders: list[Record], uses: list[_Use]) -> None:
    """A broken law is no graver than the gravest check whose request broke it."""
    if not offenders:
        return
    times = {record.exchange.started for record in offenders}
    senders = [use for use in uses if use.asked & times]
    if times <= set().union(*(use.asked for use in senders)):
        least = MAJOR if any(record.valid for record in offenders) else MINOR
        at_most = gravest([least, *(use.severity for use in senders)])
        check.severity = max(check.severity, at_most, key=rank)
    check.caused_by = next((use.check for use in uses if times <= use.failed_on), None)
