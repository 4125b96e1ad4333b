"""Whether the lines for OpenAI's SDK and LangChain agree with the real libraries.

pip install openai langchain-openai
python benchmarks/clients_libraries.py [SWITCH...]

By default, on the sound endpoint and on each chat switch that touches tools or streams. A library
works if it gets through an answer and four tool loops, plain and streamed, with no exception and
with the right texts and calls. The parrot repeats what it was told, so those are known.
"""

import functools
import json
import operator
import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

import openai
from clients_comparison import KEY, TIMEOUT, compare, same
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI

from chatcheck.probing import prompts
from chatcheck.reference import SWITCHES, running, seams
from chatcheck.reference.switches import hooks_of

Call = tuple[str, str, Any]
"""Its id, name and arguments."""

TEXT = "Good morning, harbour.\nThe ferry leaves at nine. 渡轮九点开 🦜"
TOOLS: list[Any] = [prompts.tool(x) for x in ("get_weather", "get_time", "book_table", "ping")]
TASKS = {
    "Use get_weather for Paris.": ["get_weather"],
    "Use get_weather and get_time for Tokyo.": ["get_weather", "get_time"],
    "Use book_table for 2, with the note 'near the door'.": ["book_table"],
    "Use ping.": ["ping"],
}
RESULT = "All is well."
GREEDY: dict[str, Any] = {"temperature": 0, "top_p": 0.01}  # a switch may ignore one of them
NEVER_END = ("endless-stream", "gigabyte-reply")  # nor would the real library
TOUCHES = re.compile(r"tool|call|stream|chunk|delta|event|\bsse\b|\bdone\b|argument|\bdata\b")


def check_texts(plain: str, *streamed: str) -> None:
    """What the model adds in both modes, such as its thoughts, is not the library's doing."""
    same("whether the text holds the answer", TEXT in plain, True)
    for text in streamed:
        same("the streamed text", text.strip(), plain.strip())


def check_calls(task: str, calls: list[Call]) -> None:
    same("the list of calls", [name for _, name, _ in calls], TASKS[task])
    same("the number of ids", len({id for id, _, _ in calls if id}), len(calls))
    same("the list of arguments", [arguments for *_, arguments in calls], sound_arguments(task))


@functools.cache
def sound_arguments(task: str) -> list[Any]:
    with running() as server, openai.OpenAI(base_url=server.url, api_key="none") as client:
        messages: Any = [{"role": "user", "content": task}]
        reply = client.chat.completions.create(model="parrot", messages=messages, tools=TOOLS)
    calls: Any = reply.choices[0].message.tool_calls
    return [json.loads(call.function.arguments) for call in calls]


def openai_sdk(url: str) -> None:
    with openai.OpenAI(base_url=url, api_key=KEY, timeout=TIMEOUT) as client:
        chat = client.chat.completions
        fields: dict[str, Any] = {"model": "parrot", **GREEDY}

        def plain(**more: Any) -> Any:
            return chat.create(**fields, **more).choices[0].message

        def helper(**more: Any) -> Any:
            with chat.stream(**fields, **more, stream_options={"include_usage": True}) as stream:
                return stream.get_final_completion().choices[0].message

        question: Any = [{"role": "user", "content": TEXT}]
        chunks = chat.create(**fields, messages=question, stream=True)
        pieces = [chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices]
        texts = [ask(messages=question).content for ask in (plain, helper)]
        check_texts(*texts, "".join(pieces))
        for ask in (plain, helper):
            for task in TASKS:
                _sdk_loop(ask, task)


def _sdk_loop(ask: Callable[..., Any], task: str) -> None:
    messages = [{"role": "user", "content": task}]
    message = ask(messages=messages, tools=TOOLS)
    calls = message.tool_calls or []
    check_calls(task, [(c.id, c.function.name, json.loads(c.function.arguments)) for c in calls])
    results = [{"role": "tool", "tool_call_id": call.id, "content": RESULT} for call in calls]
    answer = ask(messages=[*messages, message, *results], tools=TOOLS)
    same("whether the answer holds the result", RESULT in answer.content, True)


def langchain(url: str) -> None:
    options: dict[str, Any] = {"base_url": url, "api_key": KEY, "timeout": TIMEOUT}
    model = ChatOpenAI(model="parrot", **GREEDY, stream_usage=True, **options)

    def streamed(runnable: Any, messages: Any) -> Any:
        return functools.reduce(operator.add, runnable.stream(messages))

    def plain(runnable: Any, messages: Any) -> Any:
        return runnable.invoke(messages)

    agent = model.bind_tools(TOOLS)
    check_texts(plain(model, TEXT).text, streamed(model, TEXT).text)
    for ask in (plain, streamed):
        for task in TASKS:
            message = ask(agent, [HumanMessage(task)])
            check_calls(task, [(c["id"], c["name"], c["args"]) for c in message.tool_calls])
            results = [ToolMessage(RESULT, tool_call_id=c["id"]) for c in message.tool_calls]
            answer = ask(agent, [HumanMessage(task), message, *results])
            same("whether the answer holds the result", RESULT in answer.text, True)


def touches_tools_or_streams(name: str) -> bool:
    """By its words, or by where it acts."""
    if name in NEVER_END or re.match(
        "(no-)?(responses|messages|image|embeddings|completions)-", name
    ):
        return False
    acts_on_streams = hooks_of([name]).keys() & {
        seams.CHUNKS,
        seams.CHUNK,
        seams.BODY,
        seams.EVENTS,
    }
    return bool(acts_on_streams or TOUCHES.search(f"{name} {SWITCHES[name].summary}".lower()))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    names = sys.argv[1:] or filter(touches_tools_or_streams, SWITCHES)
    endpoints = [[], *([name] for name in names)]
    sys.exit(not compare({"OpenAI SDK": openai_sdk, "LangChain": langchain}, endpoints))
