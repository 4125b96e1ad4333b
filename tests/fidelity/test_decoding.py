"""The server picks the tokens that the model would, and ends where the model ends."""

from math import exp, sqrt

from chatcheck.fidelity.asking import LOGPROBS, Asker, sample_of
from chatcheck.fidelity.distance import FOUR_BITS, NO_TEXT
from chatcheck.outcome import expect, prefer, require, skip
from chatcheck.probing import report, server_checks

pytestmark = server_checks(
    "contract", "fidelity", source="https://github.com/modelscope/ms-swift/issues/3113"
)

TIE = 0.05
SURE = 0.9
SAMPLED_TOKENS = 128


def test_sampling_is_greedy_at_temperature_0(trial):
    """At temperature 0, each token is the likeliest. A penalty that nobody asked for changes
    answers that must repeat a name, a number or code."""
    # A server may hold a call to a grammar.
    twins = [twin for twin in trial.answered if twin.served.steps and not twin.has_tools]
    twins = [twin for twin in twins if twin.reply.request.get("temperature") == 0]
    require(twins, "The server gives no logprobs at temperature 0")
    is_meant = trial.fingerprint.sampling.get("repetition_penalty", 1) != 1
    for twin in twins:
        seen = twin.recorded.rendered or str(twin.recorded.request)
        for step in twin.served.steps:
            excused = is_meant and step.likeliest.strip() in seen
            expect(
                not passes_over_a_word(step, trial.spelling) or excused,
                "A hidden setting changes the choice of tokens at temperature 0\n"
                "Look for a default repetition penalty, a logit bias or a fixed temperature.",
                twin.reply,
                expected=repr(step.likeliest),
                actual=repr(step.token),
            )
            seen += step.token


def passes_over_a_word(step, spelling):
    is_passed_over = step.top[step.likeliest] - (step.logprob or 0) > TIE
    return is_passed_over and spelling(step.likeliest) != NO_TEXT


@report("ollama/ollama/issues/17744")
def test_sampling_defaults_are_the_models(trial, api_client):
    """A request that sets no sampling gets the defaults of the model's files. Most clients set
    none, so they get answers that are wilder or duller than the ones that were tested."""
    if not (meant := trial.fingerprint.sampling):
        skip("The model's files state no sampling defaults")
    asker = Asker(api_client, cap=SAMPLED_TOKENS)
    if stated := asker.stated_sampling():
        differing = [
            name for name in meant if abs(stated.get(name, meant[name]) - meant[name]) > 0.01
        ]
        return prefer(
            not differing,
            "The server's sampling defaults are not those of the model's files",
            expected=", ".join(f"{name}={meant[name]:g}" for name in differing),
            actual=", ".join(f"{name}={stated[name]:g}" for name in differing),
        )
    # Otherwise, count how often a token other than the likeliest is chosen.
    twins = [twin for twin in trial.answered if twin.served.steps][:2]
    require(twins, "The server states no defaults, and gives no logprobs")
    bodies = (asker.body(twin.recorded.request | LOGPROBS | {"seed": 1}) for twin in twins)
    replies = [asker.post(api_client.settings.chat_url, body) for body in bodies]
    steps = [step for reply in replies for step in sample_of("", reply).steps]
    chances = [chance_of_another(step.top, meant) for step in steps]
    spread = sqrt(sum(chance * (1 - chance) for chance in chances))
    require(spread > 2, "The model is too sure of its words to show the server's sampling")
    greedy = twins[0].served.steps[0]
    require(
        abs(max(steps[0].top.values()) - max(greedy.top.values())) < 0.2,
        "The server's logprobs change with the temperature, so they can't show it",
    )
    others = sum(step.token != step.likeliest for step in steps)
    prefer(
        abs(others - sum(chances)) < 4 * spread,
        "The server's sampling defaults are not those of the model's files",
        *replies,
        expected=f"{sum(chances):.0f} of {len(steps)} tokens are not the likeliest",
        actual=f"{others} of {len(steps)} tokens are not the likeliest",
    )


def chance_of_another(top, sampling):
    """The tokens that are not listed are taken to be half as likely as the last that is."""
    chances = sorted(map(exp, top.values()), reverse=True)
    chances += [chances[-1] / 2] * min(200, round(2 * (1 - sum(chances)) / chances[-1]))
    power = 1 / max(sampling.get("temperature", 1), 0.01)
    weights = [(each / chances[0]) ** power for each in chances][
        : int(sampling.get("top_k", 0)) or None
    ]
    kept, wanted = 0, sampling.get("top_p", 1) * sum(weights)
    for weight in weights:
        if kept < wanted and weight >= sampling.get("min_p", 0):
            kept += weight
    return 1 - 1 / max(kept, 1)


def test_ending_is_the_models(trial):
    """An answer ends where the trained model ends it. With a wrong end token it runs on into
    turns that the model makes up, and with a stray stop string it is cut."""
    steps = (step for twin in trial.answered if not twin.has_tools for step in twin.served.steps)
    is_penalised = any(passes_over_a_word(step, trial.spelling) for step in steps)
    is_near = has_similar_weights(trial)
    is_judged = False
    for twin in (twin for twin in trial.agreeing if not twin.has_tools):
        ours, theirs = twin.recorded.text.strip(), twin.served.text.strip()
        texts = {"expected": twin.recorded.text, "actual": twin.served.text}
        if twin.recorded.ended and ours and theirs.startswith(ours):
            is_judged = True
            expect(
                theirs == ours or not wants_to_end(twin, trial.spelling, is_penalised),
                "An answer runs past the model's end\n"
                "The server doesn't stop at the end token that the model was trained to write.",
                twin.reply,
                **texts,
            )
        elif (
            is_near and twin.served.ended and theirs and ours != theirs and ours.startswith(theirs)
        ):
            expect(
                not wants_to_go_on(twin, trial.spelling),
                "An answer is cut before the model's end\n"
                "The server has a stop string or an end token that the trained model has not.",
                twin.reply,
                **texts,
            )
    require(is_judged, "No reply followed a recorded one to its end")


def has_similar_weights(trial):
    if trial.weighing.is_possible:
        return trial.weighing.distance <= FOUR_BITS
    following = [x.recorded.text.strip().startswith(x.served.text.strip()) for x in trial.agreeing]
    return 2 * sum(following) > len(following)


def wants_to_end(twin, spelling, is_penalised):
    """By the server's own logprobs if it gives them, since other weights may go on.

    A penalty puts off the end token too, and then only one that was written counts.
    """
    if not twin.recorded.steps:
        return False
    at, last = len(twin.recorded.steps) - 1, twin.recorded.steps[-1]
    for step in twin.served.steps[at : at + 1]:
        return spelling(step.token if is_penalised else step.likeliest) == NO_TEXT
    return spelling.chances(last.top).get(NO_TEXT, 0) >= SURE


def wants_to_go_on(twin, spelling):
    written = ""
    for step in twin.recorded.steps:
        written += step.token
        if len(written.strip()) > len(twin.served.text.strip()):
            return spelling.chances(step.top).get(NO_TEXT, 0) < 0.01 and not any(
                spelling(each.token) == NO_TEXT for each in twin.served.steps[-1:]
            )
    return False
