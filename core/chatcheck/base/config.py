"""Reading the files in config/."""

import difflib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from chatcheck.base.errors import ChatcheckError, first_problem
from chatcheck.base.files import read_yaml

M = TypeVar("M", bound=BaseModel)


def load_config(model: type[M], *paths: Path, variables: dict[str, Any] | None = None) -> M:
    """YAML files as one model. A later file wins, and `variables` win over all.

    Values stay as typed until the model reads them: YAML would make 3.1 of `3.10`, and 320 of
    `0500`. A section, which is a model inside the model, is merged key by key.
    """
    values: dict[str, Any] = {}
    sources: dict[str, Path] = {}
    for path in paths:
        for name, value in read_config(model, path).items():
            is_section = hasattr(model.model_fields[name].annotation, "model_fields")
            if is_section and isinstance(value, dict) and isinstance(values.get(name), dict):
                value = values[name] | value
            values[name], sources[name] = value, path
    try:
        return model.model_validate(values | (variables or {}))
    except ValidationError as error:
        name, problem = str(next(iter(error.errors()[0]["loc"]), "")), first_problem(error)
        if name in (variables or {}):
            raise ChatcheckError(f"{name.upper()}: {problem.partition(': ')[2]}") from None
        raise ChatcheckError(f"{sources.get(name, paths[-1])}: {problem}") from None


def read_config(model: type[BaseModel], path: Path) -> dict[str, Any]:
    """Names may be in any case, and one with no value counts as left out."""
    data = read_yaml(path, as_typed=True) or {}
    if not isinstance(data, dict):
        raise ChatcheckError(f"{path}: should hold lines of the form `name: value`")
    fields, values = model.model_fields, {}
    for key, value in data.items():
        if value is None:
            continue
        if (name := str(key).lower()) not in fields:
            near = difflib.get_close_matches(name, fields, n=1)
            hint = f"did you mean {near[0]}?" if near else f"there are {', '.join(fields)}"
            raise ChatcheckError(f"{path}: {key} is not a setting; {hint}")
        if name in values:
            raise ChatcheckError(f"{path}: {name} appears twice")
        # In free-form JSON, only YAML can say what is a number or a boolean.
        values[name] = read_yaml(path)[key] if fields[name].annotation == dict[str, Any] else value
    return values
