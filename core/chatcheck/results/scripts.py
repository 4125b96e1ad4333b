"""Shell scripts for the faults that depend on earlier requests, or on simultaneous ones."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import BaseModel, BeforeValidator

from chatcheck.base.terminal import printable
from chatcheck.exchange import Exchange, Trouble

_MOST_REQUESTS, _REPEATS = 80, 50


class _Listed(BaseModel, extra="forbid"):
    in_sequence: Annotated[list[str], BeforeValidator(str.split)]
    repeated: dict[str, str]


@cache
def listed() -> _Listed:
    return _Listed(**yaml.safe_load(Path(__file__).with_name("sequences.yaml").read_bytes()))


def runnable(commands: str) -> str:
    """Printable, with the control characters that JSON leaves raw in JSON's own spelling."""
    return printable(re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", commands))


def repeated(exchange: Exchange) -> str:
    return runnable(f"for _ in $(seq {_REPEATS}); do\n  {exchange.curl()}\n  echo\ndone")


def in_sequence(sent: Sequence[Exchange], proof: Sequence[Exchange]) -> str:
    """It prints each reply under its number, with the time that it took."""
    by_time = {each.started: each for each in [*sent, *proof]}
    groups = list(_at_once([by_time[time] for time in sorted(by_time)]))
    end = max(each.started for each in proof)
    # Of a long check, its last controls go first, and then its beginning.
    while len(groups) > 1 and sum(map(len, groups)) > _MOST_REQUESTS:
        groups.pop(-1 if groups[-1][0].started > end else 0)
    exchanges = [each for group in groups for each in group]
    files = {each.started: f"{number:02}" for number, each in enumerate(exchanges, 1)}
    seen = ", ".join(sorted({files[each.started] for each in proof if each.started in files}))
    lines = [f"# The fault was seen in these replies: {seen}", '(cd "$(mktemp -d)" || exit']
    variables: dict[str, str] = {}
    for group in groups:
        for each in group:
            command = f"{_command(each, variables)} > {files[each.started]}"
            lines.append(f"{command} &" if len(group) > 1 else command)
        lines += ["wait"] if len(group) > 1 else []
        rest = [each for each in exchanges if each.started > group[-1].started]
        if rest and group[-1].trouble:
            pause = rest[0].started - group[-1].started - group[-1].seconds
            lines += [f"sleep {pause:.0f}"] if pause >= 1 else []
        last, file = group[-1], files[group[-1].started]
        # A stored response and its call have other ids each time.
        ids = {"id": last.reply.id, "call_id": last.tool_calls[0].id if last.tool_calls else ""}
        for key, own in ids.items():
            if len(own) > 8 and own not in variables and any(own in x.curl() for x in rest):
                variables[own] = f"{key}{file}"
                found = f"""grep -o '"{key}": *"[^"]*' {file} | head -n 1 | cut -d '"' -f 4"""
                lines.append(f"{variables[own]}=$({found})")
    return runnable("\n".join([*lines, "tail -n +1 ./*)"]))


def _at_once(exchanges: list[Exchange]) -> Iterator[list[Exchange]]:
    group: list[Exchange] = []
    for each in exchanges:
        if group and each.started >= max(x.started + x.seconds for x in group):
            yield group
            group = []
        group.append(each)
    yield group


def _command(exchange: Exchange, variables: dict[str, str]) -> str:
    command = exchange.curl()
    for stored, name in variables.items():
        command = command.replace(f'"{stored}"', f'"\'"${name}"\'"')
        command = re.sub(rf"('[^' ]*/){re.escape(stored)}", rf"\1'${name}'", command)
        command = command.replace(f"/{stored}", f"/${name}")
    if exchange.trouble is Trouble.ABANDONED:
        return f"{command} | head -n 15"  # hangs up after the first events
    if exchange.trouble is Trouble.TIMEOUT:
        return f"{command} --max-time {exchange.seconds:.1f}"
    return f"{command} -w '\\n%{{time_total}} s\\n'"
