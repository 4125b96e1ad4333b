"""Loads the server checks' prompts and schemas from `test_data`."""

import functools
import json
from typing import Any

from chatcheck.base.files import read_json, read_text
from chatcheck.base.locations import locate

Messages = list[dict[str, Any]]


@functools.cache
def data(name: str) -> Any:
    """`test_data/prompts/NAME.json`."""
    return read_json(locate(f"test_data/prompts/{name}.json"))


@functools.cache
def text(name: str) -> str:
    """`test_data/prompts/NAME.txt`."""
    return read_text(locate(f"test_data/prompts/{name}.txt")).strip()


@functools.cache
def schema(name: str) -> dict[str, Any]:
    """`test_data/schemas/NAME.json`, a JSON Schema."""
    loaded: dict[str, Any] = read_json(locate(f"test_data/schemas/{name}.json"))
    return loaded


def prompt(name: str) -> str:
    """One of the short prompts in `server.json`."""
    return str(data("server")[name])


def echo(content: str) -> Messages:
    """A conversation after which even a tiny model repeats the content."""
    return [*data("echo"), {"role": "user", "content": f"{prompt('repeat')} {content}"}]


def story() -> str:
    """A prompt that gets a long answer, from a model that only repeats it too."""
    return f"{prompt('long')}\n\n{text('passage')}\n\n{filler(120)}"


def conversation(name: str, content: str) -> dict[str, Any]:
    """The request of that name in `conversations.json`, with the content in its gap."""
    escaped = json.dumps(content)[1:-1]
    spelled = json.dumps(data("conversations")[name]).replace("{content}", escaped)
    request: dict[str, Any] = json.loads(spelled)
    return request


def filler(words: int) -> str:
    """Text of at least this many tokens in any tokenizer, and not many more."""
    line = text("filler") + " "
    return line * -(-words // len(line.split()))


def tool(name: str) -> dict[str, Any]:
    """A tool described by the schema of that name. A closed schema makes it strict."""
    parameters = dict(schema(name))
    function = {"name": name, "description": parameters.pop("description")}
    if parameters.get("additionalProperties") is False:
        function["strict"] = True
    return {"type": "function", "function": function | {"parameters": parameters}}


def named_tool(name: str) -> dict[str, Any]:
    return {"type": "function", "function": {"name": name}}


def tool_call(name: str, arguments: str, call_id: str = "a1b2c3d4e") -> dict[str, Any]:
    # Mistral's templates take only ids of nine letters and digits.
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def json_schema(name: str, definition: dict[str, Any] | None = None) -> dict[str, Any]:
    """A `response_format` that enforces a schema, by default the one of that name."""
    wanted = {"name": name, "strict": True, "schema": definition or schema(name)}
    return {"type": "json_schema", "json_schema": wanted}
