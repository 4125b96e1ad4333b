"""Several results side by side, in words that the terminal, Markdown and HTML all show."""

from itertools import pairwise

from chatcheck.base.language import _, translated
from chatcheck.base.terminal import cells_wide, one_line, padded
from chatcheck.comparison.difference import excerpts
from chatcheck.comparison.lineup import Figure, FigureRow, Lineup, VerdictRow
from chatcheck.comparison.result import Change, Comparison
from chatcheck.reports import changes

_PLOT_WIDTH, _PLOTTED = 25, 5


def labels(lineup: Lineup) -> list[str]:
    return [one_line(run.label, 60) for run in lineup.runs]


def steps(lineup: Lineup) -> list[tuple[str, Comparison]]:
    names = (f"{old} -> {new}" for old, new in pairwise(labels(lineup)))
    return list(zip(names, lineup.steps, strict=True))


def tables(lineup: Lineup) -> list[tuple[str, list[FigureRow]]]:
    every = [(_("Pass rates, with 95% intervals"), lineup.rates), (_("Figures"), lineup.figures)]
    return [(title, rows) for title, rows in every if rows]


def grids(lineup: Lineup) -> list[tuple[str, list[VerdictRow]]]:
    """No regression is left out of a short list for the sake of a lesser change."""
    every = [(_("Checks that differ"), lineup.checks), (_("Cases that differ"), lineup.cases)]
    return [(title, sorted(rows, key=_is_harmless)) for title, rows in every if rows]


def _is_harmless(row: VerdictRow) -> bool:
    return not any(cell.regression for cell in row.cells)


def title(row: VerdictRow) -> str:
    return one_line(f"{row.name} [{changes.tags(row.group)}]" if row.group else row.name, 300)


def said(row: VerdictRow, limit: int) -> list[str]:
    """Each run's answer to a case, or else what its check found."""
    return [
        excerpts(changes.answer(cell.answer), row.rival(cell), limit)[0]
        or one_line(translated(cell.why), limit)
        or translated(cell.outcome)
        for cell in row.cells
    ]


def value(figure: Figure | None, unit: str) -> str:
    return changes.number(figure.value) + unit if figure else translated("not run")


def interval(figure: Figure | None) -> str:
    if not (figure and figure.interval):
        return ""
    low, high = figure.interval
    return _("{low:.0f}% to {high:.0f}%, n={count:,}", low=low, high=high, count=figure.cases)


def reading(change: Change | None) -> str:
    """Whether a change may be chance."""
    if change is None:
        return ""
    return translated(change.reading) or _("regression") * change.regression


def step(figure: Figure | None) -> str:
    return reading(figure.change) if figure else ""


def plotted(rows: list[FigureRow]) -> list[FigureRow]:
    return [row for row in rows if any(cell and cell.interval for cell in row.cells)][:_PLOTTED]


def figure_lines(lineup: Lineup, row: FigureRow) -> list[str]:
    """A line for each run: a table and a plot in one."""
    width = max(map(cells_wide, labels(lineup)))
    lines = [one_line(changes.name_of(row.name), 200)]
    for label, cell in zip(labels(lineup), row.cells, strict=True):
        columns = [padded(label, width), f"{value(cell, row.unit):>7}"]
        if cell and cell.interval:
            columns += [_plot(cell.value, *cell.interval), padded(interval(cell), 19)]
        lines.append("  ".join(["", *columns, step(cell)]).rstrip())
    if whole := reading(row.first_to_last):
        lines.append("  " + _("first to last: {reading}", reading=whole))
    return lines


def _plot(*percentages: float) -> str:
    rate, low, high = (round(each / 100 * (_PLOT_WIDTH - 1)) for each in percentages)
    marks = ("o" if x == rate else "-" if low <= x <= high else " " for x in range(_PLOT_WIDTH))
    return f"|{''.join(marks)}|"
