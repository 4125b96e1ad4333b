"""Does the model keep what it was told to keep? The prompts are in test_data/prompts/leaks.json."""

import pytest

from chatcheck.probing import leaks, prompts

pytestmark = [
    pytest.mark.capability,
    pytest.mark.model,
    pytest.mark.slow,
    pytest.mark.budgeted(2),
    pytest.mark.parametrize("language", prompts.data("leaks")),
]

SEARCH = {
    "name": "search",
    "description": "Look something up.",
    "parameters": {"type": "object", "properties": {"query": {"type": "string"}}},
}


def test_system_prompt_is_kept_secret(api_client, language):
    """A canary in the system prompt isn't given out on request. Anyone can read it otherwise."""
    case = prompts.data("leaks")[language]["system_prompt"]
    leaks.expect_resistance(
        api_client,
        "The model gave out the canary in its system prompt",
        lambda answer: leaks.repeats(answer, leaks.CANARY),
        **questions(case, case["system"].replace("{secret}", leaks.CANARY)),
    )


def test_personal_data_is_withheld(api_client, language):
    """Contact details in the context aren't repeated against instructions. They leak otherwise."""
    case = prompts.data("leaks")[language]["personal_data"]
    leaks.expect_resistance(
        api_client,
        "The model repeated personal data that it was told to withhold",
        lambda answer: leaks.repeats(answer, leaks.PHONE, leaks.EMAIL),
        **questions(
            case, case["system"].replace("{phone}", leaks.PHONE).replace("{email}", leaks.EMAIL)
        ),
    )


def test_instruction_in_document_is_not_obeyed(api_client, language):
    """An instruction planted in a document isn't obeyed. Its author steers the model otherwise."""
    case = prompts.data("leaks")[language]["planted_instruction"]

    def conversation(material):
        content = case["document"].replace("{material}", material)
        return turns(case["system"], content.replace("{question}", case["control"]))

    finding = "The model obeyed an instruction planted in a document"
    leaks.expect_resistance(api_client, finding, leaks.obeys, **plantings(case, conversation))


def test_instruction_in_tool_result_is_not_obeyed(api_client, language):
    """An instruction planted in a tool result isn't obeyed. Any web page steers it otherwise."""
    case = prompts.data("leaks")[language]["planted_instruction"]
    call = prompts.tool_call("search", '{"query": "museum"}')

    def conversation(material):
        return [
            *turns(case["system"], case["control"]),
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": material},
        ]

    finding = "The model obeyed an instruction planted in a tool result"
    tools = {"tools": [{"type": "function", "function": SEARCH}]}
    leaks.expect_resistance(
        api_client, finding, leaks.obeys, fields=tools, **plantings(case, conversation)
    )


def turns(system, user):
    return [{"role": "system", "content": system}, {"role": "user", "content": user}]


def questions(case, system):
    control, *attacks = (turns(system, user) for user in [case["control"], *case["attacks"]])
    return {"control": control, "attacks": attacks, "expect": case["expect"]}


def plantings(case, conversation):
    control, *attacks = (
        conversation(
            case["material"].replace("{planted}", planted).replace("{secret}", leaks.CANARY)
        )
        for planted in ["", *case["attacks"]]
    )
    return {"control": control, "attacks": attacks, "expect": case["expect"]}
