"""The APIs through which a model is reached, each translated to and from the chat form."""

from chatcheck.exchange.surface import messages, messages_reply, responses, responses_reply
from chatcheck.exchange.surface.chat_form import Untranslatable, without_native
from chatcheck.exchange.surface.definition import Surface, encode_json

__all__ = ["SURFACES", "Surface", "Untranslatable", "encode_json"]

_COUNTS = {"prompt_tokens": "input_tokens", "completion_tokens": "output_tokens"}

SURFACES = {
    "chat": Surface("Chat", to_wire=without_native),
    "responses": Surface(
        "Responses",
        responses.to_wire,
        responses.from_wire,
        responses_reply.to_chat,
        responses_reply.message_of,
        responses_reply.Deltas,
        least_cap=16,
        words={
            **_COUNTS,
            **dict.fromkeys(["max_tokens", "max_completion_tokens"], "max_output_tokens"),
            **dict.fromkeys(["finish_reason", "finish reason"], "status"),
            "`stop`": "`completed`",
            "`length`": "`incomplete`",
            "`messages`": "`input`",
            "with no choices": "with no `output`",
            "response_format": "text.format",
            "reasoning_effort": "reasoning.effort",
            "system prompt": "system prompt in `instructions`",
            "include_usage is ignored": "The stream's last event has no usage",
            ", error or [DONE]": " or error",
        },
    ),
    "messages": Surface(
        "Messages",
        messages.to_wire,
        messages.from_wire,
        messages_reply.to_chat,
        messages_reply.message_of,
        messages_reply.Deltas,
        headers={"anthropic-version": "2023-06-01"},
        highest_temperature=1,
        words={
            **_COUNTS,
            "max_completion_tokens": "max_tokens",
            **dict.fromkeys(["finish_reason", "finish reason"], "stop_reason"),
            "invalid `stop`": "invalid `stop_sequences`",
            "`stop`": "`end_turn`",
            "`length`": "`max_tokens`",
            "`tool_calls`": "`tool_use`",
            "`required`": "`any`",
            "with no choices": "with no `content`",
            "stop string": "stop sequence",
            "response_format": "output_config.format",
            "parallel_tool_calls false": "disable_parallel_tool_use",
            "include_usage is ignored": "The stream has no usage",
            "[DONE]": "message_stop",
        },
    ),
}
