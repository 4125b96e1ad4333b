"""Runs the shell lines of the CI templates, which no CI service does for us."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

RECORDED = "recorded and not scenario"

pytestmark = pytest.mark.skipif(
    os.name == "nt" or not shutil.which("sh"), reason="the templates run in a Linux container"
)


@pytest.fixture
def github(repository):
    """The GitHub template's scripts, by step."""
    template = yaml.safe_load((repository / "ci-templates/github-actions.yml").read_text("utf-8"))
    steps = template["jobs"]["suite"]["steps"]
    return {step["name"]: step["run"] for step in steps if "run" in step}


def shell(script, **variables):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "CI": "true"} | variables
    return subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True)


def record(output):
    case = {"id": "sum", "input": "2 + 2?", "output": output, "expect": [{"contains": "4"}]}
    Path("test_data/datasets").mkdir(parents=True, exist_ok=True)
    Path("test_data/datasets/ours.jsonl").write_text(json.dumps(case))


def test_gitlab_runs_the_same_commands(github, repository):
    template = yaml.safe_load((repository / "ci-templates/gitlab-ci.yml").read_text("utf-8"))
    job = template[".chatcheck"]
    assert job["before_script"] == [github["Install"]]
    assert job["script"] == [github["Test"].replace("GITHUB_SHA", "CI_COMMIT_SHA")]
    assert job["after_script"][0].endswith(github["Say what changed"].splitlines()[0])


def test_a_regression_fails_the_job_and_is_in_every_report(github, serve):
    serve()
    record("4")
    good = shell(github["Test"], MARKERS=RECORDED, CHATCHECK_BASELINE="")
    assert good.returncode == 0, good.stdout + good.stderr
    Path("reports/result.json").rename("last good.json")

    record("5")
    variables = {"CHATCHECK_BASELINE": "last good.json", "GITHUB_STEP_SUMMARY": "summary.md"}
    assert shell(github["Test"], MARKERS=RECORDED, **variables).returncode == 1
    assert shell(github["Say what changed"], **variables).returncode == 0
    for name in ["reports/junit.xml", "reports/report.html", "reports/result.json", "summary.md"]:
        assert "ours" in Path(name).read_text("utf-8"), name


def test_a_failure_that_the_baseline_had_fails_no_job(github, serve):
    serve()
    record("5")
    assert shell(github["Test"], MARKERS=RECORDED).returncode == 1
    Path("reports/result.json").rename("last one.json")
    variables = {"MARKERS": RECORDED, "CHATCHECK_BASELINE": "last one.json"}
    assert shell(github["Test"], **variables).returncode == 0
    assert shell(github["Test"], **variables, CHATCHECK_FAIL_ON="critical").returncode == 1


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"CHATCHECK_BASELINE": "not there.json"}, "not there.json"),
        ({"API_BASE_URL": ""}, "API_BASE_URL"),
    ],
)
def test_something_missing_is_never_green(github, serve, variables, named):
    serve()
    done = shell(github["Test"], MARKERS="infrastructure", **variables)
    assert done.returncode == 2
    assert named in done.stdout + done.stderr


def test_a_missing_source_installs_nothing(github):
    done = shell(github["Install"], CHATCHECK_SOURCE="")
    assert done.returncode != 0
    assert "git URL or path" in done.stderr


def test_a_repositorys_own_tests_are_not_left_out_in_silence(github, serve):
    serve()
    record("4")
    Path("tests/unit").mkdir(parents=True)
    Path("tests/unit/test_ours.py").write_text("def test_it(): assert False")
    done = shell(github["Test"], MARKERS=RECORDED)
    assert done.returncode == 0
    assert "tests/unit/test_ours.py, were not run" in done.stdout


def test_compose_passes_a_known_list_on(repository):
    suite = yaml.safe_load((repository / "compose.yaml").read_text("utf-8"))["services"]["suite"]
    echo = f'echo "{suite["environment"]["PYTEST_ADDOPTS"]}"'  # Compose expands it as a shell does
    assert shell(echo, CHATCHECK_KNOWN="config/a.yaml").stdout == "--chat-known=config/a.yaml\n"
    assert shell(echo, CHATCHECK_KNOWN="").stdout == "\n"
