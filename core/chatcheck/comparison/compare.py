"""Compares two stored runs of one kind."""

from typing import Any

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.language import stored
from chatcheck.comparison.benches import TOLERANCE, compare_benches, excuse_the_client
from chatcheck.comparison.cases import compare_evals
from chatcheck.comparison.checks import compare_suites
from chatcheck.comparison.likeness import likeness, likeness_of_answers
from chatcheck.comparison.result import Comparison
from chatcheck.comparison.runs import StoredRun
from chatcheck.comparison.settings import differences
from chatcheck.evaluation.report import EvalReport
from chatcheck.load.result import BenchResult
from chatcheck.results import SuiteResult


def compare(
    old: StoredRun, new: StoredRun, *, expect_change: bool = False, tolerance: float = TOLERANCE
) -> Comparison:
    old.require_surface(new.surface, new.name.file or "this run")
    found = Comparison(old=old.name, new=new.name, expect_change=expect_change)
    found.likeness = likeness(old.identity, new.identity)
    match old.result, new.result:
        case SuiteResult() as before, SuiteResult() as after:
            compare_suites(before, after, found, tolerance)
        case EvalReport() as before, EvalReport() as after:
            pairs = compare_evals(before, after, found)
            if found.likeness.verdict == "unknown":
                found.likeness = likeness_of_answers(pairs) or found.likeness
        case BenchResult() as before, BenchResult() as after:
            found.figures = compare_benches(before, after, tolerance)
            found.likeness.reason = stored("bench does not test that")
            found.problems += excuse_the_client(found.figures, after)
            levels = [{lv.name for lv in each.levels if lv.requests} for each in (before, after)]
            found.compared = len(levels[0] & levels[1])
            found.not_compared = len(levels[0] ^ levels[1])
        case _:
            raise ChatcheckError(
                f"{old.name.file} is of kind {old.kind} and {new.name.file} of kind {new.kind};"
                " compare two results of one command"
            )
    found.settings += differences(_settings(old), _settings(new))
    found.problems[:0] = _problems(old, new, found)
    return found


def _problems(old: StoredRun, new: StoredRun, found: Comparison) -> list[str]:
    shortfalls = (stored("the old run {why}"), old), (stored("the new run {why}"), new)
    problems = [text.format(why=why) for text, run in shortfalls if (why := run.result.shortfall)]
    if not problems and not found.compared:
        problems.append(stored("the runs have nothing in common"))
    if found.expect_change and found.likeness.verdict == "unknown":
        problems.append(
            stored("a change of model can't be confirmed: {why}", why=found.likeness.reason)
        )
    return problems


def _settings(run: StoredRun) -> dict[str, Any]:
    result = run.result
    if isinstance(result, SuiteResult):
        own = result.selection.model_dump(exclude={"deselected", "fail_on"})
    elif isinstance(result, EvalReport):
        own = {
            "dataset": f"{result.dataset.name}, version {result.dataset.version}",
            "threshold": result.threshold,
            **result.selection,
        }
    else:
        own = result.workload
    return run.settings | own
