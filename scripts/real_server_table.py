"""Run the server checks against each real server, and rewrite the tables of docs/real-servers.md.

    python scripts/real_server_table.py FOLDER [SERVER...] [--surface NAME] [--python PATH]

FOLDER gets each server's result, and what the `curl` line of each failure gave when it was run
again, for a person to confirm. Each result that FOLDER holds replaces its server's column, so keep
a folder for each surface.
"""

import argparse
import re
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
    "smollm3": "SmolLM3, stock",
    "smollm3-mended": "SmolLM3, mended",
}
MODES = (" in a plain reply", " in a stream")
Column = dict[str, str]
"""Cells by the name of their row."""


def measure(name: str, path: Path, python: Path | None, surface: str) -> None:
    lane = ["-q", "--tb=no", "-m", SERVER_CHECKS, "--chat-risky", f"--chat-json={path}"]
    if name.startswith("smollm3"):  # all the checks would take hours
        lane = ["-q", "--tb=no", "-m", "not slow", f"--chat-json={path}"]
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


def totals(result: SuiteResult) -> Column:
    counts = {str(outcome): result.counts()[outcome] for outcome in Outcome}
    counts["inconclusive, and not for another finding"] = sum(map(_is_unexplained, result.checks))
    return {name: str(count) for name, count in counts.items() if count}


def _is_unexplained(check: CheckResult) -> bool:
    blocked = check.caused_by or check.message.startswith("Blocked by")
    return check.outcome is Outcome.INCONCLUSIVE and not blocked


def findings(result: SuiteResult) -> Column:
    found = (x for x in result.findings if x.outcome in (Outcome.FAIL, Outcome.WARN))
    return with_modes_joined(
        {cause: str(x.outcome) for x in found for cause in x.cause.split("; ")}
    )


def with_modes_joined(column: Column) -> Column:
    """A finding that both modes have names neither."""
    joined = {}
    for cause, cell in column.items():
        bare = re.sub(f",?({'|'.join(MODES)})$", "", cause)
        in_both = all({bare + mode, f"{bare},{mode}"} & set(column) for mode in MODES)
        joined[bare if in_both else cause] = cell
    return joined


def read_table(text: str) -> dict[str, Column]:
    rows = [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("|")]
    titles = enumerate(rows[0][1:] if rows else [], 1)
    return {title: {row[0]: row[n] for row in rows[2:] if row[n]} for n, title in titles}


def write_table(corner: str, columns: dict[str, Column]) -> str:
    names = list(dict.fromkeys(name for column in columns.values() for name in column))
    lines = [[corner, *columns], ["---"] * (len(columns) + 1)]
    for name in sorted(names) if corner == "finding" else names:
        lines.append([name, *(column.get(name, "") for column in columns.values())])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def write_tables(folder: Path, surface: str) -> None:
    paths = {title: folder / f"{name}.json" for name, title in COLUMNS.items()}
    results = {title: _read(path) for title, path in paths.items() if path.exists()}
    mark = f"{MARK} the tables of {surface}. -->"
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(mark)
    own, next_mark, after = rest.partition(MARK)
    first, corner, second = own.partition("| finding |")
    counted, found = read_table(first), read_table(corner + second)
    parts = [
        f"{before.rstrip()}\n\n{mark}\n",
        f"## Outcomes on {SURFACES[surface].title}\n",
        write_table("checks", counted | {title: totals(x) for title, x in results.items()}),
        write_table("finding", found | {title: findings(x) for title, x in results.items()}),
        *[next_mark + after] * bool(next_mark),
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
