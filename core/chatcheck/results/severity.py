"""How grave a finding is, by what breaks for whom."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import yaml

from chatcheck.base.language import stored

SEVERITIES = CRITICAL, MAJOR, MINOR = stored("critical"), stored("major"), stored("minor")
LEAK = "leak"


@cache
def _classes() -> dict[str, str]:
    listed = yaml.safe_load(Path(__file__).with_name("severities.yaml").read_bytes())
    return {name: each for each, names in listed.items() for name in names.split()}


def class_of(check_id: str) -> str | None:
    """A severity or `LEAK`. None for a check that sends what the user wrote."""
    return _classes().get(check_id.partition("[")[0])


def usual_severity(check_id: str) -> str:
    return listed if (listed := class_of(check_id) or "") in SEVERITIES else CRITICAL


def rank(severity: str | None) -> int:
    """0 is the gravest. A finding of an old result has no severity, and comes last."""
    return SEVERITIES.index(severity) if severity in SEVERITIES else len(SEVERITIES)


def gravest(severities: Iterable[str]) -> str:
    return min(severities, key=rank)
