"""The keyword script of Pearce et al.: moves, `animate` and `sentence` blocks, `add` and `check`."""

import itertools
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from autorig.errors import AutorigError, InputError
from autorig.formats.clips.script.library import LIBRARY, SPELLED_SOUNDS
from autorig.formats.clips.script.words import frame_number, number, read_move, starts_a_statement, suggestion
from autorig.formats.files.text import quoted, read_text
from autorig.motion.clip import Clip, check_duration
from autorig.motion.conflicts import backward, conflicts
from autorig.motion.keyframes import Move, Spoken, keyframed
from autorig.motion.mixer import Blinks, HeadMotion, Mixer, bake
from autorig.motion.speech.articulation import Segment, is_known, is_vowel, speech_clip
from autorig.motion.speech.voicing import voiced

_SPEECH_RATE = 100.0
_LEAD_IN = 0.2  # seconds: lips start to move before a sentence's first sound
_DEEPEST, _MOST_PLACED, _MOST_WARNINGS = 30, 200_000, 30
_VOWEL_MS, _CONSONANT_MS = 120, 80
_TOP_ONLY = ("animate", "sentence", "check", "rate", "automatic")
_AUTOMATIC = ("blinks", "head")


@dataclass(frozen=True)
class _Add:
    name: str
    frame: int
    line: int


@dataclass
class _Block:
    name: str
    line: int  # 0 in the library
    is_sentence: bool = False
    in_capitals: bool = False  # so the case of its sounds says nothing
    steps: list[Move | _Add] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)


@dataclass
class _Script:
    top: _Block = field(default_factory=lambda: _Block("", 0))
    blocks: dict[str, _Block] = field(default_factory=dict)
    rate: float = 25.0
    automatic: set[str] = field(default_factory=set)
    check: bool = False


def read_script(path: Path) -> Clip:
    """What `check` finds is among the clip's warnings."""
    text = read_text(path, "script")
    try:
        clip = _perform(_parse(text))
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    if clip.phones:
        with suppress(AutorigError):  # without the `speech` extra, a sentence is only seen
            clip = replace(clip, sound=voiced(clip.phones, clip.duration))
    return replace(clip, warnings=tuple(f"{path}: {warning}" for warning in clip.warnings))


def _parse(text: str) -> _Script:
    script = _Script()
    block = script.top
    for line, written in enumerate(text.split("\n"), 1):
        if words := re.split(r"#|//", written, maxsplit=1)[0].split():
            try:
                block = _statement(script, block, words, line)
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
    if block is not script.top:
        raise InputError(f"line {block.line}: {quoted(block.name)} never ends. Put `end` after its last line.")
    return script


def _statement(script: _Script, block: _Block, written: list[str], line: int) -> _Block:
    """Take in one line of `block`. Returns the block that the next line belongs to."""
    words = [word.lower() for word in written]
    keyword, *rest = words
    if keyword == "end":
        if block is script.top or rest not in ([], [block.name], ["sentence" if block.is_sentence else "animate"]):
            raise InputError("this `end` closes nothing. Open a block with `animate NAME` or `sentence NAME`.")
        if not block.steps and not block.segments:
            raise InputError(f"{quoted(block.name)} is empty. Give it a line, or remove it.")
        return script.top
    placing = keyword == "add" or "frame" in rest
    if block is not script.top and (keyword in _TOP_ONLY or (block.is_sentence and placing)):
        raise InputError(f"{quoted(block.name)} of line {block.line} is still open. Put `end` before this line.")
    if block.is_sentence:
        block.segments.append(
            _segment(words if block.in_capitals else written, block.segments[-1].end if block.segments else 0)
        )
    elif keyword in ("animate", "sentence"):
        if len(rest) != 1:
            raise InputError(f"`{keyword}` takes a name of one word, as in `{keyword} intro`.")
        if rest[0] in script.blocks:
            raise InputError(f"{quoted(rest[0])} is defined on line {script.blocks[rest[0]].line} too. Rename one.")
        return script.blocks.setdefault(rest[0], _Block(rest[0], line, keyword == "sentence", written[0].isupper()))
    elif keyword == "add":
        if len(rest) != 3 or rest[1] != "frame":
            raise InputError("`add` takes a name and one frame, as in `add blink frame 25`.")
        block.steps.append(_Add(rest[0], frame_number(rest[2]), line))
    elif keyword == "check":
        if rest:
            raise InputError("`check` looks at the whole script. Put it alone on its line.")
        script.check = True
    elif keyword == "rate":
        script.rate = number(" ".join(rest), "the rate", 1, 120)
    elif keyword == "automatic":
        if (kind := " ".join(rest)) not in _AUTOMATIC:
            remedy = suggestion(kind, _AUTOMATIC, "Write `automatic blinks` or `automatic head`.")
            raise InputError(f"{quoted(kind)} cannot be automatic. {remedy}")
        script.automatic.add(kind)
    elif not starts_a_statement(keyword) and (keyword in script.blocks or f"animate {keyword}\n" in LIBRARY):
        raise InputError(f"{quoted(keyword)} is a definition. Did you mean `add {keyword} frame 1`?")
    else:
        block.steps.append(read_move(words, f"line {line}"))
    return block


def _segment(words: list[str], start: float) -> Segment:
    """SOUND [MILLISECONDS [ENUNCIATION]]"""
    if len(words) > 3:
        raise InputError("a sentence has one sound on each line, as in `m` or `oo 220 0.8`.")
    symbol = SPELLED_SOUNDS.get(words[0], words[0])
    if not is_known(symbol):
        remedy = suggestion(words[0], (*SPELLED_SOUNDS, "end"), "Write it as in `ah` or `th`, or in IPA or ARPAbet.")
        raise InputError(f"{quoted(words[0])} is not a sound. {remedy}")
    usual = _VOWEL_MS if is_vowel(symbol) else _CONSONANT_MS
    length = number(words[1], "the duration in milliseconds", 5, 60_000) if words[1:] else usual
    enunciation = number(words[2], "the enunciation", 0, 1) if words[2:] else 1.0
    return Segment(symbol, start, start + length / 1000, enunciation)


def _perform(script: _Script) -> Clip:
    library = {name: replace(block, line=0) for name, block in _parse(LIBRARY).blocks.items()}
    blocks, warnings = library | script.blocks, []
    for block in script.blocks.values() if script.check else ():  # also those that nothing adds
        for step in block.steps:
            if isinstance(step, _Add):
                _check_defined(step, blocks)
    if not script.top.steps:
        if not script.blocks:
            raise InputError("line 1: nothing moves. Add a line such as `open mouth frame 5 20 value 0.6`.")
        _place_in_turn(script, blocks)
        warnings.append("no `add` places the definitions, so each is played once, in turn.")
    placed = _placed(script, script.top, blocks)
    moves = [each for each, _ in placed if isinstance(each, Move)]
    sentences = [(each, block) for each, block in placed if isinstance(each, Spoken)]
    check_duration(sum(block.segments[-1].end for _, block in sentences), placed[-1][0].origin)
    clip = keyframed(moves, max(0, *(each.last for each, _ in placed)) + 1, script.rate)
    if sentences or script.automatic:
        clip = _layered(script, clip, sentences)
    found = (
        f"{move.origin} opens what it says to close: its value is how open the part ends up."
        for move in backward(moves)
    )
    clashes = conflicts(moves, [sentence for sentence, _ in sentences]) if script.check else iter(())
    remarks = list(dict.fromkeys(itertools.islice(itertools.chain(clashes, found), 2 * _MOST_WARNINGS + 1)))
    more = ["there are more such conflicts."] if len(remarks) > _MOST_WARNINGS else []
    return replace(clip, warnings=(*warnings, *remarks[:_MOST_WARNINGS], *more, *clip.warnings))


def _layered(script: _Script, moves: Clip, sentences: list[tuple[Spoken, _Block]]) -> Clip:
    """The moves, with the sentences and what is automatic mixed in."""
    mixer, speeches, length = Mixer(), {}, moves.duration
    for sentence, block in sentences:
        if block.name not in speeches:
            later = [replace(each, start=each.start + _LEAD_IN, end=each.end + _LEAD_IN) for each in block.segments]
            speeches[block.name] = speech_clip(later, _SPEECH_RATE)
        start = sentence.first / script.rate - _LEAD_IN
        mixer.add(speeches[block.name], at=start)
        length = max(length, start + speeches[block.name].duration)
        check_duration(length, sentence.origin)
    mixer.add(moves.resampled(moves.rate, length + 1 / moves.rate))
    for kind in sorted(script.automatic):
        mixer.add(Blinks(duration=length) if kind == "blinks" else HeadMotion(duration=length))
    return bake(mixer, length, script.rate)


def _place_in_turn(script: _Script, blocks: dict[str, _Block]) -> None:
    frame, total = 1, 0
    for block in script.blocks.values():
        add = _Add(block.name, frame, block.line)
        script.top.steps.append(add)
        placed = _placed(script, _Block("", 0, steps=[add]), blocks)
        frame, total = max(each.last for each, _ in placed) + 1, total + len(placed)
        if total > _MOST_PLACED:  # which placing them all will report
            return


def _check_defined(add: _Add, blocks: dict[str, _Block]) -> None:
    if add.name not in blocks:
        remedy = suggestion(add.name, blocks, "Define it with `animate` or `sentence`.")
        raise InputError(f"line {add.line}: {quoted(add.name)} is not defined. {remedy}")


def _placed(script: _Script, top: _Block, blocks: dict[str, _Block]) -> list[tuple[Move | Spoken, _Block]]:
    """Every move and sentence that a block comes to, at its frames in the whole clip, and the block it is from."""

    def expand(block: _Block, shift: int, adds: tuple[_Add, ...]) -> Iterator[tuple[Move | Spoken, _Block]]:
        lines = tuple(add.line for add in adds)
        added = f"added on line {' and '.join(map(str, reversed(lines)))}"
        if block.is_sentence:
            frames = math.ceil(block.segments[-1].end * script.rate)
            origin = f"line {adds[-1].line} ({block.name})"
            yield Spoken(first=shift + 1, last=shift + 1 + frames, origin=origin), block
        for step in block.steps:
            if isinstance(step, Move):
                origin = f"{step.origin} ({block.name}, {added})" if adds else step.origin
                origin = origin if block.line or not adds else f"line {adds[-1].line} ({block.name})"
                first, last = step.first + shift, step.last + shift
                yield replace(step, first=first, last=last, origin=origin, placement=lines), block
                continue
            _check_defined(step, blocks)
            if len(adds) >= _DEEPEST:
                fault = "adds itself" if step in adds else f"is nested over {_DEEPEST} deep"
                raise InputError(f"line {step.line}: {quoted(step.name)} {fault}. Remove this line.")
            yield from expand(blocks[step.name], shift + step.frame - 1, (*adds, step))

    placed = []
    for each, block in expand(top, 0, ()):
        check_duration(each.last / script.rate, each.origin)
        placed.append((each, block))
        if len(placed) > _MOST_PLACED:
            raise InputError(f"{each.origin}: the script is over the limit of {_MOST_PLACED:,} moves. Split it.")
    return placed
