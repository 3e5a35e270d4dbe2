"""A sound for phones whose times are given: eSpeak says them, and its sound is stretched to fit."""

# ruff: noqa: RUF001

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import Segment, Sound
from autorig.motion.speech.sounds import in_ipa
from autorig.motion.speech.voice import synthesise

_NAMES = (
    "ɑ A:,æ a,ʌ V,ɐ V,ɔ O:,ɒ 0,ə @,ɚ 3,ɝ 3:,ɜ 3:,ɛ E,e E,ɪ I,ɨ I,i i:,o oU,ʊ U,u u:,ʉ u:,θ T,ð D,ʃ S,ʒ Z,ŋ N,"
    "ɹ r,ɾ d,ɡ g,tʃ tS,dʒ dZ,aɪ aI,aʊ aU,eɪ eI,oʊ oU,ɔɪ OI"
)
_ESPEAK = {letter: letter for letter in "abdfghjklmnprstvwz"} | dict(pair.split() for pair in _NAMES.split(","))
_GRAIN, _SLACK = 0.03, 0.006  # seconds: the pieces that are laid over each other, and how far each may be moved
_PAUSE, _MOST_PHONES = 0.02, 30  # what ends a phrase


def voiced(phones: Sequence[Segment], duration: float) -> Sound | None:
    """None if eSpeak can say none of them."""
    phrases: list[list[Segment]] = []
    for phone, ipa in zip(phones, in_ipa([each.symbol for each in phones]), strict=True):
        if name := _ESPEAK.get(ipa) or _ESPEAK.get(ipa[:1]):
            if not phrases or phone.start > phrases[-1][-1].end + _PAUSE or len(phrases[-1]) == _MOST_PHONES:
                phrases.append([])
            phrases[-1].append(Segment(name, phone.start, phone.end))
    whole, rate = np.zeros(0, np.float32), 0
    for phrase in phrases:
        sound, said = synthesise(f"[[{'|'.join(each.symbol for each in phrase)}]]", "en-us", phonemes=True)
        if not rate:
            rate, whole = sound.rate, np.zeros(round(duration * sound.rate), np.float32)
        match = SequenceMatcher(
            None, [each.symbol for each in phrase], [_ESPEAK.get(each.symbol.rstrip("ː")) for each in said]
        )
        pairs = [
            (phrase[a + k].start, said[b + k].start)
            for a, b, size in match.get_matching_blocks()
            for k in range(size)
            if a + k
        ]
        wanted, spoken = np.array([(phrase[0].start, said[0].start), *pairs, (phrase[-1].end, said[-1].end)]).T
        _lay(whole, sound, wanted, spoken)
    return Sound(whole.clip(-1, 1), rate) if rate else None


def _lay(whole: Floats, sound: Sound, wanted: Floats, spoken: Floats) -> None:
    """Adds the sound, with its `spoken` times at the `wanted` ones. Each grain is moved to go on from the last."""
    half, slack = round(_GRAIN * sound.rate / 2), round(_SLACK * sound.rate)
    window, following = np.hanning(2 * half), None
    for middle in range(
        max(round(wanted[0] * sound.rate), half), min(round(wanted[-1] * sound.rate), len(whole) - half), half
    ):
        first = round(np.interp(middle / sound.rate, wanted, spoken) * sound.rate) - half
        if following is not None:
            first += (
                int(np.correlate(sound.samples[first - slack : first + 2 * half + slack], following).argmax()) - slack
            )
        whole[middle - half : middle + half] += window * sound.samples[first : first + 2 * half]
        following = sound.samples[first + half : first + 3 * half]
