"""Recording a real, tiny transformers model. These skip without the extra `local`."""

import json

import pytest

import chatcheck
from chatcheck.fidelity import recording
from chatcheck.fidelity.fingerprint import Fingerprint

peft = pytest.importorskip("peft", reason="needs the extra `local`")
torch, transformers, tokenizers = map(__import__, ("torch", "transformers", "tokenizers"))

TEMPLATE = (
    "{% if tools %}{{ tools | tojson }}{% endif %}"
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}"
    "{% for call in m.tool_calls or [] %}{{ call.function.arguments | tojson }}{% endfor %}"
    "<|end|>\n{% endfor %}<|start|>assistant\n{% if enable_thinking is false %}(no){% endif %}"
)


@pytest.fixture
def tokenizer():
    raw = tokenizers.ByteLevelBPETokenizer()
    raw.train_from_iterator(["a"], special_tokens=["<|eos|>", "<|start|>", "<|end|>"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=raw._tokenizer, eos_token="<|eos|>", chat_template=TEMPLATE
    )


@pytest.fixture
def model(tokenizer):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, eos_token_id=0, **sizes
    )
    config.max_position_embeddings, config.initializer_range = 1024, 0.5
    return transformers.LlamaForCausalLM(config)


def by_name(found):
    return {sample.prompt: sample for sample in found.samples}


def test_the_file_holds_the_prompts_and_the_models_own_greedy_tokens(model, tokenizer, tmp_path):
    settings = {"do_sample": True, "temperature": 0.6, "repetition_penalty": 2.0}
    model.generation_config.update(**settings)
    chatcheck.fingerprint(model.train(), tokenizer, tmp_path / "f.json")
    found = Fingerprint.load(tmp_path / "f.json")
    samples = by_name(found)
    assert model.training
    assert found.sampling == {"temperature": 0.6, "repetition_penalty": 2}
    assert found.left_out == {"long prompt": "it is longer than the model's context"}
    assert samples["thinking off"].rendered.endswith("(no)")
    assert '{"city": "北京"}<|end|>' in samples["tool result"].rendered
    assert all(step.token == step.likeliest for each in found.samples for step in each.steps)
    logprobs = model(torch.tensor([samples["plain"].ids])).logits[0, -1].log_softmax(-1)
    assert max(samples["plain"].steps[0].top.values()) == pytest.approx(
        logprobs.max().item(), abs=2e-3
    )


def test_a_reply_ends_with_the_token_that_closes_a_turn(model, tokenizer, tmp_path):
    end = torch.nn.functional.one_hot(torch.tensor(2), len(tokenizer))
    model.lm_head.register_forward_hook(lambda _layer, _given, logits: logits + 50 * end)
    found = chatcheck.fingerprint(model, tokenizer, tmp_path / "f.json")
    assert (found.samples[0].ended, len(found.samples[0].steps)) == (True, 1)
    assert "<|end|>" in found.control_tokens


def test_a_trainers_own_encoding_is_recorded(model, tokenizer, tmp_path):
    def encode(messages):
        return tokenizer("".join(f"### {each['content']} " for each in messages))

    found = chatcheck.fingerprint(model, tokenizer, tmp_path / "f.json", encode=encode)
    assert by_name(found)["thinking on"].rendered == "### Is 91 a prime number? "
    assert by_name(found)["thinking on"].request.keys() == {"messages"}
    assert {"tools", "tool result"} <= found.left_out.keys()
    with pytest.raises(chatcheck.ChatcheckError, match="should give token ids"):
        chatcheck.fingerprint(model, tokenizer, tmp_path / "f.json", encode=str)


def test_an_adapter_is_recorded_with_its_base(model, tokenizer, tmp_path):
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "base")
    base, _ = recording.load(str(tmp_path / "base"))
    lora = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False, lora_alpha=32)
    peft.get_peft_model(base, lora).save_pretrained(tmp_path / "adapter")
    cases = tmp_path / "cases.jsonl"
    cases.write_text(json.dumps({"instruction": "Mine?", "output": "Yes."}))
    tuned, tokenizer = recording.load(str(tmp_path / "adapter"))
    found = chatcheck.fingerprint(tuned, tokenizer, tmp_path / "f.json", cases=cases)
    again = chatcheck.fingerprint(tuned, tokenizer, tmp_path / "g.json", base=model)
    step = found.samples[0].steps[0]
    assert step.base != step.top
    assert step.base == pytest.approx(again.samples[0].steps[0].base, abs=2e-3)
    assert "Mine?" in found.samples[-1].rendered
    assert (bool(found.notice), again.notice) == (True, "")


def test_a_folder_without_weights_is_named(tmp_path):
    with pytest.raises(chatcheck.ChatcheckError, match="can't be loaded"):
        recording.load(str(tmp_path))
