"""Groups a log's requests by shape in bounded memory, and puts the rare ones first."""

import bisect
import hashlib
import pickle
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

from chatcheck.exchange import encode_json
from chatcheck.replay.formats import Entry
from chatcheck.replay.routes import as_chat
from chatcheck.replay.shapes import traits_of

MAX_SHAPES = 20_000
AT_LEAST = 100
"""A log of few shapes still gives this many requests."""
_MOST_TRAITS = 50_000
_MOST_PAIRED = 40
_RARE_TO_A_COMMON = 9
"""So that a long tail of rare shapes leaves room for what most users send."""

Shape = frozenset[str]
Cue = tuple[str, bool, bool]
"""A trait, and whether its request streams and has tools: each way has a parser of its own."""


@dataclass(slots=True)
class _Group:
    count: int = 0
    examples: list[tuple[int, int]] = field(default_factory=list)
    """The hash of each body, and where its entry is stored. The lowest hashes are kept, which is a
    random choice, has no repeats, and is the same in every run."""


class Census:
    def __init__(self, per_shape: int) -> None:
        self._per_shape = per_shape
        self._shapes: dict[Shape, _Group] = defaultdict(_Group)
        self._cues: dict[Cue, _Group] = defaultdict(_Group)
        self._all = _Group()
        self._longest = _Group(), _Group()
        """Of the most messages, and of the most bytes. Their `count` is that size."""
        self._store = tempfile.TemporaryFile()  # noqa: SIM115
        self._covered: set[Shape] = set()
        self.overflowed = False

    @property
    def requests(self) -> int:
        return self._all.count

    def close(self) -> None:
        self._store.close()

    def add(self, entry: Entry) -> None:
        shape, cues = _groups_of(entry)
        groups = [(self._all, AT_LEAST)]
        if len(self._cues) >= _MOST_TRAITS:
            cues = [cue for cue in cues if cue in self._cues]
        groups += [(self._cues[cue], self._per_shape) for cue in cues]
        if shape in self._shapes:
            groups.append((self._shapes[shape], self._per_shape))
        elif len(self._shapes) < MAX_SHAPES:
            groups.append((self._shapes[frozenset(map(sys.intern, shape))], self._per_shape))
        else:
            self.overflowed = True
        key = int.from_bytes(hashlib.sha1(data := encode_json(entry.body)).digest()[:8])
        example = None
        turns = len(entry.body["input" if entry.surface == "responses" else "messages"])
        for group, size in zip(self._longest, (turns, len(data)), strict=True):
            if size > group.count:
                example = example or (key, self._put(entry))
                group.count, group.examples = size, [example]
        for group, most in groups:
            group.count += 1
            kept = group.examples
            if len(kept) < most or key < kept[-1][0]:
                at = bisect.bisect_left(kept, (key,))
                if at == len(kept) or kept[at][0] != key:
                    example = example or (key, self._put(entry))
                    kept.insert(at, example)
                    del kept[most:]

    def rare_first(self) -> Iterator[Entry]:
        """One request of each shape and of each trait, then a second, and so on."""
        given: set[int] = set()
        met: Counter[object] = Counter()

        def give(group: _Group) -> Iterator[Entry]:
            for key, offset in group.examples:
                if key not in given:
                    given.add(key)
                    self._store.seek(offset)
                    shape, cues = _groups_of(entry := pickle.load(self._store))
                    met.update([shape, *cues])
                    yield entry
                    return

        ranked = self._ranked()
        for turn in range(self._per_shape):
            ranked = [(name, group) for name, group in ranked if len(group.examples) > turn]
            for name, group in ranked:
                if met[name] <= turn:
                    yield from give(group)
            if not ranked:
                break
        for _ in range(AT_LEAST - len(given)):
            yield from give(self._all)

    def cover(self, entry: Entry) -> None:
        """Count its shape as tested."""
        if (shape := _groups_of(entry)[0]) in self._shapes:
            self._covered.add(shape)

    def coverage(self) -> dict[str, int]:
        return {
            "shapes": len(self._shapes),
            "shapes_covered": len(self._covered),
            "requests_of_covered_shapes": sum(self._shapes[x].count for x in self._covered),
        }

    def _ranked(self) -> list[tuple[object, _Group]]:
        """A shape is as rare as the rarest two of its traits are together."""
        totals: Counter[str] = Counter()
        for (trait, *_), group in self._cues.items():
            totals[trait] += group.count

        def pairs(shape: Shape) -> Iterator[tuple[str, str]]:
            return combinations(sorted(shape, key=lambda x: (totals[x], x))[:_MOST_PAIRED], 2)

        together: Counter[tuple[str, str]] = Counter()
        for shape, group in self._shapes.items():
            for pair in pairs(shape):
                together[pair] += group.count
        ranks: list[tuple[tuple[int, ...], object, _Group]]
        ranks = [((1, 0, 1), "the longest", group) for group in self._longest]
        for cue, group in self._cues.items():
            ranks.append(((totals[cue[0]], 0, group.count), cue, group))
        for shape, group in self._shapes.items():
            rarity = min(map(together.__getitem__, pairs(shape)), default=group.count)
            ranks.append(((rarity, 1, group.count), shape, group))
        ranks.sort(key=lambda each: each[0])
        ranked = [(name, group) for _, name, group in ranks]
        commonest = sorted(self._shapes.items(), key=lambda each: -each[1].count)
        for nth, common in enumerate(commonest[: len(ranked) // _RARE_TO_A_COMMON], 1):
            ranked.insert(nth * (_RARE_TO_A_COMMON + 1) - 1, common)
        return ranked

    def _put(self, entry: Entry) -> int:
        offset = self._store.seek(0, 2)
        pickle.dump(entry, self._store)
        return offset


def _groups_of(entry: Entry) -> tuple[Shape, list[Cue]]:
    request = as_chat(entry.body, entry.surface)
    traits = traits_of(request)
    streams, has_tools = bool(request.get("stream")), bool(request.get("tools"))
    cues = [(trait, streams, has_tools) for some in traits for trait in sorted(some)]
    return traits.structure, cues
