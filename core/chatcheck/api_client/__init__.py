"""Talking to an endpoint: auth, retries, deadlines and the preflight."""

from chatcheck.api_client.client import APIClient, Prompt, RequestFailed, as_messages, listed_models
from chatcheck.api_client.retrying import is_transient

__all__ = ["APIClient", "Prompt", "RequestFailed", "as_messages", "is_transient", "listed_models"]
