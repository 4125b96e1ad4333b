"""Run the server checks against each real server, and rewrite the tables of docs/real-servers.md.

    python scripts/real_server_table.py FOLDER [SERVER...] [--surface NAME] [--python PATH]

FOLDER gets each server's result, and what the `curl` line of each failure gave when it was run
again, for a person to confirm. The tables are made from all the results that FOLDER holds, so
keep a folder for each surface.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import real_servers

from chatcheck.base.files import write_text
from chatcheck.base.terminal import shorten
from chatcheck.exchange import SURFACES
from chatcheck.outcome import Outcome
from chatcheck.results import CheckResult, SuiteResult

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "real-servers.md"
MARK = "<!-- scripts/real_server_table.py writes"
# Speed says more of the machine than of the server, and the deep checks have a table of their own.
SERVER_CHECKS = "server and not performance and not deep"
COLUMNS = {
    "vllm": "vLLM 0.36.0, Qwen3",
    "vllm-qwen3.5": "vLLM 0.36.0, Qwen3.5",
    "sglang": "SGLang 1.0.1",
    "llama.cpp-b9222": "llama.cpp b9222",
    "ollama": "Ollama 0.24.0",
}


def measure(name: str, path: Path, python: Path | None, surface: str) -> None:
    lane = ["-q", "--tb=no", "-m", SERVER_CHECKS, "--chat-risky", f"--chat-json={path}"]
    if surface != "chat":  # these routes are the same in any run
        lane += [f"--chat-surface={surface}", "-k", "not test_embeddings and not test_completions"]
    elif name == "sglang":  # it dies when asked for prompt logprobs, which our script doesn't give
        lane += ["-k", "not test_completions"]
    with real_servers.running(name, python=python) as server:
        subprocess.run([sys.executable, "-m", "pytest", *lane], env=server.environment(), cwd=ROOT)


def replay_failures(name: str, path: Path, python: Path | None) -> None:
    """On a new process, since the run may have killed the first."""
    result = _read(path)
    origin = result.endpoint.url.removesuffix("/v1")
    with real_servers.running(name, python=python) as server:
        replays = [
            f"## {check.id}: {check.cause}\n{shorten(proof.curl, 1500)}\n"
            + _replay(
                proof.curl.replace(origin, server.url.removesuffix("/v1")), server.environment()
            )
            for check in result.checks
            if check.outcome is Outcome.FAIL
            for proof in check.proof
        ]
    write_text(path.with_suffix(".curl.txt"), "\n\n".join(replays))


def _replay(curl: str, environment: dict[str, str]) -> str:
    bounded = ["timeout", "300", "sh"]
    done = subprocess.run(bounded, input=curl.encode(), env=environment, capture_output=True)
    return (done.stdout + done.stderr).decode(errors="replace")


def _read(path: Path) -> SuiteResult:
    return SuiteResult.model_validate_json(path.read_bytes())


def _table(corner: str, columns: list[str], rows: dict[str, list[str]]) -> str:
    lines = [[corner, *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *cells] for name, cells in rows.items()]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def totals(results: dict[str, SuiteResult]) -> str:
    rows = {
        str(outcome): [str(result.counts()[outcome]) for result in results.values()]
        for outcome in Outcome
        if any(result.counts()[outcome] for result in results.values())
    }
    rows["inconclusive, and not for another finding"] = [
        str(sum(map(_is_unexplained, result.checks))) for result in results.values()
    ]
    return _table("checks", list(results), rows)


def _is_unexplained(check: CheckResult) -> bool:
    return check.outcome is Outcome.INCONCLUSIVE and not check.message.startswith("Blocked by")


def findings(results: dict[str, SuiteResult], outcome: Outcome) -> str:
    rows: dict[str, list[str]] = {}
    for column, result in enumerate(results.values()):
        for check in result.findings:
            for cause in check.cause.split("; ") if check.outcome is outcome else []:
                rows.setdefault(cause, [""] * len(results))[column] = "✗"
    return _table("finding", list(results), dict(sorted(rows.items())))


def write_tables(folder: Path, surface: str) -> None:
    paths = {title: folder / f"{name}.json" for name, title in COLUMNS.items()}
    results = {title: _read(path) for title, path in paths.items() if path.exists()}
    mark = f"{MARK} the tables of {surface}. -->"
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(mark)
    on = "" if surface == "chat" else f" on {SURFACES[surface].title}"
    parts = [
        f"{before.rstrip()}\n\n{mark}\n",
        f"## Outcomes{on}\n\n{totals(results)}",
        f"## Failures{on}\n\n{findings(results, Outcome.FAIL)}",
        f"## Warnings{on}\n\n{findings(results, Outcome.WARN)}",
        *([rest[rest.index(MARK) :]] if MARK in rest else []),
    ]
    write_text(PAGE, "\n".join(parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "servers",
        nargs="*",
        help=f"any of real_servers.py; the tables have, by default: {' '.join(COLUMNS)}",
    )
    parser.add_argument("--surface", choices=SURFACES, default="chat")
    parser.add_argument("--python", type=Path, help="a Python with transformers[serving]")
    options = parser.parse_args()
    folder = options.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    for name in options.servers or COLUMNS:
        measure(name, folder / f"{name}.json", options.python, options.surface)
        replay_failures(name, folder / f"{name}.json", options.python)
    write_tables(folder, options.surface)


if __name__ == "__main__":
    main()
