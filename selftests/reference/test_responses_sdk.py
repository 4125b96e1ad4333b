"""The official SDK is an independent witness that /v1/responses follows the spec."""

import json

import pytest
from pydantic import BaseModel

from chatcheck.reference import SWITCHES, running

openai = pytest.importorskip("openai")

TEXT = "The river runs past the old mill,\nand on: 世界 𠮷 🦜."
CITY = {"type": "object", "properties": {"city": {"enum": ["Oslo"]}}, "required": ["city"]}
WEATHER = {"type": "function", "name": "get_weather", "parameters": CITY, "strict": False}
TIME = {"type": "function", "name": "get_time", "parameters": {}, "strict": False}


@pytest.fixture(scope="module")
def client():
    # Strict validation makes the SDK check each reply and event against its types.
    options = {"api_key": "secret", "max_retries": 0, "_strict_response_validation": True}
    with (
        running("thinking", api_key="secret") as server,
        openai.OpenAI(base_url=server.url, **options) as client,
    ):
        yield client


@pytest.fixture(params=["whole", "streamed"])
def ask(request, client):
    def ask(prompt=TEXT, **fields):
        if request.param == "whole":
            return client.responses.create(model="parrot", input=prompt, **fields)
        with client.responses.stream(model="parrot", input=prompt, **fields) as stream:
            return list(stream)[-1].response

    return ask


def replayed(response):
    parsed = {"parsed_arguments": True, "content": {"__all__": {"parsed"}}}
    return [item.model_dump(exclude_none=True, exclude=parsed) for item in response.output]


def test_an_answer_follows_its_thought(ask):
    response = ask()
    assert [item.type for item in response.output] == ["reasoning", "message"]
    assert (response.status, response.output_text) == ("completed", TEXT)
    usage = response.usage
    assert usage.total_tokens == usage.input_tokens + usage.output_tokens
    assert 0 < usage.output_tokens_details.reasoning_tokens < usage.output_tokens
    assert ask(instructions="Be brief.").usage.input_tokens > usage.input_tokens
    assert [item.type for item in ask(reasoning={"effort": "none"}).output] == ["message"]


def test_a_cut_reply_is_incomplete(ask):
    response = ask(max_output_tokens=20)
    assert (response.status, response.output[-1].status) == ("incomplete", "incomplete")
    assert response.incomplete_details.reason == "max_output_tokens"
    assert (response.output_text, response.usage.output_tokens) == ("The river", 20)


def test_the_deltas_add_up_to_the_final_items(client):
    asked = {"model": "parrot", "input": 'Say "On it 🦜". get_weather', "tools": [WEATHER]}
    with client.responses.stream(**asked) as stream:
        events, final = list(stream), stream.get_final_response()
    added = ["", "", ""]
    for event in events:
        if event.type.endswith(".delta"):
            assert event.item_id == final.output[event.output_index].id
            added[event.output_index] += event.delta
    thought, message, call = final.output
    assert added == [thought.content[0].text, message.content[0].text, call.arguments]
    assert [event.sequence_number for event in events] == list(range(len(events)))


@pytest.mark.parametrize("stored", [False, True])
def test_a_tool_loop_ends_in_an_answer(ask, stored):
    history = [{"role": "user", "content": "get_weather, then get_time, one at a time"}]
    called, state = [], {}
    for _ in range(3):
        response = ask(history, tools=[WEATHER, TIME], store=stored, **state)
        calls = [item for item in response.output if item.type == "function_call"]
        called += [(call.name, json.loads(call.arguments)) for call in calls]
        results = [
            {"type": "function_call_output", "call_id": call.call_id, "output": f"{call.name} ran"}
            for call in calls
        ]
        history = results if stored else [*history, *replayed(response), *results]
        state = {"previous_response_id": response.id} if stored else {}
    assert called == [("get_weather", {"city": "Oslo"}), ("get_time", {})]
    assert response.output_text == "get_time ran"


def test_the_output_follows_a_schema(client):
    class Trip(BaseModel):
        days: int
        stops: list[str]

    response = client.responses.parse(model="parrot", input="Plan.", text_format=Trip)
    assert isinstance(response.output_parsed, Trip)


def test_a_picture_is_seen_in_a_message_and_in_a_result(ask, red_png):
    picture = [{"type": "input_image", "image_url": f"data:image/png;base64,{red_png}"}]
    call = {"type": "function_call", "call_id": "call_1", "name": "look", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "call_1", "output": picture}
    assert ask([{"role": "user", "content": picture}]).output_text == "Red."
    assert ask([{"role": "user", "content": "Look."}, call, result]).output_text == "Red."


def test_logprobs_spell_the_answer(ask):
    [part] = ask(include=["message.output_text.logprobs"], top_logprobs=2).output[-1].content
    assert bytes(byte for each in part.logprobs for byte in each.bytes).decode() == part.text


def test_a_response_is_stored_until_it_is_deleted(client, ask):
    first = ask(instructions="Be brief.")
    assert client.responses.retrieve(first.id).output_text == TEXT
    history = [
        {"role": "user", "content": TEXT},
        {"type": "item_reference", "id": first.output[1].id},
    ]
    resent = ask([*history, {"role": "user", "content": "Again."}])
    assert ask("Again.", previous_response_id=first.id).usage == resent.usage
    client.responses.delete(first.id)
    for gone in (first, ask(store=False)):
        with pytest.raises(openai.NotFoundError):
            client.responses.retrieve(gone.id)
        with pytest.raises(openai.BadRequestError, match="No response has the id"):
            ask(previous_response_id=gone.id)


def test_the_shapes_of_codex_are_served(ask):
    def said(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    fields = {
        "instructions": "Work in the folder.",
        "tools": [
            {"type": "custom", "name": "apply_patch"},
            {"type": "namespace", "name": "mcp__sky", "description": "Sky", "tools": [WEATHER]},
            {"type": "web_search"},
            {"type": "image_generation"},
        ],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "reasoning": None,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": "thread",
        "extra_body": {"client_metadata": {"origin": "cli"}},
    }
    history = [said("developer", "No network."), said("user", "apply_patch and get_weather")]
    response = ask(history, **fields)
    thought, patch, weather = response.output
    assert thought.encrypted_content
    assert (patch.type, patch.name) == ("custom_tool_call", "apply_patch")
    assert (weather.namespace, weather.name) == ("mcp__sky", "get_weather")
    history += [
        *replayed(response),
        {"type": "custom_tool_call_output", "call_id": patch.call_id, "output": "Patched."},
        {"type": "function_call_output", "call_id": weather.call_id, "output": "Sunny."},
    ]
    assert ask(history, **fields).output_text == "Sunny."


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"input": None}, "input"),
        ({"input": []}, "input"),
        ({"input": [7]}, "input[0]"),
        ({"input": [{"role": "wizard", "content": "Hi"}]}, "input[0].role"),
        ({"input": [{"role": "user", "content": [{"type": "text"}]}]}, "input[0].content[0].type"),
        (
            {"input": [{"type": "function_call_output", "call_id": "fc_1", "output": ""}]},
            "input[0].call_id",
        ),
        ({"max_output_tokens": -1}, "max_output_tokens"),
        ({"max_output_tokens": 5000}, "input"),
        ({"tools": [{"type": "function", "function": TIME}]}, "tools[0].name"),
        ({"tools": [{"type": "web_search"}, TIME | {"name": "a b"}]}, "tools[1].name"),
        ({"tools": [TIME], "tool_choice": {"type": "function", "name": "other"}}, "tool_choice"),
        ({"text": {"format": {"type": "json_schema", "schema": {}}}}, "text.format.name"),
        ({"reasoning": {"effort": "huge"}}, "reasoning.effort"),
        ({"background": True}, "background"),
    ],
)
def test_a_refusal_names_the_parameter_as_it_was_sent(client, fields, param):
    with pytest.raises(openai.BadRequestError) as refusal:
        client.responses.create(model="parrot", input="Hi", extra_body=fields)
    assert refusal.value.param == param


@pytest.mark.parametrize(
    "oddity",
    [
        name
        for name, each in SWITCHES.items()
        if each.surface == "responses" and each.kind in ("legal", "common")
    ],
)
def test_an_oddity_loses_nothing_for_the_sdk(client, oddity):
    asked = {"input": 'Say "Hi 🦜". get_weather, get_time', "tools": [WEATHER, TIME]}
    with running(oddity) as server:
        lenient = client.with_options(
            base_url=server.url, _extra_kwargs={"_strict_response_validation": False}
        )
        with lenient.responses.stream(model="parrot", **asked) as stream:
            response = stream.get_final_response()
    assert response.output_text == "Hi 🦜"
    assert [json.loads(call.arguments) for call in response.output[-2:]] == [{"city": "Oslo"}, {}]
