"""The words of the keyword script, and the reading of one line. Errors here name no file or line."""

import difflib
import math
import re
from collections.abc import Iterable

from autorig.errors import InputError
from autorig.formats.files.numbers import parse_number
from autorig.formats.files.text import quoted
from autorig.motion.features import ACTIONS, SIDES, Action
from autorig.motion.keyframes import INTERPOLATIONS, Move

KEYWORDS = ("animate", "sentence", "end", "add", "check", "rate", "automatic")
_VERBS = {phrase.split()[0] for phrase in ACTIONS}
_SAME = {
    **dict.fromkeys(("eye", "eyelid", "eyelids"), "eyes"),
    **dict.fromkeys(("eyebrow", "brow", "brows"), "eyebrows"),
    **{"lips": "mouth", "corner": "corners", "cheek": "cheeks", "shut": "close", "frames": "frame"},
}
_EXAMPLE = "`open mouth frame 5 20 value 0.6`"


def starts_a_statement(line: str) -> bool:
    return any(word in _VERBS or word in KEYWORDS for word in line.lower().split()[:1])


def suggestion(word: str, choices: Iterable[str], otherwise: str) -> str:
    near = difflib.get_close_matches(word[:100], list(choices), 1)
    return f"Did you mean `{near[0]}`?" if near else otherwise


def number(word: str, what: str, lowest: float, highest: float) -> float:
    try:
        marks = ",." if highest == 1 else ""  # a share has no thousands
        value = parse_number(word[:-1], marks) / 100 if word.endswith("%") and marks else parse_number(word, marks)
    except ValueError:
        value = math.nan
    if not lowest <= value <= highest:
        raise InputError(f"{what} is {quoted(word)}. Give a number from {lowest:.10g} to {highest:.10g}.")
    return value


def frame_number(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,15}([.,]0{0,2})?", word):
        raise InputError(f"{quoted(word)} is not a frame number. Give a whole number, from 0 up.")
    return int(parse_number(word))


def read_move(written: list[str], origin: str) -> Move:
    """VERB [SIDE] PART frame FIRST LAST value VALUE [INTERPOLATION], from its words in lower case."""
    words = [_SAME.get(word, word) for word in written]
    if words[0] not in _VERBS:
        remedy = suggestion(words[0], (*_VERBS, *KEYWORDS), f"Write a move such as {_EXAMPLE}.")
        raise InputError(f"{quoted(written[0])} is not a keyword. {remedy}")
    if "frame" not in words:
        near = difflib.get_close_matches("frame", words[1:9], 1)
        remedy = f"Did you mean `frame` for {quoted(near[0])}?" if near else f"Write it as in {_EXAMPLE}."
        raise InputError(f"the move has no `frame`. {remedy}")
    split = words.index("frame")
    action, sides = _action(words[:split], " ".join(written[:split]))
    rest = [word for word in words[split + 1 :] if word not in ("to", "interpolation")]
    if len(rest) < 4 or "value" in rest[:2]:
        raise InputError(f"a move needs a first frame, a last frame and a value. Write it as in {_EXAMPLE}.")
    if rest[2] != "value":
        raise InputError(f"{quoted(rest[2])} follows the two frames. Did you mean `value`?")
    first, last = frame_number(rest[0]), frame_number(rest[1])
    if last < first:
        raise InputError(f"the move ends before it starts. Did you mean `frame {last} {first}`?")
    kind = " ".join(rest[4:]) or "linear"
    if kind not in INTERPOLATIONS:
        remedy = suggestion(kind, INTERPOLATIONS, f"Choose from {', '.join(INTERPOLATIONS)}.")
        raise InputError(f"{quoted(kind)} is not a kind of interpolation. {remedy}")
    value = action.sign * number(rest[3], "the value", 0, 1)
    return Move(action=action, sides=sides, first=first, last=last, value=value, interpolation=kind, origin=origin)


def _action(words: list[str], written: str) -> tuple[Action, tuple[str, ...]]:
    phrase = " ".join(words)
    phrase = {"open jaw": "open mouth", "close jaw": "close mouth"}.get(phrase, phrase)
    if phrase in ACTIONS:
        return ACTIONS[phrase], ACTIONS[phrase].feature.sides
    sides = tuple(side for side in SIDES if side.lower() in words)
    plain = " ".join(word for word in words if word.title() not in SIDES)
    if plain not in ACTIONS:
        fitting = [each for each in ACTIONS if each.split()[0] == words[0]]
        remedy = suggestion(written, fitting, f"There are {', '.join(f'`{each}`' for each in fitting[:6])}.")
        raise InputError(f"{quoted(written)} is not a move. {remedy}")
    if ACTIONS[plain].feature.sides != SIDES:
        raise InputError(f"`{plain}` has no left or right. Leave the side out.")
    return ACTIONS[plain], sides
