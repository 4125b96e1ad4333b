"""A replay's result as plain text."""

from collections import Counter

from chatcheck.api_client.preflight import DEMO_BANNER
from chatcheck.base.language import _, translated
from chatcheck.base.terminal import printable
from chatcheck.comparison.result import Comparison
from chatcheck.outcome import Outcome
from chatcheck.replay.result import Replay
from chatcheck.reports.changes_terminal import comparison_lines
from chatcheck.reports.terminal import finding_lines, spending


def replay_lines(result: Replay, found: Comparison | None) -> list[str]:
    suite, lines = result.suite, []
    for check in result.entries:
        lines += [*finding_lines(check, check.id), ""]
    lines += map(translated, result.notes)
    if suite.stale_known:
        lines.append(_("Known deviations that now pass: {ids}", ids=", ".join(suite.stale_known)))
    if found:
        lines += ["", _("Since the baseline:"), *comparison_lines(found)]
    counts = Counter(check.outcome for check in result.entries)
    tally = _(", ").join(f"{counts[x]} {translated(x)}" for x in Outcome if counts[x]) or _(
        "no finding"
    )
    lines += ["", *[spending(suite)] * bool(suite.usage.requests)]
    undecided = bool(suite.stopped) and suite.exit_status == 2
    verdict = translated("undecided" if undecided else suite.verdict()).upper()
    lines.append("replay: " + _("{verdict} ({tally})", verdict=verdict, tally=tally))
    if suite.stopped:
        lines.append(f"{'UNDECIDED' if undecided else 'ERROR'} {translated(suite.stopped)}")
    return [printable(line) for line in lines + [translated(DEMO_BANNER)] * suite.endpoint.embedded]
