"""OpenAI's Responses API: /v1/responses, and the responses that it stores."""

from chatcheck.reference.responses.route import create, stored

__all__ = ["create", "stored"]
