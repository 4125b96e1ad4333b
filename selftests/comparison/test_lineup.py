"""Three or more results side by side."""

import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from selftests.commands import command
from selftests.comparison.stored import bench, check, compare, evaluation, save, suite


def lined_up(*results, options=()):
    files = [save(f"step-{at}.json", result) for at, result in enumerate(results, 1)]
    outputs = ["--json=all.json", "--markdown=all.md", "--html=all.html"]
    ended = command("compare", *files, *outputs, *options)
    assert not ended.err
    ended.found = json.loads(Path("all.json").read_bytes())
    ended.lineup = ended.found.pop("side_by_side")
    ended.markdown = Path("all.md").read_text("utf-8")
    ended.page = BeautifulSoup(Path("all.html").read_text("utf-8"), "html.parser")
    return ended


def readings(row):
    return [x["change"] and x["change"]["reading"] for x in row["cells"]]


def outcomes(rows):
    return {row["name"]: [cell["outcome"] for cell in row["cells"]] for row in rows}


def in_a_suite(report):
    return suite(check("d", "pass", details={"evaluation": report}))


@pytest.mark.parametrize("wrap", [dict, in_a_suite])
def test_steps_that_may_each_be_chance_add_up_to_more(wrap):
    runs = [evaluation("f" * lost + "p" * (40 - lost), priority="P1") for lost in (0, 3, 6)]
    ended = lined_up(*map(wrap, runs))
    every, priority = ended.lineup["rates"]
    assert (every["name"], priority["name"], ended.status) == ("all cases", "priority P1", 0)
    assert [cell["value"] for cell in priority["cells"]] == [100, 92.5, 85]
    assert priority["cells"][2]["interval"] == pytest.approx([70.93, 92.94], abs=0.01)
    assert readings(every) == [None, "may be chance", "may be chance"]
    assert every["first_to_last"]["reading"] == "fell by more than chance"
    assert len(ended.lineup["cases"]) == 6
    for text in (ended.out, ended.markdown, ended.page.text):
        for shown in ["step-3", "71% to 93%", "fell by more than", "question 0", "fail answer"]:
            assert shown in text
    assert "|                 ---o--  |" in ended.out
    assert len(ended.page.select("svg circle")) == 6


@pytest.mark.parametrize(("verdicts", "status"), [("pff", 0), ("fpf", 1), ("pfp", 0), ("ppe", 2)])
def test_the_last_two_decide(verdicts, status):
    runs = [evaluation(each + "p", must_pass=True) for each in verdicts]
    ended, pair = lined_up(*runs), compare(*runs[1:])
    assert ended.status == pair.status == status
    files = dict.fromkeys(["old", "new", "created"])
    assert ended.found | files == pair.found | files


def test_chance_is_no_excuse_for_a_case_that_must_pass():
    runs = [evaluation(each) for each in ("ppp", "fpp", "ppp")]
    assert "may be chance" in lined_up(*runs).lineup["cases"][0]["note"]
    lineup = lined_up(*runs, options=["--must-pass=id=c0"]).lineup
    assert readings(lineup["rates"][0])[1] == "a must-pass case is lost"
    assert [cell["regression"] for cell in lineup["cases"][0]["cells"]] == [False, True, False]
    assert lineup["cases"][0]["note"] == ""


def test_the_grid_has_the_checks_that_differ_and_not_those_left_out():
    ended = lined_up(
        suite(check("a", "pass"), check("slow", "pass"), selection={"markers": "x"}),
        suite(check("a", "fail", message="It broke"), selection={"markers": "y"}),
        suite(check("a", "pass"), check("new", "fail"), selection={"markers": "z"}),
    )
    assert outcomes(ended.lineup["checks"]) == {
        "a": ["pass", "fail", "pass"],
        "new": ["not run", "not run", "fail"],
    }
    assert all("It broke" in text for text in (ended.out, ended.markdown, ended.page.text))


def test_benches_show_their_figures():
    ended = lined_up(bench(100), bench(101), bench(300))
    assert [cell["value"] for cell in ended.lineup["figures"][0]["cells"]] == [100, 101, 300]
    assert ended.status == 1
    assert "300  regression" in ended.out


def test_labels_are_told_apart_and_stay_text():
    odd = "<b>[x](y) | `z`\n\x1b[2J"
    ended = lined_up(*(evaluation(x, output=odd, priority=odd) | {"label": odd} for x in "pfp"))
    assert len({run["label"] for run in ended.lineup["runs"]}) == 3
    blocks = MarkdownIt("commonmark").enable("table").parse(ended.markdown)
    kinds = {child.type for block in blocks for child in block.children or []}
    assert kinds == {"text", "code_inline", "strong_open", "strong_close"}
    assert not any("[x]" in each.text for each in ended.page.select("b"))
    assert "\x1b" not in ended.out + ended.markdown + ended.page.text


def test_one_result_and_mixed_kinds_are_refused():
    quiz, run = save("a.json", evaluation("p")), save("b.json", suite())
    for files, said in [([quiz], "at least two"), ([run, quiz, quiz], "of one command")]:
        ended = command("compare", *files)
        assert (ended.status, said in ended.err) == (2, True)
