"""One request and what came back. Nothing here does any I/O."""

from chatcheck.exchange.record import Exchange, Trouble
from chatcheck.exchange.spent import Spent
from chatcheck.exchange.surface import SURFACES, Untranslatable, encode_json

__all__ = ["SURFACES", "Exchange", "Spent", "Trouble", "Untranslatable", "encode_json"]
