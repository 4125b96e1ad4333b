"""No pass without evidence: where a check has nothing to judge, it must say so."""

from pathlib import Path

import pytest

from chatcheck.probing.tools import UNPARSED
from chatcheck.reference import running
from selftests.mutation.harness import KEY, node, run_against, run_suite
from selftests.mutation.verdicts import EXPECTED

LENIENT = [
    "empty-messages-accepted",
    "out-of-range-accepted:temperature",
    "out-of-range-accepted:top-p",
]
MUST_NOT_PASS = {
    "rate_limits_get_429": [],
    "retry_delay_is_in_retry_after": [],
    "presence_penalty_changes_the_output": ["penalty-ignored:presence", "nondeterminism"],
    "invalid_stream_is_refused_before_it_starts": LENIENT,
    "stop_applies_to_its_own_request_only": ["stop-ignored"],
    "text_like_a_stop_string_is_released": ["stop-ignored"],
    "cut_off_json_is_reported_as_length": ["response-format-ignored"],
    "tool_deltas_can_be_joined": ["tool-index-missing"],
    "call_cut_short_is_reported_as_length": ["max-tokens-ignored:tools"],
    "length_means_the_cap_was_reached": ["max-tokens-ignored"],
}


@pytest.mark.parametrize("check", MUST_NOT_PASS)
def test_a_check_that_is_not_exercised_is_inconclusive(check):
    [result] = run_against(MUST_NOT_PASS[check], [node(check)]).checks
    assert result.outcome == "inconclusive"


def test_only_a_check_with_the_mark_needs_evidence():
    Path("test_mine.py").write_text(
        "import pytest\nfrom chatcheck.outcome import expect\n"
        "@pytest.mark.needs_evidence\ndef test_judges(): expect(True, '')\n"
        "@pytest.mark.needs_evidence\ndef test_returns(): pass\n"
        "def test_of_a_user(): pass\n"
    )
    with running(api_key=KEY) as server:
        result = run_suite(server.url, "test_mine.py")[1]
    assert [check.outcome for check in result.checks] == ["pass", "inconclusive", "pass"]


@pytest.mark.parametrize(
    "check",
    [
        "automatic_call_is_made",
        "streamed_call_equals_plain_call[nested]",
        "stream_keeps_every_call",
        "call_survives_thinking",
        "tool_choice_none_gives_text",
    ],
)
def test_the_model_is_not_blamed_for_a_call_that_the_server_left_in_the_text(check):
    checks = [node(check), node("no_tool_markup_in_the_text")]
    blocked, cause = run_against(["thinking", "tool-markup-in-content:no-parser"], checks).checks
    assert (blocked.outcome, blocked.message) == ("inconclusive", UNPARSED)
    assert (cause.outcome, blocked.caused_by) == ("fail", cause.id)


@pytest.mark.parametrize("hidden", [[], ["prompt-not-shown"]], ids=["shown", "counted"])
def test_what_a_template_does_is_found_whether_or_not_the_prompt_is_shown(hidden):
    faults = [
        *("history-dropped", "developer-role-fails:lost", "content-parts-mishandled:first-only"),
        *("text-changed", "control-token-in-text"),
    ]
    chosen = [node(EXPECTED[fault].check) for fault in faults]
    checks = {check.id: check for check in run_against(faults + hidden, chosen).checks}
    for fault in faults:
        assert EXPECTED[fault].words in checks[EXPECTED[fault].check].cause
    assert ("/tokenize" in checks["history_reaches_the_model"].proof[0].curl) is not bool(hidden)
