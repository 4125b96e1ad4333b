"""Which settings differ between two runs."""

import json
from typing import Any

from chatcheck.comparison.result import Change
from chatcheck.settings import digest_of


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[Change]:
    # A run that didn't send the system prompt holds only its digest.
    if len({digest_of(str(each.get("system_prompt") or "")) for each in (old, new)}) == 1:
        old, new = (each | {"system_prompt": None} for each in (old, new))
    shown = [(name, _shown(old.get(name)), _shown(new.get(name))) for name in old | new]
    return [Change(name=name, old=was, new=now) for name, was, now in shown if was != now]


def _shown(value: Any) -> str:
    if value in (None, "", [], {}):
        return "(none)"
    return (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    )
