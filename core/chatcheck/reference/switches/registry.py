"""Gives names to the small transforms that make the endpoint misbehave."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from chatcheck.base.errors import ChatcheckError
from chatcheck.reference.call import Call, Hook, Seam, Surface, T

Kind = Literal["fault", "grey", "legal", "common", "mode"]


@dataclass(frozen=True)
class Switch:
    """A named departure from the sound endpoint.

    The suite should fail a `fault` and warn of a `grey` one. A `common` oddity earns a warning at
    most, and a `legal` one nothing. A `mode` is a setting in which the suite has to cope.
    """

    name: str
    kind: Kind
    summary: str
    risky: bool = False  # shows only under requests that can take a server down
    needs_key: bool = False  # shows only on a server that has a key
    implies: tuple[str, ...] = ()  # other switches that it turns on
    surface: Surface = "chat"  # the one to test it on. Unless that is chat, it acts on no other


SWITCHES: dict[str, Switch] = {}
_HOOKS: list[tuple[str, Seam[Any], Hook[Any]]] = []


def switch(
    name: str,
    kind: Kind,
    seam: Seam[T],
    *,
    risky: bool = False,
    needs_key: bool = False,
    implies: tuple[str, ...] = (),
    surface: Surface = "chat",
) -> Callable[[Hook[T]], Hook[T]]:
    """Define a switch by its hook, whose docstring says what it does."""

    def define(hook: Hook[T]) -> Hook[T]:
        assert name not in SWITCHES, name
        SWITCHES[name] = Switch(name, kind, hook.__doc__ or "", risky, needs_key, implies, surface)
        return also(name, seam)(hook)

    return define


def also(name: str, seam: Seam[T]) -> Callable[[Hook[T]], Hook[T]]:
    """Add a hook to a switch that acts at more than one seam."""

    def add(hook: Hook[T]) -> Hook[T]:
        surface = SWITCHES[name].surface

        def on_its_surface(value: T, call: Call) -> T | None:
            return hook(value, call) if surface in ("chat", call.surface) else None

        _HOOKS.append((name, seam, on_its_surface))
        return hook

    return add


def hooks_of(names: Sequence[str]) -> dict[Seam[Any], list[Hook[Any]]]:
    """The hooks to run at each seam: in the order of the names, implied switches first."""
    implied = [other for name in names for other in _look_up(name).implies]
    hooks: dict[Seam[Any], list[Hook[Any]]] = {}
    for name in dict.fromkeys([*implied, *names]):
        for owner, seam, hook in _HOOKS:
            if owner == name:
                hooks.setdefault(seam, []).append(hook)
    return hooks


def _look_up(name: str) -> Switch:
    if name not in SWITCHES:
        near = difflib.get_close_matches(name[:100], SWITCHES)
        hint = f"did you mean {' or '.join(near)}?" if near else "see `chatcheck serve --list`"
        raise ChatcheckError(f"no switch is named {name[:100]!r}; {hint}")
    return SWITCHES[name]
