"""Pairs the cases of two evaluations, and tests whether the pass rate really fell."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.language import stored
from chatcheck.base.terminal import shorten
from chatcheck.comparison.chance import ALPHA, p_value
from chatcheck.comparison.details import read
from chatcheck.comparison.difference import excerpts
from chatcheck.comparison.result import Change, Comparison, Turn
from chatcheck.comparison.scoring import judge_differences, outcome_now
from chatcheck.evaluation import groups
from chatcheck.evaluation.formats.fields import build_case
from chatcheck.evaluation.report import OPEN, WRONG, CaseResult, EvalReport, Sample
from chatcheck.evaluation.reviewing import Review
from chatcheck.evaluation.summary import named, tags_of
from chatcheck.exchange.reply import parse_json
from chatcheck.rules.report import RulesReport

ALL_CASES = stored("all cases")
CUT_OFF = stored("(cut off)")
ANSWER_CHARACTERS = 2000
_PRIORITY_COUNTS_FROM = 2
"""The revision of the scoring from which a result marks its P0 cases itself."""
_LARGE_RATIO = 2
_FIGURES: list[tuple[str, Callable[[Sample | CaseResult], float], str, float]] = [
    (stored("replies cut off"), lambda answer: 100 * answer.cut_off, "%", 10),
    (stored("answer, characters a reply"), lambda answer: len(answer.output or ""), "", 40),
    (stored("thinking, characters a reply"), lambda answer: answer.thinking_chars, "", 100),
]
"""Each with its unit, and the least difference that is large."""
_RESCORED = stored(
    "the old answer gets this verdict now, so the scoring has changed and not the model"
)


@dataclass(frozen=True)
class Pair:
    name: str
    old: CaseResult
    new: CaseResult
    scored_before: str = ""
    """The old outcome, if its answer is now scored otherwise. `old` then has the new one."""

    @classmethod
    def of(cls, name: str, old: CaseResult, new: CaseResult, *, upgraded: bool) -> "Pair":
        if (outcome := outcome_now(old, new, upgraded=upgraded)) != old.outcome:
            rescored = old.model_copy(update={"outcome": outcome, "every_sample": ()})
            return cls(name, rescored, new, old.outcome)
        return cls(name, old, new)

    @property
    def must_pass(self) -> bool:
        return self.old.must_pass or self.new.must_pass

    @property
    def lost(self) -> bool:
        return self.old.outcome == "pass" and self.new.outcome in WRONG

    @property
    def gained(self) -> bool:
        return self.old.outcome in WRONG and self.new.outcome == "pass"

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """Of the old and the new case. Shares of samples compare only if there are as many."""
        cases = self.old, self.new
        if len({(len(case.every_sample), case.need) for case in cases}) == 1:
            return [case.bounds for case in cases]
        return [(case.outcome == "pass", case.outcome not in WRONG) for case in cases]

    @property
    def change(self) -> tuple[float, float]:
        """At worst and at best, however the answers without a verdict turn out."""
        old, new = ([(a.outcome, a.output) for a in case.answers] for case in (self.old, self.new))
        if old == new and "error" not in dict(old):
            return 0, 0
        (old_least, old_most), (new_least, new_most) = self.bounds
        return round(new_least - old_most, 9), round(new_most - old_least, 9)

    @property
    def is_open(self) -> bool:
        """Whether it may have got worse, and may not."""
        worst, best = self.change
        return worst < 0 <= best


def compare_evals(old: EvalReport, new: EvalReport, found: Comparison) -> list[Pair]:
    pairs = pair_cases(old, new)
    found.compared = len(pairs)
    found.not_compared = len({case.id for case in (*old.cases, *new.cases)}) - len(pairs)
    found.no_longer_exercised += dropped_cases(old, new)
    found.fixed = [_turn(pair) for pair in pairs if pair.gained]
    if old.exit_status != new.exit_status:
        verdicts = stored("passed"), stored("failed"), stored("undecided")
        before, after = verdicts[old.exit_status], verdicts[new.exit_status]
        gate = Change(name=stored("the gate"), old=before, new=after, note="; ".join(new.problems))
        found.other_changes.append(gate)
    if pairs:
        found.pass_rates = [pass_rate(new.dataset.name, pairs)]
        describe_replies(pairs, found)
    found.newly_failing = [*_newly_broken_rules(old, new), *found.lost]
    found.gate_shut = not (new.passed or new.undecided)
    return pairs


def dropped_cases(old: EvalReport, new: EvalReport, prefix: str = "") -> Iterator[Change]:
    """The cases that passed, and are now skipped or gone from the dataset."""
    now = {case.id: case for case in new.cases}
    should_be_whole = not new.totals.not_run and any(case.id in now for case in old.cases)
    for case in old.cases:
        twin = now.get(case.id)
        if case.outcome == "pass" and (twin.outcome == "skipped" if twin else should_be_whole):
            outcome, note = (twin.outcome, why_missed(twin)) if twin else ("missing", "")
            yield Change(name=prefix + case.id, old="pass", new=outcome, note=note, regression=True)


def pair_cases(old: EvalReport, new: EvalReport, prefix: str = "") -> list[Pair]:
    """The cases that both runs tried. Under one id, another question is another case."""
    _bring_up_to_date(old, new)
    before = {case.id: case for case in old.cases}
    return [
        Pair.of(prefix + case.id, twin, case, upgraded=old.scoring != new.scoring)
        for case in new.cases
        if (twin := before.get(case.id))
        and _same_question(twin, case)
        and "skipped" not in (twin.outcome, case.outcome)
    ]


def _bring_up_to_date(old: EvalReport, new: EvalReport) -> None:
    """With the decisions of `chatcheck review` since, and with what must pass by today's rule."""
    review = Review()
    for report in (old, new):
        for case in report.cases:
            if new.selection.get("must_pass") == groups.NONE:
                case.must_pass = case.must_pass and report is new
            elif new.scoring < _PRIORITY_COUNTS_FROM:
                case.must_pass = case.must_pass or groups.is_vital(case.priority)
            if case.every_sample or case.outcome == "unclear":
                review.settle(case)


def _same_question(old: CaseResult, new: CaseResult) -> bool:
    """Release 0.1.0 stored a cell of messages, or a list of parts, as its text."""
    if old.input == new.input:
        return True
    written = parsed if isinstance(parsed := parse_json(old.input), list) else old.input
    with suppress(ChatcheckError):
        return not old.history and build_case({"messages": written}, 1, "").input == new.input
    return False


def pass_rate(name: str, pairs: Sequence[Pair], alpha: float = ALPHA) -> Change:
    changes = [pair.change for pair in pairs]
    lost, gained = sum(best < 0 for _, best in changes), sum(worst > 0 for worst, _ in changes)
    fell = _falls([best for _, best in changes], alpha)
    note = stored(
        "{lost:,} lost and {gained:,} gained of {total:,} cases",
        lost=lost,
        gained=gained,
        total=len(pairs),
    )
    reading = stored("may be chance") if lost or gained else ""
    if undecided := sum(worst != best and worst <= 0 <= best for worst, best in changes):
        reading = stored("undecided")
        note = stored("{why}; {count:,} undecided", why=note, count=undecided)
    elif lost != gained:
        p = p_value(max(lost, gained), min(lost, gained))
        figure = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
        if p <= alpha:
            reading = stored("rose by more than chance")
            note = stored("{why}; more than chance ({p})", why=note, p=figure)
        else:
            note = stored("{why}; may be chance ({p})", why=note, p=figure)
    if rescored := sum(bool(pair.scored_before) for pair in pairs):
        note = stored(
            "{why}; both rates take the new verdict on {count:,} old answers",
            why=note,
            count=rescored,
        )
    old, new = (100 * fmean(pair.bounds[run][0] for pair in pairs) for run in (0, 1))
    if fell:
        reading = stored("fell by more than chance")
    elif any(pair.lost and pair.must_pass for pair in pairs):
        reading = stored("a must-pass case is lost")
    rate = Change(name=name, old=old, new=new, unit="%", note=note, regression=fell)
    rate.cases, rate.reading = len(pairs), reading
    return rate


def _falls(changes: Sequence[float], alpha: float) -> bool:
    return p_value(sum(each < 0 for each in changes), sum(each > 0 for each in changes)) <= alpha


def _doubts(pairs: Sequence[Pair]) -> Iterator[str]:
    """What has no verdict, if it could turn out to be a regression."""
    deciding = [pair for pair in pairs if pair.is_open]
    worst, best = ([pair.change[end] for pair in pairs] for end in (0, 1))
    if _falls(best, ALPHA) or not _falls(worst, ALPHA):
        deciding = [pair for pair in deciding if pair.must_pass]
    if deciding:
        yield stored(
            "cases without a verdict may be a regression. Decide unclear answers with"
            " `chatcheck review`, and run those in error again: {why}",
            why=named([pair.name for pair in deciding]),
        )


def describe_replies(pairs: Sequence[Pair], found: Comparison) -> None:
    found.problems += _doubts(pairs)
    undecided = (pair for pair in pairs if pair.is_open and pair.new.outcome in OPEN)
    found.other_changes += map(_turn, undecided)
    lost = sorted((pair for pair in pairs if pair.lost), key=lambda pair: pair.new.importance)
    found.lost = [_turn(pair) for pair in lost]
    found.groups = list(_group_rates(pairs))
    found.answers = [_answers(pair) for pair in lost + [pair for pair in pairs if pair.gained]]
    _add_figures(pairs, found)
    found.settings += judge_differences([(pair.old, pair.new) for pair in pairs])
    found.other_changes += [
        Change(name=pair.name, old=pair.scored_before, new=pair.old.outcome, note=_RESCORED)
        for pair in pairs
        if pair.scored_before
    ]


def _group_rates(pairs: Sequence[Pair]) -> Iterator[Change]:
    """They decide nothing: among many groups, some would always fall by chance."""
    for column in groups.COLUMNS:
        values = groups.by_value([pair.new for pair in pairs], column)
        for value, places in values.items():
            rate = pass_rate(f"{column} {value}", [pairs[at] for at in places], ALPHA / len(values))
            yield rate.model_copy(update={"regression": False, "note": rate.note.split(";")[0]})


def _add_figures(pairs: Sequence[Pair], found: Comparison) -> None:
    answered = [pair for pair in pairs if None not in (pair.old.output, pair.new.output)]
    runs = [pair.old for pair in answered], [pair.new for pair in answered]
    for name, measure, unit, large in _FIGURES if answered else []:
        old, new = (
            fmean(measure(a) for case in run for a in case.answers if a.output is not None)
            for run in runs
        )
        change = Change(name=name, old=old, new=new, unit=unit)
        if abs(new - old) >= large and (unit or max(old, new) >= _LARGE_RATIO * min(old, new)):
            found.shifts.append(change)
        if old or new:
            found.figures.append(change)


def _newly_broken_rules(old: EvalReport, new: EvalReport) -> Iterator[Change]:
    """A blocking rule allows no rate of failure, so chance is no excuse."""
    before, after = (read(RulesReport, report.rules) or RulesReport() for report in (old, new))
    kept = {rule.name for rule in before.rules if not rule.failed}
    for rule in after.rules:
        if rule.failed and rule.severity == "BLOCKER" and rule.name in kept:
            name, note = (
                f"rule {rule.name}",
                stored("broken by {cases}", cases=", ".join(rule.failed_cases)),
            )
            yield Change(name=name, old="pass", new="fail", note=note, regression=True)


def _turn(pair: Pair) -> Change:
    """Chance is no excuse for losing a case that must pass."""
    return Change(
        name=pair.name,
        old=pair.old.outcome,
        new=pair.new.outcome,
        note=why_missed(pair.new),
        group=tags_of(pair.new),
        regression=pair.lost and pair.must_pass,
    )


def why_missed(case: CaseResult) -> str:
    return "; ".join(case.reasons) if case.outcome != "pass" else ""


def _answers(pair: Pair) -> Change:
    old, new = excerpts(answer_of(pair.old), answer_of(pair.new), ANSWER_CHARACTERS)
    return Change(
        name=f"{pair.name} ({pair.old.outcome}, now {pair.new.outcome})",
        old=old,
        new=new,
        note=shorten(pair.new.input, ANSWER_CHARACTERS),
        outcomes=[pair.old.outcome, pair.new.outcome],
        history=earlier_turns(pair.new),
    )


def earlier_turns(case: CaseResult) -> list[Turn]:
    return [
        Turn(role=turn["role"], content=shorten(turn["content"], ANSWER_CHARACTERS))
        for turn in case.history
    ]


def answer_of(case: CaseResult) -> str:
    calls = [f"[{step['content']}]" for step in case.steps if step["role"] == "call"]
    text = "\n".join([*calls, case.output or ""]).strip()
    if not text:
        why = why_missed(case)
        text = stored("(no answer: {why})", why=why) if why else stored("(no answer)")
    return f"{text} {CUT_OFF}" if case.cut_off else text
