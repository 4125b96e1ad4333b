"""The markers of a file of server checks, and the documents that checks rest on."""

from collections.abc import Sequence

import pytest

SPEC = "https://github.com/openai/openai-openapi"
SSE = "https://html.spec.whatwg.org/multipage/server-sent-events.html"
OPEN_RESPONSES = "https://www.openresponses.org/specification"
ANTHROPIC = "https://platform.claude.com/docs/en/api/messages"

chat_only = pytest.mark.surface("chat")
"""For a check whose subject no other surface has. It is skipped there."""


def server_checks(
    *names: str, feature: str = "", source: str = SPEC, surfaces: Sequence[str] = ()
) -> list[pytest.MarkDecorator]:
    """For `pytestmark`: the named markers, `server`, `needs_evidence`, a source and a feature."""
    marks = [getattr(pytest.mark, name) for name in (*names, "server", "needs_evidence")]
    marks += [pytest.mark.surface(*surfaces)] * bool(surfaces)
    return [*marks, pytest.mark.source(source), *[pytest.mark.feature(feature)] * bool(feature)]


def report(path: str) -> pytest.MarkDecorator:
    """A check's source, as a public bug report such as `vllm-project/vllm/issues/3574`."""
    return pytest.mark.source(f"https://github.com/{path}")
