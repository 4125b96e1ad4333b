"""The model gets its prompts as it got them in training."""

from chatcheck.outcome import expect, prefer, require
from chatcheck.probing import server_checks

pytestmark = server_checks(
    "contract", "fidelity", source="https://github.com/modelscope/ms-swift/issues/2268"
)

CAUSES = {
    "text": "The server writes another prompt than the model was trained with\n"
    "Compare its chat template, default system prompt and context size with the trainer's.",
    "tokens": "The server cuts the right prompt into other tokens than in training\n"
    "Its tokenizer differs from the trainer's, or was converted wrongly.",
    "count": "The server's prompt has another number of tokens than in training\n"
    "Look at its chat template, its tokenizer and its context size, and at what a gateway adds.",
    "tools": "The server writes the definitions of tools in its own way\n"
    "Keys in another order, or added defaults, matter most to a model tuned on these very tools.",
}


def test_prompt_is_the_trained_one(trial):
    """Each conversation becomes the same tokens as in training. One changed space can undo a
    fine-tune, while every reply stays well formed."""
    require(trial.means, "The server shows neither its prompts nor their token counts")
    for kind, cause in CAUSES.items():
        differing = [x for x in trial.twins if x.difference and x.difference.kind == kind]
        for twin in differing[:1]:
            (prefer if kind == "tools" else expect)(
                False,
                f"{cause}\nIt shows in these conversations: {', '.join(x.name for x in differing)}",
                twin.showing,
                expected=twin.difference.expected,
                actual=twin.difference.actual,
            )
    unanswered = [twin for twin in trial.twins if not twin.reply.ok]
    prefer(
        not unanswered,
        "The server doesn't answer a conversation that the trained model takes",
        *(twin.reply for twin in unanswered),
        actual="\n".join(f"{twin.name}: {twin.reply.problem}" for twin in unanswered),
    )
