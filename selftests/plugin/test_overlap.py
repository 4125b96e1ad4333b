"""`--chat-jobs` changes how long a run takes, and nothing else."""

import json
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from chatcheck.overlap import gauge
from chatcheck.reference import running, seams
from chatcheck.reference.call import ApiError
from chatcheck.reference.switches.shared import count
from selftests.mutation.harness import KEY, ROOT, run_suite

FILES = ["caps", "stop", "sampling", "structured_output", "requests"]
SOME = [
    ROOT / "tests/infrastructure/test_availability.py",
    *(ROOT / f"tests/contract/test_{name}.py" for name in FILES),
    "-m",
    "not slow",
]
GAUGED = 15  # requests of the preflight and the gauge


class Watched:
    """The reference endpoint, noting each job and how many ran beside it."""

    def __init__(self, server, hook):
        self.server, self.hook = server, hook
        self.jobs, self.running, self.lock = [], set(), threading.Lock()
        server._site.hooks.setdefault(seams.JOB, []).insert(0, self.see)

    def see(self, job, call):
        with self.lock:
            self.running.add(call)
            self.jobs.append(call)
            for each in self.running:
                each.notes["crowd"] = max(each.notes.get("crowd", 0), len(self.running))
        try:
            self.hook(self, job, call)
            call.wait(0.02)
        finally:
            with self.lock:
                self.running.discard(call)

    @property
    def most_at_once(self):
        return max(call.notes["crowd"] for call in self.jobs)


@pytest.fixture(autouse=True)
def any_gain_will_do(monkeypatch):
    """A busy machine would make the gauge's timing a matter of luck."""
    monkeypatch.setattr(gauge, "_LEAST_GAIN", 0)


def run(*switches, hook=lambda *_: None, checks=SOME, jobs=8):
    def greet_slowly(watched, job, call):
        call.wait(0.11 * (len(watched.jobs) <= 4))
        hook(watched, job, call)

    with running(*switches, api_key=KEY) as server:
        watched = Watched(server, greet_slowly)
        result = run_suite(server.url, *checks, jobs=jobs)[1]
    return result, watched


def outcomes(result):
    return {check.id: (check.outcome, check.cause) for check in result.checks}


def failures(result):
    return {check.id: check.message for check in result.checks if check.outcome == "fail"}


@pytest.fixture(scope="module")
def serial():
    result, watched = run(jobs=1)
    assert watched.most_at_once == 1
    return outcomes(result), len(watched.jobs)


def test_requests_overlap_and_outcomes_stay(serial):
    full_house = threading.Event()

    def wait_for_company(watched, job, call):
        """On a busy machine, a quick reply would end before the fourth request began."""
        if len(watched.running) == 4:
            full_house.set()
        if len(watched.jobs) > GAUGED:
            full_house.wait(3)

    result, watched = run(hook=wait_for_company, jobs=4)
    assert (watched.most_at_once, result.overlap) == (4, "up to 4 requests at once")
    assert outcomes(result) == serial[0]
    assert result.usage.requests >= len(watched.jobs)
    assert len(watched.jobs) < serial[1] + GAUGED


def test_faults_are_found_alike():
    faults = ["stop-ignored:stream", "length-reported-as-stop", "created-in-milliseconds"]
    assert outcomes(found := run(*faults)[0]) == outcomes(run(*faults, jobs=1)[0])
    assert failures(found)


def test_answers_that_vary_in_a_batch_are_asked_for_again_alone(serial):
    def vary(watched, job, call):
        call.wait(0.02)
        if len(watched.jobs) > GAUGED and call.notes["crowd"] > 1:
            job.sampling.temperature = 1.5

    result, watched = run(hook=vary)
    assert watched.most_at_once > 1
    assert outcomes(result) == serial[0]


def test_a_frozen_sampler_is_not_hidden_by_noise_in_a_batch():
    def freeze(watched, job, call):
        call.wait(0.02)
        job.sampling.seed = 1 if call.notes["crowd"] == 1 else len(watched.jobs)

    assert "sampling_varies" in failures(run(hook=freeze)[0])


@pytest.mark.parametrize(
    "refusal",
    [(429, "Too many requests"), (503, "Busy"), (500, "Context size has been exceeded.")],
    ids=str,
)
def test_a_server_that_turns_a_crowd_away_gets_no_finding(serial, refusal):
    def limit(watched, job, call):
        if len(watched.jobs) > 2 * GAUGED and len(watched.running) > 1:
            raise ApiError(*refusal)

    result, _ = run(hook=limit)
    assert f"until a request failed (HTTP {refusal[0]}" in result.overlap
    assert outcomes(result) == serial[0]


def test_a_rate_limit_that_the_overlap_used_up_is_waited_out():
    def limit(watched, job, call):
        if len(watched.jobs) > 2 * GAUGED:
            until = call.site.memory("limited until", time.monotonic() + 2)
            if time.monotonic() < until:
                raise ApiError(429, "Rate limit reached.")

    result, _ = run(hook=limit)
    assert (result.exit_status, result.stopped, result.findings) == (0, "", [])
    assert not [check.id for check in result.checks if "Rate limited" in check.message]


def test_an_error_that_comes_once_is_not_asked_away():
    def fail_once(watched, job, call):
        if call.body.get("max_completion_tokens") and count(call, "failure") == 1:
            raise ApiError(500, "Internal error")

    result, _ = run(hook=fail_once, checks=SOME[:4] + SOME[-2:])
    assert "500" in str(failures(result))


@pytest.mark.parametrize(
    "switch", ["concurrent-garbling", "concurrent-cross-talk", "concurrent-requests-500"]
)
def test_a_server_that_harms_a_crowd_gets_one_request_at_a_time(switch):
    result, _ = run(switch, checks=[*SOME[2:4], SOME[5], *SOME[-2:]])
    assert result.overlap.startswith("one request at a time, as")
    assert not failures(result)


def test_a_deadly_request_is_named_and_never_sent_again():
    result, watched = run("valid-feature-kills-server")
    [message] = failures(result).values()
    assert message.startswith("The server stopped answering after")
    assert "with response_format" in message
    assert result.exit_status == 1
    deadly = Counter(call.raw for call in watched.jobs if b"json_object" in call.raw)
    assert set(deadly.values()) == {1}


def test_a_key_that_is_lost_is_no_finding():
    def revoke(watched, job, call):
        if len(watched.jobs) > 2 * GAUGED:
            raise ApiError(401, "Incorrect API key provided.")

    result, _ = run(hook=revoke)
    assert (result.exit_status, failures(result)) == (2, {})
    assert result.stopped.startswith("The run was cut off")


def test_a_server_that_queues_gets_one_request_at_a_time(monkeypatch):
    monkeypatch.setattr(gauge, "_LEAST_GAIN", 2)
    slot, cached = threading.Lock(), set()

    def queue(watched, job, call):
        """It spends its time on the start of a prompt, unless it has seen that before."""
        with slot:
            is_new = (start := job.turns[0].text) not in cached
            cached.add(start)
            call.wait(1.0 * (is_new and call.body.get("max_tokens") == gauge._TOKENS))

    result, watched = run(hook=queue, checks=[*SOME[2:4], SOME[5], *SOME[-2:]])
    assert result.overlap == "one request at a time, as the server gains too little from more"
    assert [call.notes["crowd"] for call in watched.jobs if call.notes["crowd"] > 1] == [2, 2]


def test_the_first_failure_ends_the_fetching():
    def crawl(watched, job, call):
        """Ever slower, so that on a busy machine the run still ends long before the late checks."""
        call.wait(0.2 if len(watched.jobs) < 4 * GAUGED else 2)

    everything = [ROOT / "tests/contract", "-m", "not slow", "-x"]
    result, watched = run("max-tokens-ignored", hook=crawl, checks=everything)
    assert len(failures(result)) == 1
    assert not [call for call in watched.jobs if call.body.get("parallel_tool_calls") is False]


OWN_TEST = """
import pytest
from pathlib import Path
from chatcheck.outcome import expect
from chatcheck.probing import server_checks

pytestmark = server_checks("infrastructure")

def test_mine(chat):
    with Path("calls").open("a") as calls:
        calls.write("x")
    expect(chat("This one is mine").text, "No text")
"""


def test_a_user_s_check_runs_once_and_alone_by_default():
    Path("test_mine.py").write_text(OWN_TEST)
    with running(api_key=KEY) as server:
        watched = Watched(server, lambda seen, _, call: call.wait(0.11 * (len(seen.jobs) <= 4)))
        _, result, _ = run_suite(server.url, *SOME, "test_mine.py", jobs=None)
    [mine] = [call for call in watched.jobs if b"is mine" in call.raw]
    assert result.overlap == "up to 8 requests at once"
    assert (mine.notes["crowd"], Path("calls").read_text()) == (1, "x")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_waits_for_no_reply(serve):
    stuck = threading.Event()

    def hang(watched, job, call):
        if len(watched.jobs) > 2 * GAUGED:
            stuck.set()
            call.wait(600)
        call.wait(0.5)

    Watched(serve(), hang)
    command = [sys.executable, "-m", "chatcheck", "run", *map(str, SOME), "--chat-json=r.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as suite:
        assert stuck.wait(120)
        suite.send_signal(signal.SIGTERM)  # it acts like Ctrl-C, which background jobs ignore
        said = suite.communicate(timeout=25)[0]  # a request's timeout is 30 s
    assert (suite.returncode, b"Traceback" in said) == (2, False)
    assert json.loads(Path("r.json").read_bytes())["stopped"] == "The run was interrupted"
