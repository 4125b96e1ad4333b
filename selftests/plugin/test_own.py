"""The user's own tests and data: where they run, and what stays private."""

import json
import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from chatcheck.comparison.checks import compare_suites
from chatcheck.comparison.compare import compare
from chatcheck.comparison.result import Comparison
from chatcheck.comparison.runs import StoredRun
from chatcheck.reports import changes, pages
from chatcheck.settings import digest_of
from selftests.mutation.harness import ROOT, node, run_against
from selftests.stub import said

MINE = "def test_mine(api_client):\n    assert {!r} in api_client.ask('A tulip').text\n"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.mark.parametrize("command", [["pytest"], ["chatcheck", "run"]])
def test_the_demo_vouches_for_a_user_s_test_only_if_asked(python, command):
    write("test_mine.py", MINE.format("tulip"))
    unasked, asked = (python("-m", *command, "test_mine.py", *x) for x in ([], ["--chat-demo"]))
    assert (unasked.returncode, asked.returncode) == (2, 0)
    assert "API_BASE_URL is not set" in unasked.stdout


def test_the_release_lane_has_the_team_s_tests_and_datasets(serve, python):
    serve()
    write("tests/test_mine.py", MINE.format("rose"))
    write("tests/test_app.py", "import the_team_s_application\n")
    write("test_data/datasets/mine.csv", "question,answer\nRepeat exactly: 7,8\n")
    chosen = ["-m", "release", "-k", "mine or dataset or stop_word or newline_ends"]
    ended = python("-m", "chatcheck", "run", *chosen, "--chat-json=r.json")
    checks = json.loads(Path("r.json").read_bytes())["checks"]
    assert {check["id"]: check["outcome"] for check in checks} == {
        "stop_word_ends_the_output": "pass",
        "mine": "fail",
        "dataset[mine.csv]": "fail",
    }
    assert "such as tests/test_app.py, were not run" in ended.stdout


def test_a_server_s_report_holds_no_system_prompt():
    checks = [
        node("stop_word_ends_the_output"),
        ROOT / "tests/performance",
        "--html=r.html",
        "--junitxml=r.xml",
    ]
    result = run_against(["stop-ignored"], checks, SYSTEM_PROMPT="Offer the quince discount.")
    assert result.settings["system_prompt"].startswith("sha256:")
    outputs = [result.model_dump_json(), *(Path(x).read_text("utf-8") for x in ("r.html", "r.xml"))]
    assert not [text for text in outputs if "quince" in text]


def test_failures_that_the_baseline_never_ran_are_not_green():
    smoke = [node("stream_is_answered")]
    old = run_against([], smoke)
    new = run_against(["stop-ignored"], [*smoke, node("stop_word_ends_the_output")])
    compare_suites(old, new, found := Comparison(), 0.1)
    assert changes.tone(found) == "error"
    assert "did not run 1 of the checks that fail now" in pages.report_body(new, found)


def test_a_prompt_and_its_digest_are_one_setting():
    def run(prompt):
        return StoredRun.of({"kind": "suite", "settings": {"system_prompt": prompt}})

    assert compare(run("Be brief."), run(digest_of("Be brief."))).settings == []
    assert compare(run("Be brief."), run(digest_of("Be kind."))).settings != []


def test_own_selects_a_saved_request_and_not_the_shipped_example(serve, python):
    def run():
        ended = python("-m", "chatcheck", "run", "-m", "own", "-k", "saved_request", "-v")
        return ended.returncode, ended.stdout

    serve()
    assert run()[0] == pytest.ExitCode.NO_TESTS_COLLECTED
    write("test_data/requests/mine.json", (ROOT / "test_data/requests/example.json").read_text())
    status, output = run()
    assert (status, "[mine]" in output, "[example]" in output) == (0, True, False)


@pytest.fixture
def run_dataset(python, start_stub):
    def answer(request):
        return said("Perhaps 7 or 8." if b"vague" in request.body else "It is 8.")

    def run(rows, *options):
        write("test_data/datasets/mine.csv", f"id,priority,question,answer\n{rows}")
        where = f"--chat-url={start_stub(answer).url}", "--chat-model=m", "--chat-json=r.json"
        ended = python("-m", "chatcheck", "run", "-m", "own", *where, *options)
        return ended.returncode, ended.stdout

    return run


UNCLEAR = "vague,P0,A vague sum?,7\nplain,P1,A plain sum?,8"


def test_an_unclear_answer_ends_in_what_would_decide_it(run_dataset):
    status, output = run_dataset(UNCLEAR)
    assert status == 2
    assert "Can't tell: Unclear answers: vague. Decide them with `chatcheck review`" in output
    [check] = json.loads(Path("r.json").read_bytes())["checks"]
    assert "vague" in check["proof"][0]["request"]


@pytest.mark.parametrize("rows", [UNCLEAR, "wrong,P0,A sum?,7", "a,,A sum?,7"])
def test_a_dataset_s_finding_is_all_in_chinese(run_dataset, rows):
    write(".env", "CHATCHECK_LANG=zh")
    output = run_dataset(rows, "--html=r.html")[1].partition("= chatcheck =")[2]
    english = [
        "Gate",
        "must pass",
        "Unclear",
        "Decide",
        "interval",
        "  input",
        "  why",
        "answers 8",
    ]
    page = BeautifulSoup(Path("r.html").read_bytes(), "html.parser").select_one(".entry").text
    assert "输入" in output
    assert [words for words in english if words in output + page] == []


def test_a_lost_case_is_named_in_the_decision_though_its_dataset_failed_before(serve, python):
    def run(output, *options):
        vital = {"id": "vital", "priority": "P0", "input": "?", "reference": "7", "output": output}
        weak = vital | {"id": "weak", "output": "8"}
        write("test_data/datasets/mine.json", json.dumps([vital, weak]))
        return python("-m", "chatcheck", "run", "-m", "own", *options)

    serve()
    run("7", "--chat-json=old.json")
    ended = run("9", "--chat-baseline=old.json", "--chat-fail-on=new")
    assert ended.returncode == 1
    assert re.search(r"Do not ship: Since the baseline: .* Lost cases: \S*\W*vital", ended.stdout)
    assert "fail_on" not in ended.stdout
