"""Reads the fields of a request, and refuses one that is missing or of the wrong type."""

from collections.abc import Collection
from typing import Any

from chatcheck.reference.call import ApiError, Call, Json

_TYPES: dict[str, tuple[type, ...]] = {
    "a boolean": (bool,),
    "an integer": (int,),
    "a decimal": (int, float),
    "a string": (str,),
    "an array": (list,),
    "an object": (dict,),
    "a string or an array": (str, list),
    "a string or an object": (str, dict),
}


def json_object(call: Call) -> Json:
    if call.parsed is None:
        raise ApiError(400, "The request body is not a JSON object.", code="invalid_json")
    return call.parsed


def given(parent: Json, *names: str) -> Json:
    """Those of the fields that are there, unchecked."""
    return {name: parent[name] for name in names if name in parent}


def invalid(param: str, why: str, code: str = "invalid_value") -> ApiError:
    return ApiError(400, f"Invalid '{param}': {why}.", param, code)


def typed(value: Any, param: str, kind: str) -> Any:
    if type(value) not in _TYPES[kind]:
        raise ApiError(400, f"Invalid type for '{param}': expected {kind}.", param, "invalid_type")
    return value


def get(parent: Json, name: str, kind: str, at: str = "", *, required: bool = False) -> Any:
    """A field's value, of the given type; None if it is optional and absent or null."""
    if parent.get(name) is not None:
        return typed(parent[name], at + name, kind)
    if required:
        message = f"Missing required parameter: '{at}{name}'."
        raise ApiError(400, message, at + name, "missing_required_parameter")
    return None


def one_of(
    parent: Json, name: str, values: Collection[str], at: str = "", *, required: bool = True
) -> Any:
    value = get(parent, name, "a string", at, required=required)
    if value is not None and value not in values:
        raise invalid(at + name, f"supported values are {', '.join(map(repr, values))}")
    return value


def objects(parent: Json, name: str, at: str = "") -> list[tuple[Json, str]]:
    """The objects of an optional array, each with the prefix of its fields' paths."""
    return [
        (typed(item, f"{at}{name}[{index}]", "an object"), f"{at}{name}[{index}].")
        for index, item in enumerate(get(parent, name, "an array", at) or [])
    ]
