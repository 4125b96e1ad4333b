"""Images, embeddings and completions on servers that lack them, or whose model is weak."""

import pytest

from chatcheck.reference import running
from selftests.mutation.harness import KEY, ROOT, node, run_against, run_suite

FILES = {
    feature: ROOT / f"tests/contract/test_{feature}.py"
    for feature in ("images", "embeddings", "completions")
}


def causes(result):
    return [check.cause for check in result.findings]


def test_what_a_server_lacks_is_unsupported_and_fails_only_if_required():
    with running("text-only-model", "no-embeddings-or-completions", api_key=KEY) as server:
        result = run_suite(server.url, *FILES.values(), "-m", "not surface")[1]
        assert {check.outcome for check in result.checks} == {"unsupported"}
        for feature, path in FILES.items():
            assert run_suite(server.url, path, f"--chat-require={feature}")[0] == 1


def test_a_server_that_answers_any_path_with_200_lacks_the_routes():
    with running("unknown-path-200", "no-embeddings-or-completions", api_key=KEY) as server:
        result = run_suite(server.url, FILES["embeddings"], FILES["completions"])[1]
    assert {check.outcome for check in result.checks} == {"unsupported"}


def test_embeddings_have_a_model_setting_of_their_own():
    files = [FILES["embeddings"]]
    [first, *_] = run_against(["embeddings-own-model"], files).checks
    assert (first.outcome, "API_EMBEDDING_MODEL" in first.message) == ("unsupported", True)
    result = run_against(["embeddings-own-model"], files, API_EMBEDDING_MODEL="parrot-embed")
    assert {check.outcome for check in result.checks} == {"pass"}


@pytest.mark.parametrize(
    ("mode", "check"),
    [
        ("image-misread", "new_image_gets_a_new_answer"),
        ("completions-empty-answer", "stop_ends_a_completion"),
        ("completions-empty-answer", "completion_keeps_its_cap"),
    ],
)
def test_a_weak_model_is_no_fault_and_no_proof(mode, check):
    result = run_against([mode], [FILES["images"], FILES["completions"]])
    assert causes(result) == []
    assert {each.id: each.outcome for each in result.checks}[check] == "inconclusive"


def test_a_stale_cache_is_not_taken_for_a_dropped_image_where_images_are_not_counted():
    checks = map(node, ["image_reaches_the_model", "new_image_gets_a_new_answer"])
    result = run_against(["image-cache-stale", "image-tokens-uncounted"], list(checks))
    assert causes(result) == ["A new picture gets the old picture's answer, from a stale cache"]


def test_a_lucky_guess_at_the_colour_is_no_proof_of_sight():
    result = run_against(["image-misread", "image-tokens-uncounted"], [FILES["images"]])
    assert "pass" not in {check.outcome for check in result.checks}
