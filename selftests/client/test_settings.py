import json
import re
from pathlib import Path

import pytest

from chatcheck.base.errors import ChatcheckError
from chatcheck.settings import Settings, load_settings


def test_an_option_beats_the_environment_which_beats_dotenv_which_beats_config(monkeypatch):
    Path("config").mkdir()
    Path("config/settings.yaml").write_text("api_model: config")
    assert load_settings().api_model == "config"
    Path(".env").write_text("API_MODEL=dotenv")
    assert load_settings().api_model == "dotenv"
    monkeypatch.setenv("API_MODEL", "environment")
    assert load_settings().api_model == "environment"
    assert load_settings(api_model="option").api_model == "option"


def test_the_defaults():
    settings = load_settings()
    assert (settings.request_timeout, settings.output_limit) == (30, 4096)
    assert (settings.retry_attempts, settings.retry_min_wait, settings.retry_max_wait) == (3, 2, 10)
    assert settings.long_seconds > settings.request_timeout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_dotenv_as_windows_saves_it(encoding):
    text = 'API_MODEL = qwen \r\nexport SYSTEM_PROMPT="你是银行的助手。"  # 注释\r\n'
    Path(".env").write_bytes(text.encode(encoding))
    settings = load_settings()
    assert (settings.api_model, settings.system_prompt) == ("qwen", "你是银行的助手。")


@pytest.mark.parametrize(
    "line", ["API_BASE_URL: localhost:8000", "set API_BASE_URL=x:1", '$env:API_BASE_URL="x:1"']
)
def test_a_dotenv_line_in_another_syntax_is_not_passed_over(line):
    Path(".env").write_text(f"# mine\n{line}\n")
    with pytest.raises(ChatcheckError, match=r"\.env: line 2.*NAME=value"):
        load_settings()


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Order #1 is free.", "line 1 would lose the text after"),
        ("你是客服\n请用中文回答", "line 2 .* several lines"),
        ("Be brief.\nThanks.", "line 2 .* several lines"),
    ],
)
def test_a_prompt_in_dotenv_is_not_cut_in_silence(written, said):
    Path(".env").write_text(f"SYSTEM_PROMPT={written}\n", "utf-8")
    with pytest.raises(ChatcheckError, match=said):
        load_settings()
    Path(".env").write_text(f'SYSTEM_PROMPT="{written}" # ours\nTEMPERATURE=0 # cold', "utf-8")
    assert load_settings().system_prompt == written


def test_a_prompt_in_dotenv_keeps_what_looks_like_a_variable():
    Path(".env").write_text("NAME=qwen\nAPI_MODEL=${NAME}\nSYSTEM_PROMPT=Greet ${customer}.")
    settings = load_settings()
    assert (settings.api_model, settings.system_prompt) == ("qwen", "Greet ${customer}.")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REQUEST_TIMEOUT", "soon"),
        ("REQUEST_TIMEOUT", "0"),
        ("REQUEST_TIMEOUT", "nan"),
        ("API_BASE_URL", ""),
        ("API_BASE_URL", "ftp://localhost"),
        ("API_BASE_URL", "http://localhost：8000"),
        ("API_HEADERS", "{oops"),
        ("API_EXTRA_BODY", "[1]"),
        ("API_CA_FILE", "absent.pem"),
        ("API_KEY", "sk-秘密-0123456789"),
        ("LOG_LEVEL", "loud"),
    ],
)
def test_a_bad_value_gets_one_line_that_names_the_setting(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ChatcheckError, match=rf"^{name}: [^\n]+$") as caught:
        load_settings()
    assert "0123456789" not in str(caught.value)


@pytest.mark.parametrize("placeholder", ["EMPTY", "ollama", "none", "sk-no-key-required", " "])
def test_a_placeholder_is_no_key(placeholder):
    assert load_settings(api_key=placeholder).api_key is None


def test_a_key_loses_its_newline_and_can_go_in_another_header():
    settings = load_settings(api_key="secret-key\n", api_auth_header="api-key")
    assert settings.request_headers() == {"api-key": "secret-key"}


def test_a_misspelt_name_in_config_gets_a_suggestion():
    Path("config").mkdir()
    Path("config/settings.yaml").write_text("request_timout: 5")
    with pytest.raises(ChatcheckError, match="did you mean request_timeout"):
        load_settings()


def configured(text, **overrides):
    Path("config").mkdir()
    Path("config/settings.yaml").write_text(text)
    return load_settings(**overrides)


@pytest.mark.parametrize("model", ["3.10", "007", "no", "2024-05-13", "12:30", "1e3"])
def test_a_model_s_name_in_config_stays_as_typed(model):
    assert configured(f"API_MODEL: {model}").api_model == model


def test_the_extra_body_in_config_keeps_its_types():
    settings = configured("api_extra_body: {top_k: 20, min_p: 0.1, user: '7', a: {think: false}}")
    assert json.dumps(settings.api_extra_body) == (
        '{"top_k": 20, "min_p": 0.1, "user": "7", "a": {"think": false}}'
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [("top_p: high", "top_p: Input should be"), ("top_p: 1\nTOP_P: 0", "top_p appears twice")],
)
def test_a_mistake_in_config_names_the_file_and_the_key(text, said):
    with pytest.raises(ChatcheckError, match=f"settings.yaml: {said}"):
        configured(text)


def test_a_bad_value_in_config_is_harmless_once_overridden():
    settings = configured("top_p: high\napi_base_url: ''", top_p=1, demo=True)
    assert (settings.top_p, settings.api_base_url) == (1, None)


def test_the_example_and_the_manual_name_real_settings(repository):
    names = {name.upper() for name in Settings.model_fields}
    example = (repository / ".env.example").read_text("utf-8")
    assert set(re.findall(r"^# ([A-Z_]+)=", example, re.MULTILINE)) <= names
    manual = (repository / "docs/settings.md").read_text("utf-8")
    assert {name for name in names if f"`{name}`" not in manual} == set()


def test_the_demo_option_outranks_an_empty_address(monkeypatch):
    monkeypatch.setenv("API_BASE_URL", "")
    assert load_settings(demo=True).api_base_url is None
