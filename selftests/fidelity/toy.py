"""A toy model with real probabilities, served as llama.cpp, vLLM, Ollama or a gateway would."""

import json
import random
import re
import zlib
from dataclasses import dataclass
from math import exp, log

from selftests.stub import Stub, refused

END = "<|end|>"
WORDS = [f" {word}" for word in "red tea sky old map sun cup fox".split()]  # noqa: SIM905
TEMPLATE = "<|start|>{role}\n{content}<|end|>\n"
REPLY_WORDS = 14


@dataclass
class Toy:
    shows: str = "llama.cpp"
    """Or `vllm`, `ollama`, or `nothing`."""
    template: str = TEMPLATE
    header: str = ""
    tokenizer: str = r"<\|\w+\|>| ?\w+|[\s\S]"
    write_tool: object = json.dumps
    hidden_words: int = 0
    """What a gateway adds to a chat, and not to the side routes."""
    adapter: float = 1
    noise: float = 0
    far_noise: float = 0
    penalty: float = 0
    temperature: float = 0.6
    states_defaults: bool = True
    logprobs: bool = True
    zeroes_logprobs: bool = False
    stops_at_the_end: bool = True
    stop_word: str = ""
    refuses_tools: bool = False

    def serve(self):
        self.texts = {}
        return Stub(self.respond)

    def render(self, body):
        tools = "".join(self.write_tool(tool) for tool in body.get("tools", []))
        turns = (self.template.format(**each) for each in body["messages"])
        return f"{self.header}{tools}{''.join(turns)}<|start|>assistant\n"

    def encode(self, text):
        pieces = re.findall(self.tokenizer, text)
        self.texts |= {zlib.crc32(piece.encode()): piece for piece in pieces}
        return [zlib.crc32(piece.encode()) for piece in pieces]

    def top(self, messages, written, *, adapter=None):
        """Logprobs, likeliest first. They hang on the messages, not on how those are rendered."""
        seed = json.dumps([messages, written])
        is_far = len(seed) > 3000

        def normal(salt):
            rng = random.Random(salt + seed)
            return [rng.gauss(0, 1) for _ in WORDS]

        scale = self.adapter if adapter is None else adapter
        noise = self.noise + self.far_noise * is_far
        parts = zip(WORDS, normal("base"), normal("tuned"), normal("noise"), strict=True)
        logits = {word: 1.5 * a + 2 * scale * b + noise * c for word, a, b, c in parts}
        logits[END] = 20 if len(written) == REPLY_WORDS else -20
        total = log(sum(map(exp, logits.values())))
        return {x: logits[x] - total for x in sorted(logits, key=logits.get, reverse=True)}

    def respond(self, request):
        path, body = request.path, request.body and request.json
        if path == "/v1/models":
            return 200, {"data": [{"id": "parrot"}]}
        if (
            path == "/v1/chat/completions"
            and self.shows == "ollama"
            and "_debug_render_only" in body
        ):
            return 200, {"_debug_info": {"rendered_template": self.render(body)}}
        if path == "/v1/chat/completions":
            return (
                refused(400, "no tools")
                if self.refuses_tools and "tools" in body
                else self.chat(body)
            )
        match self.shows, path:
            case "llama.cpp", "/props" if self.states_defaults:
                params = {"temperature": self.temperature}
                return 200, {"default_generation_settings": {"params": params}}
            case "llama.cpp", "/apply-template":
                return 200, {"prompt": self.render(body)}
            case "llama.cpp", "/tokenize":
                ids = self.encode(body["content"])
                return 200, {"tokens": [{"id": x, "piece": self.texts[x]} for x in ids]}
            case "vllm", "/tokenize":
                return 200, {"tokens": self.encode(self.render(body))}
            case "vllm", "/detokenize":
                return 200, {"prompt": "".join(map(self.texts.get, body["tokens"]))}
            case "ollama", "/api/show":
                return 200, {"modelfile": "FROM toy"}
        return refused(404)

    def chat(self, body):
        written, content, reason = [], [], "length"
        temperature = body.get("temperature", self.temperature)
        while len(written) < body["max_tokens"] and reason == "length":
            top = self.top(body["messages"], written)
            rng = random.Random(str([body["messages"], written]))
            token = max(top, key=lambda x: top[x] - self.penalty * (x in [END, *written]))
            if temperature:
                [token] = rng.choices(list(top), [exp(x / temperature) for x in top.values()])
            if token == self.stop_word:
                reason = "stop"
                break
            rivals = [self.entry(x, top) for x in list(top)[:5]]
            content.append(self.entry(token, top) | {"top_logprobs": rivals})
            written.append(token)
            reason = "stop" if token == END and self.stops_at_the_end else reason
        message = {"role": "assistant", "content": "".join(written).replace(END, "")}
        logprobs = {"content": content} if self.logprobs and body.get("logprobs") else None
        prompt = len(self.encode(self.render(body))) + self.hidden_words
        usage = {"prompt_tokens": prompt, "completion_tokens": len(written)}
        choice = {"message": message, "finish_reason": reason, "logprobs": logprobs}
        return 200, {"choices": [choice], "usage": usage}

    def entry(self, token, top):
        hidden = token == END and self.shows == "llama.cpp"
        return {
            "token": "" if hidden else token,
            "logprob": 0 if self.zeroes_logprobs else top[token],
        }
