"""The smoke lane with and without `--chat-jobs=1`: how long it takes, and whether outcomes differ.

python benchmarks/overlap.py [RUNS]

The endpoint is the reference one, paced like a shared GPU. With API_BASE_URL set, it is that one.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import NamedTuple

from chatcheck.reference import running, seams
from chatcheck.reference.call import Call
from chatcheck.reference.job import Job
from chatcheck.reference.switches.registry import switch

ROOT = Path(__file__).resolve().parents[1]
KEY = "sk-benchmark-0123456789abcdef"


class Run(NamedTuple):
    seconds: float
    outcomes: dict[str, str]


@switch("paced", "mode", seams.JOB)
def _(job: Job, call: Call) -> None:
    """An answer takes 0.3 s to start, and then comes at 33 tokens a second."""
    job.token_seconds = 1 / 33
    call.wait(0.3)


def children_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def smoke_lane(*options: str) -> Run:
    """One whole command, from the start of Python to its result file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.json")
        command = [sys.executable, "-m", "pytest", "-m", "not slow", f"--chat-json={path}"]
        began, cpu_before = time.perf_counter(), children_cpu_seconds()
        subprocess.run([*command, *options], cwd=ROOT, stdout=subprocess.DEVNULL, check=False)
        seconds, cpu_seconds = time.perf_counter() - began, children_cpu_seconds() - cpu_before
        result = json.loads(path.read_bytes())
    sent = f"{result['usage']['requests']} requests, {result['overlap'] or 'one at a time'}"
    print(f"{seconds:6.1f} s, {cpu_seconds:4.1f} s of CPU, {sent}", flush=True)
    return Run(seconds, {check["id"]: check["outcome"] for check in result["checks"]})


def main(count: int) -> None:
    with ExitStack() as stack:
        if "API_BASE_URL" not in os.environ:
            server = stack.enter_context(running("paced", api_key=KEY))
            os.environ.update(API_BASE_URL=server.url, API_KEY=KEY)
        # Modules are compiled already, as pip leaves them, whatever this shell says.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        warm_up = [sys.executable, "-m", "pytest", "--chat-demo", "-m", "not slow"]
        subprocess.run(warm_up, cwd=ROOT, stdout=subprocess.DEVNULL, check=False)
        serial = smoke_lane("--chat-jobs=1")
        runs = [smoke_lane() for _ in range(count)]
    for run in runs:
        for name, outcome in run.outcomes.items() - serial.outcomes.items():
            print(f"{name}: {outcome}, and with --chat-jobs=1 {serial.outcomes.get(name)}")
    shares = [run.seconds / serial.seconds for run in runs]
    print(f"time against --chat-jobs=1: median {median(shares):.3f}, worst {max(shares):.3f}")
    print(f"the same outcomes in {sum(run.outcomes == serial.outcomes for run in runs)} of {count}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
