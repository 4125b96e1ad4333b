"""Makes a value that conforms to a JSON Schema, as constrained decoding would."""

import functools
import itertools
import json
import math
import re
from typing import Any

from chatcheck.reference.call import ApiError, Json

_FULL_DEPTH = 4  # deeper down, only what is required is filled in, so that recursion ends
_MOST_VALUES = 5000
_FORMATS = {
    "date": "2025-01-31",
    "time": "12:00:00Z",
    "date-time": "2025-01-31T12:00:00Z",
    "email": "parrot@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def check_schema(schema: Json, param: str) -> None:
    if schema and (flaw := _flaw_of(json.dumps(schema))):
        raise _refusal(param, flaw)


@functools.lru_cache(maxsize=512)
def _flaw_of(schema: str) -> str:
    from jsonschema import Draft202012Validator, SchemaError  # slow to import, and seldom needed

    try:
        Draft202012Validator.check_schema(json.loads(schema))
    except SchemaError as error:
        return error.message[:200]
    return ""


def instance(schema: Json, words: str, param: str) -> Any:
    """A value for `schema` whose strings come from `words`. Refuses rather than break it."""
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        value = _Maker(schema, words).make(schema, 0)
        # The empty registry keeps jsonschema from fetching a remote $ref.
        if Draft202012Validator(schema, registry=Registry()).is_valid(value):
            return value
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, Unresolvable):
        pass  # a dangling $ref, or bounds that nothing of a sane size meets
    except RecursionError:
        pass  # a $ref that leads only to itself
    raise _refusal(param, "this model can't produce a value that conforms to it")


def _refusal(param: str, why: str) -> ApiError:
    return ApiError(400, f"Invalid schema in '{param}': {why}.", param, "invalid_json_schema")


class _Maker:
    def __init__(self, root: Json, words: str) -> None:
        self._root, self._words = root, words
        self._made = itertools.count()

    def make(self, schema: Json | bool, depth: int, nth: int = 0) -> Any:
        """`nth` tells the items of one array apart."""
        if next(self._made) > _MOST_VALUES or depth > 50:
            raise OverflowError
        schema = self._flatten(schema, depth)
        if "const" in schema:
            return schema["const"]
        if "enum" in schema:
            mentioned_first = sorted(schema["enum"], key=lambda each: str(each) not in self._words)
            return mentioned_first[nth % len(mentioned_first)]
        kind = schema.get("type", "object" if "properties" in schema else "string")
        match min(kind, key=lambda each: each == "null") if isinstance(kind, list) else kind:
            case "object":
                properties = schema.get("properties", {})
                names = [*(properties if depth < _FULL_DEPTH else []), *schema.get("required", [])]
                return {
                    name: self.make(properties.get(name, {}), depth + 1, nth)
                    for name in dict.fromkeys(names)
                }
            case "array":
                return self._array(schema, depth)
            case "string":
                return self._string(schema, nth)
            case "integer" | "number" as numeric:
                return self._number(schema, nth, whole=numeric == "integer")
            case "boolean":
                return nth % 2 == 0
        return None

    def _flatten(self, schema: Json | bool, depth: int) -> Json:
        """The schema with $ref, allOf and one branch of anyOf or oneOf merged into it."""
        if isinstance(schema, bool):
            return {}
        parts = list(schema.get("allOf", []))
        if "$ref" in schema:
            target: Any = self._root
            for step in schema["$ref"].split("/")[1:]:
                target = target[step.replace("~1", "/").replace("~0", "~")]
            parts.append(target)
        if branches := schema.get("anyOf") or schema.get("oneOf"):
            null_first = depth >= _FULL_DEPTH
            parts.append(min(branches, key=lambda each: (each == {"type": "null"}) != null_first))
        merged = dict(schema)
        for part in (self._flatten(part, depth) for part in parts):
            both = {"required": [*merged.get("required", []), *part.get("required", [])]}
            properties = merged.get("properties", {}) | part.get("properties", {})
            merged = part | merged | both | ({"properties": properties} if properties else {})
        return merged

    def _array(self, schema: Json, depth: int) -> list[Any]:
        leading = schema.get("prefixItems", [])
        wanted = len(leading) or (2 if depth < _FULL_DEPTH - 1 else 0)
        length = min(max(wanted, schema.get("minItems", 0)), schema.get("maxItems", math.inf))
        items = itertools.chain(leading, itertools.repeat(schema.get("items", {})))
        return [self.make(next(items), depth + 1, nth) for nth in range(length)]

    def _string(self, schema: Json, nth: int) -> str:
        if schema.get("format") in _FORMATS:
            return _FORMATS[schema["format"]]
        text = " ".join(self._words[-200:].split()[-3:])[-24:].strip() or "squawk"
        text = f"{nth + 1} {text}" if nth else text
        return text.ljust(min(schema.get("minLength", 0), _MOST_VALUES), "a")[
            : schema.get("maxLength")
        ]

    def _number(self, schema: Json, nth: int, *, whole: bool) -> float:
        step = schema.get("multipleOf", 1 if whole else 0.5)
        low = max(
            schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf) + step
        )
        high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf) - step)
        mentioned = re.search(r"[0-9]{1,9}", self._words)
        value = min(max((int(mentioned[0]) if mentioned else 3) + nth, low), high)
        if whole or "multipleOf" in schema:
            value = math.ceil(value / step) * step
            value -= step if value > high else 0
        return int(value) if whole else float(value)
