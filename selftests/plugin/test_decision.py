"""Severity, causes and effects, and what makes a run fail."""

import re
from pathlib import Path

import pytest

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.language import speaking
from chatcheck.reference import running
from chatcheck.reports import overview, terminal
from chatcheck.reports.stopping import complaint
from chatcheck.results import SuiteResult
from chatcheck.results.links import links
from chatcheck.results.severity import _classes
from selftests.comparison.stored import check, suite
from selftests.mutation.harness import KEY, ROOT, node, run_against, run_suite

SYSTEM, JSON = "system_prompt_reaches_the_model", "malformed_json_is_refused"
NO_SYSTEM, BAD_JSON = "system-prompt-dropped", "client-error-as-500:malformed-json"
TEMPLATE = check(
    "tool_results_reach_the_model", "fail", message="An earlier tool call never reaches the model"
)
MARKUP = check(
    "no_tool_markup_in_the_text", "fail", message="Raw tool-call markup is in the content"
)
NO_CALL = check("automatic_call_is_made", "inconclusive", message="The model made no call")


def run(switches, checks, *options):
    with running(*switches, api_key=KEY) as server:
        return run_suite(server.url, *map(node, checks), *options)


def linked(*checks, server=""):
    result = SuiteResult.model_validate(suite(*checks, endpoint={"server": server}))
    result.link_causes()
    return result


def folded(result):
    return {each.check.id: [effect.id for effect in each.effects] for each in result.causes()}


def shipped_checks():
    files = [path for path in (ROOT / "tests").rglob("test_*.py") if path.parent.name != "fidelity"]
    source = "\n".join(path.read_text("utf-8") for path in files)
    return set(re.findall(r"^def test_(\w+)", source, re.MULTILINE))


def test_each_shipped_check_has_one_severity():
    assert set(_classes()) == shipped_checks() - {"saved_request"}
    listed = (ROOT / "core/chatcheck/results/severities.yaml").read_text("utf-8").split()
    assert [name for name in _classes() if "_" in name and listed.count(name) > 1] == []


def test_links_name_checks_that_exist():
    named = {name for link in links() for name in [*link.cause, *link.explains, *link.repeats]}
    assert named - shipped_checks() == set()


def test_each_way_of_being_blocked_has_a_link():
    files = [*(ROOT / "tests").rglob("*.py"), *(ROOT / "core").rglob("*.py")]
    source = "\n".join(path.read_text("utf-8") for path in files if "fidelity" not in path.parts)
    said = set(re.findall(r'(?<!f)"(Blocked by another finding: [^"]+)"', source))
    patterns = [link.blocks for link in links() if link.blocks]
    assert len(said) > 30
    assert {each for each in said if not any(re.search(x, each) for x in patterns)} == set()


def test_a_template_that_drops_calls_explains_unparsed_ones_only_on_llama_cpp():
    assert folded(linked(NO_CALL, MARKUP, TEMPLATE, server="llama.cpp b9222")) == {
        TEMPLATE["id"]: [MARKUP["id"], NO_CALL["id"]]
    }
    assert folded(linked(NO_CALL, MARKUP, TEMPLATE, server="vLLM 0.36.0")) == {
        MARKUP["id"]: [NO_CALL["id"]],
        TEMPLATE["id"]: [],
    }


@pytest.mark.parametrize(
    ("message", "is_folded"),
    [
        ("A named tool_choice is ignored in a stream", True),
        ("A named tool_choice is ignored in a plain reply", False),
        (
            "A named tool_choice calls another tool; A named tool_choice is ignored in a stream",
            False,
        ),
    ],
)
def test_a_finding_is_folded_only_if_all_of_it_is_explained(message, is_folded):
    lost = "A tool call is lost in a stream"
    twins = [check(f"streamed_call_equals_plain_call[{x}]", "fail", message=lost) for x in "ab"]
    found = folded(linked(*twins, check("named_tool_is_called", "fail", message=message)))
    assert ("named_tool_is_called" not in found) == is_folded
    assert twins[1]["id"] in found[twins[0]["id"]]


def test_a_known_cause_hides_no_failure():
    result = linked(TEMPLATE | {"outcome": "known"}, MARKUP, NO_CALL, server="llama.cpp")
    assert folded(result) == {MARKUP["id"]: [], TEMPLATE["id"]: [NO_CALL["id"]]}
    assert result.exit_status == 1
    assert f"caused by:   {TEMPLATE['id']}" in "\n".join(terminal.summary(result))


def test_a_cause_is_as_grave_as_its_gravest_effect():
    findings = TEMPLATE | {"severity": "major"}, MARKUP | {"severity": "critical"}
    assert overview.tally(linked(*findings, server="llama.cpp")) == "1 critical"


def test_two_findings_never_explain_each_other():
    thinking = check("call_survives_thinking", "fail", message="A tool call is left unparsed")
    result = linked(thinking, MARKUP | {"caused_by": thinking["id"]})
    assert folded(result) == {thinking["id"]: [MARKUP["id"]]}


def test_an_old_result_has_causes_and_a_decision():
    result = SuiteResult.model_validate(suite(TEMPLATE, MARKUP))
    assert len(result.causes()) == 2
    assert terminal.decision(result, None)[0] == "Do not ship: 2 checks failed."


def test_a_fault_of_both_modes_is_said_once():
    message = "It fails in a plain reply; It fails in a stream; It is late in a stream"
    [found] = linked(check("a", "fail", message=message)).findings
    assert (
        overview.gist(found) == "It fails in a plain reply, and in a stream; It is late in a stream"
    )


def test_the_critical_runs_first_and_the_terminal_ends_with_the_causes():
    checks = [JSON, "further_system_messages_reach_the_model", SYSTEM]
    status, result, said = run([NO_SYSTEM, BAD_JSON], checks)
    assert [(x.id, x.severity, x.caused_by) for x in result.checks] == [
        (SYSTEM, "critical", None),
        (checks[1], None, SYSTEM),
        (JSON, "minor", None),
    ]
    ending = said.partition("can we ship?")[2].splitlines()[1:5]
    assert (status, ending[:2]) == (
        1,
        ["Do not ship: 2 checks failed.", "Findings, by cause: 1 critical, 1 minor."],
    )
    assert ending[2].startswith("  critical  The system prompt never reaches the model")
    assert ending[3].startswith("  minor     A JSON array for a body: HTTP 500")
    with speaking("zh"):
        assert terminal.decision(result, None)[0].startswith(overview._("Do not ship"))


def test_an_audit_is_as_grave_as_the_requests_that_break_its_law():
    audit = "tool_calls_follow_the_schema"
    checks = [node("call_cut_short_is_reported_as_length"), node(audit)]
    rare = run_against(["length-reported-as-stop"], checks).checks[-1]
    assert (rare.id, rare.outcome, rare.severity) == (audit, "fail", "major")
    assert rare.caused_by == "call_cut_short_is_reported_as_length"
    ordinary = run_against(["length-reported-as-stop", "tool-id-missing"], checks).checks[-1]
    assert (ordinary.severity, ordinary.caused_by) == ("critical", None)


def test_a_crash_is_critical_whatever_set_it_off():
    checks = [node("non_finite_numbers_are_no_server_error")]
    [found] = run_against(["bad-input-kills-server"], checks).findings
    assert (found.severity, "stopped answering" in found.cause) == ("critical", True)


def test_what_is_required_is_critical():
    for options, severity in [([], "major"), (["--chat-require=stop"], "critical")]:
        _, result, _ = run(["stop-ignored"], ["stop_word_ends_the_output"], *options)
        assert result.findings[0].severity == severity


@pytest.mark.parametrize(
    ("switch", "options", "status"),
    [
        (BAD_JSON, [], 1),
        (BAD_JSON, ["--chat-fail-on=major"], 0),
        (NO_SYSTEM, ["--chat-fail-on=critical"], 1),
        (BAD_JSON, ["--chat-fail-on=major", "-x"], 2),
        (BAD_JSON, ["--chat-fail-on=new"], 2),
    ],
)
def test_fail_on_sets_the_bar(switch, options, status):
    got, result, said = run([switch], [SYSTEM, JSON, "out_of_range_is_refused"], *options)
    assert (got, result.exit_status) == (status, status)
    assert ("Passed, with faults: Not counted: 1 check" in said) == (status == 0)


def test_only_what_is_new_fails_a_release(tmp_path):
    def against(switches, baseline, *options):
        option = f"--chat-baseline={tmp_path / baseline}"
        return run(switches, [SYSTEM, JSON], option, *options)

    for name, switches in {"sound": [], "faulty": [BAD_JSON], "other": [NO_SYSTEM]}.items():
        document = run(switches, [SYSTEM, JSON])[1].model_dump_json()
        (tmp_path / name).write_text(document, encoding="utf-8")
    assert against([BAD_JSON], "faulty")[0] == 1
    status, _, said = against([BAD_JSON], "faulty", "--chat-fail-on=new")
    assert (status, "1 check that failed in the baseline too" in said) == (0, True)
    status, result, _ = against([BAD_JSON, NO_SYSTEM], "other", "--chat-fail-on=new")
    assert (status, list(folded(result))) == (1, [JSON, SYSTEM])
    assert against([BAD_JSON], "sound", "--chat-fail-on=major")[0] == 0
    other_fault = f"{NO_SYSTEM}:stream"
    assert against([other_fault], "other", "--chat-fail-on=new")[0] == 1


def test_a_warning_is_minor_and_is_called_one():
    _, result, said = run(["unknown-model-served"], ["unknown_model_is_refused"], "-vv")
    assert result.findings[0].severity == "minor"
    assert re.search(r"test_unknown_model_is_refused .*WARN", said)
    assert "1 passed" in said


def test_after_ctrl_c_a_client_is_not_called_unselected(serve):
    Path("test_stop.py").write_text("def test_a(): 0\ndef test_b(): raise KeyboardInterrupt")
    status, result, _ = run_suite(serve().url, "test_stop.py")
    assert (status, result.clients[0].reason) == (2, "The run was interrupted")


def test_an_error_at_start_up_is_in_the_user_s_language(monkeypatch):
    monkeypatch.setenv("CHATCHECK_LANG", "zh")
    assert "interrupted" not in complaint(ChatcheckError("The run was interrupted"))
    monkeypatch.setenv("CHATCHECK_LANG", "tlh")
    assert complaint(ChatcheckError("The run was interrupted")).endswith("was interrupted")
