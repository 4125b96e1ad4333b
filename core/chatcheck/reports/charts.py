"""The charts of a bench result, and of several results side by side."""

from markupsafe import Markup

from chatcheck.base.language import _, stored, translated
from chatcheck.comparison.lineup import Lineup
from chatcheck.load.result import METRIC_NAMES, BenchResult, Level, Soak, Spread
from chatcheck.reports.changes import name_of
from chatcheck.reports.lineup import labels, plotted
from chatcheck.reports.svg import Series, line_chart

_TIMES = ("ttft_ms", "tpot_ms", "latency_ms")
_TIME_UNITS = [
    (3 * 3600, stored("hours"), 3600),
    (180, stored("minutes"), 60),
    (0, stored("seconds"), 1),
]


def charts(result: BenchResult) -> Markup:
    return Markup("".join(_soak_charts(result.soak) if result.soak else _sweep_charts(result)))


def rates_chart(lineup: Lineup) -> Markup:
    series = []
    for row in plotted(lineup.rates):
        cells = {at: cell for at, cell in enumerate(row.cells) if cell}
        points = [(at, cell.value) for at, cell in cells.items()]
        intervals = [cell.interval for cell in cells.values() if cell.interval]
        series.append(Series(name_of(row.name), points, intervals=intervals))
    room = max(100 // len(lineup.runs), 3)  # the end of a label is what tells checkpoints apart
    names = [f"…{label[-room:]}" if label[room + 1 :] else label for label in labels(lineup)]
    return Markup(line_chart(_("Pass rates, with 95% intervals"), "", "%", series, x_names=names))


def _sweep_charts(result: BenchResult) -> list[str]:
    levels = [level for level in result.levels if level.latency_ms.count]
    if len(levels) < 2:
        return []
    axis = _("arrival rate") if levels[0].rate else _("concurrency")
    charts = []
    for metric in _TIMES:
        series = (_percentile(levels, metric, name) for name in ("p50", "p90", "p99"))
        lines = [line for line in series if line.points]
        title = _(
            "{metric} against {axis}",
            metric=translated(METRIC_NAMES[metric]).capitalize(),
            axis=axis,
        )
        limit = result.objectives.times().get(metric)
        charts.append(line_chart(title, axis, "ms", lines, x_levels=True, limit=limit))
    curve = Series(
        _("by {axis}", axis=axis),
        [(level.latency_ms.p50 or 0, level.tokens_per_second) for level in levels],
        [f"{level.load:g}" for level in levels],
    )
    unit = _("tokens/s (estimated)") if any(x.tokens_estimated for x in levels) else _("tokens/s")
    return [
        *charts,
        line_chart(_("Throughput against latency"), _("latency p50, ms"), unit, [curve]),
    ]


def _percentile(levels: list[Level], metric: str, name: str) -> Series:
    """A tail with too few samples is left out, since a point can't carry a table's star."""
    points = []
    for level in levels:
        spread: Spread = getattr(level, metric)
        if spread.count and (name == "p50" or name not in spread.too_few):
            points.append((level.load, getattr(spread, name)))
    return Series(name, points)


def _soak_charts(soak: Soak) -> list[str]:
    length = max((window.end_seconds for window in soak.windows), default=0)
    unit, size = next(
        (translated(unit), size) for least, unit, size in _TIME_UNITS if length >= least
    )
    windows = [(window.end_seconds / size, window) for window in soak.windows if window.requests]
    charts = []
    for metric in _TIMES:
        points = [(x, y) for x, window in windows if (y := getattr(window, metric)) is not None]
        title = _("{metric} over the soak", metric=translated(METRIC_NAMES[metric]).capitalize())
        charts.append(line_chart(title, unit, "ms", [Series("p50", points)]))
    errors = Series(
        _("failed"), [(x, 100 * window.errors / window.requests) for x, window in windows]
    )
    return [*charts, line_chart(_("Errors over the soak"), unit, _("% of requests"), [errors])]
