"""A bench result in words and tables, for the terminal and for HTML alike."""

from typing import NamedTuple

from chatcheck.base.language import _, sentences, translated
from chatcheck.load.result import METRIC_NAMES, BenchResult, Level, Soak, Spread, Trend

_TIMES = ("ttft_ms", "first_answer_ms", "tpot_ms", "gap_ms", "latency_ms")


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def tables(result: BenchResult) -> list[Table]:
    axis = _("rate") if any(level.rate for level in result.levels) else _("concurrency")
    throughput = Table(
        [
            axis,
            _("requests"),
            _("errors"),
            _("req/s"),
            _("tokens/s"),
            _("goodput/s"),
            _("objectives"),
        ],
        [_throughput_row(level) for level in result.levels],
    )
    times = Table(["ms", axis, "p50", "p90", "p99", _("samples")], [])
    for metric in _TIMES:
        name = translated(METRIC_NAMES[metric])
        for level in result.levels:
            spread: Spread = getattr(level, metric)
            times.rows.append([name, f"{level.load:g}", *_percentiles(spread), f"{spread.count:,}"])
            name = ""
    return [throughput, times]


def footnotes(result: BenchResult) -> list[str]:
    notes = []
    if any(getattr(level, metric).too_few for level in result.levels for metric in _TIMES):
        notes.append(_("* too few samples: p50 needs 2, p90 needs 10 and p99 needs 100"))
    if any(level.tokens_estimated for level in result.levels):
        notes.append(_("~ estimated, as is time per output token: the server sent no usage"))
    return notes


def remarks(result: BenchResult) -> list[str]:
    """Misses, errors by cause and warnings."""
    lines = []
    for level in result.levels:
        lines += [f"{level.name}: missed: {miss}" for miss in level.misses]
        lines += [f"{level.name}: {line}" for line in describe_errors(level)]
        lines += [f"{level.name}: warning: {warning}" for warning in level.warnings]
    lines += [f"warning: {warning}" for warning in result.warnings]
    if result.soak:
        lines += [_describe_trend(trend) for trend in result.soak.trends]
    return lines


def describe_errors(level: Level) -> list[str]:
    return [
        f"{count:,} failed with {cause} ({level.error_examples.get(cause, '')})"
        for cause, count in level.errors_by_cause.items()
    ]


def verdict(result: BenchResult) -> str:
    best = next((level for level in result.levels if level.load == result.highest_level), None)
    said = []
    if result.interrupted:
        said.append(_("Interrupted: these are the requests that had ended."))
    if result.outage:
        said.append(f"Stopped: {result.outage}.")
    if result.soak:
        said.append(_soak_verdict(result.soak))
    if best:
        said.append(_("Highest level that meets the objectives: {level}.", level=best.name))
    elif result.levels and result.levels[0].misses:
        said.append(_("The objectives are missed already at {level}.", level=result.levels[0].name))
    else:
        said.append(_("No level was measured in full, so none is shown to meet the objectives."))
    return sentences(said)


def number(value: float) -> str:
    return f"{value:,.{0 if value >= 1000 else 1 if value >= 10 else 2}f}"


def _throughput_row(level: Level) -> list[str]:
    return [
        f"{level.load:g}",
        f"{level.requests:,}",
        f"{level.errors:,}",
        number(level.requests_per_second),
        "~" * level.tokens_estimated + number(level.tokens_per_second),
        number(level.goodput_per_second),
        _("missed") if level.misses else _("met") if level.meets_objectives else _("incomplete"),
    ]


def _percentiles(spread: Spread) -> list[str]:
    values = {"p50": spread.p50, "p90": spread.p90, "p99": spread.p99}
    return [
        "-" if value is None else "*" * (name in spread.too_few) + number(value)
        for name, value in values.items()
    ]


def _soak_verdict(soak: Soak) -> str:
    if soak.verdict == "drift":
        names = ", ".join(METRIC_NAMES[trend.metric] for trend in soak.trends if trend.drifted)
        return f"Drift over the soak in: {names}."
    if soak.verdict == "steady":
        return _("No drift over the soak.")
    return _("Too few requests succeeded to judge drift.")


def _describe_trend(trend: Trend) -> str:
    early, late = (
        f"{value:.1%}" if trend.metric == "error_rate" else f"{number(value)} ms"
        for value in (trend.early, trend.late)
    )
    state = "drift" if trend.drifted else "no clear drift"
    return f"soak: {state}: {METRIC_NAMES[trend.metric]} went from {early} to {late}"
