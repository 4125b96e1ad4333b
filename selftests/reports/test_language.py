"""The catalogue, the choice of language, and what must not change with it."""

import json
import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest

from chatcheck.base import language
from chatcheck.base.errors import ChatcheckError
from chatcheck.base.language import PLACEHOLDER, STORED, speaking, translated
from chatcheck.base.terminal import cells_wide
from chatcheck.settings import load_language
from selftests.commands import command

CHINESE = re.compile("[\u4e00-\u9fff]")


def test_every_text_has_a_translation_with_its_placeholders(python, repository):
    run = python(repository / "scripts/translations.py", "--check")
    if run.returncode:
        pytest.fail(run.stdout, pytrace=False)


def test_every_stored_sentence_is_found_again_with_its_values():
    wrong = {}
    with speaking("zh"):
        for text, translation in language._catalogue("zh", STORED).items():
            english, chinese = (PLACEHOLDER.sub(r"<\1>", each) for each in (text, translation))
            is_glue = language._letters(PLACEHOLDER.sub("", text)) <= len("and") and "{" in text
            if not is_glue and translated(english) != chinese:
                wrong[text] = translated(english)
    assert wrong == {}


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        (
            "n is ignored in a plain reply; Chunks come after [DONE]\nSet API_KEY. Leave out -n.",
            "n 被忽略（非流式）；[DONE] 之后仍有数据块\n请设置 API_KEY。请去掉 -n。",
        ),
        (
            "Blocked by another finding: The stop string is delivered in a stream",
            "受另一问题阻碍：停止字符串出现在输出中（流式）",
        ),
        (
            "A stream loses text, with text and then a call and two choices, or with forty tools",
            "流式回复丢失了文本，条件：先文本后调用和两个候选，或四十个工具",
        ),
        (
            "A valid request with n fails: HTTP 500; Malformed JSON: HTTP 500",
            "带 n 的合法请求失败：HTTP 500；格式错误的 JSON：HTTP 500",
        ),
        ("input_tokens doesn't grow with the prompt", "input_tokens 不随提示词增长"),
        (
            "Set API_KEY. vLLM hides them with --exclude-tools-when-tool-choice-none.",
            "请设置 API_KEY。vLLM 可用 --exclude-tools-when-tool-choice-none 隐藏工具。",
        ),
        (
            "The server refuses images (HTTP 400: The answer is empty or 'a'.)",
            "服务端拒绝图片（HTTP 400：The answer is empty or 'a'.）",
        ),
        (
            'refuses: "No. Set API_KEY; the reply is empty"; the reply is empty',
            '拒绝了："No. Set API_KEY; the reply is empty"；回复为空',
        ),
        ("my cases.csv: row 3: the input is empty", "my cases.csv：第 3 行：输入为空"),
    ],
)
def test_a_message_is_translated_through_its_parts_and_what_it_quotes_is_not(english, chinese):
    with speaking("zh"):
        assert translated(english) == chinese


@pytest.mark.parametrize(
    "text",
    [
        "My old key is lost",
        "3 or 4",
        "cats and dogs",
        "20% of the 20 students is 4",
        "For the first 40 hours, Eliza earns 400",
        "The update takes: 100 minutes * 0.4",
        "Of that, there are 24 liters - 10 liters",
        "with 1 in 2 of 3 or x y " * 40,
        '" ' * 50_000,
    ],
    ids=lambda text: text[:20],
)
def test_what_only_looks_like_a_message_stays(text):
    with speaking("zh"):
        assert translated(text) == text


def test_a_new_message_is_found_without_a_mark(repository):
    script = runpy.run_path(str(repository / "scripts/translations.py"))
    source = """
def check():
    "No message here."
    re.compile("nor is this")
    fail(f"A {kind} is {'cut' if x else 'lost'} {mode(reply)}; raise {name!r}.")
"""
    found = [text for text, _values in script["messages_in"](source)]
    assert sorted(set(found)) == ["A {0} is cut", "A {0} is lost", "raise {0}"]


def test_a_reason_within_a_stored_sentence_is_translated_and_other_text_is_not():
    sentence = "up to 8 requests at once, until a request failed (HTTP 429 {x})"
    with speaking("zh"):
        assert translated(sentence) == "最多同时发送 8 个请求，直到有请求失败（HTTP 429 {x}）"
        assert translated("My own {check}.") == "My own {check}."
    assert translated(sentence) == sentence


@pytest.fixture
def no_locale(monkeypatch):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(language, "_windows_display_locale", str)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("", "en"),
        ("LANG=zh_CN.UTF-8", "zh"),
        ("LANG=zh_TW", "zh"),
        ("LANG=de_DE.UTF-8", "en"),
        ("LANG=zh_CN LC_MESSAGES=en_US", "en"),
        ("LC_MESSAGES=en_US LC_ALL=zh_CN.GBK", "zh"),
        ("LANG=zh_CN LC_ALL=", "zh"),
        ("LANG=en_US LANGUAGE=de:zh_CN:en", "zh"),
        ("LANG=zh_CN LANGUAGE=en_GB:zh", "en"),
        ("LC_ALL=C LANGUAGE=zh_CN", "en"),
        ("LANG=zh_CN CHATCHECK_LANG=en", "en"),
        ("LC_ALL=C CHATCHECK_LANG=ZH-cn", "zh"),
        ("LANG=zh_CN CHATCHECK_LANG=", "zh"),
    ],
)
def test_the_language_follows_the_locale(no_locale, monkeypatch, variables, expected):
    for variable in variables.split():
        monkeypatch.setenv(*variable.split("="))
    assert load_language() == expected


def test_windows_has_its_display_language_unless_a_variable_is_set(no_locale, monkeypatch):
    monkeypatch.setattr(language, "_windows_display_locale", lambda: "zh_CN")
    assert load_language() == "zh"
    monkeypatch.setenv("LANG", "en_US.UTF-8")
    assert load_language() == "en"


def test_the_language_is_found_like_any_setting(monkeypatch):
    Path("config").mkdir()
    Path("config/settings.yaml").write_text("chatcheck_lang: zh")
    assert load_language() == "zh"
    Path(".env").write_text("CHATCHECK_LANG=en\nREQUEST_TIMEOUT=bad")
    assert load_language() == "en"
    monkeypatch.setenv("CHATCHECK_LANG", "cn")
    with pytest.raises(ChatcheckError, match="CHATCHECK_LANG: should be en or zh"):
        load_language()


def test_a_run_speaks_chinese_and_stores_english(python, serve):
    serve("done-missing")
    Path(".env").write_text("CHATCHECK_LANG=zh")
    files = ["--chat-json=r.json", "--junitxml=r.xml", "--chat-write-known=known.yaml"]
    checks = ["tests/contract/test_framing.py", "-k", "done"]
    run = python("-m", "chatcheck", "run", *checks, *files, "--html=r.html")
    assert run.returncode == 1, run.stdout
    page, requirement = Path("r.html").read_text("utf-8"), "只出现一次，并且在最后。"
    assert all(text in run.stdout for text in (requirement, "服务端：失败", "我的客户端能用吗？"))
    assert all(text in page for text in (requirement, "不要上线", 'lang = "zh-CN"'))
    assert '<option value="fail">失败' in page
    assert all("流结束时没有" in text for text in (run.stdout, page))
    header, row = re.search("^(层级.*)\n(.*)", run.stdout, re.MULTILINE).groups()
    assert cells_wide(header) == cells_wide(row) > len(header)
    check = json.loads(Path("r.json").read_text("utf-8"))["checks"][0]
    assert check["requirement"] == "`data: [DONE]` comes once, and last."
    with speaking("zh"):
        shown = [translated(check["requirement"]), "要求", "未测试", "没有选中"]
    for name in ("r.json", "r.xml", "known.yaml"):
        assert [text for text in shown if text in Path(name).read_text("utf-8")] == []


def test_an_evaluation_speaks_chinese_and_stores_english(monkeypatch):
    case = {"id": "a", "input": "1+1", "reference": "2", "output": "3", "priority": "P0"}
    Path("cases.json").write_text(json.dumps([case]))
    monkeypatch.setenv("CHATCHECK_LANG", "zh")
    files = ["--json=r.json", "--junit=r.xml", "--html=r.html"]
    ended = command("eval", "cases.json", "--scorer=exact", "--must-pass=priority=P0", *files)
    verdict = "门禁未通过：priority=P0 必须全部通过，但 1 个用例中有 1 个未通过：a；通过率 0% 低于"
    assert ended.status == 1
    assert verdict in ended.out
    assert verdict in Path("r.html").read_text("utf-8")
    assert not CHINESE.search(Path("r.json").read_text("utf-8") + Path("r.xml").read_text("utf-8"))


def test_a_comparison_speaks_chinese_and_stores_english(monkeypatch):
    monkeypatch.setenv("CHATCHECK_LANG", "zh")
    for name, answer in [("old", "2"), ("new", "3")]:
        Path("cases.csv").write_text(f"input,reference,output\n1+1,2,{answer}")
        command("eval", "cases.csv", f"--json={name}.json")
    ended = command("compare", "old.json", "new.json", "--json=r.json")
    assert "门禁: 通过 -> 未通过" in ended.out
    assert "1 个用例中，1 个变差，0 个变好；可能是偶然（p = 0.5）" in ended.out
    assert not CHINESE.search(Path("r.json").read_text("utf-8"))


def test_a_replay_speaks_chinese_and_stores_english(serve, monkeypatch):
    serve("done-missing")
    Path("log.jsonl").write_text(
        '{"stream": true, "messages": [{"role": "user", "content": "Hi"}]}'
    )
    monkeypatch.setenv("CHATCHECK_LANG", "zh")
    ended = command("replay", "log.jsonl", "--json=r.json", "--junit=r.xml", "--html=r.html")
    for text in ["这个请求里已经没有日志的原文。", "日志里有 1 条请求，发送了 1 条。"]:
        assert text in ended.out
        assert text in Path("r.html").read_text("utf-8")
        assert text not in Path("r.json").read_text("utf-8") + Path("r.xml").read_text("utf-8")
    assert command("promote", "r.json").out.startswith("baseline.json 现在是：")


def test_english_reads_no_catalogue(python):
    code = "import sys, chatcheck.reports.terminal as t; t.summary(t.SuiteResult())"
    assert python("-c", f"{code}; print('polib' in sys.modules)").stdout == "False\n"


@pytest.mark.parametrize("options", [[], ["-n1"]])
def test_a_users_failing_test_is_shown_under_its_own_path(python, options):
    Path("mine").mkdir()
    Path("mine/test_own.py").write_text("def test_sum():\n    assert 1 + 1 == 3\n")
    run = python("-m", "chatcheck", "run", "mine/test_own.py", "--junitxml=r.xml", *options)
    assert "\nFAILED mine/test_own.py::test_sum" in run.stdout
    assert "\nFAIL mine/test_own.py::test_sum" in run.stdout
    assert options or "\nmine/test_own.py F" in run.stdout
    assert ElementTree.parse("r.xml").find(".//testcase").get("classname") == "mine.test_own"
