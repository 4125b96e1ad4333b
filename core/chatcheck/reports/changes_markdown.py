"""A comparison as GitHub and GitLab Markdown, for a pull request."""

import re

from chatcheck.base.language import _
from chatcheck.base.terminal import shorten
from chatcheck.comparison.result import Change, Comparison
from chatcheck.reports import changes

_LISTED, _ANSWERS = 20, 10
_CHARACTERS = 200


def comparison_markdown(found: Comparison) -> str:
    lines = [f"## chatcheck: {changes.headline(found)}", ""]
    lines += [f"- {label}: {_code(shorten(text, 500))}" for label, text in changes.facts(found)]
    for section in changes.sections(found):
        shown = section.first(_ANSWERS if section.side_by_side else _LISTED)
        last = _("input") if section.side_by_side else _("note")
        lines += ["", f"### {section.title} ({len(section.changes):,})", ""]
        lines += [
            f"| {_('name')} | {_('old')} | {_('new')} | {last} |",
            "|---|---|---|---|",
            *map(_row, shown),
        ]
        if left := len(section.changes) - len(shown):
            lines += ["", changes.more_of(left)]
    return "\n".join(lines) + "\n"


def _row(change: Change) -> str:
    # A bar ends a cell even inside code, and parsers disagree on one that follows a backslash.
    texts = (text.replace("\\|", "\\ |") for text in changes.cells(change, _CHARACTERS))
    row = " | ".join(_code(text).replace("|", "\\|") for text in texts)
    mark = f"**{_('regression')}** " * change.regression
    return f"| {mark}{row} |"


def _code(text: str) -> str:
    """Only in a code span is there no markup, link, image or @mention."""
    text = " ".join(text.split())
    if "`" not in text:
        return text and f"`{text}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", text))))
    return f"{fence} {text} {fence}"
