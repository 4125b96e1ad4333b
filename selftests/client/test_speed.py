"""Limits and overlap that fit the server. Its times are given, so that no test waits for them."""

import json
import pickle
import threading
from pathlib import Path

import pytest

from chatcheck.api_client.preflight import connect
from chatcheck.api_client.transport import Transport
from chatcheck.settings import Settings, load_settings
from chatcheck.validators import judge_client
from selftests.commands import command
from selftests.mutation.harness import ROOT, run_suite

CASES = [{"input": f"Case {number}", "reference": "Hello"} for number in range(12)]


class Server:
    """The reference endpoint, at the speed that a test sets."""

    def __init__(self, attempt):
        self.start, self.a_token, self.queues = 10.0, 0.25, True
        self.limits, self.cases_at_once = [], 0
        self._attempt, self._cases, self._changed = attempt, 0, threading.Condition()

    def attempt(self, transport, exchange, headers, limits, **how):
        is_a_case = bool(how.get("pooled"))
        if is_a_case:
            self._wait_for_company()
        response = self._attempt(transport, exchange, headers, limits, **how)
        with self._changed:
            self._cases -= is_a_case
        if exchange.method == "POST":
            self.limits.append(limits.seconds)
            made = exchange.usage.completion_tokens if exchange.usage else 0
            exchange.seconds = self.start + self.a_token * made
            is_second_of_the_pair = b'"2. ' in exchange.request_body
            exchange.seconds *= 2 if self.queues and is_second_of_the_pair else 1
        return response

    def _wait_for_company(self):
        with self._changed:
            is_first, seconds = not self.cases_at_once, 1 if self.queues else 10
            self._cases += 1
            self.cases_at_once = max(self.cases_at_once, self._cases)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self.cases_at_once > 1, timeout=seconds * is_first)


@pytest.fixture
def server(serve, monkeypatch):
    server = Server(Transport.attempt)
    server.url = serve().url
    monkeypatch.setattr(Transport, "attempt", lambda *given, **how: server.attempt(*given, **how))
    monkeypatch.setattr(judge_client, "_connections", [])
    return server


def fitted(**settings):
    with connect(load_settings(**settings)) as client:
        return client.settings


def test_a_slow_server_gets_four_times_what_an_ordinary_request_takes(server, capsys):
    with connect(load_settings()) as client:
        needed = client.greeting_seconds + 256 * server.a_token
    assert client.settings.request_timeout == pytest.approx(4 * needed, abs=1)
    assert client.settings.long_seconds == 6 * client.settings.request_timeout
    assert f"a request may take {client.settings.request_timeout:.0f} s" in capsys.readouterr().err
    assert set(server.limits) == {100}


@pytest.mark.parametrize(
    ("start", "a_token", "limit", "requests"),
    [(0.1, 0.001, 30, 1), (1, 0.01, 30, 3), (10, 3, 600, 3)],
)
def test_the_limit_has_a_floor_and_a_ceiling(server, start, a_token, limit, requests):
    server.start, server.a_token = start, a_token
    assert (fitted().request_timeout, len(server.limits)) == (limit, requests)


@pytest.mark.parametrize("seconds", [5, 30, 1000])
def test_a_limit_that_the_user_set_is_kept(server, seconds):
    found = fitted(request_timeout=seconds)
    assert (found.request_timeout, found.long_seconds) == (seconds, 6 * seconds)
    assert server.limits == [seconds]
    assert fitted(long_timeout=seconds).long_seconds == seconds


def test_a_worker_gets_the_limits_and_a_judge_finds_its_own(server):
    found = fitted(judge_base_url=server.url)
    joined = Settings(**pickle.loads(pickle.dumps(dict(found))))
    assert joined.request_timeout == found.request_timeout > 30
    server.a_token = 3
    assert judge_client.judge_client(joined).settings.request_timeout == 600


def scored(*options, cases=CASES):
    Path("cases.json").write_text(json.dumps(cases))
    return command("eval", "cases.json", *options)


@pytest.mark.parametrize("queues", [True, False])
def test_eval_overlaps_only_where_the_server_gains(server, queues):
    server.queues = queues
    assert "12" in scored().out
    assert (server.cases_at_once == 1) is queues


def test_a_concurrency_that_the_user_set_is_kept(server):
    server.queues = False
    scored("--concurrency=4")
    assert (min(server.cases_at_once, 2), len(server.limits)) == (2, 3 + len(CASES))


def test_a_few_cases_go_to_a_slow_server_in_turn(server):
    scored(cases=CASES[:3])
    assert (server.cases_at_once, len(server.limits)) == (1, 3 + 3)


@pytest.mark.parametrize("queues", [True, False])
@pytest.mark.parametrize("name", ["calibrate", "eval"])
def test_the_judge_is_gauged_also_if_only_unclear_answers_need_it(
    server, monkeypatch, name, queues
):
    server.queues = queues
    monkeypatch.setenv("JUDGE_BASE_URL", server.url)
    monkeypatch.delenv("API_BASE_URL")
    unclear = {"reference": "a full refund", "output": "You get all of your money back."}
    rows = [case | unclear | {"label": n % 2} for n, case in enumerate(CASES)]
    Path("rows.json").write_text(json.dumps(rows))
    command(name, "rows.json")
    assert min(server.cases_at_once, 2) == (1 if queues else 2)


@pytest.mark.parametrize("queues", [True, False])
def test_a_pack_overlaps_only_where_the_server_gains(server, queues):
    server.queues = queues
    pack = f"{ROOT}/tests/capability/test_packs.py::test_pack[facts]"
    said = run_suite(server.url, pack, "-v", jobs=8, REQUEST_TIMEOUT="")[2]
    assert "is slow, so a request may take" in said
    assert min(server.cases_at_once, 2) == (1 if queues else 2)
