"""No command writes its result over a file that it reads, or finds out late that it can't write."""

import os
import subprocess
import sys
from importlib import import_module
from itertools import combinations, product
from pathlib import Path
from types import SimpleNamespace
from typing import get_type_hints

import pytest
import typer

from chatcheck.base import files
from chatcheck.cli import COMMANDS
from chatcheck.plugin import options
from selftests.commands import command
from selftests.mutation.harness import node
from selftests.stub import said

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX files and limits")

RULES = "rules: [{name: a, condition: 'True', validator: output, error_msg: empty}]\n"
RESULT = '{"format": 1, "kind": "suite", "checks": [{"id": "a", "outcome": "pass"}]}\n'
FILES = {
    "cases.jsonl": '{"input": "What is 1 + 1?", "reference": "2", "output": "2"}\n',
    "rules.yaml": RULES,
    "queue.json": '{"format": 1, "kind": "review", "items": []}\n',
    "objectives.yaml": "under_load: {latency_ms: 5000}\n",
    "detectors.yaml": "# none\n",
    "functions.py": "# none\n",
    "known.yaml": "# none\n",
    "log.jsonl": '{"messages": [{"role": "user", "content": "Hi"}]}\n',
    "old.json": RESULT,
    "new.json": RESULT,
    "fingerprint.json": "{}\n",
}
STANDING = {
    ".env": "# none\n",
    "config/settings.yaml": "# none\n",
    "test_data/rules/ours.yaml": RULES,
    "test_data/datasets/ours.jsonl": FILES["cases.jsonl"],
}
# Every parameter that takes a path is in one of these, or the tests below fail.
READS = {
    **dict.fromkeys(["file", "cases", "--cases", "--prompts", "--dataset"], "cases.jsonl"),
    **dict.fromkeys(["rules", "--rules", "--chat-rules"], "rules.yaml"),
    **dict.fromkeys(["results", "result", "--chat-baseline", "--baseline"], "old.json"),
    "--chat-fingerprint": "fingerprint.json",
    "--queue": "queue.json",
    "--objectives": "objectives.yaml",
    "--config": "detectors.yaml",
    "--functions": "functions.py",
    **dict.fromkeys(["--chat-known", "--known"], "known.yaml"),
    "log": "log.jsonl",
    "folder": "copy",
}
WRITES = {"--json", "--html", "--markdown", "--trace", "--junitxml", "--chat-json", "--chat-trace"}
UPDATES = {
    "--to": "result",
    "--history": None,
    "--chat-write-known": "--chat-known",
    "--write-known": "--known",
    "--out": None,
}
"""With the input that each may name."""


def definitions():
    """Each command's words, and its parameters that take a path."""
    declared = {}
    group = SimpleNamespace(addoption=lambda name, **how: declared.update({name: how.get("type")}))
    options.declare(SimpleNamespace(addini=lambda *_, **__: None, getgroup=lambda _: group))
    yield "run", [*(name for name in declared if declared[name] is Path), "--html", "--junitxml"]
    for name in sorted(COMMANDS.keys() - {"run"}):
        top = typer.main.get_command(import_module(f"chatcheck.cli.{name}").app)
        for word, each in {"": top, **getattr(top, "commands", {})}.items():
            types = get_type_hints(each.callback) if each.callback else {}
            paths = [p.opts[0] for p in each.params if "Path" in str(types[p.name])]
            yield f"{name} {word}".strip(), paths


PATHS = dict(definitions())
OTHER_WORDS = {
    "compare": ["new.json"],
    "generate": ["tea"],
    "guard": ["hello"],
    "run": [node("stream_ends_with_done")],
}
OUTPUTS = [(name, each) for name in PATHS for each in PATHS[name] if each not in READS]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refusal(start_stub, monkeypatch):
    endpoint = start_stub(lambda _: said("Hello"))
    monkeypatch.setenv("API_BASE_URL", endpoint.url)
    for name, text in (FILES | STANDING).items():
        files.write_text(Path(name), text)

    def run(name, given):
        words = [*name.split(), *OTHER_WORDS.get(name, [])]
        for each, path in ({p: READS[p] for p in PATHS[name] if p in READS} | given).items():
            words.append(f"{each}={path}" if each.startswith("-") else path)
        before = contents()
        ended = command(*words)
        assert (ended.status, ended.out, endpoint.seen) == (2, "", []), words
        assert contents() == before
        return ended.err

    return run


def test_every_path_has_a_known_role():
    assert {each for _, each in OUTPUTS} == WRITES | UPDATES.keys()


@pytest.mark.parametrize(("name", "output"), OUTPUTS)
def test_an_input_is_never_overwritten(refusal, name, output):
    inputs = [READS[p] for p in PATHS[name] if p in READS and p != UPDATES.get(output)]
    for target, spell in product([*inputs, *STANDING], [str, os.path.abspath]):
        complaint = refusal(name, {output: spell(target)})
        assert "would overwrite" in complaint or output in UPDATES


@pytest.mark.parametrize("name", PATHS)
def test_two_outputs_never_share_a_file(refusal, name):
    for one, other in combinations([each for of, each in OUTPUTS if of == name], 2):
        assert "two outputs" in refusal(name, {one: "out", other: "./out"})


@posix
@pytest.mark.parametrize(("name", "output"), OUTPUTS)
def test_a_hopeless_target_is_refused_before_the_work(refusal, name, output):
    Path("loop").symlink_to("loop")
    # pytest refuses a folder for its own option, with its own status.
    for target in ["cases.jsonl/result.json", "loop", *["."] * (output != "--junitxml")]:
        assert "cannot write" in refusal(name, {output: target})


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_another_name_for_an_input_is_no_way_round(refusal, link):
    link("cases.jsonl", "alias")
    assert "would overwrite" in refusal("eval", {"--json": "alias"})


def test_a_file_in_a_folder_of_rules_is_an_input(refusal):
    files.write_text(Path("ours/more.yaml"), RULES)
    for name, rules in (("eval", "--rules"), ("rules check", "rules"), ("run", "--chat-rules")):
        output = "--html" if name == "run" else "--json"
        assert "would overwrite" in refusal(name, {rules: "ours", output: "ours/more.yaml"})


def test_so_is_a_file_that_an_input_names(refusal):
    Path("shape.json").write_text("{}")
    Path("cases.jsonl").write_text('{"input": "q", "expect": [{"json": {"schema": "shape.json"}}]}')
    assert "would overwrite" in refusal("eval", {"--json": "shape.json"})


@posix
def test_a_rewritten_file_keeps_its_mode():
    Path("private.json").touch(0o600)
    files.write_text(Path("private.json"), "{}")
    assert Path("private.json").stat().st_mode & 0o777 == 0o600


@posix
@pytest.mark.parametrize("mode", ["a", "w"])
def test_standard_output_is_written_to_and_not_replaced(mode):
    Path("cases.jsonl").write_text(FILES["cases.jsonl"])
    with Path("log").open(mode) as log:
        print("earlier", file=log, flush=True)
        line = [sys.executable, "-m", "chatcheck", "eval", "cases.jsonl", "--json", "/dev/stdout"]
        subprocess.run(line, stdout=log, check=True)
    logged = Path("log").read_text()
    assert logged.startswith('earlier\n{\n "format": 1')
    assert "Gate passed" in logged


@posix
@pytest.mark.parametrize("option", ["--html", "--junitxml"])
def test_a_full_disk_leaves_the_old_report(python, option):
    Path("report").write_text("yesterday's")
    Path("test_long.py").write_text(
        "def test_it(record_property): record_property('a', 'b' * 9**6)"
    )
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    script = f"{limit}; from chatcheck.cli import main; main()"
    ended = python("-Bc", script, "run", "--chat-demo", "test_long.py", f"{option}=report")
    assert (ended.returncode, Path("report").read_text()) == (2, "yesterday's")
    assert "cannot write" in ended.stdout
    assert "Traceback" not in ended.stdout
