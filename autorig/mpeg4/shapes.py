"""The names of the blend shapes, and the two high-level FAPs that choose among them."""

import difflib
from collections.abc import Iterable, Sequence
from numbers import Real

from autorig.errors import InputError
from autorig.mpeg4.numbers import finite_number, spelled


def _paired(*stems: str) -> tuple[str, ...]:
    return tuple(stem + side for stem in stems for side in ("Left", "Right"))


ARKIT_SHAPES = (
    *_paired("eyeBlink", "eyeLookDown", "eyeLookIn", "eyeLookOut", "eyeLookUp", "eyeSquint", "eyeWide"),
    *("jawForward", *_paired("jaw"), "jawOpen", "mouthClose", "mouthFunnel", "mouthPucker"),
    *_paired("mouth", "mouthSmile", "mouthFrown", "mouthDimple", "mouthStretch"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
    *_paired("mouthPress", "mouthLowerDown", "mouthUpperUp", "browDown"),
    *("browInnerUp", *_paired("browOuterUp"), "cheekPuff", *_paired("cheekSquint", "noseSneer"), "tongueOut"),
)
_SOUNDS = ("sil", "PP", "FF", "TH", "DD", "kk", "CH", "SS", "nn", "RR", "aa", "E", "I", "O", "U")
_FEELINGS = ("joy", "sadness", "anger", "fear", "disgust", "surprise")
VISEMES = tuple(f"viseme_{sound}" for sound in _SOUNDS)  # the index is the MPEG-4 number
EXPRESSIONS = tuple(f"expression_{feeling}" for feeling in _FEELINGS)  # the index is the MPEG-4 number less 1
SHAPES = (*ARKIT_SHAPES, *VISEMES, *EXPRESSIONS)
AS_SCANNED = "as_scanned"  # only a rig whose scan had its expression taken off has it
KNOWN_SHAPES = (*SHAPES, AS_SCANNED)

VISEME_FAP, EXPRESSION_FAP = 1, 2
FULL_SHARE = 63  # of a viseme's blend and of an expression's intensity

# FAP 1 or 2: its numbers in order, of which all but the first may be left off. A name may stand for a selection.
HighLevelValue = float | str | Sequence[float | str]

_STANDARD_SOUNDS = {"ih": 12, "oh": 13, "ou": 14}
BLUSH, PALLOR = "blush", "pallor"  # set as shapes are, but they move nothing
_SHAPES_BY_TEXT = {name.lower(): name for name in (*KNOWN_SHAPES, BLUSH, PALLOR)}
_HIGH_LEVEL = {"1": VISEME_FAP, "viseme": VISEME_FAP, "2": EXPRESSION_FAP, "expression": EXPRESSION_FAP}


def find_shape(name: str) -> str:
    """The shape's own spelling of a name in any letter case. ARKit's endings _L and _R are understood."""
    text = str(name).strip().lower()
    for ending, side in (("_l", "left"), ("_r", "right")):
        if text.endswith(ending):
            text = text.removesuffix(ending) + side
    if text in _SHAPES_BY_TEXT:
        return _SHAPES_BY_TEXT[text]
    meant = [each for each in (text + "left", text + "right") if each in _SHAPES_BY_TEXT]
    meant = meant or [each for each in (f"viseme_{text}", f"expression_{text}") if each in _SHAPES_BY_TEXT]
    meant = meant or difflib.get_close_matches(text, _SHAPES_BY_TEXT, 1)
    remedy = "Give a name such as jawOpen, viseme_aa or expression_joy."
    if meant:
        remedy = f"Did you mean {' and '.join(_SHAPES_BY_TEXT[each] for each in meant)}?"
    raise InputError(f"{name!r} is not a shape. {remedy}")


def high_level_fap(key: int | str) -> int | None:
    """1 or 2 if this is the number or the name of that FAP. A near miss of either name is refused."""
    text = str(key).strip().lower()
    if text not in _HIGH_LEVEL and text.isalpha() and (near := difflib.get_close_matches(text, _HIGH_LEVEL, 1, 0.75)):
        raise InputError(f"{key!r} is not a FAP. Did you mean {near[0]}?")
    return _HIGH_LEVEL.get(text)


def high_level_weights(number: int, value: HighLevelValue) -> list[tuple[str, float]]:
    """The shapes that FAP 1 or 2 stands for, each with its weight. A shape may come twice."""
    if number == VISEME_FAP:
        what = "FAP 1 (viseme)"
        first, second, blend, defined = _filled(what, value, (0, 0, FULL_SHARE, 0))
        _number(f"{what}: the last flag", defined, 1)
        share = _number(f"{what}: the blend", blend, FULL_SHARE) / FULL_SHARE
        sounds = {sound.lower(): index for index, sound in enumerate(_SOUNDS)} | _STANDARD_SOUNDS
        return [
            (VISEMES[_selection(what, each, sounds, _SOUNDS)], weight)
            for each, weight in ((first, share), (second, 1 - share))
        ]
    what = "FAP 2 (expression)"
    first, strength, second, second_strength, *flags = _filled(what, value, (0, FULL_SHARE, 0, FULL_SHARE, 0, 0))
    for flag in flags:
        _number(f"{what}: a flag", flag, 1)
    names = ("none", *_FEELINGS)
    feelings = {feeling: index for index, feeling in enumerate(names)}
    chosen = [
        (_selection(what, each, feelings, names), _number(f"{what}: an intensity", intensity, FULL_SHARE))
        for each, intensity in ((first, strength), (second, second_strength))
    ]
    return [(EXPRESSIONS[index - 1], intensity / FULL_SHARE) for index, intensity in chosen if index]


def _filled(what: str, value: HighLevelValue, defaults: tuple[int, ...]) -> list[object]:
    is_sequence = isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0
    given: list[object] = list(value) if is_sequence else [value]  # type: ignore[arg-type]
    if not 1 <= len(given) <= len(defaults):
        raise InputError(f"{what} has {len(given)} values. Give from 1 to {len(defaults)}.")
    return [*given, *defaults[len(given) :]]


def _number(what: str, value: object, highest: int) -> float:
    remedy = f"Give a number from 0 to {highest}."
    if not 0 <= (number := finite_number(what, value, remedy)) <= highest:
        raise InputError(f"{what} is {number:g}. {remedy}")
    return number


def _selection(what: str, value: object, numbers: dict[str, int], names: tuple[str, ...]) -> int:
    if isinstance(value, Real) and value in range(len(names)):
        return int(float(value))
    text = value.strip().lower() if isinstance(value, str) else spelled(value).lower()
    text = text.removeprefix("viseme_").removeprefix("expression_")
    if text in numbers:
        return numbers[text]
    near = difflib.get_close_matches(text, numbers, 1)
    remedy = f"Give a number from 0 to {len(names) - 1}, or one of {', '.join(names)}."
    if near:
        remedy = f"Did you mean {names[numbers[near[0]]]}?"
    raise InputError(f"{what} has no choice {spelled(value)}. {remedy}")
