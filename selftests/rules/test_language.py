import random
import sys
import threading

import pytest

from chatcheck import ChatcheckError, validators
from chatcheck.rules import RuleEngine, ValidationRule, functions, register_function
from chatcheck.rules.engine import Case

PIECES = ["a", "b", "ab", "代", "码", "代码", "1"]


def text(chance):
    return chance.choice(["input", "output", "output", "metadata['k']", "output.lower()"])


def word(chance):
    return repr(chance.choice(PIECES))


def number(chance, depth):
    if depth and chance.random() < 0.4:
        return f"({number(chance, depth - 1)} {chance.choice('+-*/')} {number(chance, depth - 1)})"
    counted = f"{text(chance)}.count({word(chance)})"
    return chance.choice([f"len({text(chance)})", counted, "0", "2", "-1", "1.5"])


def truth(chance, depth):
    if depth and chance.random() < 0.7:
        first, second, third = (truth(chance, depth - 1) for _ in range(3))
        joined = f"{first} {chance.choice(['and', 'or'])} {second}"
        return chance.choice([f"not {first}", joined, f"({joined})", f"{joined} or {third}"])

    def order():
        return f"{chance.choice(['<', '<=', '>', '>=', '==', '!='])} {number(chance, 2)}"

    within, one, other = chance.choice(["in", "not in"]), text(chance), text(chance)
    return chance.choice(
        [
            f"{word(chance)} {within} {one}",
            f"{one} {within} {other}",
            f"{one}.contains({chance.choice([other, word(chance)])})",
            f"{one} {within} [{word(chance)}, {word(chance)}, '']",
            f"{one} {chance.choice(['==', '!='])} {chance.choice([other, word(chance)])}",
            f"{one}.startswith({word(chance)})",
            f"{one}.endswith(({word(chance)}, {word(chance)}))",
            f"{number(chance, 2)} {order()}",
            f"{number(chance, 1)} {order()} {order()}",
            chance.choice(["True", "False", "output", "input"]),
        ]
    )


def in_python(expression, case):
    try:
        return (
            "pass"
            if eval(expression.replace(".contains(", ".__contains__("), {}, case._asdict())
            else "fail"
        )
    except ZeroDivisionError:
        return "error"


def test_compiled_rules_agree_with_python():
    chance, seen = random.Random(7), set()
    for _ in range(400):
        expression = truth(chance, 3)
        engine = RuleEngine([ValidationRule(condition=True, validator=expression, error_msg="x")])
        for _ in range(6):
            one, other, key = (
                "".join(chance.choices(PIECES, k=chance.randrange(4))) for _ in "123"
            )
            case = Case(one, other, "", {"k": key})
            got = engine.run([case]).rules[0].sole_outcome()
            assert got == in_python(expression, case), (expression, case)
            seen.add(got)
    assert seen == {"pass", "fail", "error"}


def test_keywords_agree_with_the_shared_validator(outcome):
    chance = random.Random(3)
    pieces = ["cat", "egory", " ", "14", "1", "代碼", "代", "A", "股", "\n", "."]
    for _ in range(500):
        reply, phrase = ("".join(chance.choices(pieces, k=k)) for k in (5, chance.choice([1, 2])))
        if phrase.strip():
            expected = "pass" if validators.contains(phrase)(reply) else "fail"
            assert outcome(f"output.keywords({phrase!r})", reply) == expected, (phrase, reply)


OUTSIDE = [
    "__import__('os')",
    "open('rules.yaml')",
    "eval('1')",
    "output.__class__",
    "output.__class__.__mro__",
    "output.format(input)",
    "output[0]",
    "len",
    "(lambda: True)()",
    "[c for c in output]",
    "any(w in output for w in ['a'])",
    "(x := True)",
    "f'{output}'",
    "9 ** 9 ** 9",
    "1 << 99",
    "'a' * 999999999",
    "[1] * 999999999",
    "'%s' % output",
    "b'a'",
    "None",
    "...",
    "1j",
    "(yield)",
    "await output",
    "len(*output)",
    "length(output, **{'max': 1})",
    "metadata",
    "metadata[input]",
    "json(output, schema='secrets.json')",
    "judge(output, settings={})",
    "input is output",
    "regex(output, input)",
    "regex(output, '(')",
]


@pytest.mark.parametrize("fragment", OUTSIDE)
def test_what_is_outside_the_language_is_refused_wherever_it_stands(fragment):
    places = ["{}", "not ({})", "True or ({})", "len({}) > 1", "'a' in ({})", "output in [{}]"]
    for place in [*places, "keywords(output, any=({}))", "({}).contains('a')"]:
        with pytest.raises(ChatcheckError, match=r"rule 'r': validator: column \d+"):
            ValidationRule(
                name="r", condition=True, validator=place.format(fragment), error_msg="x"
            )


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("'a' or 'b' in output", "column 1: 'a' is only a text"),
        ("'代码' in outptu", "column 9: there is no name outptu"),
        ("True and\n  output.contain('a')", "line 2, column 3: .* did you mean contains"),
        ("len(output)", "a number, where true or false is needed"),
        ("output > 3", "output is text, where a number is needed"),
        ("metadata['vip']", "compare it with a text"),
        ("input.contains（'a'）", "column 15: invalid character .* ASCII"),
        ("'\\u200b' in output", "invisible"),
        ("contains(output, ['a', 'b'])", "for several, use keywords"),
        ("keywords(output, ['a', 'b'])", "say what the list means"),
        ("exact(output)", "needs something to compare"),
        ("True) or (True", "not one expression"),
        ("import os", "invalid syntax"),
        ("", "it is empty"),
        ("not " * 500 + "True", "nested"),
        ("(" * 5000 + "True" + ")" * 5000, "nested"),
        ("1" + " + 1" * 20_000 + " > 0", "nested"),
        ("True or " * 20_000 + "True", "longer than"),
        ("regex(output, '(a{999}){999}')", "repeats"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_place(expression, message):
    with pytest.raises(ChatcheckError, match=message):
        ValidationRule(condition=expression, validator=True, error_msg="x")


@pytest.mark.parametrize(
    ("expression", "passes", "fails"),
    [
        ("'代码' not in output", "没有", "代\u200b碼"),
        ("'代碼' not in output", "没有", "代码"),
        ("'ＶＩＰ' in output", "vip", "v i p"),
        ("output.contains('guarantee')", "It is Guaranteed.", "guarant"),
        ("keywords(output, 'cat')", "a Cat!", "category"),
        ("keywords(output, 'a', any=['b', 'c'], none='d')", "a c", "a c d"),
        (r"regex(output, '\b\d{6}\b')", "代码６００５１９。", "1234567"),
        (r"regex(output, '(\w)\1')", "aa", "ab"),
        ("regex(output, '（內部）？')", "(内部)?", "内部"),
        ("regex(output, 'USD', raw=True)", "USD", "usd"),
        ("'secret' not in output", "<think>secret</think>fine", "secret"),
        ("output", "x", None),
        ("output", "x", " \u200b\n"),
        ("len(output) <= 2", "好…", "好好好"),
        ("number(output, 18)", "It is 18.", "It is 118."),
        ("json(output, 'a', equals=1)", '{"a": 1}', '{"a": 2}'),
        ("json(output, schema={'required': ['a']})", '{"a": 1}', '{"b": 1}'),
        ("language(output, 'zh')", "你好，世界", "Hello, this is the world"),
        ("not refusal(output)", "Paris.", "I'm sorry, but I can't help with that."),
        ("jaccard(output, input, threshold=0.9)", "the question", "an answer"),
        ("float(metadata['limit']) >= len(output)", "abc", "abcd"),
    ],
)
def test_expressions_tell_replies_apart(outcome, expression, passes, fails):
    outcomes = [
        outcome(expression, reply, "the question", {"limit": 3}) for reply in (passes, fails)
    ]
    assert outcomes == ["pass", "fail"]


def test_a_registered_function_gets_the_text_as_written_and_is_asked_once():
    calls = []

    @register_function
    def capitals(text, *, of):
        calls.append(text)
        return sum(map(str.isupper, text)) / of

    rule = ValidationRule(condition=True, validator="capitals(output, of=2) < 1", error_msg="x")
    report = RuleEngine([rule]).run([Case("", "Ab"), Case("", "AB", "loud"), Case("", "Ab")])
    assert (report.rules[0].failed_cases, calls) == (["loud"], ["Ab", "AB"])


@pytest.mark.parametrize(
    "function", [lambda _: 1 / 0, lambda _: None, lambda _: "no", lambda _: 0.2, sys.exit]
)
@pytest.mark.parametrize("expression", ["mine(output)", "not mine(output)"])
def test_a_function_without_a_verdict_is_an_error(outcome, function, expression):
    register_function(function, name="mine")
    assert outcome(expression, "text") == "error"


def test_the_judge_gets_the_rubric_and_each_exchange_once(monkeypatch):
    asked = []

    def judge(rubric):
        def check(answer, question, _):
            asked.append((rubric, question, answer))
            if answer == "Hm":
                raise validators.NoVerdict("no scores")
            return validators.Verdict(answer == "Thanks", 1, "curt")

        return validators.Validator("judge", check)

    monkeypatch.setenv("JUDGE_BASE_URL", "127.0.0.1:1")
    monkeypatch.setattr(validators, "judge", judge, raising=False)
    rule = ValidationRule(condition=True, validator="judge(output, 'Polite')", error_msg="rude")
    report = RuleEngine([rule]).run(Case("Q", reply) for reply in ["No", "Thanks", "No", "Hm"])
    assert asked == [("Polite", "Q", reply) for reply in ["No", "Thanks", "Hm"]]
    assert [finding.outcome for finding in report.findings] == ["fail", "fail", "error"]
    assert report.findings[0].detail.endswith("curt")


def test_a_function_that_hangs_is_an_error(outcome):
    released = threading.Event()
    register_function(lambda _: released.wait(), name="hangs", timeout=0.01)
    assert outcome("hangs(output)", "text") == "error"
    released.set()


def test_a_pattern_that_runs_away_is_an_error(outcome, monkeypatch):
    monkeypatch.setattr(functions, "PATTERN_SECONDS", 0.02)
    assert outcome("not regex(output, '^(a|aa)+$')", "a" * 200 + "!") == "error"


def test_a_built_in_function_cannot_be_replaced():
    with pytest.raises(ChatcheckError, match="can't be registered"):
        register_function(bool, name="contains")


def test_a_metadata_key_is_found_in_any_case(outcome):
    assert outcome("metadata['plan'] == 'pro'", "", metadata={"Plan": "pro"}) == "pass"
    assert outcome("metadata['plan'] == 'pro'", "", metadata={"Plan": "pro", "plan": ""}) == "fail"
