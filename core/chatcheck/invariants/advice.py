"""Causes of findings, and what mends them on each server.

A check names the cause below its message's first line, which known lists match on.
"""

TOOL_PARSER = "The server has no parser for this model's calls, or the wrong one."
TOOLS_IN_TEMPLATE = "The chat template must have a place for tools."
TEMPLATE = "It is lost where the prompt is made, most often in the chat template."
REASONING_PARSER = "The server has no parser for this model's thoughts, or the wrong one."
ALWAYS_THINKS = (
    "The chat template thinks whatever enable_thinking says, and the parser trusts that switch."
)
PARSER_EXPECTS_THOUGHTS = "The parser takes every reply to begin with thoughts."
HIDE_TOOLS = "The model sees the tools and writes a call anyway."
OPEN_ROUTES = "The key guards only some paths. Let a proxy pass /v1 alone."
BUFFERING = "Something on the way holds the events back, most often a proxy."

_BEHIND_LITELLM = {
    "LiteLLM": "Test the server behind LiteLLM directly, to learn which of the two is at fault."
}
_ANOTHER_TEMPLATE = _BEHIND_LITELLM | {
    "vLLM": "vLLM takes a mended template with --chat-template.",
    "SGLang": "SGLang takes a mended template with --chat-template.",
    "llama.cpp": "llama.cpp takes a mended template with --chat-template-file.",
    "Ollama": "Ollama makes the prompt by the Modelfile's RENDERER, or else by its TEMPLATE.",
}
_REMEDIES = {
    TOOLS_IN_TEMPLATE: _ANOTHER_TEMPLATE,
    TEMPLATE: _ANOTHER_TEMPLATE,
    TOOL_PARSER: {
        "vLLM": "vLLM needs --enable-auto-tool-choice and the model's --tool-call-parser: hermes"
        " for Qwen3, qwen3_coder for Qwen3.5.",
        "SGLang": "SGLang needs the model's --tool-call-parser: qwen for Qwen3, qwen3_coder for"
        " Qwen3.5.",
        "llama.cpp": "llama.cpp learns the form of a call from how the chat template writes"
        " earlier calls. Give it a template that writes them, with --chat-template-file.",
        "Ollama": "Ollama reads calls by the Modelfile's PARSER, or else by how its TEMPLATE"
        " writes .ToolCalls.",
        **_BEHIND_LITELLM,
    },
    REASONING_PARSER: {
        "vLLM": "vLLM needs the model's --reasoning-parser, such as qwen3.",
        "SGLang": "SGLang needs the model's --reasoning-parser, such as qwen3.",
        "llama.cpp": "llama.cpp needs --reasoning-format auto or deepseek, and a chat template"
        " that shows the think tags.",
        "Ollama": "Ollama reads thoughts by the Modelfile's PARSER, or else by the tags around"
        " .Thinking in its TEMPLATE.",
        **_BEHIND_LITELLM,
    },
    ALWAYS_THINKS: {
        "vLLM": "For such a model, vLLM needs --reasoning-parser deepseek_r1.",
        "SGLang": "For such a model, SGLang needs --reasoning-parser qwen3-thinking.",
    },
    PARSER_EXPECTS_THOUGHTS: {
        "vLLM": "For Qwen3, vLLM needs --reasoning-parser qwen3, not deepseek_r1.",
        "SGLang": "For Qwen3, SGLang needs --reasoning-parser qwen3, not deepseek-r1.",
    },
    HIDE_TOOLS: {"vLLM": "vLLM hides them with --exclude-tools-when-tool-choice-none."},
    BUFFERING: _BEHIND_LITELLM,
}


def remedy(message: str, server: str) -> str:
    """For the cause that a message ends with, if there is one. A version may follow the name."""
    return _REMEDIES.get(message.rpartition("\n")[2], {}).get(server.partition(" ")[0], "")
