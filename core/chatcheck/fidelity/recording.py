"""Takes a fingerprint from the weights, with transformers. It needs the extra `local`."""

import copy
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from chatcheck.base import outputs
from chatcheck.base.errors import ChatcheckError, describe
from chatcheck.base.terminal import one_line
from chatcheck.evaluation import Dataset
from chatcheck.exchange.reply import parse_json
from chatcheck.fidelity.conversations import REPLY_TOKENS, Conversation, conversations
from chatcheck.fidelity.fingerprint import (
    HOLDS_USERS_TEXT,
    LIKELIEST,
    SAMPLING,
    Fingerprint,
    Sample,
    Step,
)

Encode = Callable[..., Any]
_LIKELIEST_OF_THE_BASE = 2


def fingerprint(
    model: Any,
    tokenizer: Any,
    out: str | Path,
    *,
    cases: str | Path | Dataset | None = None,
    encode: Encode | None = None,
    base: Any = None,
) -> Fingerprint:
    """Record a transformers or PEFT model that is in memory, and write the file `out`.

    `encode(messages)` gives the ids that the trainer puts before an answer. For conversations that
    have them, it also gets `tools` and `enable_thinking` by name. It defaults to the tokenizer's
    template. `base` is the model before training; a PEFT model has its own.
    """
    dataset = Dataset.load(cases) if isinstance(cases, str | Path) else cases
    recorder = _Recorder(model, getattr(tokenizer, "tokenizer", tokenizer), encode, base)
    found = Fingerprint(
        notice=HOLDS_USERS_TEXT if dataset else "",
        sampling=_sampling_of(model.generation_config),
    )
    planned = conversations(dataset)
    for number, each in enumerate(planned, 1):
        print(f"Recording {number} of {len(planned)}: {one_line(each.name, 60)}", file=sys.stderr)
        try:
            ids = recorder.prompt(each)
        except Exception as error:  # a template or a trainer may raise anything
            why = one_line(describe(error), 200)
            if each is planned[0]:
                raise ChatcheckError(f"A plain conversation can't be encoded: {why}") from error
            found.left_out[each.name] = why
        else:
            found.samples.append(recorder.sample(each, ids))
    seen = {token for each in found.samples for step in each.steps for token in step.top}
    found.control_tokens = sorted(seen & set(recorder.control_tokens.values()))
    outputs.before_writing(Path(out))
    found.save(Path(out))
    return found


def load(name: str) -> tuple[Any, Any]:
    """The model and tokenizer in a folder or on the hub, on a GPU if there is one."""
    try:
        import torch
        import transformers
        from peft import PeftConfig, PeftModel
    except ImportError as error:
        raise ChatcheckError(
            f'Reading weights needs {error.name}. In the clone: pip install ".[local]"'
        ) from None
    if name.endswith(".gguf"):
        raise ChatcheckError(f"{name} is an export. Give the folder that the trainer saved")
    # Most CPUs compute in 16 bits slowly.
    has_gpu = torch.accelerator.is_available()
    place = {"dtype": "auto", "device_map": "auto"} if has_gpu else {"dtype": torch.float32}
    try:
        is_adapter = transformers.utils.find_adapter_config_file(name)
        weights = PeftConfig.from_pretrained(name).base_model_name_or_path if is_adapter else name
        own = transformers.utils.cached_file(
            name, "tokenizer_config.json", _raise_exceptions_for_missing_entries=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name if own else weights)
        model = transformers.AutoModelForCausalLM.from_pretrained(weights, **place)
        return PeftModel.from_pretrained(model, name) if is_adapter else model, tokenizer
    except (OSError, ValueError, RuntimeError) as error:
        raise ChatcheckError(f"{name} can't be loaded: {one_line(str(error), 400)}") from None


def _sampling_of(config: Any) -> dict[str, float]:
    stated = config.to_diff_dict()
    return {name: stated[name] for name in SAMPLING if stated.get(name) is not None}


class _Recorder:
    def __init__(self, model: Any, tokenizer: Any, encode: Encode | None, base: Any) -> None:
        self._model, self._tokenizer, self._base = model, tokenizer, base
        self._encode = encode or self._by_the_template
        added = tokenizer.added_tokens_decoder.items()
        self.control_tokens = {id_: token.content for id_, token in added if token.special}

    def prompt(self, conversation: Conversation) -> list[int]:
        """Its ids. What the model's format has no place for is taken out of the conversation."""
        extras, messages = conversation.extras, conversation.messages
        if switch := extras.get("chat_template_kwargs"):
            try:
                on, off = (self._ids(messages, enable_thinking=each) for each in (True, False))
            except TypeError:
                on = off = []
            if on == off:
                conversation.drop_the_thinking_switch()
                switch = None
        tools = {"tools": extras["tools"]} if "tools" in extras else {}
        ids = self._ids(messages, **tools, **switch or {})
        if tools and ids == self._ids(messages, **switch or {}):
            raise ChatcheckError("the model's format has no place for tools")
        if len(ids) + REPLY_TOKENS > getattr(self._model.config, "max_position_embeddings", 2**31):
            raise ChatcheckError("it is longer than the model's context")
        return ids

    def sample(self, conversation: Conversation, ids: list[int]) -> Sample:
        import torch

        ends = self._end_ids
        with _evaluating(self._model):
            prompt = torch.tensor([ids], device=self._model.device)
            written = self._model.generate(
                input_ids=prompt,
                attention_mask=torch.ones_like(prompt),
                max_new_tokens=REPLY_TOKENS,
                eos_token_id=ends,
                pad_token_id=ends[0],
                **{"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0},
                **{"use_cache": True, "output_logits": True, "return_dict_in_generate": True},
            )
        reply = written.sequences[0, len(ids) :].tolist()
        rows = torch.cat(written.logits).float().log_softmax(-1).clamp(min=-99)
        of_base = self._scored_by_the_base(written.sequences[:, :-1], len(reply))
        return Sample(
            prompt=conversation.name,
            request=conversation.request,
            rendered=self._text(ids),
            ids=ids,
            prompt_tokens=len(ids),
            text=self._text([each for each in reply if each not in ends]),
            steps=[
                self._step(token, rows[at], None if of_base is None else of_base[at])
                for at, token in enumerate(reply)
            ],
            ended=reply[-1] in ends,
        )

    def _step(self, token: int, row: Any, of_base: Any) -> Step:
        rivals = row.topk(LIKELIEST).indices.tolist()
        if of_base is not None:
            rivals += of_base.topk(_LIKELIEST_OF_THE_BASE).indices.tolist()

        def spelled(logprobs: Any) -> dict[str, float]:
            found: dict[str, float] = {}
            for each in rivals:
                found.setdefault(self._spelling(each), round(float(logprobs[each]), 3))
            return found

        base = {} if of_base is None else spelled(of_base)
        return Step(token=self._spelling(token), top=spelled(row), base=base)

    def _scored_by_the_base(self, ids: Any, count: int) -> Any:
        base = self._model if self._base is None else self._base
        without: AbstractContextManager[object] = nullcontext()
        if self._base is None:
            if not hasattr(base, "disable_adapter"):
                return None
            without = base.disable_adapter()
        with without, _evaluating(base):
            logits = base(input_ids=ids.to(base.device), logits_to_keep=count).logits
        return logits[0, -count:].float().log_softmax(-1).clamp(min=-99)

    @cached_property
    def _end_ids(self) -> list[int]:
        """The files may lack the token with which the format closes an answer. That is a fault."""
        stated = self._model.generation_config.eos_token_id
        ends = [*(stated if isinstance(stated, list) else [stated]), self._tokenizer.eos_token_id]
        said = ({"role": role, "content": "@"} for role in ("user", "assistant", "user"))
        with suppress(Exception):  # a trainer's format may have one turn only
            after = self._text(self._ids(list(said))).split("@")[-2].lstrip()
            ends += [id_ for id_, text in self.control_tokens.items() if after.startswith(text)]
        return [each for each in ends if each is not None]

    def _ids(self, messages: list[dict[str, Any]], **options: Any) -> list[int]:
        ids = self._encode([_as_trained(each) for each in messages], **options)
        ids = ids["input_ids"] if isinstance(ids, Mapping) else ids
        ids = ids.flatten().tolist() if hasattr(ids, "flatten") else ids
        if not (isinstance(ids, list) and ids and all(type(each) is int for each in ids)):
            raise ChatcheckError(f"encode should give token ids, not {type(ids).__name__}")
        return ids

    def _by_the_template(self, messages: list[dict[str, Any]], **options: Any) -> Any:
        return self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, **options)

    def _text(self, ids: list[int]) -> str:
        return str(self._tokenizer.decode(ids, clean_up_tokenization_spaces=False))

    def _spelling(self, token: int) -> str:
        """After another token, since some tokenizers drop the space at the start of a text."""
        before = self._tokenizer.encode("a", add_special_tokens=False)
        return self._text([*before, token])[len(self._text(before)) :]


@contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    import torch

    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, mode in modes.items():
            module.training = mode


def _as_trained(message: dict[str, Any]) -> dict[str, Any]:
    """A copy as templates take it: with text for content, and a call's arguments as data."""
    message = copy.deepcopy(message)
    if not isinstance(content := message["content"], str):
        message["content"] = "\n".join(part["text"] for part in content or [])
    for function in (call["function"] for call in message.get("tool_calls", [])):
        if isinstance(function["arguments"], str):
            function["arguments"] = parse_json(function["arguments"]) or {}
    return message
