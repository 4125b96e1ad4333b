"""The plugin's options and markers."""

from argparse import ArgumentTypeError
from pathlib import Path

import pytest

DEFAULT_JOBS, MOST_JOBS = 8, 64
MARKERS = (
    "infrastructure: layer: routes, auth and staying up",
    "contract: layer: replies are what the API promises",
    "capability: layer: what the model can do",
    "boundary: layer: limits and hostile input",
    "performance: layer: latency and concurrency",
    "server: judges the server, whatever the model's skill",
    "model: judges the model",
    "slow: too slow or heavy for a pull request",
    "deep: agent loops, generated conversations and probes at size",
    "release: the smoke lane, your own tests and datasets, and `fidelity`",
    "own: a check of ours that runs your cases",
    "attack: sends SQL, script or path strings, which can trip a firewall",
    "risky: can take a server down; runs only with --chat-risky",
    "audit: reads the exchanges of the whole run, so it goes last",
    "gateway: compares a gateway's two ends; runs only with --chat-upstream",
    "fidelity: holds the endpoint to a fingerprint; runs only with --chat-fingerprint",
    "upsetting: makes the upstream fail. A gateway may then rest the route, so it goes last",
    "chain: sends many requests, one after another, so its replies are fetched first",
    "sameness: passes on equal replies, which no batch can cause, so it is first tried in one",
    "client: stands in for a real client, which its `feature` names",
    "feature(name): exercises an optional feature, such as tools",
    "surface(*names): applies only to these of chat, responses and messages",
    "needs_evidence: inconclusive, not passed, if it returns without having judged anything",
    "source(url): the spec or report that the check rests on",
    "recorded: scores recorded outputs and needs no model",
    "budgeted(cases): shares MODEL_TIME_BUDGET, by about this many cases",
    "scenario: a conversation scenario",
    "core: a scenario of core priority",
    "high: a scenario of high priority",
    "low: a scenario of low priority",
)


def declare(parser: pytest.Parser) -> None:
    parser.addini("chat_suite", "these tests are a chatcheck suite", type="bool", default=False)
    add = parser.getgroup("chatcheck").addoption
    add("--chat-url", metavar="URL", help="the endpoint; overrides API_BASE_URL")
    add("--chat-model", metavar="NAME", help="the model; overrides API_MODEL")
    add("--chat-surface", metavar="NAME", help="chat, responses or messages; overrides API_SURFACE")
    add("--chat-demo", action="store_true", help="test the embedded reference endpoint")
    add(
        "--chat-upstream",
        metavar="[HOST:]PORT",
        help="test a gateway from both sides: be the model server behind it, at this port",
    )
    add(
        "--chat-fingerprint",
        type=Path,
        metavar="FILE",
        help="hold the endpoint to this record of the trained model; overrides API_FINGERPRINT",
    )
    add("--chat-wait", type=float, metavar="SECONDS", help="wait for a server that is loading")
    add("--chat-risky", action="store_true", help="also send what can take a server down")
    add("--chat-strict", action="store_true", help="let warnings fail the run")
    add(
        "--chat-fail-on",
        choices=("critical", "major", "minor", "new"),
        help="the least severity that fails the run, minor by default; or only what is new since"
        " --chat-baseline",
    )
    add(
        "--chat-require",
        metavar="NAMES",
        action="append",
        help="features and clients that must work",
    )
    add(
        "--chat-jobs",
        type=_jobs,
        metavar="N",
        help=f"the most requests that checks overlap; {DEFAULT_JOBS} by default",
    )
    add("--chat-seed", type=int, metavar="N", help="the seed of generated conversations")
    add("--chat-json", type=Path, metavar="PATH", help="write the results as JSON")
    add("--chat-label", metavar="TEXT", help="a name for this run, stored in its results")
    add("--chat-known", type=Path, metavar="FILE", help="a list of accepted failures")
    add("--chat-write-known", type=Path, metavar="FILE", help="write this run's failures as one")
    add("--chat-baseline", type=Path, metavar="FILE", help="fail on a regression from this result")
    add(
        "--chat-expect-change",
        action="store_true",
        help="fail if the model looks the same as in the baseline",
    )
    add(
        "--chat-rules",
        type=Path,
        metavar="FILE",
        action="append",
        help="also apply these business rules to the model's replies",
    )
    add("--chat-trace", type=Path, metavar="FILE", help="save the run's spans")


def _jobs(text: str) -> int:
    if not (text.strip().isdecimal() and len(text) < 9 and 1 <= int(text) <= MOST_JOBS):
        raise ArgumentTypeError(f"should be a whole number from 1 to {MOST_JOBS}")
    return int(text)


def is_chatcheck_run(config: pytest.Config) -> bool:
    ours = (value for name, value in vars(config.option).items() if name.startswith("chat_"))
    return bool(config.getini("chat_suite")) or any(ours)
