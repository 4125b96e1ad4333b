"""Names the collected checks, orders them, and keeps back those that must not run."""

import inspect
import re
from collections import Counter
from collections.abc import Generator

import pytest

from chatcheck.base.language import stored
from chatcheck.base.locations import is_shipped
from chatcheck.exchange import SURFACES
from chatcheck.outcome import Outcome, inconclusive, skip
from chatcheck.plugin.run import current_run, portable_path
from chatcheck.results import LAYERS, SUBJECTS, CheckResult
from chatcheck.results.severity import CRITICAL, rank, usual_severity

CHECK = pytest.StashKey[CheckResult]()
_ESCAPED = re.compile(r"\\(x[a-f][0-9a-f]|u(?!d[89a-f])[0-9a-f]{4}|U000[0-9a-f]{5})")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    if (run := current_run(config)).runs_checks:
        # A run has the checks of chat and of its own surface, and those that it asks for by name.
        named = " ".join(config.args)
        wanted = {"chat", run.result.endpoint.surface}
        kept = {x: bool(wanted & set(_surfaces(x))) or x.path.name in named for x in items}
        if config.option.chat_upstream is None:
            kept |= {item: False for item in items if _has(item, "gateway")}
        config.hook.pytest_deselected(items=[item for item in items if not kept[item]])
        items[:] = filter(kept.get, items)
    collected = list(items)
    names = Counter(map(_name, items))
    for item in items:
        # Two tests of one name in different files must not share a verdict.
        check = _describe(item, _name(item) if names[_name(item)] == 1 else _node(item))
        item.stash[CHECK] = check
        if check.subject and not item.get_closest_marker("flaky"):
            # The marker overrides --reruns, under which an intermittent fault would pass.
            item.add_marker(pytest.mark.flaky(reruns=2, only_rerun=["^TransportTrouble"]))
    yield
    items.sort(key=_turn)
    selected = set(items)
    left_out = [item.stash[CHECK].id for item in collected if item not in selected]
    current_run(config).result.selection.deselected = left_out


def _turn(item: pytest.Item) -> tuple[int, ...]:
    """Quick checks, slow ones, deep ones, risky ones, audits and then a gateway's.

    So input that may kill the server comes when little else is left to try. In each of these,
    what is critical goes first.
    """
    risky, check = _has(item, "risky"), item.stash[CHECK]
    within = rank(check.severity), [*LAYERS, None].index(check.layer)
    last = (_has(item, marker) for marker in ("upsetting", "gateway", "audit"))
    return *last, risky, _has(item, "deep"), _has(item, "slow") and not risky, *within


def _name(item: pytest.Item) -> str:
    """With Chinese parameters as they are written; pytest escapes them."""
    name = item.name.removeprefix("test_")
    return _ESCAPED.sub(lambda found: chr(int(found[0][2:], 16)), name)


def _node(item: pytest.Item) -> str:
    """pytest leaves the file out of the node id of a test outside the suite."""
    _, colons, within_file = item.nodeid.partition("::")
    return portable_path(item.config, item.path) + colons + within_file


def _has(item: pytest.Item, marker: str) -> bool:
    return item.get_closest_marker(marker) is not None


def is_own(item: pytest.Item) -> bool:
    """A file that we don't ship, or one of our checks with the user's cases."""
    return not is_shipped(item.path, "tests") or _has(item, "own")


def _surfaces(item: pytest.Item) -> tuple[str, ...]:
    marker = item.get_closest_marker("surface")
    return marker.args if marker else tuple(SURFACES)


def requirement_and_impact(docstring: str) -> tuple[str, str]:
    """The first sentence is the requirement, and the rest says what breaks."""
    requirement, stop, impact = " ".join(docstring.split()).partition(". ")
    return requirement + stop.strip(), impact


def _describe(item: pytest.Item, check_id: str) -> CheckResult:
    function = getattr(item, "function", None)
    requirement, impact = requirement_and_impact((function and inspect.getdoc(function)) or "")
    feature, source = map(item.get_closest_marker, ("feature", "source"))
    return CheckResult(
        id=check_id,
        node=_node(item),
        layer=next((layer for layer in LAYERS if _has(item, layer)), None),
        subject=next((subject for subject in SUBJECTS if _has(item, subject)), None),
        outcome=Outcome.ERROR,
        requirement=requirement,
        impact=impact,
        severity=CRITICAL if is_own(item) else usual_severity(_name(item)),
        feature=feature.args[0] if feature else None,
        source=source.args[0] if source else "",
    )


def pytest_runtest_setup(item: pytest.Item) -> None:
    run = current_run(item.config)
    if not run.runs_checks or _has(item, "recorded"):
        return
    keep_back(item)
    if item.stash[CHECK].subject and run.store.halted and not _has(item, "audit"):
        inconclusive(f"Not tried: {run.store.halted}")


def keep_back(item: pytest.Item) -> None:
    """Skip a check that is not for this run."""
    run = current_run(item.config)
    if (surface := run.result.endpoint.surface) not in (own := _surfaces(item)):
        if "chat" not in own:
            skip(f"This check runs with --chat-surface={own[0]}")
        skip(f"The {SURFACES[surface].title} API has nothing like what this check is about")
    if _has(item, "risky") and not item.config.getoption("chat_risky"):
        skip(stored("This can take a server down, so it runs only with --chat-risky"))
    if _has(item, "model") and run.result.endpoint.embedded:
        skip(stored("The embedded endpoint's model is a parrot, so there is nothing to judge"))
    if _has(item, "model") and item.config.getoption("chat_upstream"):
        skip(stored("chatcheck is the upstream, so there is no model to judge"))
