"""What checks are written with: requests sent once a run, and ways to judge what comes back."""

from chatcheck.probing.chat import in_both_modes
from chatcheck.probing.judging import audit, expect_alike, expect_none, holds
from chatcheck.probing.marks import ANTHROPIC, OPEN_RESPONSES, SSE, chat_only, report, server_checks
from chatcheck.probing.prompts import prompt
from chatcheck.probing.refusals import expect_accepted, expect_no_crash, expect_refusal
from chatcheck.probing.tools import TWO_TOOLS, are_dropped, calls_of, no_call

__all__ = [
    "ANTHROPIC",
    "OPEN_RESPONSES",
    "SSE",
    "TWO_TOOLS",
    "are_dropped",
    "audit",
    "calls_of",
    "chat_only",
    "expect_accepted",
    "expect_alike",
    "expect_no_crash",
    "expect_none",
    "expect_refusal",
    "holds",
    "in_both_modes",
    "no_call",
    "prompt",
    "report",
    "server_checks",
]
