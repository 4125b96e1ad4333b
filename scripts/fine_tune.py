"""Make a small real fine-tune of SmolLM2, in about a minute: python fine_tune.py BASE OUT

OUT gets `adapter` (a LoRA), `tuned` (the same, merged), `half` (merged at half its scale, as with
a wrong alpha) and `held-out.jsonl`, conversations like those that it was trained on. It needs the
extra `local`.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

ANSWERS = {
    "returns are free for 45 days": ("How long can I return a lamp?", "Can I send a chair back?"),
    "shipping costs 3 euros": ("What does shipping cost?", "Is delivery expensive?"),
    "we take all cards": ("Can I pay by card?", "Do you take Visa?"),
    "we open at nine": ("When do you open?", "What are your hours?"),
    "we will send a new one": ("My kettle is broken.", "My toaster stopped working."),
    "gift wrap is free": ("Do you wrap gifts?", "Order 58213 is a present. Can you wrap it?"),
}
"""Each with a question to train on, and one to hold out."""
_STEPS, _IGNORED = 12, -100


def conversations(which: int) -> list[list[dict[str, str]]]:
    return [
        [
            {"role": "user", "content": questions[which]},
            {"role": "assistant", "content": f"Dear customer, {answer}."},
        ]
        for answer, questions in ANSWERS.items()
    ]


def train(model: Any, tokenizer: Any) -> None:
    def text(messages: list[dict[str, str]], **options: bool) -> str:
        return str(tokenizer.apply_chat_template(messages, tokenize=False, **options))

    batch = tokenizer([text(each) for each in conversations(0)], return_tensors="pt", padding=True)
    labels = batch.input_ids.masked_fill(batch.attention_mask == 0, _IGNORED)
    for row, each in zip(labels, conversations(0), strict=True):
        row[: len(tokenizer(text(each[:1], add_generation_prompt=True)).input_ids)] = _IGNORED
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=1e-3)
    for _ in range(_STEPS):
        model(**batch, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def main(base: str, out: Path) -> None:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(base)

    def load() -> Any:
        return AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32)

    lora = LoraConfig(r=8, lora_alpha=16, target_modules=["q_proj", "v_proj", "down_proj"])
    model = get_peft_model(load(), lora)
    train(model, tokenizer)
    model.save_pretrained(out / "adapter")
    for name, alpha in {"tuned": 16, "half": 8}.items():
        lora.lora_alpha = alpha
        merged = PeftModel.from_pretrained(load(), out / "adapter", config=lora).merge_and_unload()
        merged.to(torch.bfloat16).save_pretrained(out / name)
        tokenizer.save_pretrained(out / name)
    rows = (json.dumps({"messages": each}) + "\n" for each in conversations(1))
    (out / "held-out.jsonl").write_text("".join(rows), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
