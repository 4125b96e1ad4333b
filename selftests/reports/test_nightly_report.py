"""One run under xdist, with every kind of section, and its page in a browser if there is one."""

import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from chatcheck.reference import running
from chatcheck.settings import Settings
from selftests.comparison.stored import bench, check, compare, evaluation, save, suite

KEY = "sk-not-for-the-report-0123456789"
# The picture's address is the test's own server, which counts requests.
MARKUP = "<script>window.ran=1</script><img src=x.png onerror=window.ran=1>你好"
CHECKS = f"""
import pytest
from chatcheck import Dataset, EvalCase
from chatcheck.outcome import fail, unsupported

MARKUP = {MARKUP!r}

@pytest.mark.server
@pytest.mark.contract
def test_echo(api_client):
    '''The reply is polite. Users leave otherwise.'''
    reply = api_client.chat(MARKUP + " {KEY}", user="on_and_on_" * 100 + "THE_END")
    fail("It was rude", reply, expected="manners", actual=reply.text)

@pytest.mark.server
@pytest.mark.boundary
@pytest.mark.feature("tools")
@pytest.mark.parametrize("text", [MARKUP[:-2]])
def test_tools(text, attach):
    attach("bench", {bench(120)!r})
    unsupported(MARKUP)

@pytest.mark.model
@pytest.mark.capability
def test_talk(check_dataset, attach):
    cases = [EvalCase(id="c", input=MARKUP)]
    check_dataset(Dataset("greetings", cases, scorers=[lambda answer: True]))
    attach("transcript", [{{"role": r, "content": MARKUP}} for r in ("user", "assistant")])
"""
RULES = """
rules:
  - name: no-markup
    condition: "True"
    validator: "'<' not in output"
    error_msg: <b>
    severity: WARNING
  - {name: asleep, condition: "'zzz' in input", validator: "True", error_msg: never}
"""
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]
ROWS, FINDINGS = ".collapsible:visible", "#findings .entry:visible"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "test_mine.py").write_text(CHECKS, "utf-8")
    (folder / "rules.yaml").write_text(RULES)
    save(folder / "baseline.json", suite(check("echo", "pass"), label=MARKUP))
    command = [sys.executable, "-m", "pytest", "-n2", "--html=report.html", "--self-contained-html"]
    command += ["--chat-baseline=baseline.json", "--chat-rules=rules.yaml"]
    command += [f"--chat-label={MARKUP[:-2]}", "--metadata", "branch", MARKUP[:-2]]
    env = {k: v for k, v in os.environ.items() if k.lower() not in Settings.model_fields}
    env |= {"API_KEY": KEY, "INPUT_PRICE": "1", "OUTPUT_PRICE": "2"}
    with running(api_key=KEY) as server:
        command.append(f"--chat-url={server.url}")
        ended = subprocess.run(command, cwd=folder, env=env, capture_output=True)
    assert ended.returncode == 1, ended.stdout
    return folder / "report.html"


@pytest.mark.parametrize(
    ("place", "texts"),
    [
        ("layers", ["contract", "unsupported", "not supported", "tools"]),
        ("findings", ["The reply is polite.", "manners", "HTTP 200", "Bearer $API_KEY", MARKUP]),
        ("changes", ["echo", "regression", "It was rude", MARKUP]),
        ("capability", ["greetings", "100%", MARKUP]),
        ("transcripts", ["assistant", MARKUP]),
        ("performance", ["latency", "120"]),
        ("rules", ["no-markup", "(100%)", "never fired", "asleep", MARKUP]),
        ("run", ["prompt tokens", "$0.000", "parrot"]),
    ],
)
def test_each_section(report, place, texts):
    page = report.read_text("utf-8")
    section = re.search(rf'id="{place}".*?(</section>|<nav>)', page, re.DOTALL)[0]
    assert [text for text in texts if text not in html.unescape(section)] == []
    assert MARKUP not in section


def test_the_key_is_not_in_the_page(report):
    page = report.read_text("utf-8")
    assert "[REDACTED]" in page
    assert KEY not in page


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since a new one costs more than most of them."""
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not program:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=program, args=FLAGS).new_page()
        tab.set_default_timeout(120_000)
        yield tab


@pytest.fixture
def page(tab, report):
    errors = []

    def note(error):
        errors.append(error)

    tab.on("pageerror", note)
    tab.emulate_media(media="null", color_scheme="light")
    tab.goto(report.as_uri())
    yield tab
    tab.remove_listener("pageerror", note)
    assert errors == []


def printed(page):
    """Without white space, since a line may break anywhere."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    read = subprocess.run(["pdftotext", "-raw", "-", "-"], input=page.pdf(), capture_output=True)
    return "".join(read.stdout.decode().split())


def test_the_page_runs_and_fetches_nothing_of_the_texts(tab, report, start_stub):
    server = start_stub(lambda _: (200, report.read_bytes(), {"Content-Type": "text/html"}))
    tab.goto(f"{server.origin}/seen.html")
    assert tab.evaluate("window.ran") is None
    assert tab.locator('img[src="x.png"]').count() == 0
    assert [request.path for request in server.seen] == ["/seen.html"]


def test_the_filter_counts_and_survives_back(page):
    def shown(findings, changes, rows):
        for selector, count in [(FINDINGS, findings), (changed, changes), (ROWS, rows)]:
            expect(page.locator(selector)).to_have_count(count)

    changed, outcome = "#changes tr[data-searchable]:visible", page.locator("[name=outcome]")
    every = page.locator(changed).count()
    shown(2, every, 3)
    page.fill("[name=words]", "RUDE")
    shown(1, 1, 1)
    page.fill("[name=words]", "")
    page.select_option("[name=layer]", "capability")
    shown(1, 0, 1)
    page.select_option("[name=layer]", "")
    outcome.select_option("unsupported")
    shown(0, 0, 1)
    expect(page.locator("nav")).to_contain_text("Findings 0/2")
    expect(page.locator("nav")).to_contain_text("All checks 1/3")

    page.goto("about:blank")
    page.go_back()
    expect(outcome).to_have_value("unsupported")
    shown(0, 0, 1)

    page.click("#causes a >> nth=1")  # to a finding that the filter hides
    expect(page.locator(".entry:has(> #finding-2) dl")).to_be_in_viewport()
    shown(2, every, 3)
    page.go_back()
    expect(outcome).to_have_value("unsupported")
    shown(0, 0, 1)


def test_the_keyboard_starts_at_the_top_and_opens_and_sorts_the_checks(page):
    def tab_to(selector):
        for _ in range(200):
            page.keyboard.press("Tab")
            if page.evaluate("(each) => document.activeElement.matches(each)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    page.keyboard.press("Tab")
    assert page.evaluate("!!document.activeElement.closest('header, #causes')")
    tab_to("[data-column-type=testId]")
    names = page.locator(".col-testId")
    for descending in (False, True):
        page.keyboard.press("Enter")
        expect(names).to_have_text(sorted(names.all_inner_texts(), reverse=descending))
    tab_to(".collapsible")
    for key, logs in [("Enter", 1), ("Space", 0)]:
        page.keyboard.press(key)
        expect(page.locator(".log:visible")).to_have_count(logs)
        expect(page.locator(".collapsible").first).to_be_focused()


def test_the_report_prints_whole(page):
    closed = page.locator("details:not([open])").count()
    text = printed(page)
    assert text.count("whathappened") == 2
    assert "THE_END" in text.partition("curl-")[2].partition("whathappened")[0]
    assert "greetings" in text.partition("Capabilityscores")[2]
    expect(page.locator("details:not([open])")).to_have_count(closed)


def test_a_page_without_a_script_prints_whole(tab):
    old, new = evaluation("ppppp"), evaluation("fffff")
    new["cases"][-1]["output"] = "line\n" * 60 + "THE_END"
    compare(old, new, "--html", "page.html")
    tab.emulate_media(media="null")
    tab.goto(Path("page.html").absolute().as_uri())
    assert "THE_END" in printed(tab)


@pytest.mark.parametrize("scripts", ["'unsafe-inline'", "'none'"])
def test_a_link_to_a_finding_arrives_open(tab, report, start_stub, scripts):
    headers = {"Content-Type": "text/html", "Content-Security-Policy": f"script-src {scripts}"}
    server = start_stub(lambda _: (200, report.read_bytes(), headers))
    tab.goto(f"{server.origin}/report.html#finding-2")
    expect(tab.locator(".entry:has(> #finding-2) dl")).to_be_visible()


def test_dark_mode_is_for_the_screen_alone(page):
    for media, paper in [("screen", "rgb(29, 34, 42)"), ("print", "rgb(255, 255, 255)")]:
        page.emulate_media(media=media, color_scheme="dark")
        for selector in ("#causes", "#results-table"):
            expect(page.locator(selector)).to_have_css("background-color", paper)
