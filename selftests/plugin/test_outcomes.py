import json
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest

from selftests.mutation.harness import node, run_against, run_suite

HEADER = """
import pytest
from chatcheck.outcome import *
from chatcheck.probing.endpoint import TransportTrouble
pytestmark = [pytest.mark.contract, pytest.mark.server]
"""
EVERY_OUTCOME = """
def test_holds(): pass
def test_breaks(chat):
    '''Echoes are exact. Users notice.'''
    fail("模型坏了 \\x1b[2J", chat("你好"), expected="一", actual="二")
def test_lenient(): warn("lenient")
def test_absent(): unsupported("no such feature")
def test_blocked(): inconclusive("no cooperation")
def test_unset(): skip("not configured")
def test_crashes(): raise KeyError("bug")
"""


@pytest.fixture
def suite(serve, tmp_path):
    url = serve().url

    def run(source, *arguments):
        # Stored bytecode is taken for a file of the same name, size and second.
        path = tmp_path / f"test_{abs(hash(source))}.py"
        path.write_text(HEADER + textwrap.dedent(source), encoding="utf-8")
        return run_suite(url, path, *arguments)

    return run


def test_each_outcome_reaches_json_junit_and_the_terminal(suite):
    status, result, said = suite(EVERY_OUTCOME, "--junitxml=junit.xml")
    assert status == 1
    assert {check.id: check.outcome for check in result.checks} == {
        "holds": "pass",
        "breaks": "fail",
        "lenient": "warn",
        "absent": "unsupported",
        "blocked": "inconclusive",
        "unset": "skipped",
        "crashes": "error",
    }
    counts = ElementTree.parse("junit.xml").find("testsuite").attrib
    assert [counts[name] for name in ("tests", "failures", "errors", "skipped")] == list("7113")
    summary = said.partition("= chatcheck =")[2]
    assert summary.index("FAIL ") < summary.index("ERROR ") < summary.index("WARN ")
    for part in ["模型坏了", "Echoes are exact.", "Users notice.", "一", "二", "curl ", "$API_KEY"]:
        assert part in summary
    assert "\x1b[2J" not in said


@pytest.mark.parametrize(
    ("body", "arguments", "status"),
    [
        ("pass", [], 0),
        ("warn('x')", [], 0),
        ("warn('x')", ["--chat-strict"], 1),
        ("assert 1 == 2", [], 1),
        ("raise KeyError", [], 2),
        ("inconclusive('x')", [], 2),
        ("pass", ["-k", "nothing"], 5),
    ],
)
def test_the_exit_status(suite, body, arguments, status):
    assert suite(f"def test_it(): {body}", *arguments)[0] == status


def test_only_transport_trouble_and_flaky_tests_are_rerun_and_visibly(suite):
    source = """
        tries = {"network": 0, "fault": 0, "mine": 0}
        def first(name):
            tries[name] += 1
            return tries[name] == 1
        def test_network():
            if first("network"): raise TransportTrouble("reset")
        def test_fault():
            if first("fault"): fail("now and then")
        @pytest.mark.flaky(reruns=1)
        def test_mine():
            assert not first("mine")
    """
    _, result, said = suite(source, "--reruns=3")
    outcomes = [(check.outcome, check.reruns) for check in result.checks]
    assert outcomes == [("pass", 1), ("fail", 0), ("pass", 1)]
    assert "Run more than once: network, mine" in said


def test_a_run_that_cannot_start_says_why_and_exits_2(serve):
    status, result, said = run_suite(serve().url, node("stream_is_answered"), REQUEST_TIMEOUT="x")
    assert (status, result.checks) == (2, [])
    assert "ERROR REQUEST_TIMEOUT" in said
    assert "Traceback" not in said


def test_xdist_sends_each_request_once_and_reaches_the_same_verdicts(serve, python, repository):
    checks = [node(name) for name in ("stream_is_answered", "stream_ends_with_done")]
    checks += [node(name) for name in ("answer_is_sane_text", "stream_usage_equals_plain_usage")]
    alone = run_against(["done-missing"], checks)
    serve("done-missing")
    arguments = ["-n2", "--chat-json=r.json", "--junitxml=r.xml", "--html=r.html", *checks]
    run = python("-m", "pytest", "-pno:cacheprovider", *arguments)
    shared = json.loads(Path("r.json").read_text("utf-8"))
    assert run.returncode == 1, run.stdout
    assert {c["id"]: c["outcome"] for c in shared["checks"]} == {
        check.id: check.outcome for check in alone.checks
    }
    assert shared["usage"]["requests"] == alone.usage.requests
    assert "[DONE]" in Path("r.html").read_text("utf-8")
    assert "[DONE]" in Path("r.xml").read_text("utf-8")


@pytest.mark.parametrize("console", ["cp1252", "gbk"])
def test_a_narrow_console_survives_chinese_and_emoji(serve, python, console):
    serve("utf8-split")
    check = node("stream_keeps_characters_whole")
    run = python("-m", "pytest", "-pno:cacheprovider", check, PYTHONIOENCODING=console)
    assert run.returncode == 1
    assert "splits UTF-8 characters" in run.stdout
    assert "UnicodeEncodeError" not in run.stdout


def test_namesakes_outside_the_suite_keep_their_own_verdicts(python):
    Path("test_x.py").write_text("def test_a(): assert False")
    Path("test_y.py").write_text("def test_a(): pass")
    python("-m", "chatcheck", "run", "test_x.py", "test_y.py", "--chat-json=result.json")
    result = json.loads(Path("result.json").read_bytes())
    outcomes = {check["id"]: check["outcome"] for check in result["checks"]}
    assert outcomes == {"test_x.py::test_a": "fail", "test_y.py::test_a": "pass"}
    assert result["selection"]["paths"] == ["test_x.py", "test_y.py"]


def test_a_check_s_time_includes_its_fixtures(suite):
    source = """
    import time
    @pytest.fixture
    def nap(): time.sleep(0.05)
    def test_rested(nap): pass
    """
    assert suite(source)[1].checks[0].seconds >= 0.05
