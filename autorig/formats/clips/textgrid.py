"""Praat's TextGrid. The long and the short form hold the same strings and numbers, and the rest is comment."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from autorig.errors import InputError
from autorig.formats.files.numbers import parse_number
from autorig.formats.files.text import quoted
from autorig.motion.clip import Clip
from autorig.motion.speech.articulation import Segment, is_known

_TOKEN = re.compile(r'"(?P<text>[^"]*(?:""[^"]*)*)"|![^\n]*|(?<![^\s=])(?P<number>[-+.\d]\S*)|\n')
_PHONE_TIER = re.compile(r"(?i)phon|segment|^mau$")
_PHONEME_SHARE = 0.5  # a tier of words has a few labels that pass for phonemes, such as `a`
_REMEDY = "Save it again from Praat as a text file."


class _Values:
    """The file's strings and numbers, in order."""

    def __init__(self, text: str) -> None:
        self.line = 1
        self._tokens = self._scan(text.rstrip())

    def _scan(self, text: str) -> Iterator[re.Match[str]]:
        for token in _TOKEN.finditer(text):
            if token.lastgroup:
                yield token
            self.line += token[0].count("\n")

    def text(self, kind: str = "text") -> str:
        token = next(self._tokens, None)
        if token is None:
            raise InputError(f"line {self.line}: the TextGrid is cut short. {_REMEDY}")
        if token.lastgroup != kind:
            raise InputError(f"line {self.line}: a {kind} is missing before {quoted(token[0])}. {_REMEDY}")
        return token[kind].replace('""', '"')

    def number(self) -> float:
        try:
            return parse_number(self.text("number"), ",.")
        except ValueError as error:
            raise InputError(f"line {self.line}: {error}") from None

    def count(self) -> int:
        number = self.number()
        if number < 0 or not number.is_integer():
            raise InputError(f"line {self.line}: {number:g} is not a count. {_REMEDY}")
        return int(number)


def textgrid_segments(text: str, notes: list[str]) -> list[tuple[int, Segment]]:
    """The intervals of the tier that holds phonemes, each with its line. Errors start with the line."""
    values = _Values(text)
    if "ooBinaryFile" in text[:200] or not values.text().startswith("ooTextFile") or values.text() != "TextGrid":
        raise InputError(f"line {values.line}: this is not a TextGrid in Praat's long or short text form. {_REMEDY}")
    values.number(), values.number()
    tiers = []
    for _ in range(values.count()):
        kind, name = values.text(), values.text()
        values.number(), values.number()
        placed = []
        for _ in range(values.count()):
            start, line = values.number(), values.line
            if kind == "IntervalTier":
                end = values.number()
                placed.append((line, Segment(values.text().strip(), start, end)))
            else:
                values.text()
        if labels := [segment.symbol for _, segment in placed if segment.symbol]:
            share = sum(map(is_known, labels)) / len(labels)
            if share > _PHONEME_SHARE or _PHONE_TIER.search(name):
                tiers.append((share + 0.3 * bool(_PHONE_TIER.search(name)), len(labels), placed, name))
    if not tiers:
        raise InputError(f"line {values.line}: no interval tier holds phonemes. Add one that is named `phones`.")
    _, _, placed, name = max(tiers, key=lambda tier: tier[:2])
    if sum(bool(_PHONE_TIER.search(tier[3])) for tier in tiers) > 1:
        notes.append(
            f"several speakers have phones, and {quoted(name)} is played. Remove the tiers that you do not want."
        )
    return placed


def write_textgrid(clip: Clip, path: Path) -> None:
    """In the long form, with the tiers `words` and `phones`."""
    if not clip.phones:
        raise InputError("this source has no speech to write as a TextGrid. Give a recording or phoneme timings.")
    end = round(max(clip.duration, clip.phones[-1].end), 4)
    tiers = {name: _gapless(each, end) for name, each in (("words", clip.words), ("phones", clip.phones)) if each}
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        "xmin = 0",
        f"xmax = {end}",
        "tiers? <exists>",
    ]
    lines += [f"size = {len(tiers)}", "item []:"]
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        lines += [f"    item [{number}]:", '        class = "IntervalTier"', f'        name = "{name}"']
        lines += ["        xmin = 0", f"        xmax = {end}", f"        intervals: size = {len(intervals)}"]
        for place, each in enumerate(intervals, 1):
            label = each.symbol.replace('"', '""')
            lines += [
                f"        intervals [{place}]:",
                f"            xmin = {each.start}",
                f"            xmax = {each.end}",
            ]
            lines.append(f'            text = "{label}"')
    path.write_text("\n".join(lines) + "\n", "utf-8")


def _gapless(segments: Sequence[Segment], end: float) -> list[Segment]:
    filled, reached = [], 0.0
    for each in (each for each in segments if each.symbol != "_"):
        start = max(round(each.start, 4), reached)
        filled += [Segment("", reached, start), Segment(each.symbol, start, reached := max(round(each.end, 4), start))]
    return [each for each in (*filled, Segment("", reached, end)) if each.end > each.start]
