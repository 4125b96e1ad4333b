"""Finds the smallest request that still shows a fault."""

from collections.abc import Callable, Collection, Sequence
from time import monotonic
from typing import Any, TypeVar

T = TypeVar("T")
Request = dict[str, Any]

_MOST_SECONDS = 300
_KEPT_FIELDS = {"model", "messages", "max_tokens", "max_completion_tokens"}
_NEEDS = {"tool_choice": "tools", "parallel_tool_calls": "tools", "stream_options": "stream"}
_NEEDS |= {"top_logprobs": "logprobs"}


def for_a_while(shows: Callable[[T], object]) -> Callable[[T], object]:
    """Then nothing smaller is tried. On a slow server, one try can take a quarter of an hour."""
    deadline = monotonic() + _MOST_SECONDS
    return lambda smaller: monotonic() < deadline and shows(smaller)


def minimal(items: Sequence[T], shows: Callable[[list[T]], object], tries: int) -> list[T]:
    """As few of the items as still show it, dropping large stretches first (delta debugging)."""
    kept, size = list(items), max(1, len(items) // 2)
    while size:
        start = 0
        while start < len(kept) and tries > 0:
            tries -= 1
            if shows(fewer := kept[:start] + kept[start + size :]):
                kept = fewer
            else:
                start += size
        size //= 2
    return kept


def shrink(
    request: Request, shows: Callable[[Request], object], tries: int, keep: Collection[str] = ()
) -> Request:
    """Drop rounds, turns, fields and then tools. Every request that is tried is still a valid one.

    The fields named in `keep` stay.
    """
    fixed = {*_KEPT_FIELDS, *keep}
    left = tries

    def keep_fewest(items: Sequence[T], build: Callable[[list[T]], Request | None]) -> Request:
        def attempt(fewer: list[T]) -> object:
            nonlocal left
            if left <= 0 or (smaller := build(fewer)) is None:
                return False
            left -= 1
            return shows(smaller)

        kept = minimal(items, attempt, 4 * tries)
        return (build(kept) if len(kept) < len(items) else None) or request

    def with_turns(turns: list[list[Any]]) -> Request | None:
        messages = [message for turn in turns for message in turn]
        roles = [m.get("role") for m in messages if m.get("role") not in ("system", "developer")]
        ends_alike = roles[-1:] != ["assistant"] or messages[-1] is request["messages"][-1]
        return request | {"messages": messages} if roles[:1] == ["user"] and ends_alike else None

    def with_rounds(rounds: list[list[Any]]) -> Request | None:
        messages = [message for each in rounds for message in each]
        while messages and messages[-1] is not request["messages"][-1] and _is_reply(messages[-1]):
            messages.pop()
        return with_turns([messages])

    def with_fields(names: list[str]) -> Request:
        needed = {name: _NEEDS[name] for name in names if _NEEDS.get(name) in request}
        kept = {*fixed, *(name for name in names if needed.get(name, name) in names)}
        return {name: value for name, value in request.items() if name in kept}

    def with_tools(tools: list[Any]) -> Request | None:
        choice = request.get("tool_choice")
        named = choice.get("function", {}).get("name") if isinstance(choice, dict) else None
        offered = [tool.get("function", {}).get("name") for tool in tools]
        return request | {"tools": tools} if tools and named in (None, *offered) else None

    request = keep_fewest(_parted(request["messages"], lambda role: role == "user"), with_rounds)
    # A call and its results stay together.
    request = keep_fewest(_parted(request["messages"], lambda role: role != "tool"), with_turns)
    request = keep_fewest([name for name in request if name not in fixed], with_fields)
    return keep_fewest(request["tools"], with_tools) if request.get("tools") else request


def _is_reply(message: dict[str, Any]) -> bool:
    return message.get("role") == "assistant"


def _parted(messages: list[Any], opens: Callable[[object], bool]) -> list[list[Any]]:
    """In stretches, each of which begins with a role that `opens` one."""
    stretches: list[list[Any]] = []
    for message in messages:
        if stretches and not opens(message.get("role")):
            stretches[-1].append(message)
        else:
            stretches.append([message])
    return stretches
