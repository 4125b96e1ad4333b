"""The search for faults that nobody listed: agent loops, generated requests and probes at size."""

from chatcheck.probing.deep import sizes
from chatcheck.probing.deep.agent_loop import run_agent_loops
from chatcheck.probing.deep.budget import Budget
from chatcheck.probing.deep.crowding import in_a_crowd
from chatcheck.probing.deep.dictation import dictate
from chatcheck.probing.deep.examiner import Examiner
from chatcheck.probing.deep.exploration import explore
from chatcheck.probing.deep.findings import Findings, Law
from chatcheck.probing.deep.neighbours import beside_other_requests

__all__ = [
    "Budget",
    "Examiner",
    "Findings",
    "Law",
    "beside_other_requests",
    "dictate",
    "explore",
    "in_a_crowd",
    "run_agent_loops",
    "sizes",
]
