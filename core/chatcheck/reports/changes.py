"""A comparison in words, which the terminal, Markdown and HTML all show."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from chatcheck.base.language import _, ngettext, translated
from chatcheck.base.terminal import shorten
from chatcheck.comparison.cases import CUT_OFF
from chatcheck.comparison.difference import excerpts
from chatcheck.comparison.result import Change, Comparison, RunName
from chatcheck.evaluation.groups import COLUMNS

_NAMED = 5


class Row(NamedTuple):
    """A change as it is shown: translated, printable and short."""

    name: str
    group: str
    old: str
    new: str
    note: str
    change: Change

    @property
    def title(self) -> str:
        return f"{self.name} [{self.group}]" if self.group else self.name


@dataclass(frozen=True)
class Section:
    title: str
    changes: list[Change]
    quoted: bool = False
    """Whether the old and new values are a model's or a user's words, and not our own."""
    side_by_side: bool = False

    def rows(self, most: int, characters: int) -> list[Row]:
        """No regression is left out for the sake of a lesser change."""
        shown = self.changes
        if len(shown) > most:
            shown = sorted(shown, key=lambda change: not change.regression)[:most]
        return [self._row(change, characters) for change in shown]

    def _row(self, change: Change, limit: int) -> Row:
        name, group, note = name_of(change.name), tags(change.group), translated(change.note)
        old, new = _values(change)
        if self.side_by_side:
            name, note = change.name.rpartition(" (")[0], change.note
            group = " -> ".join(map(translated, change.outcomes))
            old, new = answer(old), answer(new)
        elif not self.quoted:
            old, new = translated(old), translated(new)
        name, group, note = (shorten(text, limit) for text in (name, group, note))
        return Row(name, group, *excerpts(old, new, limit), note, change)


def sections(found: Comparison) -> list[Section]:
    """Only what has changed."""
    cases = {(change.name, change.note) for change in found.lost}
    others = [change for change in found.newly_failing if (change.name, change.note) not in cases]
    every = [
        Section(_("Lost cases"), found.lost),
        Section(_("Newly failing"), others),
        Section(_("No longer tested"), found.no_longer_exercised),
        Section(_("Fixed"), found.fixed),
        Section(_("Other changes"), found.other_changes),
        Section(_("Will my client work?"), _moved(found.clients)),
        Section(_("Figures"), _moved(found.figures)),
        Section(_("Pass rates"), _moved(found.pass_rates + found.groups)),
        Section(_("Settings that differ"), found.settings, quoted=True),
        Section(_("Answers"), found.answers, side_by_side=True),
    ]
    return [section for section in every if section.changes]


def _moved(changes: list[Change]) -> list[Change]:
    """A rate may stand still while its cases turn."""
    return [x for x in changes if x.regression or x.reading or len(set(_values(x))) > 1]


def _values(change: Change) -> list[str]:
    return [x if isinstance(x, str) else number(x) + change.unit for x in (change.old, change.new)]


def number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def name_of(name: str) -> str:
    """An id stays as it is, unlike the name of a figure or of a group."""
    column, _space, value = name.partition(" ")
    if column in COLUMNS and value:
        return f"{translated(column)} {value}"
    return ": ".join(translated(x) if " " in x else x for x in name.split(": "))


def tags(group: str) -> str:
    return re.sub("must pass$", _("must pass"), group)


def answer(text: str) -> str:
    """A model's words, with our own remarks in translation."""
    said = text.removesuffix(f" {CUT_OFF}")
    remark = f" {translated(CUT_OFF)}" * (said != text)
    return (translated(said) if said.startswith("(no answer") else said) + remark


def headline(found: Comparison) -> str:
    """The verdict. It holds no text from a run, so it is safe anywhere."""
    count = len(found.regressions)
    parts = [ngettext("{count:,} regression", "{count:,} regressions", count)] if count else []
    if found.change_is_missing:
        parts.append(_("a change was expected, but the model looks the same"))
    text = _("; ").join(parts) or (
        _("could not compare in full") if found.problems else _("no regression")
    )
    lost = ngettext("{count:,} case was lost", "{count:,} cases were lost", len(found.lost))
    turned = any(change.name == "the gate" for change in found.other_changes)
    doubts = [lost] * bool(found.lost)
    doubts += [_("the gate now fails") if turned else _("the gate still fails")] * found.gate_shut
    doubts += [_("the replies have changed a lot")] if found.shifts else []
    if doubts and not (parts or found.problems):
        text = _("no regression beyond chance, though {doubts}", doubts=_(" and ").join(doubts))
    return text[0].upper() + text[1:]


def tone(found: Comparison) -> str:
    """The outcome whose colour the verdict takes. Green needs an open gate and no lost case."""
    if found.exit_status:
        return "fail" if found.exit_status == 1 else "error"
    return "warn" if found.lost or found.gate_shut or found.shifts else "pass"


def likeness(found: Comparison) -> str:
    return {
        "same": _("looks the same"),
        "different": _("looks different"),
        "unknown": _("may or may not have changed"),
    }[found.likeness.verdict]


def facts(found: Comparison) -> list[tuple[str, str]]:
    left_out = _("; {count:,} not run in both", count=found.not_compared) * bool(found.not_compared)
    rows = [
        (_("old"), run_name(found.old)),
        (_("new"), run_name(found.new)),
        (_("compared"), _("{count:,} in both runs", count=found.compared) + left_out),
    ]
    if found.likeness.verdict != "unknown" or found.new.model:
        reason = translated(found.likeness.reason)
        rows.append((_("model"), _("{verdict}: {note}", verdict=likeness(found), note=reason)))
    lost = [change.name for change in found.lost]
    regressed = [] if found.regressions == lost else found.regressions
    for label, names in ((_("lost"), lost), (_("regressed"), regressed)):
        if names:
            more = " " + more_of(len(names) - _NAMED) if names[_NAMED:] else ""
            rows.append((label, ", ".join(map(name_of, names[:_NAMED])) + more))
    rows += [(_("shift"), f"{name_of(x.name)}: {' -> '.join(_values(x))}") for x in found.shifts]
    return rows + [(_("problem"), translated(problem)) for problem in found.problems[:10]]


def more_of(count: int) -> str:
    return _("and {count:,} more", count=count)


def run_name(run: RunName) -> str:
    created = run.created.replace("T", " ").replace("+00:00", " UTC")
    return ", ".join(filter(None, [run.label, run.model, created, run.file]))
