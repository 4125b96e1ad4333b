"""No command writes its result over a file that it reads, or finds out late that it can't write."""

from pathlib import Path

import pytest

from selftests.commands import command

INPUTS = {
    "cases.jsonl": '{"input": "What is 1 + 1?", "reference": "2", "output": "2"}\n',
    "rules.yaml": "rules: [{name: a, condition: 'True', validator: output, error_msg: empty}]\n",
    "review-queue.json": '{"format": 1, "kind": "review", "items": []}\n',
    "objectives.yaml": "under_load: {latency_ms: 5000}\n",
}
COMMANDS = [
    ("eval cases.jsonl --json", "cases.jsonl"),
    ("eval cases.jsonl --rules rules.yaml --trace", "rules.yaml"),
    ("rules check rules.yaml cases.jsonl --json", "cases.jsonl"),
    ("rules check rules.yaml cases.jsonl --json", "rules.yaml"),
    ("rules check rules.yaml cases.jsonl --json", "review-queue.json"),
    ("bench --demo --requests 1 --prompts cases.jsonl --json", "cases.jsonl"),
    ("bench --demo --requests 1 --objectives objectives.yaml --html", "objectives.yaml"),
    ("generate tea --demo --count 1 --dataset cases.jsonl --json", "cases.jsonl"),
    ("generate tea --demo --count 1 --json", "review-queue.json"),
]


@pytest.fixture
def refusal():
    for name, text in INPUTS.items():
        Path(name).write_text(text)

    def run(line, target):
        said = command(*line.split(), target)
        assert (said.status, said.out) == (2, "")
        assert {name: Path(name).read_text() for name in INPUTS} == INPUTS
        return said.err

    return run


@pytest.mark.parametrize(("line", "target"), COMMANDS)
def test_an_input_is_never_overwritten(refusal, line, target):
    assert "would overwrite" in refusal(line, str(Path(target).absolute()))


@pytest.mark.parametrize("line", dict(COMMANDS))
@pytest.mark.parametrize("target", [".", "cases.jsonl/result.json"])
def test_a_hopeless_target_is_refused_before_the_work(refusal, line, target):
    assert "cannot write" in refusal(line, target)
