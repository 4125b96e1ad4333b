"""Does replay find the one conversation in a log that sets off a fault, and shrink it?

python benchmarks/replay_triggers.py [SEED]
"""

import contextlib
import io
import json
import sys
import tempfile
from pathlib import Path

from replay_traffic import PRIVATE, TRIGGERS, Json, traffic, with_a_trigger

from chatcheck.cli import main
from chatcheck.reference import running
from chatcheck.reference.call import Call
from chatcheck.reference.job import Job
from chatcheck.reference.seams import ARRIVAL, JOB
from chatcheck.reference.switches.registry import also, switch
from chatcheck.reference.switches.shared import crash

CONVERSATIONS = 1000
received: list[Json] = []
planted: list[str] = []


@switch("planted", "fault", JOB, implies=("large-context",))
def _(job: Job, call: Call) -> None:
    """The trigger in hand gets a 500."""
    if any(TRIGGERS[name].fires(call.body) for name in planted):
        raise crash("Internal Server Error")


@also("planted", ARRIVAL)
def _(_: Call, call: Call) -> None:
    received.extend([call.body] * call.is_chat)


def replay(bodies: list[Json]) -> tuple[Json, str]:
    received.clear()
    with tempfile.TemporaryDirectory() as folder, running("planted") as server:
        log, result = Path(folder, "log.jsonl"), Path(folder, "result.json")
        log.write_text("".join(f"{json.dumps(body)}\n" for body in bodies))
        with contextlib.redirect_stdout(io.StringIO()) as said, contextlib.suppress(SystemExit):
            main(["replay", str(log), "--base-url", server.url, "--json", str(result)])
        text = result.read_text("utf-8")
    return json.loads(text), text + said.getvalue()


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 1
    sound, _text = replay(list(traffic(seed, CONVERSATIONS)))
    overhead = len(received) - sound["requests"]  # the preflight and the fingerprint
    print(f"sound: {len(sound['findings'])} findings in {sound['requests']} requests")
    print("| trigger | found at request | messages | requests to shrink | text left |")
    for name, trigger in TRIGGERS.items():
        planted[:] = [name]
        bodies, line = with_a_trigger(name, seed, CONVERSATIONS)
        result, text = replay(bodies)
        if [finding["lines"] for finding in result["findings"]] != [[line]]:
            print(f"| {name} | MISSED: {[each['message'] for each in result['findings']]} |")
            continue
        request = result["findings"][0]["request"]
        assert trigger.fires(request)
        found_at = next(at for at, body in enumerate(received) if trigger.fires(body))
        sizes = f"{len(bodies[line - 1]['messages'])} to {len(request['messages'])}"
        spent = len(received) - overhead - result["requests"]
        print(f"| {name} | {found_at} | {sizes} | {spent} | {PRIVATE in text} |", flush=True)
