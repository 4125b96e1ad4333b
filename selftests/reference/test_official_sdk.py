"""The official SDK is an independent witness that the sound endpoint follows the spec."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from chatcheck.reference import SWITCHES, running

openai = pytest.importorskip("openai")

TEXT = "The river runs past the old mill,\nand the river runs on: 世界 𠮷 🦜."


class Place(BaseModel):
    name: str = Field(max_length=5)
    within: "Place | None"


class Trip(BaseModel):
    unit: Literal["miles", "km"]
    days: int = Field(ge=10, le=20)
    stops: list[Place] = Field(min_length=3)


class Nothing(BaseModel):
    pass


TOOLS = [
    openai.pydantic_function_tool(Trip, name="plan_trip"),
    openai.pydantic_function_tool(Nothing, name="get_time"),
]


def connect(server, key="unused"):
    # Strict validation makes the SDK check each reply against its types.
    return openai.OpenAI(
        base_url=server.url, api_key=key, max_retries=0, _strict_response_validation=True
    )


@pytest.fixture(scope="module")
def client(sound):
    with connect(sound) as client:
        yield client


@pytest.fixture(params=["whole", "streamed"])
def ask(request, client):
    def ask(prompt=TEXT, **fields):
        fields = {"model": "parrot", "messages": [{"role": "user", "content": prompt}], **fields}
        if request.param == "whole":
            return client.chat.completions.create(**fields)
        with client.chat.completions.stream(
            **fields, stream_options={"include_usage": True}
        ) as stream:
            return stream.get_final_completion()

    return ask


def texts(reply):
    return [choice.message.content for choice in reply.choices]


def called(reply):
    return [call.function.name for call in reply.choices[0].message.tool_calls or []]


def test_it_repeats_the_last_message_and_counts_tokens(ask):
    reply = ask()
    assert (texts(reply), reply.choices[0].finish_reason) == ([TEXT], "stop")
    assert reply.usage.total_tokens == reply.usage.prompt_tokens + reply.usage.completion_tokens
    assert ask("one two three").usage.completion_tokens == 3
    assert ask("世界🦜").usage.completion_tokens == 5


@pytest.mark.parametrize("cap", ["max_tokens", "max_completion_tokens"])
def test_a_cap_never_splits_a_character(client, cap):
    messages = [{"role": "user", "content": "世界🦜"}]
    reply = client.chat.completions.create(model="parrot", messages=messages, **{cap: 3})
    assert (texts(reply), reply.choices[0].finish_reason) == (["世界"], "length")
    assert reply.usage.completion_tokens == 3


def test_the_earliest_stop_string_ends_the_answer(ask):
    assert texts(ask(stop=["mill", "ns past"])) == ["The river ru"]


def test_sampling(ask):
    assert len(set(texts(ask(temperature=1, n=4, seed=1)))) == 4
    assert texts(ask(temperature=1, seed=1)) == texts(ask(temperature=1, seed=1))
    assert texts(ask(temperature=1, seed=1)) != texts(ask(temperature=1, seed=2))
    assert texts(ask(temperature=2, top_p=0.001)) == [TEXT]


@pytest.mark.parametrize(
    "steering", [{"frequency_penalty": 2}, {"presence_penalty": 2}, {"logit_bias": {"7": 100}}]
)
def test_penalties_and_biases_change_greedy_text(ask, steering):
    assert texts(ask("go go go", **steering)) != ["go go go"]


def test_logprobs_spell_the_answer(ask):
    entries = ask(logprobs=True, top_logprobs=3).choices[0].logprobs.content
    assert b"".join(bytes(entry.bytes) for entry in entries).decode() == TEXT
    assert all(entry.logprob == entry.top_logprobs[0].logprob <= 0 for entry in entries)
    assert len(entries[0].top_logprobs) == 3


def test_tool_choice(ask):
    both = "Plan a trip, and tell me the time."
    named = {"type": "function", "function": {"name": "get_time"}}
    assert called(ask(both, tools=TOOLS)) == ["plan_trip", "get_time"]
    assert called(ask(both, tools=TOOLS, parallel_tool_calls=False)) == ["plan_trip"]
    assert called(ask(both, tools=TOOLS, tool_choice="none")) == []
    assert called(ask("Hello", tools=TOOLS)) == []
    assert called(ask("Hello", tools=TOOLS, tool_choice="required")) == ["plan_trip"]
    assert called(ask("Hello", tools=TOOLS, tool_choice=named)) == ["get_time"]


def test_a_tool_round_trip(ask):
    question = {"role": "user", "content": "Plan a trip in km."}
    first = ask(messages=[question], tools=TOOLS)
    [call] = first.choices[0].message.tool_calls
    assert first.choices[0].finish_reason == "tool_calls"
    assert Trip.model_validate_json(call.function.arguments).unit == "km"
    calling = {"role": "assistant", "content": None, "tool_calls": [call.model_dump()]}
    result = {"role": "tool", "tool_call_id": call.id, "content": "Booked."}
    second = ask(messages=[question, calling, result], tools=TOOLS)
    assert texts(second) == ["Booked."]
    assert second.usage.prompt_tokens > first.usage.total_tokens


def test_structured_output(client, ask):
    messages = [{"role": "user", "content": TEXT}]
    reply = client.chat.completions.parse(model="parrot", messages=messages, response_format=Trip)
    assert len(reply.choices[0].message.parsed.stops) == 3
    assert isinstance(json.loads(texts(ask(response_format={"type": "json_object"}))[0]), dict)


def test_errors(ask):
    with pytest.raises(openai.NotFoundError) as refusal:
        ask(model="macaw")
    assert refusal.value.code == "model_not_found"
    with pytest.raises(openai.BadRequestError, match="4096 tokens") as refusal:
        ask("word " * 5000)
    assert refusal.value.code == "context_length_exceeded"


def test_models_need_the_key():
    with running(api_key="right") as server, connect(server, "right") as client:
        assert [model.id for model in client.models.list()] == ["parrot"]
        assert client.models.retrieve("parrot").max_model_len == 4096
        with pytest.raises(openai.AuthenticationError):
            client.with_options(api_key="wrong").models.list()


ODDITIES = [
    name
    for name, each in SWITCHES.items()
    if each.kind in ("legal", "common") and each.surface == "chat"
]
# These lose or refuse a request on purpose.
INTERRUPTIONS = {
    "429-without-retry-after",
    "mid-stream-error-event",
    "clean-refusal-of-a-feature:tools",
}


@pytest.mark.parametrize("oddity", sorted(set(ODDITIES) - INTERRUPTIONS))
def test_an_oddity_loses_nothing_for_the_sdk(client, oddity):
    def streamed(prompt, **fields):
        messages = [{"role": "user", "content": prompt}]
        chunks = lenient.chat.completions.create(
            model="parrot", messages=messages, stream=True, **fields
        )
        return [choice.delta for chunk in chunks for choice in chunk.choices if choice.delta]

    parameters = {"properties": {"city": {"const": "北京"}}}
    tool = {"type": "function", "function": {"name": "weather", "parameters": parameters}}
    with running(oddity) as server:
        lenient = client.with_options(
            base_url=server.url, _extra_kwargs={"_strict_response_validation": False}
        )
        text = "".join(delta.content or "" for delta in streamed("Hi 世界 🦜"))
        deltas = streamed("weather?", tools=[tool])
    pieces = [call.function for delta in deltas for call in delta.tool_calls or []]
    assert text.strip() == "Hi 世界 🦜"
    assert "".join(piece.name or "" for piece in pieces) == "weather"
    assert json.loads("".join(piece.arguments or "" for piece in pieces)) == {"city": "北京"}
