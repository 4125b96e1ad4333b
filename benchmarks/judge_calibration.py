"""How well a real judge agrees with labelled answers.

    JUDGE_BASE_URL=... python benchmarks/judge_calibration.py unclear|gsm8k [options of `calibrate`]

`unclear` draws 60 of the answers in data/answers-*.jsonl that the default scorers leave unclear.
They are model-labelled. The judge gets the rubric that such an answer gets in a run.

`gsm8k` draws one solution to each of 100 questions from gsm8k-solutions.jsonl, in the folder that
CHATCHECK_CORPORA names. The judge sees the question, the right number and the solution.

Both draws are seeded.
"""

import json
import os
import random
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from unittest.mock import patch

from chatcheck import Dataset, EvalCase, EvalRunner, cli
from chatcheck.base.files import read_text
from chatcheck.settings import Settings
from chatcheck.validators.judging import AGREES_RUBRIC

Row = dict[str, Any]
UNCLEAR_ROWS, GSM8K_ROWS = 60, 100


def labelled(path: Path, verdict: str) -> list[Row]:
    rows = [json.loads(line) for line in read_text(path).splitlines()]
    for row in rows:
        row["label"] = "pass" if row.pop(verdict) else "fail"
    return rows


def unclear() -> list[Row]:
    files = sorted(Path(__file__).with_name("data").glob("answers-*.jsonl"))
    rows: list[Row] = [
        row | {"id": f"{file.stem}:{line}"}
        for file in files
        for line, row in enumerate(labelled(file, "right"), 1)
    ]
    cases = [EvalCase(**{k: v for k, v in row.items() if k != "label"}) for row in rows]
    with patch.object(Settings, "for_judge", return_value=None):  # it would clear them up
        results = EvalRunner().run(Dataset(name="answers", cases=cases)).cases
    left = [row for row, result in zip(rows, results, strict=True) if result.outcome == "unclear"]
    print(f"{len(left)} of {len(rows)} answers are unclear")
    return random.Random(0).sample(left, UNCLEAR_ROWS)


def gsm8k() -> list[Row]:
    if not (folder := os.environ.get("CHATCHECK_CORPORA")):
        sys.exit("Set CHATCHECK_CORPORA to the folder that holds gsm8k-solutions.jsonl")
    solutions = defaultdict(list)
    for row in labelled(Path(folder, "gsm8k-solutions.jsonl"), "is_correct"):
        solutions[row["input"]].append(row)
    draw = random.Random(0)
    return [draw.choice(each) for each in draw.sample(list(solutions.values()), GSM8K_ROWS)]


def calibrate(name: str, rows: list[Row], *options: str) -> None:
    print(f"{sum(row['label'] == 'pass' for row in rows)} of {len(rows)} drawn are labelled right")
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, f"{name}.json")).write_text(json.dumps(rows))
        cli.main(["calibrate", str(file), *options])


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["unclear", *options]:
            calibrate("unclear", unclear(), "--rubric", AGREES_RUBRIC, *options)
        case ["gsm8k", *options]:
            calibrate("gsm8k", gsm8k(), *options)
        case _:
            sys.exit(__doc__)
