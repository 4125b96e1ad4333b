"""Write docs/checks.md from the checks themselves. With --check, only say if it is out of date."""

import itertools
import sys
from pathlib import Path

import pytest

from chatcheck.base.files import write_text
from chatcheck.plugin.collection import CHECK
from chatcheck.results import LAYERS

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "checks.md"
SHOWN_MARKERS = ("model", "slow", "deep", "risky", "attack", "audit")
INTRODUCTION = """\
# Catalogue of checks

`python scripts/catalogue.py` writes this page from the checks. Each judges the server unless it is
marked `model`, and `[…]` stands for its variants. [The suite](suite.md) explains the rest.
"""


class Collector:
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.items = sorted(session.items, key=_place)


def _place(item: pytest.Item) -> tuple[int, Path, int]:
    return LAYERS.index(str(item.stash[CHECK].layer)), item.path, item.location[1] or 0


def _row(item: pytest.Item) -> str:
    check = item.stash[CHECK]
    name, varies, _ = check.id.partition("[")
    markers = ", ".join(marker for marker in SHOWN_MARKERS if item.get_closest_marker(marker))
    source = check.source and f" [Source]({check.source})"
    cells = [f"`{name}{varies and '[…]'}`", check.requirement, check.impact + source]
    cells += [str(check.severity), markers]
    return f"| {' | '.join(cells)} |"


def render(items: list[pytest.Item]) -> str:
    lines = [INTRODUCTION]
    for layer, in_layer in itertools.groupby(items, lambda item: item.path.parent.name):
        lines.append(f"## {layer.capitalize()}\n")
        for path, in_file in itertools.groupby(in_layer, lambda item: item.path):
            topic = path.stem.removeprefix("test_").replace("_", " ").capitalize()
            lines.append(f"### [{topic}](../{path.relative_to(ROOT).as_posix()})\n")
            lines += ["| check | requirement | why | severity | markers |", "|---|---|---|---|---|"]
            lines += [*dict.fromkeys(map(_row, in_file)), ""]
    return "\n".join(lines)


def main(arguments: list[str]) -> int:
    collector = Collector()
    options = ["-c", str(ROOT / "pytest.ini"), "--collect-only", "-qqq", "-pno:cacheprovider"]
    options.append("-Wignore::pytest.PytestAssertRewriteWarning")
    if status := pytest.main([*options, str(ROOT / "tests")], plugins=[collector]):
        return status
    text = render(collector.items)
    if arguments != ["--check"]:
        write_text(PAGE, text)
    elif PAGE.read_text(encoding="utf-8") != text:
        print("docs/checks.md is out of date; run `python scripts/catalogue.py`", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
