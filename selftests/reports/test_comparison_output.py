from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from chatcheck.base.redaction import register_secret
from selftests.comparison.stored import compare, evaluation

MARKUP = [
    "<script>alert(1)</script>",
    "![x](http://127.0.0.1/x.png) @someone",
    "a | b \\| <i>c</i>",
    "` <b>x</b> `` ```",
    "\n\n# heading\n[red]x[/red]",
    "\x1b[2J\u202e\ud800",
]


def outputs(answer):
    new = evaluation("f")
    new["cases"][0] |= {"output": answer, "reasons": [answer]}
    new["label"] = answer
    ended = compare(evaluation("p"), new, "--markdown", "out.md", "--html", "out.html")
    return ended.out, Path("out.md").read_text("utf-8"), Path("out.html").read_text("utf-8")


@pytest.mark.parametrize("answer", MARKUP, ids=ascii)
def test_an_answer_stays_text(answer):
    terminal, markdown, page = outputs(f"答案{answer}")
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    inline = [child for block in blocks for child in block.children or []]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert [child.type for child in inline if "答案" in child.content] == ["code_inline"] * 3
    assert not any("@" in child.content for child in inline if child.type == "text")
    assert not any(tag in page for tag in ("<script", "<i>c", "<b>x"))
    for text in (terminal, markdown, page):
        assert "答案" in text
        assert not {"\x1b", "\u202e"} & set(text)


def test_a_key_is_in_no_output():
    register_secret("sk-very-secret-value")
    for text in outputs("It is sk-very-secret-value"):
        assert "It is [REDACTED]" in text
        assert "very-secret" not in text


def test_long_lists_are_cut_short_and_say_so():
    ended = compare(evaluation("p" * 500), evaluation("f" * 500), "--markdown", "out.md")
    assert "and 460 more" in ended.out
    assert "and 480 more" in Path("out.md").read_text("utf-8")
    assert len(ended.found["newly_failing"]) == 500


@pytest.mark.parametrize("filler", ["The parcel is on its way. ", "包裹正在路上，请稍候。"])
@pytest.mark.parametrize("opening", ["", "Well. "])
def test_a_difference_in_the_middle_of_long_answers_is_marked_and_in_view(filler, opening):
    half = filler * (2000 // len(filler))
    old = evaluation("p", output=f"{half} Pay SEVEN now. {half}")
    new = evaluation("f", output=f"{opening}{half} Pay THIRTY now. {half}")
    ended = compare(old, new, "--markdown", "out.md", "--html", "out.html")
    for text in (ended.out, Path("out.md").read_text("utf-8")):
        assert ("SEVEN" in text, "THIRTY" in text) == (True, True)
    marks = BeautifulSoup(Path("out.html").read_text("utf-8"), "html.parser").select("mark")
    assert [x for mark in marks for x in mark.text.split()] == ["SEVEN", *opening.split(), "THIRTY"]


def test_only_what_changed_is_shown():
    old, new = (evaluation("ppp", priority="P1", cut_off=cut) for cut in (False, True))
    changes = [line.strip() for line in compare(old, new).out.splitlines() if " -> " in line]
    assert changes == ["replies cut off: 0% -> 100%", "shift:     replies cut off: 0% -> 100%"]


def test_the_page_has_its_date_its_files_and_the_earlier_turns():
    history = [{"role": "user", "content": "My order is 60417"}]
    compare(*(evaluation(each, history=history) for each in "pf"), "--html", "out.html")
    page = BeautifulSoup(Path("out.html").read_text("utf-8"), "html.parser")
    assert page.select_one(".earlier .said").text == "My order is 60417"
    assert all(text in page.header.text for text in ("old.json", "new.json", "UTC"))
