import pytest
from bs4 import BeautifulSoup

from chatcheck.comparison.result import Change, Comparison
from chatcheck.reports.overview import can_we_ship, features
from chatcheck.reports.pages import report_body
from chatcheck.results import LAYERS, SuiteResult
from selftests.comparison.stored import check, suite

MODEL = check("pack", "pass", subject="model")
EVERY_LAYER = [check(layer, "warn", layer=layer) for layer in LAYERS]
LOST = Comparison(no_longer_exercised=[Change(name="a", old="pass", new="", regression=True)])


@pytest.mark.parametrize(
    ("run", "found", "words"),
    [
        (suite(MODEL, *EVERY_LAYER), Comparison(), "Ready to ship"),
        (suite(*EVERY_LAYER), None, "Passed, as far as tested"),
        (suite(MODEL), None, "Passed, as far as tested"),
        (
            suite(MODEL, *EVERY_LAYER, selection={"deselected": ["a"]}),
            None,
            "Passed, as far as tested",
        ),
        (suite(MODEL, endpoint={"embedded": True}), None, "Only a demo"),
        (suite(MODEL, check("a", "fail")), None, "Do not ship"),
        (suite(MODEL, check("a", "warn"), selection={"strict": True}), None, "Do not ship"),
        (suite(MODEL), LOST, "Do not ship"),
        (suite(MODEL, check("a", "error")), None, "Can't tell"),
        (suite(MODEL), Comparison(problems=["nothing in common"]), "Can't tell"),
        ({"stopped": "Unreachable"}, None, "Can't tell"),
    ],
)
def test_can_we_ship(run, found, words):
    result = SuiteResult.model_validate(run)
    assert can_we_ship(result, found).words == words
    assert words.replace("'", "&#39;") in report_body(result, found)


def test_a_feature_is_as_good_as_its_worst_check():
    outcomes = {
        "tools": ["pass", "fail"],
        "seed": ["pass", "inconclusive"],
        "n": ["unsupported", "skipped"],
        "images": ["skipped"],
    }
    checks = [check(f"{name}_{o}", o, feature=name) for name in outcomes for o in outcomes[name]]
    groups = features(SuiteResult.model_validate(suite(*checks)))
    assert [(group.words, *group.names) for group in groups] == [
        ("broken", "tools"),
        ("works", "seed"),
        ("not supported", "n"),
        ("not seen to work", "images"),
    ]


@pytest.mark.parametrize("section", ["evaluation", "transcript", "bench", "rules", "mine"])
def test_an_attachment_of_another_shape_is_shown_as_json(section):
    run = suite(check("a", "pass", details={section: {"得分": "<b>"}}))
    assert "&#34;得分&#34;: &#34;&lt;b&gt;&#34;" in report_body(SuiteResult(**run), None)


def test_the_first_screen_has_each_cause_in_a_sentence_that_leads_to_its_finding():
    run = suite(
        *(check(f"a{n}", "fail", severity="minor", message=f"Slip {n}") for n in range(11)),
        check("z", "fail", severity="critical", message="`tools` are <lost>", script="curl twice"),
        check("b", "fail", severity="major", message="No call is made", caused_by="z"),
        check("c", "inconclusive", requirement="Calls work", caused_by="z"),
    )
    page = BeautifulSoup(report_body(SuiteResult(**run), None), "html.parser")
    assert page.select_one(".tally").text == "1 critical, 11 minor"
    worst = page.select_one("#causes li")
    sentences = ["tools are <lost>", "No call is made", "Calls work"]
    assert [x.text for x in worst.select("a")] == sentences
    assert len(worst.select("details a")) == 2
    links = page.select("#causes a")
    entries = [page.select_one(link["href"]).parent for link in links]
    assert all(link.text in entry.text for link, entry in zip(links, entries, strict=True))
    assert (len(links), entries[0].select_one(".curl").text) == (14, "curl twice")


def test_only_a_shipped_check_comes_with_markdown_to_hand_on(repository):
    node = f"{repository}/tests/contract/test_framing.py::test_a"
    shipped = check("a", "fail", node=node, message="It broke", shareable=True)
    run = suite(shipped, check("b", "fail", node="mine.py::test_b"))
    page = BeautifulSoup(report_body(SuiteResult(**run), None), "html.parser")
    assert [x.text.partition("\n")[0] for x in page.select(".unprinted pre")] == ["# It broke"]
