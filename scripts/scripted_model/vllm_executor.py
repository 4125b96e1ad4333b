"""Takes the place of vLLM's weights and sampler. All above the Executor is vLLM's own.

These interfaces are internal to vLLM, which is why its version is pinned.
"""

import json
import os
import time
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
import torch
from vllm.v1.executor.abstract import Executor
from vllm.v1.outputs import LogprobsLists, LogprobsTensors, ModelRunnerOutput

from scripted_model.speller import Speller, Vocabulary
from scripted_model.writer import Manner, scripts

_STEP_SECONDS = 0.004
_RIVALS = range(300, 319)
_WORKER_ANSWERS = {
    "get_supported_tasks": ("generate",),
    "get_kv_cache_layer_configs": {},
    "get_kv_cache_spec": {},
    "get_supported_kv_cache_layouts": ["LBHNC"],
}


class _Sequence:
    def __init__(self, vocabulary: Vocabulary, request: Any) -> None:
        self.sampling = sampling = request.sampling_params
        self.prompt_tokens = len(request.prompt_token_ids)
        self.unscored = request.prompt_token_ids[1:] * (sampling.prompt_logprobs is not None)
        prompt = vocabulary.tokenizer.decode(request.prompt_token_ids, skip_special_tokens=False)
        manner = Manner(
            thought_tokens=int(os.getenv("THOUGHT_TOKENS", "0")),
            lively=sampling.temperature > 0.3 and sampling.top_p > 0.3,
            avoids_repeats=sampling.frequency_penalty > 1 or sampling.presence_penalty > 1,
            seed=sampling.seed,
            schemas=list(_enforced_schemas(sampling.structured_outputs)),
        )
        self._speller = Speller(vocabulary, scripts(prompt, manner))

    def next_token(self, mask: Any) -> int:
        biases = self.sampling.logit_bias or {}

        def allowed(token: int) -> bool:
            unmasked = mask is None or int(mask[token // 32]) >> (token % 32) & 1
            return bool(unmasked) and biases.get(token, 0) > -50

        biased = (token for token, bias in biases.items() if bias >= 50)
        return next(filter(allowed, biased), None) or self._speller.next_token(allowed)


def _enforced_schemas(grammar: Any) -> Iterator[dict[str, Any]]:
    if grammar and grammar.json:
        yield json.loads(grammar.json) if isinstance(grammar.json, str) else grammar.json
    if grammar and grammar.structural_tag:
        parts: list[dict[str, Any]] = []
        json.loads(grammar.structural_tag, object_hook=lambda part: parts.append(part) or part)  # type: ignore[func-returns-value]
        yield from (p["json_schema"] for p in parts if isinstance(p.get("json_schema"), dict))


class ScriptedExecutor(Executor):  # type: ignore[misc]
    def _init_executor(self) -> None:
        self._vocabulary = Vocabulary(Path(self.model_config.tokenizer))
        self._sequences: dict[str, _Sequence] = {}
        self._has_read_its_prompt: dict[str, bool] = {}

    def check_health(self) -> None:
        """There is no worker to fall ill."""

    def compile_or_warm_up_model(self) -> list[Any]:
        return []

    def collective_rpc(self, method: str, *_: Any, non_block: bool = False, **__: Any) -> Any:
        return _handed_over([_WORKER_ANSWERS.get(method)], non_block)

    def execute_model(self, step: Any, non_block: bool = False) -> Any:
        for finished in step.finished_req_ids:
            self._sequences.pop(finished, None)
        running = step.scheduled_cached_reqs
        computed = dict(zip(running.req_ids, running.num_computed_tokens, strict=True))
        for request in step.scheduled_new_reqs:
            self._sequences[request.req_id] = _Sequence(self._vocabulary, request)
            computed[request.req_id] = request.num_computed_tokens
        self._has_read_its_prompt = {
            name: computed[name] + tokens >= self._sequences[name].prompt_tokens
            for name, tokens in step.num_scheduled_tokens.items()
        }
        # None tells vLLM to call `sample_tokens`, with the grammars' masks.
        output = None if self._has_read_its_prompt else self.sample_tokens(None)
        return _handed_over(output, non_block)

    def sample_tokens(self, grammars: Any, non_block: bool = False) -> Any:
        time.sleep(_STEP_SECONDS)
        masks = {}
        if grammars:
            names, rows = grammars.structured_output_request_ids, grammars.grammar_bitmask
            masks = dict(zip(names, rows, strict=False))
        sampled = {
            name: [self._sequences[name].next_token(masks.get(name))] if ready else []
            for name, ready in self._has_read_its_prompt.items()
        }
        wanted = any(self._sequences[name].sampling.logprobs is not None for name in sampled)
        return ModelRunnerOutput(
            req_ids=list(sampled),
            sampled_token_ids=list(sampled.values()),
            logprobs=_logprobs(list(sampled.values())) if wanted else None,
            prompt_logprobs_dict=dict(self._prompt_logprobs(sampled)),
        )

    def _prompt_logprobs(self, sampled: dict[str, list[int]]) -> Iterator[tuple[str, Any]]:
        """Once for a sequence that asks, with its first token."""
        for name in filter(sampled.get, sampled):
            sequence = self._sequences[name]
            if tokens := sequence.unscored:
                sequence.unscored = []
                rows = _logprobs([[token] for token in tokens])[:3]
                yield name, LogprobsTensors(*map(torch.from_numpy, rows))


def _logprobs(sampled: list[list[int]]) -> Any:
    """A row holds the sampled token, and then the likeliest ones, of which it is the first."""
    tokens = np.array([[*(each or [0]) * 2, *_RIVALS] for each in sampled])
    row = [-0.1, -0.1, *(-6.0 - rank for rank, _ in enumerate(_RIVALS))]
    values = np.array([row] * len(sampled), dtype=np.float32)
    return LogprobsLists(tokens, values, np.ones(len(sampled), dtype=np.int64))


def _handed_over(value: Any, as_future: bool) -> Any:
    future: Future[Any] = Future()
    future.set_result(value)
    return future if as_future else value
