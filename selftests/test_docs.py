"""The manual's programs run against the reference endpoint, and its links and lists are whole."""

import re
from pathlib import Path

import pytest

from chatcheck.cli import COMMANDS
from chatcheck.plugin import options
from selftests.manual import BLOCK, pages_in, run_page, steps, text_of

ROOT = Path(__file__).resolve().parents[1]
PAGES = pages_in(ROOT)
CHINESE = [page for page in PAGES if page.name.endswith(".zh.md")]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


@each([page for page in PAGES if any(steps(page)) and page not in CHINESE])
def test_the_examples_run(page, serve, python):
    serve()
    run_page(page, ROOT / "examples", python, serve)


def commands(page):
    blocks = [code for kind, code in BLOCK.findall(text_of(page)) if kind in ("sh", "console")]
    return re.sub(r" +# (?!exits).*", "", "".join(blocks)).splitlines()


@each(CHINESE)
def test_a_chinese_page_has_the_commands_of_the_english_one(page):
    assert commands(page) == commands(page.with_name(page.name.replace(".zh", "")))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"\]\(.*?\)|[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@each(PAGES)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_index_links_every_page():
    index = ROOT / "docs/README.md"
    pages = {page.relative_to(index.parent).as_posix() for page in index.parent.rglob("*.md")}
    assert pages - set(re.findall(r"\]\(([^)#]*)", text_of(index))) == {index.name}


def test_every_command_and_option_is_documented():
    manual = "".join(map(text_of, PAGES))
    names = re.findall(r'"(--chat-[a-z-]+)"', text_of(Path(options.__file__)))
    names += [f"chatcheck {command}" for command in COMMANDS]
    assert [name for name in names if name not in manual] == []


def test_the_catalogue_is_up_to_date(python):
    run = python(ROOT / "scripts/catalogue.py", "--check")
    assert run.returncode == 0, run.stdout
