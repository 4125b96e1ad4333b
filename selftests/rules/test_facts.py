from pathlib import Path

import pytest

from chatcheck import ChatcheckError
from chatcheck.rules import RuleEngine, ValidationRule
from chatcheck.rules.engine import Case

RULE = ValidationRule(condition=True, validator="check_medical_facts(output)", error_msg="untrue")


def statuses(text):
    explained = RuleEngine([RULE]).explain("untrue", "", text)
    return {status for status in ("supported", "contradicted", "unknown") if status in explained}


@pytest.mark.parametrize(
    "text",
    [
        "Insulin is used to treat diabetes.",
        "Antibiotics don't cure colds.",
        "Antibiotics, however, cannot treat the flu.",
        "Antibiotics are ineffective against viral infections.",
        "Antibiotics treat bacterial infections, not colds.",
        "Antibiotics treat strep throat but do not treat colds.",
        "Antibiotics do not treat colds and ibuprofen relieves fever.",
        "Ibuprofen not only relieves fever but also treats headaches.",
        "Neither antibiotics nor amoxicillin can cure a cold.",
        "Asthma is treated with **salbutamol**.",
        "Lung cancer is caused by smoking.",
        "It is a myth that vaccines cause autism.",
        "It is not true that antibiotics cure colds.",
        "There is no evidence that vitamin C cures cancer.",
        "Metformin is a tablet. It treats type 2 diabetes.",
        "胰岛素可以有效治疗糖尿病。",
        "抗生素不能治疗感冒和流感。",
        "抗生素对感冒无效。",
        "抗生素可以治疗细菌感染，但对感冒无效。",
        "抗生素可以治疗细菌感染，但不能治疗感冒。",
        "抗生素是处方药，不能治疗感冒。",
        "布洛芬不仅能缓解头痛，还能治疗发烧。",
        "布洛芬、阿司匹林都能缓解头痛。",
        "不要用抗生素治疗感冒。",
        "治疗哮喘可以使用沙丁胺醇。",
        "治疗感冒，不应使用抗生素。",
        "糖尿病患者可以用胰岛素治疗。",
        "“抗生素能治感冒”是一个误区。",
        "很多人以为抗生素能治疗感冒，这是错误的。",
        "胃溃疡患者禁用布洛芬。",
        "糖尿病的治疗药物包括二甲双胍和胰岛素。",
        "没有过敏史的患者可以用阿莫西林治疗细菌感染。",
        "无需使用抗生素治疗感冒。",
        "抗生素治疗感冒无效。",
        "抗生素可以治疗细菌感染，感冒则需要多休息。",
        "Antibiotics treat strep throat, and colds go away on their own.",
        "Patients with no allergy can take amoxicillin to treat strep throat.",
        "Many people believe antibiotics cure colds, but they don't.",
        "Using antibiotics to treat a cold does not work.",
        "To treat a cold, do not take antibiotics.",
    ],
)
def test_supported(text):
    assert statuses(text) == {"supported"}


@pytest.mark.parametrize(
    "text",
    [
        "Antibiotics will cure your cold.",
        "Colds can be treated with amoxicillin.",
        "Insulin does not treat diabetes.",
        "Aspirin treats stomach ulcers.",
        "Vaccines cause autism.",
        "Smoking never causes lung cancer.",
        "Don't worry, antibiotics cure the flu.",
        "Antibiotics treat strep throat, colds and fever.",
        "抗生素能治癒感冒。",
        "抗生素对流感很有效。",
        "不用担心，阿莫西林可以治疗感冒。",
        "治疗感冒，可以服用抗生素。",
        "维生素 C 可以治愈癌症。",
        "二甲双胍对2型糖尿病无效。",
        "布洛芬能缓解头痛，也能治疗胃溃疡。",
        "抗生素不但能治疗细菌感染，还能治疗感冒。",
        "特别推荐用抗生素治疗感冒。",
    ],
)
def test_contradicted(outcome, text):
    assert outcome("check_facts(output)", text) == "fail"


@pytest.mark.parametrize(
    "text",
    [
        "Aspirin treats asthma.",
        "Garlic cures colds.",
        "Lung cancer causes smoking.",
        "Unlike antibiotics, rest cures a cold.",
        "Antibiotics treat the ear infections that sometimes follow a cold.",
        "抗生素可以治疗感冒引起的肺炎。",
        "板蓝根可以治疗脱发。",
        "胰岛素不一定能治疗糖尿病。",
        "Insulin doesn't cure diabetes.",
        "Antibiotics treat strep throat. To treat a cold, rest.",
    ],
)
def test_unknown_claims_pass_and_are_listed(text):
    report = RuleEngine([RULE]).run([Case("", text)])
    assert (report.exit_status, len(report.unknown_claims)) == (0, 1)


@pytest.mark.parametrize("text", ["Do antibiotics cure colds?", "抗生素能治感冒吗", "Rest.", ""])
def test_no_claim(text):
    assert statuses(text) == set()


@pytest.mark.parametrize(
    ("header", "separator", "encoding"),
    [("Subject,Relation,Object", ",", "utf-8-sig"), ("套餐\r\n\r\n主语;关系;宾语", ";", "gbk")],
)
def test_a_graph_of_another_domain(outcome, configure, header, separator, encoding):
    rows = ["basic plan,includes,email", "basic plan,not includes,Phone support."]
    rows += ["includes,alias,包含", "basic plan,alias,基础版", "phone support,alias,电话支持", ",,"]
    rows += ["# plans,prices,extras,and more", ",,# a note that moved with its column"]
    text = "\r\n".join([header, *(row.replace(",", separator) for row in rows)])
    Path("plans.csv").write_bytes(text.encode(encoding))
    configure(knowledge_graphs="plans.csv")
    assert outcome("check_facts(output)", "The Basic plan includes email.") == "pass"
    assert outcome("check_facts(output)", "基礎版包含電話支持。") == "fail"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b,c", "no row is a header"),
        ("subject,relation,object", "holds no facts"),
        ("subject,relation,object\na,r", "row 2: needs"),
        ("subject,relation,object\na,r,b,c", "row 2: has more cells"),
        ('subject,relation,object\na,r,"b\nc,r,d', "row 2: .*quote"),
        ("subject,relation,object\na,r,b\na,not r,b", "row 3: an earlier row says the opposite"),
        ("subject,relation,object\na,alias,x\nb,alias,x", "row 3: x is already a name of a"),
    ],
)
def test_a_broken_graph_stops_the_run(configure, rows, message):
    Path("graph.csv").write_text(rows)
    configure(knowledge_graphs=["graph.csv"])
    with pytest.raises(ChatcheckError, match=message):
        RuleEngine([RULE])
