"""A line chart as inline SVG, which needs no script, font or network."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import ceil, floor, log, log10

from chatcheck.base.language import _
from chatcheck.base.terminal import printable

_WIDTH, _HEIGHT = 420, 270
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 396, 36, 226
# From the Okabe-Ito palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_LIMIT_COLOUR = "#dc4a41"
_LABEL_ROOM = 24


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]
    labels: Sequence[str] = ()
    intervals: Sequence[tuple[float, float]] = ()
    """The lowest and highest y of each point."""


@dataclass(frozen=True)
class _Axis:
    ticks: Sequence[float]
    start: float
    end: float
    logarithmic: bool = False

    def place(self, value: float) -> float:
        scale = log if self.logarithmic else float
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        share = (scale(value) - low) / (high - low) if high > low else 0.5
        return round(self.start + share * (self.end - self.start), 1)


def line_chart(
    title: str,
    x_label: str,
    y_label: str,
    series: Sequence[Series],
    *,
    x_levels: bool = False,
    x_names: Sequence[str] = (),
    limit: float | None = None,
    limit_name: str = "",
) -> str:
    """A figure, or nothing if there is no point to draw.

    With `x_levels` the x values are the ticks, on a logarithmic scale. A `limit` is drawn across
    the chart, unless it lies so far above the points that it would flatten them. With `x_names`,
    the x values are places in that list.
    """
    points = [point for line in series for point in line.points]
    if not points:
        return ""
    xs = sorted({x for x, _y in points})
    highest = max(y for line in series for _start, y in (*line.points, *line.intervals))
    if limit and limit > 3 * highest:
        limit = None
    x_axis = _Axis(xs if x_levels else _round_ticks(xs[-1]), _LEFT, _RIGHT, x_levels)
    if x_names:
        margin = (_RIGHT - _LEFT) / len(x_names) / 2
        x_axis = _Axis(range(len(x_names)), _LEFT + margin, _RIGHT - margin)
    y_axis = _Axis(_round_ticks(max(highest, limit or 0)), _BOTTOM, _TOP)
    parts = [
        *_grid(x_axis, y_axis, x_names),
        _text((_LEFT + _RIGHT) / 2, _HEIGHT - 6, x_label),
        _text(4, 14, y_label, "start"),
    ]
    if limit:
        y = y_axis.place(limit)
        dashed = f'stroke="{_LIMIT_COLOUR}" stroke-dasharray="5 4"'
        parts.append(f'<path d="M{_LEFT} {y}H{_RIGHT}" {dashed}/>')
        parts.append(_text(_LEFT + 4, y - 4, limit_name or _("objective"), "start", _LIMIT_COLOUR))
    legend = []
    for position, line in enumerate(series):
        colour = _COLOURS[position % len(_COLOURS)]
        aside = (7 * position - 3.5 * (len(series) - 1)) * bool(line.intervals)
        parts += _line(line, colour, x_axis, y_axis, aside)
        legend.append(f'<span><i style="background: {colour}"></i>{_safe(line.name)}</span>')
    return (
        f"<figure><figcaption>{_safe(title)}</figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{_safe(title)}"'
        f' font-size="12">{"".join(parts)}</svg><p class="legend">{" ".join(legend)}</p></figure>'
    )


def _round_ticks(highest: float) -> list[float]:
    """From zero, in at most five steps of 1, 2 or 5 times a power of ten."""
    highest = highest if highest > 0 else 1
    power = 10.0 ** floor(log10(highest / 5))
    step = next(size * power for size in (1, 2, 5, 10, 20) if size * power * 5 >= highest)
    return [step * index for index in range(ceil(highest / step) + 1)]


def _grid(x_axis: _Axis, y_axis: _Axis, x_names: Sequence[str]) -> list[str]:
    parts = []
    for tick in y_axis.ticks:
        y = y_axis.place(tick)
        parts.append(f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="#888" stroke-opacity=".3"/>')
        parts.append(_text(_LEFT - 8, y + 4, f"{tick:,.7g}", "end"))
    labelled = -float("inf")
    for tick in x_axis.ticks:
        x = x_axis.place(tick)
        parts.append(f'<path d="M{x} {_BOTTOM}v5" stroke="#888"/>')
        if x_names:  # on two lines in turn, which doubles the room for each
            parts.append(_text(x, _BOTTOM + 18 + 14 * (tick % 2), x_names[int(tick)]))
        elif x - labelled >= _LABEL_ROOM:
            parts.append(_text(x, _BOTTOM + 18, f"{tick:,.7g}"))
            labelled = x
    return parts


def _line(line: Series, colour: str, x_axis: _Axis, y_axis: _Axis, aside: float) -> list[str]:
    """`aside` keeps the intervals of several lines apart."""
    places = [(x_axis.place(x) + aside, y_axis.place(y)) for x, y in line.points]
    path = " ".join(f"{x},{y}" for x, y in places)
    parts = [f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>']
    for (x, _y), interval in zip(places, line.intervals, strict=False):
        low, high = map(y_axis.place, interval)
        parts.append(
            f'<path d="M{x - 3} {low}h6m-3 0V{high}m-3 0h6" stroke="{colour}" fill="none"/>'
        )
    for (x, y), (x_value, y_value) in zip(places, line.points, strict=True):
        said = _("{name}: {y:,.6g} at {x:,.6g}", name=line.name, y=y_value, x=x_value)
        hint = f"<title>{_safe(said)}</title>"
        parts.append(f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}">{hint}</circle>')
    return parts + [
        _text(x - 6, y - 6, label, "end")
        for (x, y), label in zip(places, line.labels, strict=False)
    ]


def _text(x: float, y: float, text: str, anchor: str = "middle", fill: str = "currentColor") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{fill}">{_safe(text)}</text>'


def _safe(text: str) -> str:
    return escape(printable(text))
