"""The input of embeddings and legacy completions: a text, token ids, or a list of either."""

from typing import Any

from chatcheck.reference.call import ApiError
from chatcheck.reference.fields import invalid
from chatcheck.reference.tokenizer import VOCABULARY_SIZE, Token, token, tokenize

_MOST_ITEMS = 2048


def items_of(value: Any, param: str, context: int) -> list[list[Token]]:
    """The tokens of each item, which must fit the context."""
    items = value if isinstance(value, list) and not _are_ids(value) else [value]
    if not 0 < len(items) <= _MOST_ITEMS:
        raise invalid(param, f"expected 1 to {_MOST_ITEMS} items")
    found = [_tokens(item, param) for item in items]
    if (longest := max(map(len, found))) > context:
        message = f"The maximum context length is {context} tokens, but '{param}' has {longest}."
        raise ApiError(400, message, param, "context_length_exceeded")
    return found


def _are_ids(value: Any) -> bool:
    return isinstance(value, list) and {type(each) for each in value} == {int}


def _tokens(item: Any, param: str) -> list[Token]:
    if _are_ids(item) and all(0 <= number < VOCABULARY_SIZE for number in item):
        return [token(f" t{number}") for number in item]
    if not (item and isinstance(item, str)):
        raise invalid(param, "expected a text or token ids, and not an empty one")
    try:
        return tokenize(item)
    except UnicodeEncodeError:
        raise invalid(param, "it holds a lone surrogate") from None
