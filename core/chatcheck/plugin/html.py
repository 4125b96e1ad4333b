"""Turns pytest-html's page into the nightly report.

pytest-html writes ids and its environment as markup, so they are escaped here.
"""

from html import escape
from typing import Any

import pytest

from chatcheck.base.language import _, speaking, stored, translated
from chatcheck.base.terminal import printable, shorten
from chatcheck.plugin.baseline import COMPARISON
from chatcheck.plugin.run import current_run
from chatcheck.reports.terminal import describe_finding
from chatcheck.results import CheckResult

_ENVIRONMENT = (stored("Platform"), stored("Packages"), stored("Plugins"))


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("htmlpath", None) and not current_run(config).is_worker:
        config.pluginmanager.register(_Report(config))


class _Report:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._run = config, current_run(config)

    def pytest_html_report_title(self, report: Any) -> None:
        result = self._run.result
        names = filter(None, ["chatcheck", result.endpoint.model, result.label])
        report.title = printable(" · ".join(names))
        with speaking(self._run.language):
            report.set_data("environment", _escaped(report.data["environment"]))
        if report.data["renderCollapsed"] == ["passed"]:  # the findings show each failure already
            report.set_data("renderCollapsed", ["all"])

    def pytest_html_results_summary(self, prefix: list[str]) -> None:
        from chatcheck.reports.pages import report_body

        found = self._config.stash.get(COMPARISON, None)
        with speaking(self._run.language):
            prefix.insert(0, report_body(self._run.result, found))

    @pytest.hookimpl(tryfirst=True)
    def pytest_html_results_table_header(self, cells: list[str]) -> None:
        result, test, *rest = cells
        with speaking(self._run.language):
            cells[:] = [
                f'<th class="sortable" data-column-type="verdict">{_("Outcome")}</th>',
                test.replace(">Test<", f">{_('Test')}<"),
                f'<th class="sortable" data-column-type="layer">{_("Layer")}</th>',
                f"<th>{_('Note')}</th>",
                result.replace("<th ", "<th hidden "),  # pytest-html's script needs this column
                *(
                    cell.replace(">Duration<", f">{_('Duration')}<").replace(
                        ">Links<", f">{_('Links')}<"
                    )
                    for cell in rest
                ),
            ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_html_results_table_row(self, report: Any, cells: list[str]) -> None:
        result, rest = cells[0], cells[2:]
        # A module that can't be collected and a worker that crashed have no check.
        unknown = {"id": report.nodeid, "outcome": "error" if report.failed else report.outcome}
        check = getattr(report, "chatcheck", unknown)
        outcome = "rerun" if report.outcome == "rerun" else _text(check["outcome"])
        layer = _text(check.get("layer") or "other")
        note = check.get("message", "").partition("\n")[0] or check.get("requirement", "")
        tags = f'data-outcome="{outcome}" data-layer="{layer}"'
        with speaking(self._run.language):
            cells[:] = [
                f'<td class="col-verdict tone-{outcome}" {tags}>{translated(outcome)}</td>',
                f'<td class="col-testId" title="{_text(report.nodeid)}">{_text(check["id"])}</td>',
                f'<td class="col-layer">{translated(layer)}</td>',
                f'<td class="col-note">{_text(shorten(translated(note), 300))}</td>',
                result.replace("<td ", "<td hidden "),
                *rest,
            ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_html_results_table_html(self, report: Any, data: list[str]) -> None:
        """The log in the page's language. A traceback and captured output stay as they are."""
        if not hasattr(report, "chatcheck") or (report.failed and not report.is_explained):
            return
        with speaking(self._run.language):
            said = describe_finding(CheckResult.model_validate(report.chatcheck)).strip()
            parts = [said or _("Nothing was logged.")]
        parts += [f"--- {name} ---\n{text}" for name, text in report.sections if name != "warning"]
        data[:] = [escape(printable(part)) for part in parts]


def _text(value: object) -> str:
    return escape(printable(str(value))).replace("\n", " ")


def _escaped(environment: dict[str, Any]) -> dict[str, Any]:
    return {
        translated(name) if name in _ENVIRONMENT else name: {
            _text(key): _text(each) for key, each in value.items()
        }
        if isinstance(value, dict)
        else _text(value)
        for name, value in environment.items()
    }
