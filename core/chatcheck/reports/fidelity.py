"""What the `fidelity` checks measured, as a sentence and as charts."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from markupsafe import Markup

from chatcheck.base.language import _, sentences, translated
from chatcheck.fidelity.distance import FOUR_BITS, SOUND
from chatcheck.reports.svg import Series, line_chart

Figures = dict[str, Any]


def sentence(figures: Figures) -> str:
    parts = []
    if ways := figures["compared_by"]:
        by = _(" and ").join(map(translated, ways))
        text = _("{agreeing} of {prompts} prompts are as recorded, by their {by}.")
        parts.append(text.format(by=by, **figures))
    if "distance" in figures:
        text = _(
            "The weights lie at a distance of {distance:.3f} (95% interval {low:.3f} to"
            " {high:.3f}). Sound engines stay under {sound}, and 4-bit weights under {four}."
        )
        low, high = figures["interval"]
        parts.append(text.format(low=low, high=high, sound=SOUND, four=FOUR_BITS, **figures))
    if figures.get("by_texts"):
        parts.append(_("Without true logprobs, only the texts of the replies were compared."))
    return sentences(parts)


def charts(figures: Figures) -> Markup:
    conversations = figures.get("conversations", [])
    bands: dict[int, list[float]] = defaultdict(list)
    for each in conversations:
        for position, distance in enumerate(each["distances"], each["prompt_tokens"] or 0):
            bands[2 ** position.bit_length()].append(distance)
    means = [(number, fmean(each["distances"])) for number, each in enumerate(conversations, 1)]
    by_band = sorted((end, fmean(distances)) for end, distances in bands.items())

    def chart(title: str, axis: str, points: Sequence[tuple[int, float]], levels: bool) -> str:
        line = Series(_("mean distance"), points)
        return line_chart(
            title, axis, _("distance"), [line], x_levels=levels, limit=SOUND, limit_name=_("noise")
        )

    return Markup(
        chart(_("Distance by conversation"), _("conversation"), means, False)
        + chart(_("Distance by position"), _("up to this many tokens in"), by_band, True)
    )
