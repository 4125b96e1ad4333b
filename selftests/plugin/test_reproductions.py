"""A finding's `curl` lines, or its script, show the fault again on a server that has just started.

A seeded sample of the planted faults is tried. CHATCHECK_ALL_FAULTS=1 tries them all.
"""

import os
import random
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from chatcheck.api_client import APIClient
from chatcheck.base.redaction import MASK
from chatcheck.base.terminal import printable
from chatcheck.reference import SWITCHES, running
from chatcheck.results import Proof
from chatcheck.results.scripts import listed
from selftests.mutation.harness import KEY, check_names, deep_checks, node, run_against
from selftests.mutation.verdicts import EXPECTED

# Their replies are sound, and only come at the wrong time, which no self-test may rest on.
TIMED = ("dropped_request_is_cancelled", "stream_arrives_as_generated")
FAULTS = sorted(
    name
    for name, switch in SWITCHES.items()
    if switch.kind == "fault" and not EXPECTED[name].check.startswith(TIMED)
)
AWKWARD = [
    "prefix-cache-stale",
    "concurrent-cross-talk",
    "replica-fails-now-and-then",
    "bad-input-kills-server",
    "control-character-500",
]
QUICK = [name for name in FAULTS if EXPECTED[name].check not in deep_checks()]
SAMPLE = [*AWKWARD, *random.Random(0).sample(QUICK, 12)]
CHOSEN = [*QUICK, *FAULTS] if os.environ.get("CHATCHECK_ALL_FAULTS") else SAMPLE

pytestmark = pytest.mark.skipif(
    os.name == "nt" or not shutil.which("curl"), reason="needs a POSIX shell and curl"
)


def printed(commands, result, *switches):
    """What each command prints, one after another, against a new server."""
    Path(".curlrc").write_text('max-time = 6\nnoproxy = "*"\n', encoding="utf-8")
    variables = os.environ | {"API_KEY": KEY, "CURL_HOME": str(Path.cwd())}
    variables["TMPDIR"] = variables["CURL_HOME"]
    origin = result.endpoint.url.removesuffix("/v1")
    with running(*switches, api_key=KEY) as server:
        outputs = []
        for command in commands:
            script = command.replace(origin, server.url.removesuffix("/v1"))
            Path("repeat.sh").write_text(script, encoding="utf-8")
            ended = subprocess.run(["sh", "repeat.sh"], env=variables, capture_output=True)
            outputs.append(ended.stdout.decode(errors="replace").replace("\r\n", "\n"))
    return outputs


def steady(text):
    """Less what differs between two runs of one server. Equal ids stay equal."""
    ids = {}
    text = re.sub(r"(?im)^(date|content-length|[\w-]*request-id):.*\n|^[\d.]+ s$", "", text)
    text = re.sub(r"[0-9a-f]{16,}", lambda x: f"<{ids.setdefault(x[0], len(ids))}>", text)
    return re.sub(r"\b1\d{9}|127\.0\.0\.1:\d+", "<now>", text)


def is_the_proof(output, proof):
    notes, _, body = proof.response.partition("\n")
    head, _, got = output.replace("HTTP/1.1 100 Continue\n\n", "").partition("\n\n")
    if notes.startswith("HTTP") and notes[5:8] != head[9:12]:
        return False
    # A long reply is stored without its middle, and so an id may be cut.
    start, cut, _ = re.sub(r"\w* \[[\d,]+ more characters\] ", "\0", body).partition("\0")
    expected, got = steady(start).strip(), steady(printable(got)).strip()
    pattern = re.escape(expected[:-12] if cut else expected).replace(re.escape(MASK), r"\S+")
    return bool((re.match if cut else re.fullmatch)(pattern, got))


def variety(output):
    """How many different replies a script has printed."""
    texts = re.split(r"==> \S+ <==", steady(output))
    return len({re.sub(r"<\d+>", "", text).strip() for text in texts})


def finding(fault):
    check_id, _, others = EXPECTED[fault]
    result = run_against([fault], list(map(node, [*others, check_id])))
    [check] = [each for each in result.findings if each.id == check_id]
    return result, check


def expect_the_check_to_agree(fault, check, outputs):
    """A sampled reply differs each time. So the check is run again, and is given these replies."""
    bodies = {
        proof.request.partition("\n")[2]: output.partition("\n\n")[2]
        for proof, output in zip(check.proof, outputs, strict=True)
    }
    send = APIClient.send

    def swapping(*arguments, **options):
        exchange = send(*arguments, **options)
        body = bodies.get(Proof.of(exchange).request.partition("\n")[2])
        return replace(exchange, pieces=[(0.0, body.encode())]) if body else exchange

    with mock.patch.object(APIClient, "send", swapping):
        again = finding(fault)[1]
    assert EXPECTED[fault].words in again.message
    assert any(body[:80] in again.proof[0].response for body in bodies.values())


@pytest.mark.parametrize("fault", dict.fromkeys(CHOSEN))
def test_the_fault_shows_again(fault):
    result, check = finding(fault)
    commands = [check.script] if check.script else [proof.curl for proof in check.proof]
    faulty, sound = printed(commands, result, fault), printed(commands, result)
    assert steady("".join(faulty)) != steady("".join(sound))
    if check.script:
        if steady(sound[0]) != steady(printed(commands, result)[0]):
            assert abs(variety(faulty[0]) - variety(sound[0])) > 2  # of sampled replies
    elif not all(map(is_the_proof, faulty, check.proof)):
        expect_the_check_to_agree(fault, check, faulty)


def test_only_checks_that_exist_are_given_scripts():
    assert {*listed().in_sequence, *listed().repeated} <= check_names()
