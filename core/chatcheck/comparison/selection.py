"""Tells a check that has gone missing from one that the new run never asked for."""

from chatcheck.results import CheckResult, Selection


def is_missing(check: CheckResult, old: Selection, new: Selection) -> bool:
    """Whether the new selection would have run this check, had it been collected."""
    filters = [(old.markers, new.markers), (old.keywords, new.keywords)]
    if any(after.split() not in ([], before.split()) for before, after in filters):
        return False
    if new.narrowed_by:
        return False
    return new.paths == old.paths or any(_holds(path, check.node) for path in new.paths)


def _holds(path: str, node: str) -> bool:
    path = path.rstrip("/")
    return path in (".", node) or node.startswith((f"{path}/", f"{path}::", f"{path}["))
