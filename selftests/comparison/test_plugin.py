import json
import subprocess
import sys
from pathlib import Path

import pytest

from selftests.commands import command
from selftests.comparison.stored import check, save, suite


def run(source, *options):
    Path("test_mine.py").write_text(source)
    arguments = [sys.executable, "-m", "pytest", "--chat-json=result.json", *options]
    return subprocess.run(arguments, capture_output=True, encoding="utf-8", errors="replace")


def test_from_a_promoted_run_to_a_regression(serve):
    serve()
    assert run("def test_a(): ...\ndef test_b(): ...", "--chat-label=monday").returncode == 0
    assert command("promote", "result.json").status == 0
    baseline = Path("baseline.json").read_bytes()

    ended = run("def test_a(): ...", "--chat-baseline=baseline.json", "--chat-expect-change")
    assert ended.returncode == 1
    assert "monday, parrot" in ended.stdout
    assert "REGRESSION b: pass -> missing" in ended.stdout.partition("= chatcheck =")[2]
    assert "a change was expected, but the model looks the same" in ended.stdout
    assert json.loads(Path("result.json").read_text("utf-8"))["comparison"]["regressions"] == ["b"]
    assert Path("baseline.json").read_bytes() == baseline


def test_an_ignored_file_is_outside_the_selection(serve):
    serve()
    save("baseline.json", suite(check("b", "pass"), selection={"paths": [Path.cwd().as_posix()]}))
    options = "--chat-baseline=baseline.json", "--ignore=test_other.py"
    ended = run("def test_steady(): ...", *options)
    assert ended.returncode == 0
    assert "No regression" in ended.stdout


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--chat-baseline=absent.json", "There is no baseline at absent.json"),
        ("--chat-baseline=result.json", "would overwrite"),
    ],
)
def test_a_baseline_that_cannot_serve_stops_the_run_before_any_check(serve, option, message):
    serve()
    save("result.json", suite())
    ended = run("def test_a(): assert False", option)
    assert ended.returncode == 2
    assert message in ended.stdout + ended.stderr
    assert (json.loads(Path("result.json").read_text()) == suite()) == ("result" in option)
