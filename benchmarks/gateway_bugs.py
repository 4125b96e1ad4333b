"""Does `--chat-upstream` name public bugs of real gateways, on the releases that have them?

    python benchmarks/gateway_bugs.py RESULTS [WORD ...] [--prove-only] [--release 1.115.1]

Each bug of data/gateway-bugs.yaml is first proved with one plain request. Then `-m gateway` runs
once on its release and route, and writes into the folder RESULTS. A WORD keeps only the bugs that
have it in their report's address, release, provider or set.
"""

import argparse
import itertools
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import requests
from pydantic import BaseModel

from chatcheck.base import urls
from chatcheck.base.files import read_json, read_yaml
from chatcheck.gateway import Script
from chatcheck.gateway.upstream import Upstream

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))

import real_servers
from server_process import Server

ROOT = Path(__file__).resolve().parents[1]


class Bug(BaseModel, extra="forbid"):
    """The file's first lines explain the fields."""

    what: str
    report: str
    set: str
    gateway: str = "litellm"
    release: str
    provider: str
    surface: str
    request: dict[str, Any]
    say: Script = Script()
    proof: dict[str, str]
    finding: str
    first_run: str = ""


def is_proved(bug: Bug, server: Server, log: Path) -> bool:
    upstream = Upstream("127.0.0.1", server.upstream, None)
    try:
        with upstream.following(bug.say):
            reply = requests.post(
                server.url + urls.PATHS[bug.surface],
                json={"model": server.model, **bug.request},
                headers={"Authorization": f"Bearer {server.api_key}", **server.headers},
                timeout=120,
            )
    finally:
        upstream.stop()
    arrived = b"".join(each.exchange.request_body for each in upstream.arrivals).decode()
    ends = {"arrived": arrived, "reply": f"{reply.status_code} {reply.content.decode()}"}
    with log.open("a", encoding="utf-8") as file:
        print(json.dumps({"report": bug.report, **ends}, ensure_ascii=False), file=file)
    return all(
        bool(re.search(pattern, ends[name.removesuffix("_lacks")])) != name.endswith("_lacks")
        for name, pattern in bug.proof.items()
    )


def causes(server: Server, surface: str, path: Path) -> list[str]:
    """Those of a run's findings, each after its outcome."""
    command = [sys.executable, "-m", "pytest", "-m", "gateway", f"--chat-surface={surface}"]
    command.append(f"--chat-json={path}")
    subprocess.run(command, cwd=ROOT, env=server.environment(), capture_output=True)
    found = []
    for check in read_json(path)["checks"]:
        ends = check["details"].get("ends", {check["message"]: check})
        found += [f"{end['outcome']}: {cause}" for cause, end in ends.items()]
    return [each for each in found if each.startswith(("fail", "warn"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--prove-only", action="store_true")
    parser.add_argument("--release", help="try this one instead, to see which bugs remain")
    options = parser.parse_args()
    (folder := options.results.resolve()).mkdir(parents=True, exist_ok=True)
    bugs = [
        bug
        for bug in map(Bug.model_validate, read_yaml(ROOT / "benchmarks/data/gateway-bugs.yaml"))
        if all(
            word in f"{bug.report} {bug.release} {bug.provider} {bug.set}" for word in options.words
        )
    ]

    def route(bug: Bug) -> tuple[str, str, str]:
        return bug.gateway, options.release or bug.release, bug.provider

    named = proved = 0
    for (gateway, release, provider), group in itertools.groupby(sorted(bugs, key=route), route):
        stem = re.sub(r"[^\w.]+", "-", f"{gateway} {release} {provider}")
        with real_servers.running(gateway, release=release, provider=provider) as server:
            shown = [(bug, is_proved(bug, server, folder / "proofs.jsonl")) for bug in group]
            surfaces = {bug.surface for bug, there in shown if there and not options.prove_only}
            runs = {each: causes(server, each, folder / f"{stem}-{each}.json") for each in surfaces}
        for bug, there in shown:
            matches = [each for each in runs.get(bug.surface, []) if re.search(bug.finding, each)]
            verdict = "proved" if options.prove_only else next(iter(matches), "MISSED")
            print(f"{bug.report} on {release}: {verdict if there else 'not there'}", flush=True)
            proved, named = proved + there, named + bool(there and matches)
    print(f"{proved} of {len(bugs)} proved" + ("" if options.prove_only else f", {named} named"))


if __name__ == "__main__":
    main()
