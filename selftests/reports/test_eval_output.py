"""An evaluation as a page, as JUnit XML and in the suite's report."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from selftests.commands import command

ODD = "<script>x</script> & \x1b[2J \ufffe ]]>"
CASES = [
    {"id": "fine", "input": "q", "answer": "a", "output": "a", "category": "hello"},
    {"id": "minor", "input": "q", "answer": "7", "output": ODD, "priority": "P2", "note": "n"},
    {"id": ODD, "input": ODD, "output": "", "priority": "P0", "category": ODD}
    | {"expected_tool_calls": [], "tool_calls": [{"name": "refund", "arguments": {"why": ODD}}]},
]


@pytest.fixture(autouse=True)
def cases(isolated):
    Path("a.json").write_text(json.dumps(CASES), encoding="utf-8")


def page(name):
    return BeautifulSoup(Path(name).read_text("utf-8"), "html.parser")


def test_junit_has_a_test_case_for_each_case():
    assert command("eval", "a.json", "--junitxml", "out.xml").status == 1
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("3", "2", "0")
    fine, minor, call = suite.findall("testcase")
    assert (fine.get("classname"), fine.find("failure")) == ("a.hello", None)
    assert "<script>x</script> & \\x1b[2J" in minor.findtext("failure")
    assert "should not have called refund" in call.find("failure").get("message")
    assert suite.find("properties/property[@name='priority']").get("value") == "P0: 0% (0 of 1)"


def test_the_page_leads_with_what_matters_and_shows_text_as_text():
    command("eval", "a.json", "--html", "out.html", "--must-pass", "priority=P0", "--threshold", 0)
    shown = page("out.html")
    assert (shown.h1.text, shown.script) == ("Do not ship", None)
    assert shown.select_one(".about code").text == "a.json"
    assert "P0" in shown.select_one(".worst tr").text
    assert 'refund({"why": "<script>' in shown.select_one(".turn.step").text
    assert shown.find("dt", string="not used").find_next("dd").text == "note"


@pytest.mark.parametrize("option", ["--html", "--junitxml"])
def test_an_output_never_replaces_the_dataset(option):
    assert command("eval", "a.json", option, "a.json").status == 2
    assert json.loads(Path("a.json").read_bytes()) == CASES


def test_the_suite_gates_by_group_and_its_banner_turns_amber(python, serve):
    def run(*outputs, must_pass="none"):
        cases = [
            {
                "id": f"c{n}",
                "input": "q",
                "answer": "a",
                "output": said,
                "priority": f"P{n}",
                "x": 1,
            }
            for n, said in enumerate(outputs)
        ]
        dataset = {"threshold": 0.5, "must_pass": must_pass, "cases": cases}
        Path("test_data/datasets").mkdir(parents=True, exist_ok=True)
        Path("test_data/datasets/d.json").write_text(json.dumps(dataset), encoding="utf-8")
        baseline = ["--chat-baseline=old.json", "--html=out.html"]
        options = baseline if Path("old.json").exists() else ["--chat-json=old.json"]
        return python("-m", "chatcheck", "run", "-m", "recorded and not scenario", *options)

    serve()
    first = run("a", "b")
    assert "priority   P1: 0% (0 of 1)\nnot used   x" in first.stdout
    assert run("b", "a").returncode == 0
    assert "tone-warn" in page("out.html").select_one("header.answer")["class"]
    assert "lost: c0" in page("out.html").select_one(".cards").text
    last = run("b", "a", must_pass=None)
    assert (last.returncode, "The cases of priority=P0 fall short" in last.stdout) == (1, True)
