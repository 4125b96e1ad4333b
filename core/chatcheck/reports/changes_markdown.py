"""A comparison as GitHub and GitLab Markdown, for a pull request."""

import re

from chatcheck.base.language import _, translated
from chatcheck.base.terminal import printable, shorten
from chatcheck.comparison.lineup import FigureRow, Lineup, VerdictRow
from chatcheck.comparison.result import Comparison
from chatcheck.reports import changes
from chatcheck.reports import lineup as words

_LISTED, _ANSWERS = 20, 10
_CHARACTERS = 200


def comparison_markdown(found: Comparison) -> str:
    lines = _verdict(found)
    for section in changes.sections(found):
        rows = [
            [_mark(x.change.regression) + _cell(x.title), *map(_cell, (x.old, x.new, x.note))]
            for x in section.rows(_ANSWERS if section.side_by_side else _LISTED, _CHARACTERS)
        ]
        header = [_("name"), _("old"), _("new"), _("input") if section.side_by_side else _("note")]
        lines += _table(section.title, header, rows, len(section.changes))
    return "\n".join(lines) + "\n"


def lineup_markdown(lineup: Lineup) -> str:
    lines = [*_verdict(lineup.steps[-1]), "", _("The last two decide."), ""]
    lines += [f"- {_code(name)}: {changes.headline(step)}" for name, step in words.steps(lineup)]
    header = [_("name"), *map(_cell, words.labels(lineup))]
    for title, figures in words.tables(lineup):
        rows = [_figures(row) for row in figures[:_LISTED]]
        lines += _table(title, [*header, _("first to last")], rows, len(figures))
        plot = [x for row in words.plotted(figures) for x in words.figure_lines(lineup, row)]
        lines += ["", *(f"    {line}" for line in plot)] * bool(plot)
    for title, grid in words.grids(lineup):
        lines += _table(title, header, [_verdicts(row) for row in grid[:_LISTED]], len(grid))
    return "\n".join(lines) + "\n"


def _verdict(found: Comparison) -> list[str]:
    facts = [f"- {label}: {_code(shorten(text, 500))}" for label, text in changes.facts(found)]
    return [f"## chatcheck: {changes.headline(found)}", "", *facts]


def _figures(row: FigureRow) -> list[str]:
    cells = (
        [f"**{words.value(x, row.unit)}**", words.interval(x), words.step(x)] for x in row.cells
    )
    shown = (" · ".join(filter(None, parts)) for parts in cells)
    return [_cell(changes.name_of(row.name)), *shown, words.reading(row.first_to_last)]


def _verdicts(row: VerdictRow) -> list[str]:
    name = f"{_cell(words.title(row))} {_cell(shorten(row.input, _CHARACTERS))}"
    return [f"{name} {translated(row.note)}"] + [
        f"{_mark(cell.regression)}{translated(cell.outcome)} "
        + _cell(said) * bool(cell.answer or cell.why)
        for cell, said in zip(row.cells, words.said(row, _CHARACTERS), strict=True)
    ]


def _table(title: str, header: list[str], rows: list[list[str]], total: int) -> list[str]:
    head, *body = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    more = ["", changes.more_of(total - len(rows))] * (total > len(rows))
    return ["", f"### {title} ({total:,})", "", head, "|---" * len(header) + "|", *body, *more]


def _mark(regression: bool) -> str:
    return f"**{_('regression')}** " * regression


def _cell(text: str) -> str:
    # A bar ends a cell even inside code, and parsers disagree on one that follows a backslash.
    return _code(printable(text).replace("\\|", "\\ |")).replace("|", "\\|")


def _code(text: str) -> str:
    """Only in a code span is there no markup, link, image or @mention."""
    text = " ".join(text.split())
    if "`" not in text:
        return text and f"`{text}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", text))))
    return f"{fence} {text} {fence}"
