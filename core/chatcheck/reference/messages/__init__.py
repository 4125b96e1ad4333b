"""Anthropic's Messages API: /v1/messages, its token count and its errors."""

from chatcheck.reference.messages.reply import error_payload
from chatcheck.reference.messages.route import count_tokens, create

__all__ = ["count_tokens", "create", "error_payload"]
