from chatcheck.probing import deep, report, server_checks

pytestmark = server_checks("boundary", "slow", "deep")


def judge(findings, attach):
    attach("reached", findings.notes)
    findings.expect_none()


@report("QwenLM/Qwen/issues/658")
def test_answer_is_sound_after_a_long_prompt(examiner, attach):
    """What the model repeats after a short prompt, it repeats after a long one. Wrong position
    scaling and broken caches show only there."""
    judge(deep.sizes.after_a_long_prompt(examiner), attach)


def test_long_answer_is_sound_to_its_end(examiner, attach):
    """An answer of a thousand tokens arrives whole, with a cap and without. Hidden limits and
    proxies cut off only long ones."""
    judge(deep.sizes.through_a_long_answer(examiner), attach)


@report("sgl-project/sglang/issues/1742")
def test_answers_are_sound_in_a_crowd(examiner, attach):
    """What the model says alone, it says with 32 requests in flight. Large batches take other
    kernels, and parsers may share their state."""
    judge(deep.in_a_crowd(examiner), attach)


@report("jjang-ai/vmlx/issues/234")
def test_fields_stay_with_their_own_request(examiner, attach):
    """One request's temperature, bias, stop strings or schema don't reach another in its batch.
    Otherwise each user's answer depends on who else is online."""
    judge(deep.beside_other_requests(examiner), attach)
