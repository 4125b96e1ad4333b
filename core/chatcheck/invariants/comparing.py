"""How two replies to the same prompt differ, where chance is no explanation."""

from chatcheck.exchange import Exchange
from chatcheck.exchange.reply import Choice
from chatcheck.invariants import symptoms

_TAG_TOKENS = 4  # the tags and blank lines around a thought may or may not be counted


def difference_between(control: Exchange, other: Exchange, *, exact: bool) -> tuple[str, object]:
    """What the other reply does, such as "loses text", and the two values; or an empty string.

    A reply that simply says something else is no difference. Unless the server is `exact`, only
    what is missing altogether counts.
    """
    counts = [reply.usage for reply in (control, other)]
    if counts[0] and counts[1] and counts[0].prompt_tokens != counts[1].prompt_tokens:
        return "counts other prompt_tokens", (counts[0].prompt_tokens, counts[1].prompt_tokens)
    for one, two in zip(control.reply.choices, other.reply.choices, strict=False):
        if found := _between_choices(one, two, exact):
            return found
    same = [_parts(c) for c in control.reply.choices] == [_parts(c) for c in other.reply.choices]
    if same and control.finish_reason != other.finish_reason:
        return "ends with another finish_reason", (control.finish_reason, other.finish_reason)
    if same and exact and counts[0] and counts[1]:
        made = counts[0].completion_tokens, counts[1].completion_tokens
        # The end-of-turn token may or may not be counted.
        if abs(made[0] - made[1]) > len(control.reply.choices):
            return "counts other completion_tokens", made
        thought = counts[0].reasoning_tokens, counts[1].reasoning_tokens
        # This count is optional, so a stream may leave it out.
        if thought[0] and thought[1] is not None and abs(thought[0] - thought[1]) > _TAG_TOKENS:
            return "counts other reasoning_tokens", thought
    return "", None


def _between_choices(one: Choice, two: Choice, exact: bool) -> tuple[str, object] | None:
    cut = "length" in (one.finish_reason, two.finish_reason)
    (thought, text, calls), (other_thought, other_text, other_calls) = _parts(one), _parts(two)
    if cut:  # parsers differ on half a call, but not on what came before it
        shared = max(0, min(len(calls), len(other_calls)) - 1)
        calls, other_calls = calls[:shared], other_calls[:shared]
    if len(calls) != len(other_calls) and (exact or not other_calls):
        how = "loses a call" if len(other_calls) < len(calls) else "adds a call"
        return how, (calls, other_calls)
    if calls != other_calls and exact:
        return "changes a call's name or arguments", (calls, other_calls)
    for name, was, now in [("thoughts", thought, other_thought), ("text", text, other_text)]:
        # A stream may still hold back the last few characters when the cap comes.
        at_the_cap = cut and was.startswith(now) and len(was) - len(now) <= 12
        if (
            was != now
            and not at_the_cap
            and (exact or not now)
            and (how := symptoms.difference(was, now))
        ):
            return how.replace("text", name), (was[-200:], now[-200:])
    return None


def _parts(choice: Choice) -> tuple[str, str, list[tuple[str, object]]]:
    text = choice.text
    if choice.finish_reason == "length":
        text = symptoms.CALL_MARKUP.split(text)[0].rstrip("\ufffd")
    calls = [(call.name, call.arguments or {}) for call in choice.message.tool_calls]
    return choice.reasoning.strip().rstrip("\ufffd"), text.strip(), calls


def lack_in_a_later_choice(reply: Exchange) -> str:
    """What a greedy reply's later choice has none of, such as "lacks the call"; or nothing."""
    first = _parts(reply.choice)
    for later in reply.reply.choices[1:]:
        for name, was, now in zip(("thought", "text", "call"), first, _parts(later), strict=True):
            if was and not now and "length" not in (reply.finish_reason, later.finish_reason):
                return f"lacks the {name}"
    return ""
