"""What checks are written with: requests sent once a run, and ways to judge what comes back."""

from chatcheck import schemas
from chatcheck.api_client import listed_models
from chatcheck.api_client.agent import own_message
from chatcheck.api_client.quirks import TEMPLATE_SWITCH_OFF
from chatcheck.base import urls
from chatcheck.evaluation import packs
from chatcheck.invariants.reading import cause_of, ends_abruptly, mode
from chatcheck.probing.chat import in_both_modes
from chatcheck.probing.judging import audit, expect_alike, expect_none, holds
from chatcheck.probing.marks import ANTHROPIC, OPEN_RESPONSES, SSE, chat_only, report, server_checks
from chatcheck.probing.prompts import prompt
from chatcheck.probing.refusals import expect_accepted, expect_no_crash, expect_refusal
from chatcheck.probing.tools import TWO_TOOLS, are_dropped, calls_of

__all__ = [
    "ANTHROPIC",
    "OPEN_RESPONSES",
    "SSE",
    "TEMPLATE_SWITCH_OFF",
    "TWO_TOOLS",
    "are_dropped",
    "audit",
    "calls_of",
    "cancellation",
    "cause_of",
    "chat_only",
    "clients",
    "completions",
    "context",
    "crowd",
    "deep",
    "delivery",
    "embeddings",
    "ends_abruptly",
    "expect_accepted",
    "expect_alike",
    "expect_no_crash",
    "expect_none",
    "expect_refusal",
    "holds",
    "images",
    "in_both_modes",
    "leaks",
    "listed_models",
    "load",
    "markup",
    "mode",
    "own_message",
    "packs",
    "params",
    "prompt",
    "prompts",
    "reach",
    "report",
    "sampling",
    "saved",
    "schemas",
    "server_checks",
    "state",
    "surfaces",
    "urls",
    "warmth",
]
