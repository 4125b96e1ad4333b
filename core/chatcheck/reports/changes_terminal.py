"""A comparison as plain text."""

import io
import shutil

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from chatcheck.base.language import _, translated
from chatcheck.base.terminal import padded, printable, shorten
from chatcheck.comparison.lineup import Lineup, Verdict, VerdictRow
from chatcheck.comparison.result import Comparison
from chatcheck.reports import changes
from chatcheck.reports import lineup as words

_LISTED, _ANSWERS = 40, 5
_CHARACTERS = 300


def comparison_lines(found: Comparison) -> list[str]:
    """The verdict comes last, where a terminal or a CI log is read first."""
    lines = []
    for section in changes.sections(found):
        rows = section.rows(_ANSWERS if section.side_by_side else _LISTED, _CHARACTERS)
        body = [x for row in rows for x in (_answers if section.side_by_side else _entry)(row)]
        lines += _list(section.title, len(section.changes), len(rows), body)
    return lines + _verdict(found)


def lineup_lines(lineup: Lineup) -> list[str]:
    lines, labels = [], words.labels(lineup)
    for title, rows in words.grids(lineup):
        grid = [[_name(row), *map(_outcome, row.cells)] for row in rows[:_LISTED]]
        body = _table([_("name"), *labels], grid, fill=False)
        for row in rows[:_ANSWERS]:
            body += ["", *_heading(row.name, row.input)]
            body += _table(labels, [words.said(row, _CHARACTERS)])
        lines += _list(title, len(rows), len(grid), body)
    for title, figures in words.tables(lineup):
        body = [f"  {x}" for row in figures[:_LISTED] for x in words.figure_lines(lineup, row)]
        lines += _list(title, len(figures), _LISTED, body)
    lines += [f"{name}: {changes.headline(step)}" for name, step in words.steps(lineup)]
    return [*lines, "", _("The last two decide."), *_verdict(lineup.steps[-1])]


def _list(title: str, total: int, shown: int, body: list[str]) -> list[str]:
    more = [f"  {changes.more_of(total - shown)}"] * (total > shown)
    return [f"{title} ({total:,})", *body, *more, ""]


def _verdict(found: Comparison) -> list[str]:
    facts = changes.facts(found)
    lines = [padded(_("{label}:", label=label), 11) + _unbroken(text) for label, text in facts]
    return [*lines, changes.headline(found)]


def _entry(row: changes.Row) -> list[str]:
    line = f"  {'REGRESSION ' * row.change.regression}{row.title}: {row.old} -> {row.new}"
    if len(row.note) > 10:
        return [_unbroken(line), f"      {_unbroken(row.note)}"]
    return [_unbroken(f"{line} ({row.note})" if row.note else line)]


def _answers(row: changes.Row) -> list[str]:
    return _heading(row.title, row.note) + _table([_("old"), _("new")], [[row.old, row.new]])


def _heading(name: str, asked: str) -> list[str]:
    return ["  " + ": ".join(_unbroken(shorten(x, _CHARACTERS)) for x in (name, asked) if x)]


def _name(row: VerdictRow) -> str:
    return "\n".join(filter(None, [words.title(row), translated(row.note)]))


def _outcome(cell: Verdict) -> str:
    return translated(cell.outcome) + "\nREGRESSION" * cell.regression


def _table(header: list[str], rows: list[list[str]], *, fill: bool = True) -> list[str]:
    table = Table(box=box.ASCII, show_edge=False, expand=fill)
    for title in header:
        table.add_column(Text(title), ratio=1, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    page = io.StringIO()
    width = max(min(shutil.get_terminal_size().columns, 140), 60, 14 * len(header)) - 4
    Console(file=page, width=width, color_system=None, legacy_windows=False).print(table)
    return [f"    {line}".rstrip() for line in page.getvalue().splitlines()]


def _unbroken(text: str) -> str:
    return printable(text).replace("\n", "\\n")
