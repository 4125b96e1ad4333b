"""What programs were written against stays. Add a new name to `names.txt`, and never drop one."""

import json
from importlib import import_module
from pathlib import Path

import typer

from chatcheck.cli import COMMANDS
from chatcheck.plugin.options import MARKERS
from chatcheck.settings import Settings

PACKAGES = ["", ".evaluation", ".guardrails", ".rules", ".scenarios", ".tracing", ".validators"]
LIST_THE_SUITE = """
import json, pytest
from chatcheck.plugin.collection import CHECK

class Lister:
    def pytest_collection_finish(self, session):
        names = [f"check {item.stash[CHECK].id}" for item in session.items]
        options = [name for name in vars(session.config.option) if name.startswith("chat_")]
        names += [f"option --{name.replace('_', '-')}" for name in options]
        with open("suite.json", "w") as file:
            json.dump(names, file)

pytest.main([%r, "--collect-only", "-pno:cacheprovider"], plugins=[Lister()])
"""


def flags(path, command):
    yield f"command {path}"
    options = (name for parameter in command.params for name in parameter.opts)
    yield from (f"command {path} {name}" for name in options if name.startswith("-"))
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from flags(f"{path} {name}", subcommand)


def names_of_the_library():
    for name in COMMANDS:
        app = import_module(f"chatcheck.cli.{name}").app
        yield from flags(name, typer.main.get_command(app)) if name != "run" else ["command run"]
    yield from (f"setting {name.upper()}" for name in Settings.model_fields)
    yield from (f"marker {marker.partition(':')[0]}" for marker in MARKERS)
    for package in (f"chatcheck{suffix}" for suffix in PACKAGES):
        yield from (f"python {package}.{name}" for name in import_module(package).__all__)


def test_the_public_names_are_those_listed(python, repository):
    python("-c", LIST_THE_SUITE % str(repository / "tests"))
    present = {*names_of_the_library(), *json.loads(Path("suite.json").read_bytes())}
    listed = set(Path(__file__).with_name("names.txt").read_text("utf-8").splitlines())
    assert sorted(listed - present) == [], "a released name has gone"
    assert sorted(present - listed) == [], "add these to names.txt"
