"""The features that a user needs, by the names that the `feature` marker gives them.

A client counts as a feature, and has other spellings too.
"""

import re
from collections.abc import Iterable

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.locations import SHIPPED, locate
from chatcheck.results.clients import CLIENTS

_MARKED = re.compile(rb"""\bfeature(?:=|\()["']([^"']+)""")


def required_features(typed: Iterable[str]) -> list[str]:
    """From lists such as `tools,json_schema`. Case, spaces, `-` and `_` make no difference."""
    if not (
        wanted := [x.strip() for each in typed for x in re.split("[,，、]", each) if x.strip()]
    ):
        return []
    # Read from the source, since a run may select few files, and xdist's controller collects none.
    files = [*locate("tests").rglob("*.py"), *(SHIPPED / "tests").rglob("*.py")]
    names = {name.decode() for path in files for name in _MARKED.findall(path.read_bytes())}
    known = {_folded(name): name for name in sorted(names)}
    choices = ", ".join(known.values())
    known |= {_folded(alias): client.name for client in CLIENTS for alias in client.aliases}
    if unknown := [name for name in wanted if _folded(name) not in known]:
        raise ChatcheckError(
            f"No feature or client is called {unknown[0]!r}. Choose from: {choices}"
        )
    return list(dict.fromkeys(known[_folded(name)] for name in wanted))


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())
