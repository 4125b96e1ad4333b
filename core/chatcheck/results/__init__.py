"""What runs leave behind: results, accepted failures and the review queue."""

from chatcheck.results.header import RunHeader
from chatcheck.results.severity import SEVERITIES
from chatcheck.results.suite import (
    KIND,
    LAYERS,
    PASS_FIRST,
    SUBJECTS,
    VERDICTS,
    Cause,
    CheckResult,
    Endpoint,
    Proof,
    Selection,
    SuiteResult,
    worst_first,
)

__all__ = [
    "KIND",
    "LAYERS",
    "PASS_FIRST",
    "SEVERITIES",
    "SUBJECTS",
    "VERDICTS",
    "Cause",
    "CheckResult",
    "Endpoint",
    "Proof",
    "RunHeader",
    "Selection",
    "SuiteResult",
    "worst_first",
]
