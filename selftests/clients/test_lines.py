"""The line for each client: in reports, in the exit status, and in what a run costs."""

import json

import pytest
import requests

from chatcheck.base.errors import ChatcheckError
from chatcheck.comparison.checks import compare_suites
from chatcheck.comparison.result import Comparison
from chatcheck.plugin.required import required_features
from chatcheck.reference import running
from chatcheck.reports import pages, terminal
from chatcheck.reports.changes_markdown import comparison_markdown
from selftests.mutation.harness import KEY, ROOT, node, run_suite
from selftests.stub import refused

CLIENTS = ROOT / "tests/contract/test_clients.py"


def run(switch, *arguments):
    with running("large-context", *filter(None, [switch]), api_key=KEY) as server:
        return run_suite(server.url, *arguments)


def verdicts(result):
    return [line.verdict for line in result.clients]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("openai, OpenAI SDK,openai_python", ["OpenAI SDK"]),
        ("LangChain，tools、langchain-openai", ["LangChain", "tools"]),
        ("codex,Codex-CLI,@openai/codex", ["Codex CLI"]),
        ("claude,claude_code,ClaudeCode", ["Claude Code"]),
    ],
)
def test_names_are_taken_as_users_type_them(typed, meant):
    assert required_features([typed]) == meant


def test_an_unknown_name_lists_the_clients():
    with pytest.raises(ChatcheckError, match=r"'cursor'.*Claude Code, Codex CLI"):
        required_features(["cursor"])


@pytest.mark.parametrize(
    ("switch", "arguments", "status", "words"),
    [
        ("", [], 0, "Codex CLI    not tested: Add --chat-require=codex"),
        ("", ["--chat-require=openai,langchain,codex,claude"], 0, "Claude Code  works\n"),
        ("", ["--chat-surface=responses"], 0, "Codex CLI    works\n"),
        ("", ["--chat-surface=messages", "--chat-require=sdk"], 2, "in this run: OpenAI SDK."),
        ("", ["-k", "sdk", "--chat-require=langchain"], 2, "Its checks were not selected"),
        ("role-on-every-chunk", ["--chat-require=langchain"], 0, "OpenAI SDK   breaks"),
        ("role-on-every-chunk", ["--chat-require=openai"], 1, "Required, and breaks: OpenAI SDK."),
        ("clean-refusal-of-a-feature:tools", ["--chat-require=langchain"], 1, "refuses tools"),
        (
            "clean-refusal-of-a-feature:tools",
            ["--chat-surface=responses"],
            2,
            "Codex CLI    breaks: The server refuses tools",
        ),
        ("no-responses-route", ["--chat-require=codex"], 1, "The server has no /v1/responses"),
        ("no-messages-route", ["-k", "sdk"], 0, "breaks: The server has no /v1/messages"),
        ("responses-other-tools-rejected", ["--chat-require=codex"], 1, "Codex CLI    breaks"),
        ("messages-system-role-rejected", ["--chat-require=claude"], 0, "asks again without one"),
        ("messages-event-line-missing", ["--chat-require=claude"], 0, "without streaming"),
    ],
)
def test_a_required_client_decides_the_exit_status(switch, arguments, status, words):
    ended, _, printed = run(switch, CLIENTS, *arguments)
    assert words in printed
    assert ended == status


@pytest.mark.parametrize(
    ("switches", "holds"), [([], "holds 4,096 tokens"), (["hidden-model-list"], "holds fewer")]
)
def test_a_context_too_small_for_the_first_request_breaks_an_agent(switches, holds):
    with running(*switches, api_key=KEY) as server:
        status, result, _ = run_suite(
            server.url, CLIENTS, "-k", "codex_gets", "--chat-require=codex"
        )
    assert (status, result.clients[2].verdict) == (1, "breaks")
    assert result.clients[2].reason.endswith(holds)


def test_claude_codes_prompt_and_cap_must_fit_the_context_together(start_stub):
    def like_vllm(request):
        body = json.loads(request.body or "{}")
        if body.get("max_tokens", 0) > 40_960:
            return refused(400, "max_tokens is too large")
        path = server.url + request.path.removeprefix("/v1")
        reply = requests.request(request.command, path, data=request.body, timeout=20)
        return reply.status_code, reply.content, {"Content-Type": reply.headers["Content-Type"]}

    with running("large-context") as server:
        arguments = [CLIENTS, "-k", "claude_code_gets", "--chat-surface=messages"]
        result = run_suite(start_stub(like_vllm).url, *arguments, CONTEXT_SIZE="40960")[1]
    assert "breaks: Its max_tokens of 32000 is rejected" in result.clients[3].sentence


def test_one_cause_gives_one_finding_to_which_the_line_points():
    owner = "tool_deltas_can_be_joined"
    result = run("tool-index-starts-at-one", CLIENTS, node(owner))[1]
    assert [check.id for check in result.findings] == [owner]
    assert verdicts(result) == ["breaks", "works", "not tested", "not tested"]
    assert result.clients[0].findings == [owner]
    assert "OpenAI SDK" not in result.support()
    card = pages.report_body(result, None).partition('id="clients"')[2].partition("</dl>")[0]
    assert f'<a href="#finding-1">{owner}</a>' in card
    assert all(line.name in card and line.verdict in card for line in result.clients)

    result.clients[0].reason = "<script>\x1b[2J"
    assert "<script>\x1b" not in pages.report_body(result, None)
    assert "\x1b" not in "".join(terminal.summary(result))


def test_a_comparison_shows_the_lines_and_minds_a_required_client():
    old = run("", CLIENTS)[1]
    new = run("role-on-every-chunk", CLIENTS, "--chat-require=openai")[1]
    compare_suites(old, new, found := Comparison(), 0.1)
    assert found.regressions == ["OpenAI SDK"]
    assert "`OpenAI SDK` | `works` | `breaks` |" in comparison_markdown(found)
    assert "LangChain" not in comparison_markdown(found)


def test_the_lines_add_one_request_to_a_chat_run():
    topics = ["tool_calls", "streaming", "text", "template"]
    others = [*(CLIENTS.with_name(f"test_{topic}.py") for topic in topics), "-m", "not slow"]
    without, with_them = (run("", *others, *more)[1].usage for more in ([], [CLIENTS]))
    assert with_them.requests == without.requests + 1
