"""HTML for the nightly report and for each command. Every value is escaped and scrubbed."""

import re
from datetime import UTC, datetime
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from chatcheck.base.language import _, language_tag, translated
from chatcheck.base.terminal import printable, shorten
from chatcheck.comparison.difference import marked
from chatcheck.comparison.lineup import Lineup
from chatcheck.comparison.result import Comparison
from chatcheck.evaluation import summary as words
from chatcheck.evaluation.report import EvalReport
from chatcheck.evaluation.summary import percent
from chatcheck.load import summary
from chatcheck.load.result import BenchResult
from chatcheck.replay.result import Replay
from chatcheck.reports import changes, fidelity, handover, overview
from chatcheck.reports import lineup as side
from chatcheck.reports.attachments import Attachments
from chatcheck.reports.charts import charts, rates_chart
from chatcheck.results import PASS_FIRST, SUBJECTS, SuiteResult

_TONES = ("pass", "fail", "error")
_GAP = re.compile(r"\[([\d,]+) more characters\]")
"""What `shorten` has put into a stored text."""


def report_body(result: SuiteResult, found: Comparison | None) -> str:
    """All that stands above pytest-html's table, with its own style and script."""
    causes = result.causes()
    listed = (check for cause in causes for check in (cause.check, *cause.effects))
    return _render(
        "report.html.jinja",
        result=result,
        found=found,
        causes=causes,
        anchors={check.id: f"finding-{at}" for at, check in enumerate(listed, 1)},
        layer_of={check.id: check.layer or "other" for check in result.checks},
        answer=overview.can_we_ship(result, found),
        layers=result.counts_by_layer(),
        features=overview.features(result),
        refusals=overview.refusals(result),
        routes=overview.routes(result),
        attached=Attachments.of(result),
    )


def comparison_page(found: Comparison, lineup: Lineup | None = None) -> str:
    values = {"tone": changes.tone(found), "found": found, "lineup": lineup}
    return _render("comparison.html.jinja", command="compare", **values)


def eval_page(report: EvalReport, file: str) -> str:
    tone = _TONES[report.exit_status]
    return _render("eval.html.jinja", command="eval", tone=tone, report=report, file=file)


def bench_page(result: BenchResult) -> str:
    tone = _TONES[result.exit_status]
    return _render("bench.html.jinja", command="bench", tone=tone, result=result)


def replay_page(replay: Replay, found: Comparison | None) -> str:
    answer = overview.can_we_ship(replay.suite, found)
    values = {"replay": replay, "answer": answer, "found": found}
    return _render("replay.html.jinja", command="replay", tone=answer.tone, **values)


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("chatcheck.reports"),
        autoescape=True,
        finalize=_safe_to_show,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(bench=summary, changes=changes, charts=charts, evaluation=words)
    environment.globals.update(fidelity=fidelity, handover=handover)
    environment.globals.update(overview=overview, side=side, rates_chart=rates_chart)
    environment.globals.update(OUTCOMES=PASS_FIRST, SUBJECTS=SUBJECTS)
    environment.globals.update(_=_, language_tag=language_tag, now=_now)
    environment.filters.update(translated=translated, against=_against, with_code=_with_code)
    environment.filters.update(shorten=shorten, percent=percent, grouped="{:,}".format)
    return environment


def _now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"


def _against(text: str, other: str) -> Markup:
    """The text, with what the other doesn't share marked."""
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece) if differs else piece
        for piece, differs in marked(_safe_to_show(text), _safe_to_show(other))
    )


def _with_code(text: str) -> Markup:
    parts = re.split("`([^`]+)`", _safe_to_show(text))
    parts[1::2] = map(Markup("<code>{}</code>").format, parts[1::2])
    return Markup().join(parts)


def _safe_to_show(value: object) -> str:
    if isinstance(value, Markup):
        return value
    gap = _("[{count} more characters]")
    return _GAP.sub(lambda found: gap.format(count=found[1]), printable(str(value)))
