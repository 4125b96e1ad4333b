"""Runs the code of a page of the manual, in order, in the working folder.

- A block whose first line is `# file: NAME` is saved under that name.
- Other `python` blocks run, and share their names.
- In `sh` blocks, each `chatcheck` line runs, and must exit 0, or N if it ends in `# exits N`.
- After `chatcheck serve --port N`, the lines that follow use an endpoint with its faults.
- `console` and `text` blocks need a real model or another machine, and are only shown.
"""

import re
import shlex
import shutil
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def pages_in(root):
    return sorted([*root.glob("README*.md"), *root.glob("docs/**/*.md")])


def steps(page):
    for language, code in BLOCK.findall(text_of(page)):
        if named := re.match(r"# file: (\S+)\n", code):
            yield "file", named[1], code[named.end() :]
        elif language == "python":
            yield "python", code
        elif language == "sh":
            yield from (("sh", line) for line in code.splitlines() if line.startswith("chatcheck "))


def run_page(page, examples, python, serve=None):
    shutil.copytree(examples, "examples")
    names = {"__name__": "example"}
    for kind, *parts in steps(page):
        if kind == "file":
            Path(parts[0]).parent.mkdir(parents=True, exist_ok=True)
            Path(parts[0]).write_text(parts[1], encoding="utf-8")
        elif kind == "python":
            exec(compile(parts[0], page.name, "exec"), names)
        elif parts[0].startswith("chatcheck serve --port"):
            serve(*re.findall(r"--fault (\S+)", parts[0]))
        else:
            command, _, status = parts[0].partition("# exits ")
            run = python("-m", *shlex.split(command, comments=True))
            assert run.returncode == int(status or 0), f"{command}\n{run.stdout}"
