"""An evaluation in words, and the ship gate."""

from chatcheck.base.language import _, stored, translated
from chatcheck.base.terminal import padded, printable, shorten
from chatcheck.evaluation.report import OPEN, CaseResult, EvalReport, GroupGate, GroupRate, Sample
from chatcheck.exchange import Spent

SHOWN_FAILURES, IN_A_FINDING = 20, 10
SHOWN_GROUPS = 30
_SHOWN_STEPS = 20
_SHOWN_SAMPLES = 3
_NAMED = 10


class GateFailure(AssertionError):
    """The evaluation does not allow shipping. `report` has the whole result."""

    def __init__(self, report: EvalReport) -> None:
        lines = [verdict(report), *remedies(report), *failure_lines(report, SHOWN_FAILURES)]
        super().__init__("\n".join(lines))
        self.report = report

    def __reduce__(self) -> tuple[type["GateFailure"], tuple[EvalReport]]:
        return GateFailure, (self.report,)


def gate(report: EvalReport) -> None:
    """Raise GateFailure if the gate fails, or is undecided."""
    __tracebackhide__ = True
    if not report.passed:
        raise GateFailure(report)


def verdict(report: EvalReport) -> str:
    if report.passed:
        rate, threshold = percent(report.pass_rate), percent(report.threshold)
        passed = _(
            "Gate passed: the pass rate of {rate} reaches the threshold of {threshold}",
            rate=rate,
            threshold=threshold,
        )
        met = (f"{each.group} {demand(each)}" for each in report.gates)
        return printable(_("; ").join([passed, *met]))
    undecided, failed = stored("Gate UNDECIDED: {why}"), stored("Gate FAILED: {why}")
    problems = _("; ").join(map(translated, report.problems))
    return printable(
        translated(undecided if report.exit_status == 2 else failed).format(why=problems)
    )


def remedies(report: EvalReport) -> list[str]:
    """What would decide a gate that is undecided."""
    lines = []
    for outcome in OPEN if report.undecided else ():
        ids = [c.id for c in report.cases if any(a.outcome == outcome for a in c.answers)]
        names = named(ids)
        if ids and outcome == "unclear":
            lines += [stored("Unclear answers: {names}.", names=names), how_to_clear_up()]
        elif ids:
            lines.append(stored("Errors: {names}. Fix their cause, and run again.", names=names))
    return [printable(translated(line)) for line in lines]


def how_to_clear_up() -> str:
    return stored(
        "Decide them with `chatcheck review`, and run again. New answers need new decisions, so"
        " for a lasting fix set JUDGE_BASE_URL, or give those cases a `must_contain`."
    )


def named(ids: list[str]) -> str:
    names, more = ", ".join(ids[:_NAMED]), len(ids) - _NAMED
    return stored("{names} and {more:,} more", names=names, more=more) if more > 0 else names


def percent(share: float, digits: int = 1) -> str:
    return f"{round(share * 100, digits):g}%"


def below(pass_rate: float, threshold: float) -> str:
    digits = next((d for d in range(1, 9) if percent(pass_rate, d) != percent(threshold, d)), 9)
    rate, wanted = percent(pass_rate, digits), percent(threshold, digits)
    return stored(
        "the pass rate of {rate} is below the threshold of {wanted}", rate=rate, wanted=wanted
    )


def demand(gate: GroupGate) -> str:
    return (
        _("passes in full") if gate.must_pass else _("reaches {rate}", rate=percent(gate.threshold))
    )


def rate_with_interval(report: EvalReport) -> str:
    if (best := report.best_rate or 0) > report.pass_rate:
        return _span(report.pass_rate, best)
    rate, (low, high) = percent(report.pass_rate), map(percent, report.interval)
    return _("{rate} (95% interval {low} to {high})", rate=rate, low=low, high=high)


def _span(least: float, most: float) -> str:
    if least == most:
        return percent(least)
    return _("{low} to {high}", low=percent(least), high=percent(most))


def failure_lines(report: EvalReport, limit: int | None = None) -> list[str]:
    failures = report.failures + [case for case in report.flaky if case.outcome == "pass"]
    lines = [line for case in failures[:limit] for line in _case_lines(case)]
    if limit is not None and len(failures) > limit:
        lines += ["", _("and {count:,} more", count=len(failures) - limit)]
    return lines


def _case_lines(case: CaseResult) -> list[str]:
    tally = f" ({samples_passed(case)})" if case.samples > 1 else ""
    heading = "FLAKY" if case.outcome == "pass" else case.outcome.upper()
    tags = f" [{tags_of(case)}]" if tags_of(case) else ""
    return [
        "",
        f"{heading} {_unbroken(case.id + tags)}{tally}",
        *(f"  {padded(label, 10)} {_unbroken(text)}" for label, text in parts_of(case)),
    ]


def samples_passed(case: CaseResult) -> str:
    return _("{passed} of {total} samples passed", passed=case.samples_passed, total=case.samples)


def part_of(part: int, whole: int) -> str:
    return _("{part:,} of {whole:,}", part=part, whole=whole)


def parts_of(case: CaseResult) -> list[tuple[str, str]]:
    parts = [(_("input"), case.input), (_("reference"), case.reference)]
    parts += [(step["role"], step["content"]) for step in case.steps[:_SHOWN_STEPS]]
    parts += [(_("answer"), case.output), *_why(case.reasons)]
    for other in other_misses(case)[:_SHOWN_SAMPLES]:
        parts += [(_("also"), other.output), *_why(other.reasons)]
    return [(label, text) for label, text in parts if text]


def _why(reasons: list[str]) -> list[tuple[str, str]]:
    return [(_("why"), translated(reason)) for reason in reasons]


def other_misses(case: CaseResult) -> list[Sample]:
    """The samples that did not pass, and say something else than the answer that is shown."""
    missed = {each.output: each for each in case.every_sample if each.outcome != "pass"}
    return [each for output, each in missed.items() if output != case.output]


def tags_of(case: CaseResult) -> str:
    vital = _("must pass") if case.must_pass else ""
    return ", ".join(filter(None, [case.priority, case.category, vital]))


def shown_groups(rates: dict[str, GroupRate]) -> list[tuple[str, GroupRate]]:
    """All of them, or else the lowest."""
    listed = list(rates.items())
    if len(listed) > SHOWN_GROUPS:
        listed.sort(key=lambda group: group[1].rate)
    return listed[:SHOWN_GROUPS]


def group_rows(report: EvalReport) -> list[tuple[str, str]]:
    rows = []
    for column, rates in report.groups.items():
        label = translated(column)
        rows += [
            (label, f"{value}: {_span(each.rate, each.best)} ({part_of(each.passed, each.cases)})")
            for value, each in shown_groups(rates)
        ]
        if (more := len(rates) - SHOWN_GROUPS) > 0:
            rows.append((label, _("and {count:,} more, none lower", count=more)))
        if rates and (blank := without(report, column)):
            rows.append((label, _("{count:,} of the cases have none", count=blank)))
    return rows


def without(report: EvalReport, column: str) -> int:
    """How many of the counted cases have no value in a column."""
    return report.totals.counted - sum(each.cases for each in report.groups[column].values())


def flaky_rows(report: EvalReport) -> list[tuple[str, str]]:
    tallies = [f"{c.id} ({part_of(c.samples_passed, c.samples)})" for c in report.flaky]
    return [(_("flaky"), translated(named(tallies)))] if tallies else []


def unused_rows(report: EvalReport) -> list[tuple[str, str]]:
    plain = [name for name in report.unused_columns if name not in report.unused_because]
    rows = [(_("not used"), ", ".join(plain[at : at + 8])) for at in range(0, len(plain), 8)]
    return rows + [
        (_("not used"), f"{name} ({why})") for name, why in report.unused_because.items()
    ]


def _unbroken(text: str) -> str:
    return shorten(text, 400).replace("\n", "\\n")


def figure_lines(report: EvalReport) -> list[str]:
    return in_columns(figure_rows(report))


def in_columns(rows: list[tuple[str, str]]) -> list[str]:
    return [f"{padded(label, 10)} {_unbroken(text)}" for label, text in rows]


def figure_rows(report: EvalReport) -> list[tuple[str, str]]:
    totals = report.totals
    counts = {
        _("passed"): totals.passed,
        _("failed"): totals.failed,
        _("unanswered"): totals.unanswered,
        _("unclear"): totals.unclear,
        _("in error"): totals.errors,
        _("skipped"): totals.skipped,
        _("not run"): totals.not_run,
    }
    rows = [
        (
            _("dataset"),
            _(
                "{name}, version {version}",
                name=report.dataset.name,
                version=report.dataset.version,
            ),
        ),
        (_("answers"), _source(report)),
        (_("cases"), _(", ").join(f"{count:,} {what}" for what, count in counts.items() if count)),
        (_("pass rate"), rate_with_interval(report)),
        *group_rows(report),
        *(
            (_("scorer"), f"{each.name}: {percent(each.rate)} ({part_of(each.passed, each.total)})")
            for each in report.scorers
        ),
    ]
    rows += flaky_rows(report) + unused_rows(report)
    if totals.unclear and not report.undecided:
        rows.append((_("unclear"), _("they don't decide the gate; `chatcheck review` has them")))
    if totals.cut_off_share:
        rows.append(
            (_("cut off"), _("{share} of the replies", share=percent(totals.cut_off_share)))
        )
    if totals.mean_thinking_chars:
        rows.append(
            (_("thinking"), _("{count:,.0f} characters a reply", count=totals.mean_thinking_chars))
        )
    if report.usage.requests:
        rows.append(
            (
                _("usage"),
                _("{usage}, {seconds:.1f} s", usage=_usage(report.usage), seconds=report.seconds),
            )
        )
    if report.judge_usage:
        rows.append((_("judge"), _usage(report.judge_usage)))
    rows += [(_("warning"), translated(warning)) for warning in report.warnings]
    return rows


def _source(report: EvalReport) -> str:
    recorded = sum(case.recorded for case in report.cases)
    sources = [_("{count:,} recorded in the dataset", count=recorded)] if recorded else []
    if asked := len(report.cases) - recorded - report.totals.skipped:
        system = _("the system")
        if endpoint := report.endpoint:
            model = endpoint["model"] or _("the application")
            system = _("{model} at {url}", model=model, url=endpoint["url"])
        sources.append(_("{count:,} asked of {system}", count=asked, system=system))
    return _(", ").join(sources) or _("none")


def _usage(usage: Spent) -> str:
    tokens = _("tokens unknown")
    if usage.prompt_tokens is not None and usage.completion_tokens is not None:
        tokens = _(
            "{prompt:,} prompt and {output:,} completion tokens",
            prompt=usage.prompt_tokens,
            output=usage.completion_tokens,
        )
    cost = _("cost unknown") if usage.cost_usd is None else _("cost ${usd:.4f}", usd=usage.cost_usd)
    return _(", ").join([_("{count:,} requests", count=usage.requests), tokens, cost])
