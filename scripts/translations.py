"""Bring the Chinese catalogue up to date with the code, and list what is left to translate.

    python scripts/translations.py > missing.json    # then fill in the empty strings
    python scripts/translations.py missing.json

Keep each {placeholder}. Write {0:ours} where the value is a phrase of ours, to be translated too.
Write = for a string that is no message, such as a prompt.
With --check, write nothing. The exit status is 1 while anything is listed.
"""

import ast
import io
import itertools
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml
from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import read_po, write_po
from jinja2 import Environment, nodes

from chatcheck.base.files import write_text
from chatcheck.base.language import CATALOGUES, CLAUSE_ENDS, OURS, PLACEHOLDER, STORED
from chatcheck.exchange import SURFACES
from chatcheck.outcome import Outcome
from chatcheck.plugin.collection import requirement_and_impact
from chatcheck.results import LAYERS, SUBJECTS

ROOT = Path(__file__).resolve().parents[1]
CATALOGUE = CATALOGUES / "zh.po"
CONTEXTS = {"_": None, "ngettext": None, "stored": STORED}
CODES = (
    *(*Outcome, "unanswered", "unclear", "undecided", "untested", "rerun", "not run"),
    *(*LAYERS, "other", *SUBJECTS),
    *("works", "breaks", "not tested", "priority", "category"),
)
"""Words of the stored formats that reports show."""
GLUE = (
    *("{0} in a stream", "{0} in a plain reply", "{0}, in a stream", "{0}, in a plain reply"),
    *("{0} and {1}", "{0} or {1}", "and {0}", "or {0}", "Text in {0}", "{0} {1}", "or with {0}"),
    *("POST {0} with {1}", "nothing came in {0} s", "score {0} of 5: {1}", "n choices"),
    *("with logprobs", "{0} and logprobs"),
    *("The answer {0}", "The refusal {0}", "The thought {0}", "logprobs with {0}"),
    *("A valid request with {0}", "The request before that was {0}", "HTTP {0}: an empty body"),
    *("The gateway refuses a valid request: {0}", "The server's own message", "repeats the input"),
    *("A stream starts with other white space than a plain reply", "words: {0}, expected {1}"),
    *("A stream ends with other white space than a plain reply", "sentences: {0}, expected {1}"),
    *("characters: {0}, expected {1}", "The server's own message is refused: {0}"),
    *(f"Sampling is far {how} than the temperature" for how in ("hotter", "colder")),
    *("lacks the thought", "lacks the text", "lacks the call"),
    *("`{0}` is missing", "`{0}` is empty", "`{0}` should be {1}", "In the model list, {0}"),
    *("a valid string", "a valid integer", "a valid number", "a valid list", "a valid boolean"),
    *("a finite number", "less than or equal to {0}", "greater than or equal to {0}"),
    *("greater than {0}", "Input should be {0}", "Field required", "No such file or directory"),
    *("Extra inputs are not permitted", "Connection refused", "Permission denied"),
    *("unable to parse string as a number", "unable to parse string as an integer"),
)
"""What the code puts together in ways that its strings don't show, or has from a library."""
NAMED_REQUESTS = ("*.yaml", "invalid_requests.json", "hostile.json")
"""In test_data/prompts. Findings speak of a request by its key there."""
REWORDED = re.compile("tests/(contract|boundary|infra)|core/chatcheck/(invariants|probing|deep)")
"""Findings that each API puts in its own words."""
WITHOUT_MESSAGES = re.compile(
    r"chatcheck/(guardrails|monitoring|reference|reports|rules|tracing)/|/drafting/"
    r"|/(guard|generate|monitor|passages|prompts|rules|serve|signs|trace|tracing)\.py"
    r"|base/language|cli/__init__|fidelity/conversations|formats/names|plugin/options"
    r"|replay/(filler|vocabulary)|wording/(?!options|weighing|yes_or_no)"
)
"""In all other files, every string of prose is taken for a message, and needs no mark."""
TAKE_NO_MESSAGE = {
    *CONTEXTS,
    *("compile", "search", "match", "fullmatch", "sub", "findall", "finditer", "split"),
    *("startswith", "endswith", "removeprefix", "removesuffix", "replace", "addinivalue_line"),
    *("user", "system", "assistant", "ask", "say", "repeat"),
}
"""Functions whose strings are marked already, or are patterns or prompts."""
PROSE = re.compile(
    r"[A-Za-z]{2}[,:]? [a-z`{(]|[}`\dA-Z][,:]? \(?[a-z]{2}|^[Aa]n? \w|[a-z]{2} [A-Z\d]|'s [a-z]"
)
HEADER = """\
msgid ""
msgstr ""
"Language: zh_CN\\n"
"MIME-Version: 1.0\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Content-Transfer-Encoding: 8bit\\n"
"Plural-Forms: nplurals=1; plural=0;\\n"

"""


@dataclass(frozen=True)
class Marked:
    forms: tuple[str, ...]
    context: str | None
    place: str
    values: str = ""
    """The code behind each numbered placeholder, as a hint for the translator."""

    @property
    def id(self) -> str | tuple[str, ...]:
        return self.forms if self.forms[1:] else self.forms[0]


def marked_texts() -> Iterator[Marked]:
    for code in (*CODES, *GLUE):
        yield Marked((str(code),), STORED, "scripts/translations.py")
    for pattern, find in (
        ("core/**/*.py", _calls_in_python),
        ("core/**/*.jinja", _calls_in_template),
        ("tests/**/test_*.py", _docstrings),
    ):
        for path in sorted(ROOT.glob(pattern)):
            for function, texts in find(path.read_text("utf-8")):
                if function in CONTEXTS and texts:
                    forms = tuple(texts[: 2 if function == "ngettext" else 1])
                    yield Marked(forms, CONTEXTS[function], path.relative_to(ROOT).as_posix())
    for path in sorted([*ROOT.glob("core/**/*.py"), *ROOT.glob("tests/**/*.py")]):
        place = path.relative_to(ROOT).as_posix()
        if not WITHOUT_MESSAGES.search(place):
            for text, values in messages_in(path.read_text("utf-8")):
                surfaces = SURFACES.values() if REWORDED.match(place) else []
                for worded in (text, *(surface.in_own_words(text) for surface in surfaces)):
                    yield Marked((worded,), STORED, place, values)
    for path in sorted(x for y in NAMED_REQUESTS for x in ROOT.glob(f"test_data/prompts/{y}")):
        for name in _names_in(yaml.safe_load(path.read_text("utf-8"))):
            name = name.replace("_", " ") if path.suffix == ".json" else name
            if " " in name:
                yield Marked((name,), STORED, path.relative_to(ROOT).as_posix())


def _names_in(groups: dict[str, object]) -> Iterator[str]:
    for group in groups.values():
        for named in group if isinstance(group, list) else [group]:
            yield from named if isinstance(named, dict) else []


def messages_in(source: str) -> Iterator[tuple[str, str]]:
    """Each clause by itself, with its values numbered, so that renaming one changes nothing."""
    for string in _strings(ast.parse(source)):
        for clause in CLAUSE_ENDS.split(string)[::2]:
            bare = clause.strip(" ,:;").removesuffix(".")
            bare = re.sub(r",? \{v:mode(\(\w+\))?\}$", "", bare)  # GLUE has "in a stream"
            parts = re.split(r"((?:\{v:[^{}]*\})+)", bare)
            values = " ".join(f"{n}={x[3:-1]}" for n, x in enumerate(parts[1::2]))
            parts[1::2] = [f"{{{n}}}" for n in range(len(parts) // 2)]
            if PROSE.search(text := "".join(parts).removeprefix(". ")):
                yield text, values


def _strings(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Compare() | ast.Attribute(attr="split"):
            return
        case ast.keyword(arg="help" | "description"):
            return
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in TAKE_NO_MESSAGE:
            children = [x for x in ast.iter_child_nodes(node) if not _is_text(x)]
        case _ if _is_text(node):
            children = []
            yield from _spellings(node, children)
        case _:
            children = list(ast.iter_child_nodes(node))
    for child in children:
        yield from _strings(child)


def _is_text(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr():
            return True
        case ast.BinOp(op=ast.Add() | ast.Mult()):
            return _is_text(node.left) or _is_text(node.right)
    return False


def _spellings(node: ast.AST, values: list[ast.AST]) -> list[str]:
    """All that an expression may spell, as `"a" if x else "b"` does. It adds to `values`."""
    match node:
        case ast.Constant(value=str(text)):
            return [re.sub(r"\{(\w*)(?:[:!][^{}\s]*)?\}", r"{v:\1}", text)]
        case ast.FormattedValue(conversion=-1):
            return _spellings(node.value, values)
        case ast.IfExp() if _is_text(node.body) or _is_text(node.orelse):
            return _spellings(node.body, values) + _spellings(node.orelse, values)
        case ast.BinOp(op=ast.Mult()) if _is_text(node.left):
            values.append(node.right)
            return ["", *_spellings(node.left, values)]
        case ast.BinOp(op=ast.Add()) if _is_text(node):
            parts = [node.left, node.right]
        case ast.JoinedStr():
            parts = node.values
        case _:
            values += ast.iter_child_nodes(node) if _is_text(node) else [node]
            code = ast.unparse(node.value if isinstance(node, ast.FormattedValue) else node)
            return ["{v:" + re.sub(r"[{};\s]", "", code)[:30] + "}"]
    return list(map("".join, itertools.product(*(_spellings(x, values) for x in parts))))


def _calls_in_python(source: str) -> Iterator[tuple[str, list[str]]]:
    """Babel's own extractor doesn't see into f-strings before Python 3.12."""
    if "chatcheck.base.language" in source:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                yield node.func.id, [str(x.value) for x in node.args if isinstance(x, ast.Constant)]


def _calls_in_template(source: str) -> Iterator[tuple[str, list[str]]]:
    for call in Environment().parse(source).find_all(nodes.Call):
        if isinstance(call.node, nodes.Name):
            yield call.node.name, [x.value for x in call.args if isinstance(x, nodes.Const)]


def _docstrings(source: str) -> Iterator[tuple[str, list[str]]]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
            for text in filter(None, requirement_and_impact(ast.get_docstring(node) or "")):
                yield "stored", [text]


def read() -> Catalog:
    with CATALOGUE.open("rb") as file:
        return read_po(file, abort_invalid=True)


def updated(old: Catalog, texts: list[Marked], filled: dict[str, str]) -> Catalog:
    """An entry for each text, and for no other."""
    new = Catalog(locale="zh_CN")
    for text in texts:
        message = new.add(text.id, locations=[(text.place, 0)], context=text.context)
        message.flags.clear()  # Babel takes "95% interval" for a printf format
        if known := old.get(text.forms[0], text.context):
            message.string, message.user_comments = known.string, known.user_comments
            message.flags |= known.flags & {"fuzzy"}
        if words := filled.get(text.forms[-1]):
            words = text.forms[-1] if words == "=" else words
            message.string = (words,) if text.forms[1:] else words
            message.flags.clear()
    return new


def missing(catalogue: Catalog, texts: list[Marked]) -> list[dict[str, str]]:
    """A form to fill in."""
    rows: dict[str, dict[str, str]] = {}
    for text in texts:
        if (entry := catalogue.get(text.forms[0], text.context)) and (fault := _fault(entry)):
            note = f"{text.place}: {fault} {text.values}".strip()
            rows.setdefault(text.forms[-1], {"note": note, "en": text.forms[-1], "zh": ""})
    return list(rows.values())


def unused(old: Catalog, new: Catalog) -> Iterator[str]:
    """Such an entry may mean that a text has lost its mark, and would be shown in English."""
    for message in old:
        if message.id and not new.get(message.id, message.context):
            yield f"no longer in the code, so it will be dropped: {_last(message.id)}"


def _fault(message: Message) -> str:
    text, translation = _last(message.id), _last(message.string or "")
    if not translation or message.fuzzy:
        return "translate"
    if _kept(text) != _kept(translation.replace(OURS, "")):
        return f"keep exactly {sorted(_kept(text))}"
    return ""


def _kept(text: str) -> set[str]:
    """Placeholders, and code between backticks."""
    return {found[0] for found in re.finditer(f"`[^`]+`|{PLACEHOLDER.pattern}", text)}


def _last(forms: str | tuple[str, ...] | list[str]) -> str:
    return forms if isinstance(forms, str) else forms[-1]


def write(catalogue: Catalog) -> None:
    entries = io.BytesIO()  # Babel's own header has a date, which would change every time
    write_po(entries, catalogue, width=0, omit_header=True, include_lineno=False)
    write_text(CATALOGUE, HEADER + entries.getvalue().decode().rstrip() + "\n")


def main(arguments: list[str]) -> int:
    checking = arguments == ["--check"]
    forms = [] if checking else [json.loads(Path(x).read_text("utf-8")) for x in arguments]
    filled = {row["en"]: row["zh"] for form in forms for row in form}
    old, texts = read(), list(marked_texts())
    catalogue = updated(old, texts, filled)
    rows, dropped = missing(catalogue, texts), list(unused(old, catalogue))
    if not checking:
        write(catalogue)
        print(json.dumps(rows, indent=1, ensure_ascii=False))
        return int(bool(rows))
    if rows or dropped:
        print(__doc__, *(f"{row['note']}: {row['en']}" for row in rows), *dropped, sep="\n")
    return int(bool(rows or dropped))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
