"""One run under xdist, with every kind of section, and its page in a browser if there is one."""

import html
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from chatcheck.reference import running
from chatcheck.settings import Settings
from selftests.comparison.stored import bench, check, save, suite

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
    reply = api_client.chat(MARKUP + " {KEY}")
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
INSPECT = """<script>
const shown = (selector) =>
  [...document.querySelectorAll(selector)].filter((each) => !each.hidden).length;
const counts = () => [shown("#findings .entry"), shown(".results-table-row")];
const filtered = (name, value) => {
  const form = document.getElementById("filter");
  form.reset();
  form.elements[name].value = value;
  form.dispatchEvent(new Event("input"));
  return counts();
};
addEventListener("load", () => {
  document.body.dataset.seen = JSON.stringify({
    ran: window.ran ?? 0,
    pictures: shown('img[src="x.png"]'),
    all: counts(),
    words: filtered("words", "RUDE"),
    outcome: filtered("outcome", "unsupported"),
    layer: filtered("layer", "capability"),
  });
});
</script>"""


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


def test_in_a_browser(report, start_stub):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not browser:
        pytest.skip("Chromium is not installed")
    inspected = (report.read_text("utf-8") + INSPECT).encode()
    server = start_stub(lambda _: (200, inspected, {"Content-Type": "text/html"}))
    command = [browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-quic"]
    command += ["--no-first-run", "--disable-background-networking", "--disable-sync"]
    command += ["--disable-component-update", f"--user-data-dir={report.parent / 'profile'}"]
    command += ["--dump-dom", f"{server.origin}/seen.html"]
    page = subprocess.run(command, capture_output=True, timeout=120).stdout.decode()
    requested = [request.path for request in server.seen]
    seen = json.loads(html.unescape(re.search('data-seen="(.*?)"', page)[1]))
    assert requested == ["/seen.html"]
    assert seen == {
        "ran": 0,
        "pictures": 0,
        "all": [2, 3],
        "words": [1, 1],
        "outcome": [0, 1],
        "layer": [1, 1],
    }
