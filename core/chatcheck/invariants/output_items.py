"""Follows a Responses stream item by item, as a strict client does, and notes each misstep."""

from dataclasses import dataclass, field
from typing import Any

from chatcheck.exchange.surface.chat_form import Json, as_object, as_text, objects
from chatcheck.invariants.definition import Problem

# By an event's name, less `response.` and its last word: its item's type, and its part's index.
_KINDS = {
    "content_part": (None, "content_index"),
    "output_text": ("message", "content_index"),
    "refusal": ("message", "content_index"),
    "reasoning": ("reasoning", "content_index"),
    "reasoning_text": ("reasoning", "content_index"),
    "reasoning_summary_part": ("reasoning", "summary_index"),
    "reasoning_summary_text": ("reasoning", "summary_index"),
    "function_call_arguments": ("function_call", ""),
}
_LISTS = {"content_index": "content", "summary_index": "summary"}


def text_of(holder: Json) -> str:
    return as_text(holder.get("text") or holder.get("refusal") or holder.get("arguments"))


@dataclass
class Part:
    """A text of an item, or a call's arguments."""

    announced: bool = False
    closed: bool = False
    pieces: list[str] = field(default_factory=list)
    wholes: dict[str, str] = field(default_factory=dict)
    """What each closing event says that the pieces add up to."""


@dataclass
class Item:
    index: Any
    opening: Json
    closing: Json | None = None
    parts: dict[tuple[str, int], Part] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return as_text(self.opening.get("type")) or "untyped"

    def streamed(self, name: str) -> str:
        """The text of its `content` or `summary`, or with no name its arguments."""
        parts = (part for (among, _), part in sorted(self.parts.items()) if among == name)
        return "".join(piece for part in parts for piece in part.pieces)


class Walk:
    def __init__(self, events: list[Json]) -> None:
        self.items: list[Item] = []
        self.misplaced: list[Problem] = []
        """Wrong or missing ids and indexes."""
        self.disordered: list[Problem] = []
        """What is used before it opens or after it closes."""
        for event in events:
            subject, _, step = event["type"].removeprefix("response.").rpartition(".")
            if subject == "output_item" and step == "added":
                self._add(event)
            elif subject == "output_item" and step == "done":
                self._close(event)
            elif subject in _KINDS and step in ("added", "delta", "done"):
                self._fill(event, subject, step)

    def _add(self, event: Json) -> None:
        item = Item(index := self._index(event, "output_index"), as_object(event.get("item")))
        if index is not None and any(index == other.index for other in self.items):
            self.misplaced.append(("One `output_index` names several items", index))
        elif index not in (None, len(self.items)) and not self.disordered:
            self.misplaced.append(("The items' `output_index` doesn't count 0, 1, 2...", index))
        for name in _LISTS.values():
            for position, part in enumerate(objects(item.opening.get(name))):
                item.parts[name, position] = Part(pieces=[text_of(part)])
        if item.kind == "function_call":
            item.parts["", 0] = Part(pieces=[text_of(item.opening)])
        self.items.append(item)

    def _close(self, event: Json) -> None:
        closing = as_object(event.get("item"))
        item = self._locate(event, closing.get("id"), closing.get("type"))
        if item.closing is not None:
            self.disordered.append(f"A {item.kind} item gets `output_item.done` twice")
        item.closing = closing

    def _fill(self, event: Json, subject: str, step: str) -> None:
        wanted, index_name = _KINDS[subject]
        if not event.get("item_id"):
            self.misplaced.append(("Events lack `item_id`", event["type"]))
        item = self._locate(event, event.get("item_id"), wanted or "message")
        if wanted not in (None, item.kind):
            self.misplaced.append(f"`{event['type']}` goes to a {item.kind} item")
        if item.closing is not None:
            self.disordered.append(f"`{event['type']}` comes after its item's `output_item.done`")
        position = (self._index(event, index_name) if index_name else 0) or 0
        among = _LISTS.get(index_name, "")
        if position > sum(name == among for name, _ in item.parts):
            self.misplaced.append((f"An item's `{index_name}` doesn't count 0, 1, 2...", position))
        is_new = (among, position) not in item.parts
        part = item.parts.setdefault((among, position), Part())
        if step == "added":
            if part.announced:
                self.misplaced.append((f"One `{index_name}` names several parts", position))
            part.announced = True
            part.pieces.append(text_of(as_object(event.get("part"))))
        elif is_new and item.kind == "message":  # thoughts often come with no part around them
            self.disordered.append("A message's text comes with no `content_part.added` before it")
        if step == "delta":
            if part.closed or part.wholes:
                self.disordered.append(f"`{event['type']}` comes after its part is done")
            part.pieces.append(as_text(event.get("delta")))
        elif step == "done":
            part.closed |= subject.endswith("_part")
            part.wholes[event["type"]] = text_of(as_object(event.get("part")) or event)

    def _index(self, event: Json, name: str) -> int | None:
        if type(index := event.get(name)) is int:
            return index
        self.misplaced.append((f"Events lack `{name}`", event["type"]))
        return None

    def _locate(self, event: Json, item_id: Any, kind: Any) -> Item:
        """By whichever of id and index fits, so that one wrong field is one problem."""
        index, latest = self._index(event, "output_index"), self.items[::-1]
        by_id = [item for item in latest if item_id and item.opening.get("id") == item_id]
        by_index = [item for item in latest if item.index == index]
        if both := [item for item in by_id if item.index == index]:
            return both[0]
        if by_id:
            if None not in (index, by_id[0].index):
                self.misplaced.append(
                    ("An event's `output_index` is not its item's", event["type"])
                )
            return by_id[0]
        if by_index and (by_index[0].closing is None or not item_id):
            if item_id and by_index[0].opening.get("id"):
                self.misplaced.append(
                    ("An event's item id is not the one announced", event["type"])
                )
            return by_index[0]
        problem = "Events come for an item that no `output_item.added` announced"
        self.disordered.append((problem, event["type"]))
        self.items.append(Item(index, {"id": item_id, "type": kind}))
        return self.items[-1]
