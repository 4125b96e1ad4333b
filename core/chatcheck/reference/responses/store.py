"""The responses that a server remembers."""

import threading
from dataclasses import dataclass, field

from chatcheck.reference.call import Call, Json

_MOST_RESPONSES = 10_000


@dataclass
class Entry:
    response: Json
    items: list[Json]  # the conversation so far, with this response's output


@dataclass
class Store:
    _entries: dict[str, Entry] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def keep(self, response: Json, earlier: list[Json]) -> None:
        with self._lock:
            self._entries[response["id"]] = Entry(response, [*earlier, *response["output"]])
            if len(self._entries) > _MOST_RESPONSES:
                del self._entries[next(iter(self._entries))]

    def find(self, identity: str) -> Entry | None:
        return self._entries.get(identity)

    def remove(self, identity: str) -> Entry | None:
        with self._lock:
            return self._entries.pop(identity, None)

    def find_item(self, identity: str) -> Json | None:
        with self._lock:
            items = (item for entry in self._entries.values() for item in entry.response["output"])
            return next((item for item in items if item.get("id") == identity), None)


def store_of(call: Call) -> Store:
    return call.site.memory("responses", Store())
