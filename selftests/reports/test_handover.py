"""A finding for a vendor's tracker: enough to see the fault, and nothing private."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from chatcheck.reference import running
from selftests.commands import command
from selftests.comparison.stored import check, save, suite
from selftests.mutation.harness import KEY, node, run_suite

NODE = "tests/contract/test_requests.py::test_malformed_json_is_refused"
OWN_TEST = """
def test_refund_for_globex(chat):
    chat("Customer Ingrid Olafsen wants a refund", max_tokens=4, n=2)
"""


def handed_on(result, *arguments):
    document = {"format": 1, "kind": "suite", **json.loads(result.model_dump_json())}
    return command("finding", save("result.json", document), *arguments)


@pytest.mark.skipif(os.name == "nt" or not shutil.which("curl"), reason="needs sh and curl")
def test_its_commands_show_the_fault_on_another_server():
    private = {"API_HEADERS": '{"X-Team": "acme"}', "API_EXTRA_BODY": '{"user": "acme-billing"}'}
    with running("length-reported-as-stop", api_key=KEY) as server:
        result = run_suite(server.url, node("cap_is_reported_as_length"), **private)[1]
    text = handed_on(result).out
    assert text.startswith("# Reaching the cap is reported as `stop`")
    assert "## Expected" in text
    assert [each for each in (KEY, "127.0.0.1", "acme", "parrot") if each in text] == []
    script = re.search(r"```sh\n(.*?)\n```", text, re.DOTALL)[1]
    with running("length-reported-as-stop", api_key="another") as server:
        variables = {"API_BASE_URL": server.url, "API_MODEL": "parrot", "API_KEY": "another"}
        ended = subprocess.run(
            ["sh", "-c", script], env=os.environ | variables, capture_output=True
        )
    assert ended.stdout.count(b'"finish_reason":"stop"') == 2


def test_an_audit_that_cites_the_user_s_request_gives_none_of_it(serve):
    Path("test_ours.py").write_text(OWN_TEST, encoding="utf-8")
    url = serve("choice-index-always-zero").url
    result = run_suite(url, "test_ours.py", node("choices_are_numbered_from_zero"))[1]
    assert "Olafsen" in result.findings[0].proof[0].curl
    text = handed_on(result).out
    assert "left out" in text
    assert not re.search("Olafsen|globex", text)


def test_what_the_server_says_of_the_deployment_is_masked():
    said = (
        'HTTP 500\n{"model":"acme-v3","error":"acme-ft at http://gpu7.acme.example/v1 or 10.2.3.4,'
        ' redis:6379, db.acme.internal, /home/ingrid/x.py, key sk-abcdef123456 ```"}'
    )
    url = "https://llm.acme.example/acme/v1"
    curl = f"curl -X POST '{url}/chat/completions?team=acme' && curl {url[:-3]}/health"
    proof = {"request": "POST", "response": said, "curl": curl}
    message = "It fails for @all <img src=x>"
    found = check("a", "fail", node=NODE, message=message, shareable=True, proof=[proof])
    endpoint = {"url": url, "model": "acme-ft", "server": "vLLM 0.36.0"}
    text = command("finding", save("r.json", suite(found, endpoint=endpoint)), "a").out
    assert not re.search(r"acme|10\.2|redis|ingrid|abcdef| @all| <img", text)
    for part in ['"$API_BASE_URL/chat/completions"', '%/v1}/health"', "vLLM 0.36.0", "````text"]:
        assert part in text


@pytest.mark.parametrize(
    ("name", "curl"), [("errors_hold_no_credentials", "curl"), ("a", "curl /apply-template")]
)
def test_a_leak_and_a_rendered_prompt_stay_at_home(name, curl):
    proof = {"request": "POST", "response": "HTTP 400\nhunter2", "curl": curl}
    fields = {"node": NODE, "shareable": True, "proof": [proof], "actual": "hunter2"}
    result = save("r.json", suite(check(name, "fail", **fields)))
    assert command("finding", result, "--out", "issue.md").status == 0
    assert "hunter2" not in Path("issue.md").read_text("utf-8")


def test_only_findings_of_shipped_server_checks_are_offered():
    result = save("r.json", suite(check("ours", "fail", node=NODE), check("theirs", "fail")))
    ended = command("finding", result, "theirs")
    assert (ended.status, ended.err.strip().endswith("Choose from: ours")) == (2, True)
    assert command("finding", save("r.json", suite())).status == 2
