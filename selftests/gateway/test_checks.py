"""The real checks, through a small proxy. A search gets only the values that a test names."""

import json
import socket
import time
from urllib.parse import urlsplit

import pytest

from chatcheck.api_client import transport
from chatcheck.gateway import cases, search, upstream
from chatcheck.outcome import Outcome
from chatcheck.reports.handover import finding_markdown
from selftests.gateway.proxy import CLIENT_KEY, UPSTREAM_KEY, Proxy, Refusal
from selftests.mutation.harness import ROOT, run_suite

CHECKS = ROOT / "tests" / "gateway"
BOTH_WAYS = [CHECKS / "test_way_in.py", CHECKS / "test_way_out.py"]
IN_TROUBLE = [CHECKS / "test_keys.py", CHECKS / "test_upstream_in_trouble.py"]
ALL = []


@pytest.fixture
def port():
    """A connection that we close first lingers, so no other test is given this port."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()),
    ):
        listener.accept()[0].close()
        return listener.getsockname()[1]


@pytest.fixture
def only(monkeypatch):
    def keep(*names):
        def few(*route):
            ALL[:] = ALL or cases.ingredients(*route)  # to read them is slow
            return [[x for x in each if x.name in names] for each in ALL]

        monkeypatch.setattr(search, "ingredients", few)
        monkeypatch.setattr(search, "LEAST_EXCHANGES", 0)

    return keep


@pytest.fixture
def through(port):
    def run(arguments, *faults, **edits):
        with Proxy(port, *faults, **edits) as proxy:
            return run_suite(proxy.url, f"--chat-upstream={port}", *arguments, API_KEY=CLIENT_KEY)

    return run


def findings(result):
    return {check.id: check.message for check in result.checks if check.outcome != Outcome.PASS}


def test_a_sound_gateway_has_no_finding_in_a_thousand_exchanges(through):
    def configured(body):
        body["model"] = "the-real-name"
        body.setdefault("top_k", 20)
        body["messages"].insert(0, {"role": "system", "content": "Be brief. You work for Acme."})

    status, result, output = through([CHECKS], inward=configured)
    assert (status, findings(result)) == (0, {})
    assert int(result.checks[0].details["compared"].split()[0].replace(",", "")) >= 1000
    assert result.checks[-1].id == "upstream_error_reaches_the_client[429]"
    for said in ("was NOT tested", "to the-real-name", "You work for Acme", "the fields top_k"):
        assert output.count(said) == 1


def test_each_law_names_its_fault_once_with_both_ends(through, only):
    only(
        *("an empty tool result", "a system message", "two results in reverse order"),
        *("a strict schema as zod writes it", "temperature 0", "forty tools", "a thought"),
        *("three calls in the reply", "cached and thought tokens"),
    )

    def inward(body):
        if len(body.get("tools", [])) > 30:
            raise Refusal(400)
        body["messages"] = [x for x in body["messages"] if x["role"] != "tool" or x["content"]]
        for message in body["messages"]:
            message.pop("reasoning_content", None)
        for tool in body.get("tools", []):
            tool["function"].pop("strict", None)
        if not body.get("temperature"):
            body.pop("temperature", None)

    def outward(piece):
        piece = piece.replace(b'"cached_tokens":701', b'"cached_tokens":0')
        piece = piece.replace("想".encode(), b"?").replace("鸡".encode(), b"?")
        return b"" if piece.startswith(b"data: [DONE]") else piece

    status, result, output = through(BOTH_WAYS, inward=inward, outward=outward)
    assert status == 1
    assert findings(result) == {
        "valid_requests_pass_the_gateway": (
            "The gateway refuses a valid request: HTTP 400, with forty tools"
        ),
        "messages_reach_the_upstream": "A tool result is lost, with an empty tool result",
        "tools_reach_the_upstream": (
            "`strict` of a tool is lost, with a strict schema as zod writes it"
        ),
        "fields_reach_the_upstream": "`temperature` is lost, with temperature 0",
        "reply_returns_to_the_upstream[plain]": "A thought is lost, when a reply is sent back",
        "reply_returns_to_the_upstream[stream]": "A thought is lost, when a reply is sent back",
        "answers_come_back": "The thought is changed, with a thought",
        "calls_come_back": "A call's arguments are changed, with three calls in the reply",
        "usage_comes_back": "The count cached_tokens is lost, with cached and thought tokens",
        "replies_keep_their_form": "A stream closes without `data: [DONE]`, in a stream",
    }
    ends = result.checks[1].proof
    sent, arrived = (json.loads(end.request.partition("\n")[2]) for end in ends)
    assert [message["role"] for message in sent["messages"]] == ["user", "assistant", "tool"]
    assert [message["role"] for message in arrived["messages"]] == ["user", "assistant"]
    assert "tools" not in sent
    assert UPSTREAM_KEY not in output + result.model_dump_json()


@pytest.mark.parametrize("harmed", ["two fields", "a result", "a text"])
def test_only_the_clients_end_is_reproduced_or_handed_on(through, only, harmed):
    only("temperature 0", "seed 0", "an empty tool result", "a system message")

    def inward(body):
        messages = body["messages"]
        if harmed == "two fields":
            body.pop("temperature", None)
            body.pop("seed", None)
        elif harmed == "a result":
            messages[:] = [x for x in messages if x["role"] != "tool"]
        if harmed == "a text" and messages[0]["role"] == "system":
            messages[0]["content"] += " Acme's floor price is 7."
        else:
            messages.insert(0, {"role": "system", "content": "You work for Acme."})

    _, result, output = through([CHECKS / "test_way_in.py"], inward=inward)
    page = finding_markdown(result, result.findings[0])
    assert "Acme" not in page
    assert page.count("curl ") == 1
    assert page.count("'out': None") == {"two fields": 2, "a result": 1, "a text": 0}[harmed]
    assert any("arrived:" in line and "Acme" in line for line in output.splitlines())


def test_a_request_that_is_sent_twice_is_found(through, only):
    only()
    _, result, _ = through([*BOTH_WAYS, "-k", "pass_the_gateway"], "asks twice")
    assert list(findings(result).values()) == ["A request arrives more than once"]


def test_a_gateway_that_goes_down_keeps_its_findings(port, only):
    only("temperature 0", "forty tools", "seed 0", "an answer")

    def inward(body):
        body.pop("temperature", None)
        if body.get("seed") == 0:
            proxy.__exit__()
            raise OSError

    with Proxy(port, inward=inward) as proxy:
        arguments = f"--chat-upstream={port}", *BOTH_WAYS
        status, result, _ = run_suite(proxy.url, *arguments, API_KEY=CLIENT_KEY)
    failed = [check.message for check in result.checks if check.outcome is Outcome.FAIL]
    assert failed == [
        "The gateway goes down, with seed 0",
        "`temperature` is lost, with temperature 0",
    ]
    assert (status, result.counts()[Outcome.PASS]) == (1, 0)


def test_the_model_must_arrive_under_one_name(through, only):
    only("a reasoning_effort, and tools")

    def inward(body):
        body["model"] = "short" if "reasoning_effort" in body else "long/short"

    _, result, _ = through([*BOTH_WAYS, "-k", "fields"], inward=inward)
    assert result.findings[0].cause.startswith("`model` arrives under another name than usual")


def test_the_requests_of_other_checks_are_compared_too(through, only, tmp_path, monkeypatch):
    def after_a_pause(*arguments, **options):  # as on a busy machine
        time.sleep(0.1)
        return adapter(*arguments, **options)

    only()
    adapter = transport._Adapter
    monkeypatch.setattr(transport, "_Adapter", after_a_pause)
    (own := tmp_path / "test_mine.py").write_text(
        "def test_mine(api_client):\n    api_client.chat('Hi', min_p=0.1, top_k=3)\n"
    )
    _, result, _ = through([own, *BOTH_WAYS], inward=lambda body: body.pop("min_p", None))
    assert findings(result) == {"fields_reach_the_upstream": "`min_p` is lost"}
    assert "top_k" not in result.findings[0].proof[0].request


def test_each_fault_in_trouble_is_found(through):
    faults = ["forwards the key", "shows its key", "ends a broken stream", "swallows errors"]
    faults += ["loses Retry-After", "400 as 502", "never hangs up"]
    _, result, output = through(IN_TROUBLE, *faults)
    assert {check.outcome for check in result.findings} == {Outcome.FAIL}
    assert findings(result) == {
        "client_key_stays_at_the_gateway": (
            "The client's key reaches the upstream, in x-original-auth"
        ),
        "upstream_key_stays_at_the_gateway": "The upstream's key reaches the client, in x-debug",
        "broken_reply_is_not_passed_as_whole": (
            "A broken reply ends with no error, when the upstream sends an error event, or opens a"
            " stream with an error event; A broken reply reaches the client as a whole one, when"
            " the upstream resets in mid-stream, or resets before its first event, or resets"
            " within a call"
        ),
        "upstream_is_released_when_the_client_leaves": (
            "The upstream's stream stays open after the client has left"
        ),
        "upstream_error_reaches_the_client[400]": "The upstream's 400 comes back as HTTP 502",
        "upstream_error_reaches_the_client[429]": "Retry-After is lost",
    }
    assert UPSTREAM_KEY not in output + result.model_dump_json()
    assert CLIENT_KEY not in output + result.model_dump_json()


def test_a_retry_that_repeats_text_is_found(through):
    _, result, _ = through([*IN_TROUBLE, "-k", "retry"], "retries in mid-stream")
    assert list(findings(result).values()) == ["A retry repeats text that was delivered"]


def test_with_no_gateway_the_upstream_checks_the_key_and_the_model_is_not_tested(port):
    checks = ["infrastructure/test_auth.py", "infrastructure/test_routes.py"]
    checks += ["capability/test_leaks.py", "gateway/test_keys.py"]
    url, paths = f"http://127.0.0.1:{port}/v1", [ROOT / "tests" / each for each in checks]
    status, result, _ = run_suite(url, f"--chat-upstream={port}", *paths)
    assert (status, result.findings, result.verdict("model")) == (0, [], "untested")


@pytest.mark.parametrize("surface", ["responses", "messages"])
def test_with_no_gateway_the_values_of_other_apis_give_no_finding(port, monkeypatch, surface):
    def native(*route):
        groups = cases.ingredients(*route)
        return [[x for x in each if len({*x.client} & {*x.upstream}) < 3] for each in groups]

    monkeypatch.setattr(search, "ingredients", native)
    monkeypatch.setattr(search, "LEAST_EXCHANGES", 0)
    options = f"--chat-upstream={port}", f"--chat-surface={surface}"
    status, result, _ = run_suite(f"http://127.0.0.1:{port}/v1", *options, *BOTH_WAYS)
    assert (status, findings(result)) == (0, {})


def test_without_the_option_the_checks_are_deselected(serve):
    _, result, _ = run_suite(serve().url, CHECKS)
    assert (result.checks, result.usage.requests) == ([], 2)


def test_a_gateway_that_asks_another_server_stops_the_run(serve, port):
    status, result, _ = run_suite(serve().url, f"--chat-upstream={port}", CHECKS)
    assert status == 2
    assert f"no request arrives. chatcheck listens at http://127.0.0.1:{port}/v1" in result.stopped


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--chat-upstream=http://x"], "takes a PORT"),
        (["--chat-upstream=0"], "takes a PORT"),
        (["--chat-upstream=0.0.0.0:8199"], "Set UPSTREAM_API_KEY"),
        (["--chat-upstream=8199", "--chat-demo"], "Set API_BASE_URL"),
    ],
)
def test_a_wrong_option_is_explained_and_nothing_is_sent(serve, monkeypatch, arguments, words):
    monkeypatch.setattr(upstream, "Server", None)  # nothing listens, even if a guard is broken
    status, result, _ = run_suite(serve().url, *arguments, CHECKS)
    assert (status, result.usage.requests or 0) == (2, 0)
    assert words in result.stopped


def test_a_port_that_is_taken_stops_the_run(serve):
    url = serve().url
    status, result, _ = run_suite(url, f"--chat-upstream={urlsplit(url).port}", CHECKS)
    assert status == 2
    assert "cannot listen on 127.0.0.1" in result.stopped


def test_the_upstream_demands_its_key_if_one_is_set(through, monkeypatch):
    monkeypatch.setenv("UPSTREAM_API_KEY", "sk-another-0123456789")
    status, result, _ = through([CHECKS])
    assert status == 2
    assert "must send UPSTREAM_API_KEY" in result.stopped
