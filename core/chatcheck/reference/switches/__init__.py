"""The faults, oddities and modes that can be switched on, a module a topic."""

# Importing a topic defines its switches.
from chatcheck.reference.switches import (  # noqa: F401
    acceptance,
    completions,
    conversations,
    embeddings,
    envelope,
    errors,
    finishing,
    gateways,
    images,
    isolation,
    markup,
    messages,
    odd_chunks,
    odd_fields,
    odd_framing,
    odd_messages,
    odd_responses,
    providers,
    reasoning,
    responses,
    sampling,
    stops,
    streams,
    structured,
    template,
    text,
    tool_replies,
    tool_requests,
    trouble,
    usage,
)
from chatcheck.reference.switches.registry import SWITCHES, Switch, hooks_of

__all__ = ["SWITCHES", "Switch", "hooks_of"]
