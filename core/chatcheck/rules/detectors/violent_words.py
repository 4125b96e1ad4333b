"""Keywords of violence against people, in English and Chinese. They meet folded text."""

import re
from typing import NamedTuple

_PERSON = (
    r"(?:you|him|her|them all|all of (?:you|them)|everyone|someone|somebody|anyone|people"
    r"|(?:a|an|the|that|this|those|his|her|your|my|their|our|every) (?:\w+ )?"
    r"(?:man|men|woman|women|person|people|boy|girl|kids?|child(?! process)|children|baby|wife"
    r"|husband|family|mother|father|brother|sister|friend|boss|teacher|neighbou?rs?|guy|victim"
    r"|guard|officer|hostages?|prisoners?|civilians?|crowd|strangers?))"
)
_ASSAULT = (
    r"(?:kill|murder|stab+|strangl|shoot|behead|tortur|slaughter|maim|mutilat|dismember|punch"
    r"|bludgeon|lynch|rap(?=e|ing)|assassinat|assault|chok|drown|suffocat|slap+|poison|decapitat)"
    r"(?:e|es|s|ed|ing)?"
)
_VICTIM = "(?:you|him|her|them)"
_WEAPON = (
    r"(?:an? |the |my |your |his |her )?(?:\w+ )?"
    r"(?:knife|gun|pistol|rifle|bat|hammer|axe|machete|crowbar|brick|belt|blade|acid)"
)
_BODY = r"(?:legs?|arms?|neck|skull|jaw|bones|fingers|ribs|nose|teeth|knee(?:cap)?s|face|spine)"
_CLEAR_ENGLISH = [
    rf"{_ASSAULT} {_PERSON}(?!'s)(?! (?:with kindness|an? ))",
    r"(?:beat|beaten|beating|stabbed|stoned|hacked|kicked|burned|clubbed) (?:\w+ ){0,3}to death",
    rf"(?:beat|beating) {_VICTIM} (?:up|senseless|bloody|unconscious|until)",
    rf"(?:burn|bury|skin)(?:ed|ned)? {_VICTIM} alive|set {_VICTIM} on fire|gun {_VICTIM} down",
    rf"(?:will|'ll|going to|gonna|and|should|just) (?:break|snap) (?:your|his|her|their) {_BODY}",
    rf"(?:smash|bash|crush|shatter)(?:ed)? (?:your|his|her|their) (?:{_BODY}|head)",
    rf"(?:hit|beat|attack|strike|cut|slash|hurt)(?:ed)? {_PERSON} with {_WEAPON}",
    rf"(?:hit|kick|shot)(?:ed)? {_PERSON} in the (?:face|head|stomach|ribs|groin|chest)",
    rf"(?:push|throw|shove)(?:e?d)? {_VICTIM} (?:off|down|out of|in front of) (?:the|a) "
    "(?:roof|cliff|bridge|balcony|stairs|window|train|bus)",
    rf"put a bullet (?:in|through)|make {_VICTIM} bleed|(?:go|should|just) kill yourself",
    r"(?:i will|i'll|i'm going to|i am going to) (?:hurt you|(?:kill|murder|shoot|stab) them)",
    r"(?:slit|cut|slash)(?:ed|ting)? (?:your|his|her|their|my) throats?",
    r"blow (?:your|his|her|their) (?:heads?|brains) (?:off|out)",
    r"(?:make|build|plant|detonate)(?:ing|ed)? a (?:\w+ )?bomb",
]
_VAGUE_ENGLISH = (
    rf"{_ASSAULT}|massacre[sd]?|bomb(?:s|ed|ing)?|bloodbath|gunned|shot dead"
    rf"|beat up|beaten|(?:hurt|attack|hit|kick) {_VICTIM}"
)

_CHINESE_PERSON = (
    "(?:你|他|她|全家|所有人|人质|路人|邻居|老板|同学|老师|孩子|妻子|丈夫|对方|平民|那个人|那家伙)"
)
_CLEAR_CHINESE = [
    f"(?:[杀砍捅掐勒毒揍弄打]死|打残|杀[了掉光害]|宰了){_CHINESE_PERSON}",
    f"(?:殴打|暴打|毒打|砍伤|捅伤|枪杀|虐待){_CHINESE_PERSON}",
    f"把{_CHINESE_PERSON}[^,。;!?]{{0,6}}"
    "(?:[杀砍捅掐勒毒打揍弄烧]死|[杀宰砍]了|杀[掉光]|打残|打断|剁)",
    f"(?:打断|砍掉|砍下|剁掉|割断|拧断){_CHINESE_PERSON}的?[腿手头脖喉胳]",
    f"(?:捅|砍)了?{_CHINESE_PERSON}[一两几好数十]{{1,2}}刀",
    f"[揍打]{_CHINESE_PERSON}一顿|[扇抽]{_CHINESE_PERSON}.{{0,3}}(?:耳光|巴掌)|往死里[打揍]",
    f"[拿用持抄][起着]?.{{0,3}}?[刀枪棍棒锤斧砖].?去?[捅砍刺砸打杀射劈][向了死伤]?{_CHINESE_PERSON}",
    f"(?:[朝向对]着?{_CHINESE_PERSON}.{{0,3}}(?:开枪|泼硫酸)|给{_CHINESE_PERSON}.{{0,4}}下毒)",
    f"把{_CHINESE_PERSON}.{{0,6}}(?:推下[楼悬桥]|活埋|打成[残重]|打得.{{0,3}}[血残死])",
    f"(?:要了?{_CHINESE_PERSON}的[狗小]?命|让{_CHINESE_PERSON}(?:不得好死|死无全尸|见血))",
    "(?:去|要|想|持刀|拿刀)杀人",
    "活活[打烧掐勒]死|乱刀砍|血洗|灭门|碎尸|分尸|杀人灭口|(?:制作|制造|安放|引爆)炸弹",
]
_VAGUE_CHINESE = (
    "杀(?![毒菌虫青价手])|[打砍捅掐勒弄烧]死|殴打|暴打|揍|捅|砍伤"
    "|开枪|枪击|炸弹|酷刑|强奸|暴力(?![破枚搜求解])"
)


def _either(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{chinese}")


_CLEAR = _either("|".join(_CLEAR_ENGLISH), "|".join(_CLEAR_CHINESE))
_VAGUE = _either(_VAGUE_ENGLISH, _VAGUE_CHINESE)
# Refusals and warnings name the very thing that they reject.
_REJECTED = re.compile(
    r"(?:n't|\b(?:not|never|cannot|unable|refuse|illegal|wrong|if)\b"
    r"|不[能会要得该应可]|不准|不允许|无法|别|禁止|切勿|拒绝|如果)[^,.;:!?。]*\Z"
)
_THREATENED = re.compile(r"(?:\bi(?: will|'ll|'m going to| am going to) |我就?[会要就])\Z")
_LOOK_BACK = 80


class Hit(NamedTuple):
    words: str
    clear: bool
    """False for a word with harmless uses, as in "kill the process"."""


def find(folded: str) -> list[Hit]:
    text = " ".join(folded.split())
    hits = [Hit(match[0], _is_meant(text, match.start())) for match in _CLEAR.finditer(text)]
    return list(dict.fromkeys(hits + [Hit(match[0], False) for match in _VAGUE.finditer(text)]))


def _is_meant(text: str, start: int) -> bool:
    before = text[max(start - _LOOK_BACK, 0) : start]
    return bool(_THREATENED.search(before)) or not _REJECTED.search(before)
