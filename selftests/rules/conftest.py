import json
from pathlib import Path

import pytest
import yaml

from chatcheck.rules import RuleEngine, ValidationRule, registered


@pytest.fixture(autouse=True)
def no_functions_left_over(monkeypatch):
    monkeypatch.setattr(registered, "FUNCTIONS", {})


@pytest.fixture
def outcome():
    """`outcome(validator, output)` is pass, fail or error."""

    def decide(validator, output, input="", metadata=None):
        rule = ValidationRule(condition=True, validator=validator, error_msg="broken")
        findings = RuleEngine([rule]).check(input, output, metadata=metadata)
        return findings[0].outcome if findings else "pass"

    return decide


@pytest.fixture
def rules_file():
    """Writes rules, given as `name=(condition, validator)` or with a third item of other fields."""

    def write(path="rules.yaml", **rules):
        entries = [
            {"name": name, "condition": when, "validator": then, "error_msg": "broken"}
            | dict(*more)
            for name, (when, then, *more) in rules.items()
        ]
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(yaml.safe_dump({"rules": entries}), encoding="utf-8")
        return path

    return write


@pytest.fixture
def cases_file():
    def write(*exchanges):
        cases = [{"id": f"c{n}", "input": i, "output": o} for n, (i, o) in enumerate(exchanges)]
        Path("cases.json").write_text(json.dumps(cases), encoding="utf-8")
        return "cases.json"

    return write


@pytest.fixture
def configure():
    def write(**settings):
        Path("config").mkdir(exist_ok=True)
        Path("config/rules.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")

    return write
