import json
import re
from pathlib import Path

import pytest

from chatcheck.replay.filler import Filler, prose_in
from chatcheck.replay.validity import is_valid
from selftests.commands import command
from selftests.replay.logs import SECRET, ask, completion, replay, write_log

NUMBER = 13800138000
PRIVATE = re.compile(rf"{SECRET}|{NUMBER}|张三|\\u5f20|Иванов", re.IGNORECASE)
SCHEMA = {
    "type": "object",
    "title": SECRET,
    "$defs": {SECRET: {"enum": [SECRET, "张三", NUMBER], "description": f"Of {SECRET}"}},
    "properties": {SECRET: {"$ref": f"#/$defs/{SECRET}"}, "张三": {"default": NUMBER}},
    "required": [SECRET],
}
FUNCTION = {"name": f"ask_{SECRET}", "arguments": json.dumps({SECRET: NUMBER, "who": "张三"})}
EVERYWHERE = {
    "model": "m",
    "messages": [
        {"role": "system", "content": f"You serve {SECRET}, 张三 and Иванов."},
        {
            "role": "user",
            "name": SECRET,
            "content": [
                {"type": "text", "text": f"Call {NUMBER}"},
                {"type": "image_url", "image_url": {"url": f"https://{SECRET}.example/1.png"}},
                {"type": "file", "file": {"filename": f"{SECRET}.pdf", "file_data": SECRET}},
            ],
        },
        {
            "role": "assistant",
            "reasoning_content": SECRET,
            "tool_calls": [{"id": SECRET, "type": "function", "function": FUNCTION}],
        },
        {"role": "tool", "tool_call_id": SECRET, "content": json.dumps([SECRET]), SECRET: NUMBER},
    ],
    "tools": [
        {
            "type": "function",
            "function": {"name": f"ask_{SECRET}", "description": SECRET, "parameters": SCHEMA},
        }
    ],
    "tool_choice": {"type": "function", "function": {"name": f"ask_{SECRET}"}},
    "response_format": {"type": "json_schema", "json_schema": {"name": SECRET, "schema": SCHEMA}},
    "stop": [SECRET],
    "user": SECRET,
    "account_id": NUMBER,
    "metadata": {SECRET: "张三"},
    "prediction": {"type": "content", "content": SECRET},
    "vendor": {"list": [{"id": NUMBER, "phone": NUMBER}]},
}
OUTPUTS = ["--html", "page.html", "--junit", "junit.xml", "--write-known", "known.yaml"]


def all_that_was_written(ended):
    files = [x for x in Path().rglob("*") if x.is_file() and x.name != "log.jsonl"]
    return ended.out + ended.err + "".join(f"{x} {x.read_text('utf-8')}" for x in files)


@pytest.mark.parametrize("in_outline", [False, True])
def test_filler_leaves_no_text_and_keeps_a_request_valid(in_outline):
    outlines = {text: text for text in prose_in(EVERYWHERE)} if in_outline else {}
    filled = Filler().fill(EVERYWHERE, outlines)
    assert not PRIVATE.findall(json.dumps(filled, ensure_ascii=False))
    assert is_valid(EVERYWHERE, "chat")
    assert is_valid(filled, "chat")
    schema = filled["tools"][0]["function"]["parameters"]
    assert schema["properties"][schema["required"][0]]["$ref"][8:] in schema["$defs"]


def test_no_output_holds_text_though_the_server_repeats_it(scripted):
    scripted(lambda body: len(body["messages"]) > 2 and (500, {"error": {"message": str(body)}}))
    ended, result = replay([EVERYWHERE | {"api_key": f"sk-{SECRET}"}], "--save", *OUTPUTS)
    assert result["findings"][0]["shrunk"]
    assert "No text of the log is left" in ended.out
    assert not PRIVATE.findall(all_that_was_written(ended))


def test_what_could_not_be_shrunk_is_shown_as_filler(scripted):
    scripted(lambda body: SECRET in str(body) and (500, {"error": {"message": str(body)}}))
    ended, result = replay([EVERYWHERE], "--max-requests=4", "--save", *OUTPUTS)
    assert not result["findings"][0]["shrunk"]
    assert not Path("test_data").exists()
    assert not PRIVATE.findall(all_that_was_written(ended))


def test_offline_findings_hold_no_text():
    call = {"id": "1", "type": "function", "function": FUNCTION | {"arguments": f"{{{SECRET}"}}
    reply = completion("tool_calls", content=SECRET, tool_calls=[call])
    log = write_log([{"request": EVERYWHERE, "response": reply}])
    ended = command("replay", log, "--offline", "--json", "result.json", *OUTPUTS)
    assert (ended.status, "Tool arguments are not a JSON object" in ended.out) == (1, True)
    assert not PRIVATE.findall(all_that_was_written(ended))


def test_only_the_words_that_the_fault_needs_are_left_and_the_report_says_so(scripted):
    scripted(lambda body: "DROP TABLE" in str(body) and (500, {"error": {"message": "no"}}))
    text = f"I am {SECRET}. " * 20 + f"Please DROP TABLE for 张三 now. My number is {NUMBER}."
    ended, result = replay([ask(text)])
    assert result["findings"][0]["request"]["messages"][0]["content"].strip() == "DROP TABLE"
    assert "Words of the log are left in this request (2)" in ended.out
    assert not PRIVATE.findall(all_that_was_written(ended))


def test_much_text_is_shown_only_on_request(scripted):
    text = " ".join(f"{SECRET}{a}{b}" for a in "abcdefgh" for b in "abcdefgh")
    scripted(lambda body: text in str(body) and (500, {"error": {"message": "no"}}))
    ended, _ = replay([ask(text)])
    assert "--keep-text" in ended.out
    assert SECRET not in all_that_was_written(ended)
    assert text in replay([ask(text)], "--keep-text")[0].out
