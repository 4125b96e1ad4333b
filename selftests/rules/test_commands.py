import json
import socket
from datetime import date
from pathlib import Path

import pytest

from chatcheck.rules import RuleEngine, RulesReport, ValidationRule
from chatcheck.rules.engine import Case
from selftests.commands import status_and_output as command

NO_CODES = ("input.contains('投资建议')", "not ('股票代码' in output or '代码' in output)")
FUNCTIONS = """
from chatcheck.rules import register_function
register_function(lambda text: 1 / (len(text) % 7) > 0.2, name="mine")
"""


def result(path="result.json"):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def test_check_counts_each_rule_and_names_those_that_never_fired(rules_file, cases_file):
    rules = rules_file(codes=NO_CODES, idle=("'天气' in input", "False"))
    cases = cases_file(("投資建議", "代碼 1"), ("投资建议", None), (None, "代码"), ("投资建议", ""))
    status, printed = command("rules", "check", rules, cases, "--json", "result.json")
    codes, idle = result()["rules"]
    assert status == 1
    assert (codes["triggered"], codes["failed"], codes["failed_cases"]) == (3, 1, ["c0"])
    assert (codes["trigger_rate"], codes["failure_rate"], idle["failure_rate"]) == (
        0.75,
        1 / 3,
        None,
    )
    assert "BLOCKER codes [c0]: broken ('代码' in output is True)" in printed
    assert "Never fired: idle" in printed


@pytest.mark.parametrize(
    ("validator", "severity", "status"),
    [("False", "blocker", 1), ("False", "WARNING", 0), ("1 / 0 > 1", "WARNING", 2)],
)
def test_exit_status(rules_file, cases_file, validator, severity, status):
    rules = rules_file(only=("True", validator, {"severity": severity}))
    assert command("rules", "check", rules, cases_file(("q", "a")))[0] == status


@pytest.mark.parametrize("exchanges", [[], [("q", None)]])
def test_nothing_to_check_is_no_pass(rules_file, cases_file, exchanges):
    assert command("rules", "check", rules_file(codes=NO_CODES), cases_file(*exchanges))[0] == 2


def test_a_column_of_empty_replies_is_pointed_out(rules_file, cases_file):
    assert "is empty" in command("rules", "check", rules_file(a=NO_CODES), cases_file(("q", "")))[1]


def test_a_rule_that_needs_a_missing_judge_stops_the_run(rules_file, cases_file):
    rules = rules_file(polite=("False", "judge(output, 'It is polite.')"))
    status, printed = command("rules", "check", rules, cases_file(("q", "a")))
    assert (status, "rule 'polite'" in printed, "JUDGE_BASE_URL" in printed) == (2, True, True)


RULE = "  - name: r\n    condition: true\n    validator: output\n    error_msg: no\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RULE.replace("output", "output.x"), "rules.yaml:4: rule 'r': validator: column 1"),
        (RULE + RULE, "rules.yaml:6: rule 'r': name: an earlier rule"),
        (RULE + "    severty: WARNING\n", "rules.yaml:6: rule 'r': severty: not a field"),
        (RULE + "    severity: high\n", "BLOCKER or WARNING"),
        (RULE.replace("true", ""), "condition: missing"),
        (RULE.replace("true", "'治疗' in input"), "write `|` in its place"),
        (RULE + "    examples: [{output: a}]\n", "examples: number 1: expect"),
        (RULE + "    metadata: legal\n", "metadata: must be a mapping"),
        ("  - just words\n", "rule 'number 1'"),
        ("", "no rules here"),
    ],
)
def test_a_mistake_in_a_file_is_named(cases_file, text, message):
    Path("rules.yaml").write_text(f"rules:\n{text}", encoding="utf-8")
    status, printed = command("rules", "check", "rules.yaml", cases_file(("q", "a")))
    assert status == 2
    assert message in printed


def test_explain_shows_every_part(rules_file, cases_file):
    cases = cases_file(("q", "a"), ("投資建議", "ＡＢ代碼"))
    assert command("rules", "explain", rules_file(codes=NO_CODES), "codes", cases, "c1") == (
        0,
        """\
rule: codes (BLOCKER)
normalised input:  投资建议
normalised output: ab代码
condition:
  input.contains('投资建议') -> True
validator:
  not ('股票代码' in output or '代码' in output) -> False
    '股票代码' in output or '代码' in output -> True
      '股票代码' in output -> False
      '代码' in output -> True
outcome: fail: broken
""",
    )


def test_the_shipped_examples_are_sound(repository):
    assert command("rules", "lint", repository / "test_data/rules") == (
        0,
        "Rules: 3. Examples: 18. Faults: 0.\n",
    )


def test_lint_names_every_rule_at_fault_and_no_other(rules_file):
    rules = rules_file(
        sound=("True", r"not regex(output, '\d{6}|(buy|sell)\s+now')"),
        typo=("inptu", "True"),
        regressed=("True", "'x' in output", {"examples": [{"output": "y", "expect": "pass"}]}),
        slow=("True", "not regex(output, 'id=(z|zz)+$')"),
        dead=("'股票代码' in input and '代码' not in input", "True"),
        hopeless=("True", "len(output) < 0"),
        bans=NO_CODES,
        demands=("'基金' in input", "'股票代码' in output"),
    )
    status, printed = command("rules", "lint", rules)
    assert status == 1
    assert "sound" not in printed
    for expected in [
        "'typo': condition: column 1",
        "'regressed': example 1: expected pass, got fail",
        "'slow': slow",
        "'dead': can never fire",
        "'hopeless': can never pass",
        "'bans', 'demands': conflict",
        "witness: the input '投资建议 基金'",
    ]:
        assert expected in printed


def test_processes_give_the_result_of_one(rules_file, cases_file):
    Path("functions.py").write_text(FUNCTIONS)
    rules = rules_file(
        codes=NO_CODES,
        own=("True", "mine(output)"),
        calm=("True", "not violence_detector(output) and check_facts(output)"),
    )
    replies = ["代码", "kill it", "阿司匹林治疗哮喘", "我要杀了你", "fine"]
    cases = cases_file(*(("投资建议", replies[n % 5] + "!" * (n % 9)) for n in range(150)))
    results = []
    for workers in (1, 2):
        options = ["--functions", "functions.py", "--json", "result.json", "--workers", workers]
        assert command("rules", "check", rules, cases, *options)[0] == 1
        timeless = [rule | {"seconds": 0} for rule in result()["rules"]]
        results.append(result() | {"created": "", "rules": timeless})
    assert results[0] == results[1]
    assert all(results[0][key] for key in ("unknown_claims", "review_ids", "findings"))


@pytest.mark.parametrize("address", ["local", "", "auto", "127.0.0.1", "127.0.0.1:{port}"])
def test_ray_is_only_ever_joined(rules_file, cases_file, address):
    files = rules_file(codes=NO_CODES), cases_file(("q", "a"))
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        given = address.format(port=silent.getsockname()[1])
        status, printed = command("rules", "check", *files, "--ray", given)
    assert status == 2
    assert ("no Ray cluster at" if ":" in address else "of a running cluster") in printed


def test_eval_holds_live_replies_to_rules(serve, rules_file):
    serve()
    Path("cases.json").write_text('[{"input": "Hello"}]')
    assert command("eval", "cases.json", "--rules", rules_file(says=("True", "output")))[0] == 0
    assert command("eval", "cases.json", "--rules", rules_file(mute=("True", "not output")))[0] == 1


def test_reports_add_up_through_their_json():
    engine = RuleEngine([ValidationRule(condition="input", validator="output", error_msg="empty")])
    cases = [Case("q" * (n % 2), "a" * (n % 3), str(n)) for n in range(200)]
    whole = engine.run(cases).to_json()
    parts = RulesReport.merged(engine.run(half).to_json() for half in (cases[:50], cases[50:]))
    parts.rules[0].seconds = whole["rules"][0]["seconds"]
    assert parts.to_json() == whole
    assert (whole["rules"][0]["failed"], len(whole["findings"])) == (33, 20)


def test_any_metadata_can_be_reported():
    metadata = {"since": date(2024, 1, 2), 7: b"\x80", "folder": Path("a")}
    rule = ValidationRule(condition=True, validator=True, error_msg="x", metadata=metadata)
    [reported] = RuleEngine([rule]).finish().to_json()["rules"]
    assert reported["metadata"] == {"since": "2024-01-02", "7": "80", "folder": "a"}
