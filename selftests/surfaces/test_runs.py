"""The choice of a surface, on its way through settings, results and commands."""

import json
from pathlib import Path

import pytest

from chatcheck.api_client.preflight import connect
from chatcheck.base.errors import ChatcheckError
from chatcheck.reference import running
from chatcheck.settings import Settings
from chatcheck.validators.judge_client import ask_judge, judge_client
from selftests.mutation.harness import KEY, node, run_against, run_suite
from selftests.stub import refused

each_surface = pytest.mark.parametrize("surface", ["responses", "messages"])
ANSWERED = node("stream_is_answered")
MESSAGE = {"content": [{"type": "text", "text": "Yes."}], "stop_reason": "end_turn"}


@pytest.mark.parametrize(
    ("address", "surface", "url"),
    [
        ("h:1", "messages", "http://h:1/v1/messages"),
        ("http://h/v1/chat/completions?a=1", "Responses", "http://h/v1/responses?a=1"),
        ("http://h/anthropic/v1/messages/", None, "http://h/anthropic/v1/messages"),
        ("http://h/v1/messages", "chat", "http://h/v1/chat/completions"),
        ("http://h/responses", None, "http://h/responses/v1/chat/completions"),
    ],
)
def test_the_address_and_the_surface_give_the_url(address, surface, url):
    assert Settings(api_base_url=address, api_surface=surface).chat_url == url


def test_a_missing_route_is_no_finding_and_no_pass():
    result = run_against(["no-messages-route"], [ANSWERED], "messages")
    assert (result.exit_status, result.checks) == (2, [])
    assert "there is no messages API" in result.stopped


def test_a_check_that_a_surface_cannot_express_says_why():
    names = ["stream_ends_with_done", "stop_word_ends_the_output", "messages_events_are_named"]
    result = run_against([], [node(name) for name in names], "responses")
    assert {(check.outcome, check.message) for check in result.checks} == {
        ("skipped", "The Responses API has nothing like what this check is about"),
        ("unsupported", "The Responses API has no `stop`"),
        ("skipped", "This check runs with --chat-surface=messages"),
    }


def test_a_chat_run_says_which_other_routes_answer():
    with running("no-responses-route", "messages-version-required", api_key=KEY) as server:
        _, result, printed = run_suite(server.url, ANSWERED, "--html=report.html")
    assert result.endpoint.other_routes == {"responses": "missing", "messages": "answers"}
    for shown in (printed, Path("report.html").read_text("utf-8")):
        assert "/v1/messages answers; test it with --chat-surface=messages" in shown


def test_a_known_entry_holds_on_its_own_surface_only():
    check = node("system_prompt_reaches_the_model")
    with running("responses-instructions-dropped", api_key=KEY) as server:

        def outcome(surface, option):
            result = run_suite(server.url, check, f"--chat-surface={surface}", option)[1]
            return result.checks[0].outcome

        assert outcome("responses", "--chat-write-known=known.yaml") == "fail"
        assert outcome("chat", "--chat-write-known=known.yaml") == "pass"  # and drops nothing
        assert outcome("responses", "--chat-known=known.yaml") == "known"
        known = Path("known.yaml")
        known.write_text(known.read_text().replace("  surface: responses\n", ""))
        assert outcome("responses", "--chat-known=known.yaml") == "fail"


def test_a_baseline_of_another_surface_is_refused_before_any_check():
    with running(api_key=KEY) as server:
        Path("old.json").write_text(
            json.dumps(
                {"format": 1, "kind": "suite"}
                | run_suite(server.url, ANSWERED)[1].model_dump(mode="json")
            )
        )
        options = ["--chat-surface=messages", "--chat-baseline=old.json"]
        status, result, _ = run_suite(server.url, ANSWERED, *options)
    assert (status, result.checks) == (2, [])
    assert "old.json tests the chat surface, and this run the messages surface" in result.stopped


def test_eval_runs_on_each_surface_and_compare_keeps_them_apart(python):
    tool = {"type": "function", "function": {"name": "ping"}}
    loop = {
        "tools": [tool],
        "tool_results": {"ping": "up"},
        "expected_tool_calls": [{"name": "ping"}],
    }
    Path("cases.json").write_text(json.dumps([{"id": "a", "input": "Call ping.", **loop}]))
    commands = {
        "responses": ["eval", "cases.json", "--stream"],
        "messages": ["eval", "cases.json"],
    }
    for surface, command in commands.items():
        run = python("-m", "chatcheck", *command, "--demo", "--surface", surface, "--json", surface)
        assert run.returncode == 0, run.stdout
        assert json.loads(Path(surface).read_bytes())["endpoint"]["surface"] == surface
    run = python("-m", "chatcheck", "compare", *commands)
    assert (run.returncode, "two runs of one surface" in run.stdout) == (2, True)


@each_surface
def test_a_bench_times_and_counts_the_stream(surface):
    from chatcheck.load.bench import run_bench
    from chatcheck.load.objectives import Limits
    from chatcheck.load.workload import Stage, Workload

    with connect(Settings(api_surface=surface), demo=True, banner=False) as client:
        result = run_bench(client, Workload(max_tokens=16), [Stage(requests=2)], Limits())
    [level] = result.levels
    assert (level.errors, level.completion_tokens, level.ttft_ms.count) == (0, 32, 2)


def test_the_judge_can_be_a_server_that_takes_only_anthropics_headers(start_stub):
    def respond(request):
        headers = request.headers["x-api-key"], request.headers["anthropic-version"]
        right = headers == (KEY, "2023-06-01") and "Authorization" not in request.headers
        return (200, MESSAGE) if right else refused(401)

    stub = start_stub(respond)
    settings = Settings(judge_base_url=f"{stub.url}/messages", judge_api_key=KEY, judge_model="m")
    turns = [{"role": "system", "content": "Judge."}, {"role": "user", "content": "Well?"}]
    assert ask_judge(judge_client(settings), turns) == "Yes."
    assert (stub.seen[-1].path, stub.seen[-1].json["system"]) == ("/v1/messages", "Judge.")


def test_an_extra_field_that_cannot_be_sent_stops_the_run():
    settings = Settings(api_surface="responses", api_extra_body={"seed": 1})
    with pytest.raises(ChatcheckError, match="no `seed`"), connect(settings, demo=True):
        pass
