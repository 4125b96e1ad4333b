"""A comparison as plain text."""

import io
import shutil

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from chatcheck.base.language import _
from chatcheck.base.terminal import padded, printable
from chatcheck.comparison.result import Change, Comparison
from chatcheck.reports import changes

_LISTED, _ANSWERS = 40, 5
_CHARACTERS = 300


def comparison_lines(found: Comparison) -> list[str]:
    """The verdict comes last, where a terminal or a CI log is read first."""
    lines = []
    for section in changes.sections(found):
        shown = section.first(_ANSWERS if section.side_by_side else _LISTED)
        lines.append(f"{section.title} ({len(section.changes):,})")
        for change in shown:
            lines += _side_by_side(change) if section.side_by_side else _entry(change)
        if left := len(section.changes) - len(shown):
            lines.append(f"  {changes.more_of(left)}")
        lines.append("")
    lines += [
        padded(_("{label}:", label=label), 11) + _unbroken(text)
        for label, text in changes.facts(found)
    ]
    return [*lines, changes.headline(found)]


def _entry(change: Change) -> list[str]:
    name, old, new, note = map(_unbroken, changes.cells(change, _CHARACTERS))
    line = f"  {'REGRESSION ' * change.regression}{name}: {old} -> {new}"
    if len(note) > 10:
        return [line, f"      {note}"]
    return [f"{line} ({note})" if note else line]


def _side_by_side(change: Change) -> list[str]:
    name, old, new, asked = changes.cells(change, _CHARACTERS)
    table = Table(box=box.ASCII, show_edge=False, expand=True)
    for title in (_("old"), _("new")):
        table.add_column(title, ratio=1, overflow="fold")
    table.add_row(Text(old), Text(new))
    page = io.StringIO()
    width = min(max(shutil.get_terminal_size().columns, 60), 140) - 4
    Console(file=page, width=width, color_system=None, legacy_windows=False).print(table)
    rows = [f"    {row}".rstrip() for row in page.getvalue().splitlines()]
    return [f"  {_unbroken(name)}: {_unbroken(asked)}", *rows]


def _unbroken(text: str) -> str:
    return printable(text).replace("\n", "\\n")
