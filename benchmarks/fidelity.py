"""The `fidelity` checks on sound and wrong deployments of a real fine-tune, on real servers.

    python benchmarks/fidelity.py [WORD ...]

The words choose deployments by name. A sound one runs alone, and then beside other traffic. The
short fingerprint that every run stores is compared too: with that of the same server's first run,
and with that of llama.cpp at 8 bits. It needs what scripts/real_servers.py needs, and cmake.
"""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from chatcheck import APIClient, results
from chatcheck.comparison.likeness import likeness
from chatcheck.comparison.runs import StoredRun
from chatcheck.results import SuiteResult

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "scripts"))
import server_downloads as downloads  # noqa: E402
from deployments import DEPLOYMENTS  # noqa: E402
from real_servers import DEFAULT_CACHE as CACHE  # noqa: E402
from server_process import Server  # noqa: E402


def recorded() -> Path:
    tuned, out = downloads.fine_tune(CACHE), CACHE / "fine-tune-fingerprint" / "fingerprint.json"

    def record() -> None:
        out.parent.mkdir()
        command = (downloads.training_python(CACHE), "-m", "chatcheck", "fingerprint")
        options = (tuned / "adapter", "--cases", tuned / "held-out.jsonl", "--out", out)
        env = os.environ | {"PYTHONPATH": str(ROOT / "core")}
        downloads.output_of(*command, *options, env=env)

    downloads.once(out.parent, record)
    return out


def check(server: Server, fingerprint: Path) -> StoredRun:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "result.json")
        options = ("-m", "fidelity", f"--chat-fingerprint={fingerprint}", f"--chat-json={out}")
        command = (sys.executable, "-m", "pytest", "tests/fidelity", *options)
        subprocess.run(command, cwd=ROOT, env=server.environment(), capture_output=True)
        return StoredRun.load(out, results.KIND)


@contextmanager
def traffic(server: Server) -> Iterator[None]:
    done = threading.Event()

    def chat() -> None:
        place = {"api_base_url": server.url, "api_key": server.api_key, "api_model": server.model}
        with APIClient(None, request_timeout=300, **place) as client:
            while not done.is_set():
                client.chat(f"Tell me about the year {len(client.history) + 1800}.", max_tokens=12)

    thread = threading.Thread(target=chat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def report(name: str, blame: str, result: SuiteResult) -> bool:
    failed = [each.id for each in result.checks if each.outcome == "fail"]
    is_right = [each.startswith(blame) for each in failed] == [True] * bool(blame)
    is_right &= result.exit_status == bool(blame)
    print(f"{'right' if is_right else 'WRONG'} {name}: exit {result.exit_status} {result.stopped}")
    print(f"    {result.usage.requests} requests, {result.usage.completion_tokens} output tokens")
    for each in result.checks:
        if "distance" in (figures := each.details.get("fidelity", {})):
            low, high = figures["interval"]
            print(f"    distance {figures['distance']:.3f} ({low:.3f} to {high:.3f})")
        if each.outcome not in ("pass", "skipped"):
            print(f"    {each.outcome} {each.id}: {each.cause}; {each.actual}", flush=True)
    return is_right


def main(words: list[str]) -> None:
    fingerprint, verdicts, eight_bits = recorded(), [], None
    for each in DEPLOYMENTS:
        if words and not any(word in each.name for word in words):
            continue
        runs = []
        with each.start() as server:
            for busy in (False,) if each.blame else (False, True):
                with traffic(server) if busy else nullcontext():
                    runs.append(check(server, fingerprint))
                name = f"{each.name}, busy" if busy else each.name
                assert isinstance(runs[-1].result, SuiteResult)
                verdicts.append(report(name, each.blame, runs[-1].result))
        eight_bits = runs[0] if each.name == "llama.cpp, Q8_0" else eight_bits
        for label, old in (("itself", runs[0]), ("Q8_0", eight_bits)):
            if old and old is not runs[-1]:
                found = likeness(old.identity, runs[-1].identity)
                print(f"    against {label}: {found.verdict}, {found.reason}", flush=True)
    print(f"{sum(verdicts)} of {len(verdicts)} runs are right")


if __name__ == "__main__":
    main(sys.argv[1:])
