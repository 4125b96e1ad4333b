"""A request of another surface, put into the chat form."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from chatcheck.reference import seams
from chatcheck.reference.call import ApiError, Call, Json
from chatcheck.reference.fields import json_object


def sent_body(call: Call) -> Json:
    json_object(call)
    return call.through(seams.SENT, json.loads(call.raw))  # a copy that switches may edit deeply


@dataclass
class Translation:
    """Values are left for chat's validation to judge, so it notes where each came from."""

    origins: dict[str, str]  # a parameter of the chat form, and the client's name for it
    body: Json = field(default_factory=lambda: {"messages": []})

    @property
    def messages(self) -> list[Json]:
        messages: list[Json] = self.body["messages"]
        return messages

    def add_message(self, message: Json, origin: str, **fields: str) -> None:
        """`fields` gives the client's names for those that chat calls something else."""
        at, origin = f"messages[{len(self.messages)}]", origin.removesuffix(".")
        self.origins[at] = origin
        self.origins |= {f"{at}.{name}": f"{origin}.{theirs}" for name, theirs in fields.items()}
        self.messages.append(message)

    def add_call(self, identity: str, name: str, arguments: str, origin: str) -> None:
        """Add a tool call to the last message, which is the assistant's."""
        calls = self.messages[-1].setdefault("tool_calls", [])
        at = f"messages[{len(self.messages) - 1}].tool_calls[{len(calls)}].function"
        self.origins[at] = origin.removesuffix(".")
        function = {"name": name, "arguments": arguments}
        calls.append({"id": identity, "type": "function", "function": function})

    def add_tool(self, function: Json, origin: str, schema_field: str = "parameters") -> None:
        tools = self.body.setdefault("tools", [])
        at = f"tools[{len(tools)}].function"
        self.origins |= {at: origin.removesuffix("."), f"{at}.parameters": origin + schema_field}
        tools.append({"type": "function", "function": function})

    def submit(self, call: Call) -> Json:
        call.translated = self.body
        return call.through(seams.REQUEST, dict(self.body))

    @contextmanager
    def naming_origins(self) -> Iterator[None]:
        """Make a refusal name the parameter as the client knows it."""
        try:
            yield
        except ApiError as error:
            ours = error.param or ""
            starts = [at for at in self.origins if ours.startswith(at)]
            if start := max(starts, key=len, default=""):
                theirs = self.origins[start] + ours.removeprefix(start)
                error.args = (str(error).replace(f"'{ours}'", f"'{theirs}'"),)
                error.payload["error"] |= {"message": str(error), "param": theirs}
            raise
