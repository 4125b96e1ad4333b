"""Stands in for real clients: sends the shapes that they send, and reads replies as they do."""

from chatcheck.probing.clients import langchain, openai_sdk
from chatcheck.probing.clients.claude_code import ClaudeCode
from chatcheck.probing.clients.codex import Codex
from chatcheck.probing.clients.libraries import LibrarySession

__all__ = ["ClaudeCode", "Codex", "LibrarySession", "langchain", "openai_sdk"]
