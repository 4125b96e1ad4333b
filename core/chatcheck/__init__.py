"""Test an OpenAI-compatible chat endpoint.

PYTEST_DONT_REWRITE: the command imports this package before it starts pytest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chatcheck.api_client import APIClient
    from chatcheck.base.errors import ChatcheckError
    from chatcheck.evaluation import Dataset, EvalCase, EvalRunner, GateFailure, gate
    from chatcheck.fidelity.recording import fingerprint

__version__ = "0.3.0"
__all__ = [
    "APIClient",
    "ChatcheckError",
    "Dataset",
    "EvalCase",
    "EvalRunner",
    "GateFailure",
    "fingerprint",
    "gate",
]

_HOMES = {
    "APIClient": "api_client",
    "ChatcheckError": "base.errors",
    "fingerprint": "fidelity.recording",
}


def __getattr__(name: str) -> Any:
    # Every pytest run on the machine imports this package, so it loads nothing until asked.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'evaluation')}"), name)
