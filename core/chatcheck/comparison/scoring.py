"""Tells a change in how answers are scored from a change in the answers."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.language import stored
from chatcheck.comparison.result import Change
from chatcheck.evaluation.expectations import own_validators
from chatcheck.evaluation.formats.fields import build_case
from chatcheck.evaluation.formats.names import column_named
from chatcheck.evaluation.report import CaseOutcome, CaseResult
from chatcheck.validators import Validator, from_spec
from chatcheck.validators.base import Grading

_NAMED = 5
_READ_THE_REFERENCE = ("states", "number")


def outcome_now(old: CaseResult, new: CaseResult, *, upgraded: bool) -> CaseOutcome:
    """What the old answer gets under the new run's scoring, as far as the results can tell."""
    if old.every_sample and new.every_sample:  # one answer doesn't speak for the others
        return old.outcome
    if is_rescored(old, new):
        return new.outcome
    judged = {old.outcome, new.outcome} <= {"pass", "fail"} and old.scores and new.scores
    answered = old.output and not old.cut_off and (new.output or new.steps)
    if upgraded and judged and answered and not _broke_a_rule(old):
        return "pass" if all(_verdicts_now(old, new)) else "fail"
    return old.outcome


def is_rescored(old: CaseResult, new: CaseResult) -> bool:
    """Whether scorers turned their verdict on the very same answer."""
    outcomes = {old.outcome, new.outcome}
    if len(outcomes) == 1 or outcomes & {"error", "skipped"} or not (old.scores and new.scores):
        return False
    passed = {all(score.outcome == "pass" for score in case.scores) for case in (old, new)}
    same = (old.output, old.cut_off) == (new.output, new.cut_off)
    if "steps" in old.model_fields_set:  # results of version 0.1.0 hold none
        same = same and old.steps == new.steps
    return same and (len(passed) > 1 or "unclear" in outcomes)


def _broke_a_rule(case: CaseResult) -> bool:
    return any(reason.startswith("rule ") for reason in case.reasons)


def _verdicts_now(old: CaseResult, new: CaseResult) -> Iterator[bool]:
    """A scorer that is new and can't be run again says nothing about a change."""
    before = {score.scorer: score.outcome for score in old.scores}
    rebuilt = {validator.name: validator for validator in _rebuilt(new)}
    for score in new.scores:
        passed = before.get(score.scorer, score.outcome) != "fail"
        if validator := rebuilt.get(score.scorer):
            with suppress(ChatcheckError):
                was, now = (validator(c.output or "", new.input, new.reference) for c in (old, new))
                # Only if it is the validator that the new run had.
                if now.passed == (score.outcome == "pass") and not was.unclear:
                    passed = was.passed
        yield passed


def _rebuilt(case: CaseResult) -> list[Validator]:
    """Those that a result holds all the makings of, and that need no request."""
    used = {score.scorer for score in case.scores}
    found = [from_spec(name) for name in _READ_THE_REFERENCE if case.reference and name in used]
    columns = {name: value for name, value in case.metadata.items() if _holds_phrases(name)}
    with suppress(ChatcheckError):
        found += own_validators(build_case({"input": case.input} | columns, 1, ""), from_spec)
    return found


def _holds_phrases(name: str) -> bool:
    return column_named(name) in ("must_contain", "must_not_contain")


def judge_differences(twins: Sequence[tuple[CaseResult, CaseResult]]) -> list[Change]:
    """Over the cases that a judge scored in both runs."""
    changes: dict[tuple[str, str, str], Change] = {}
    for old, new in twins:
        before, after = _gradings(old), _gradings(new)
        for name in before.keys() & after.keys():
            if before[name] != after[name]:
                note = stored("the judge's verdicts can differ for this reason alone")
                change = Change(name=name, old=before[name], new=after[name], note=note)
                changes[name, before[name], after[name]] = change
    return [changes[key] for key in sorted(changes)[:_NAMED]]


def _gradings(case: CaseResult) -> dict[str, str]:
    gradings = [score.grading for score in case.scores if score.grading]
    judges = sorted({f"{each.model} at {each.url}" for each in gradings})
    rubrics = sorted(map(_rubric, gradings))
    return {"judge": "; ".join(judges), "rubric": "; ".join(rubrics)} if gradings else {}


def _rubric(grading: Grading) -> str:
    written = json.dumps(grading.rubric, ensure_ascii=False, sort_keys=True)
    return f"from {grading.threshold:g} of 5: {written}"
