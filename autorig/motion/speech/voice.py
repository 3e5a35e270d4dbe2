"""Text to sound and timed phonemes, through the C interface of eSpeak NG."""

import atexit
import ctypes
import ctypes.util
import difflib
import functools
import itertools
import os
import re
import shutil
import tempfile
import threading
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from autorig.errors import AutorigError, InputError
from autorig.extras import require
from autorig.motion.clip import LONGEST, Clip, Sound, check_duration
from autorig.motion.mixer import Emotion, enlivened
from autorig.motion.speech.articulation import Segment, speech_clip
from autorig.motion.speech.kokoro import natural_speech

_SYNCHRONOUS, _IPA_EVENTS, _NEVER_EXIT = 2, 0x3, 0x8000
_BY_CHARACTER, _PLAIN_UTF8 = 1, 1  # with neither the flag for SSML nor that for [[phonemes]]
_WITH_PHONEMES, _AS_IPA = 0x100, 0x2
_WORD_EVENT, _PHONEME_EVENT = 1, 7
_LONGEST_PATH = 120  # bytes; eSpeak keeps the paths of its data in small buffers
_FRAME_RATE = 100.0
_LEAD_IN, _TAIL = 0.2, 0.3  # seconds of silence, since lips move before and after the sound
_CLOSURE, _QUIET = 0.08, 0.01  # the longest silence before a burst, and the level of silence
_ONE_AT_A_TIME = threading.Lock()  # eSpeak's state is global


class _Event(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("kind", "message", "letter", "length", "milliseconds", "sample")),
        ("user_data", ctypes.c_void_p),
        ("symbol", ctypes.c_char * 8),
    )


class _Voice(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("languages", ctypes.c_void_p),  # each a byte of priority and a string; then a zero
        ("file", ctypes.c_char_p),
        ("rest", ctypes.c_byte * 16),
    )


_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(_Event))


def spoken_clip(text: str, voice: str = "en-us", emotion: str | None = None) -> Clip:
    """A face that says the text, with its sound, blinks, a little head motion and perhaps an emotion."""
    if emotion is not None:
        Emotion(emotion)  # refuses a wrong name before the work is done
    return enlivened(spoken_lips(text, voice), emotion)


def spoken_lips(text: str, voice: str) -> Clip:
    words: list[Segment] = []
    if voice.lower().startswith("kokoro") or voice.lower().endswith(".bin"):
        sound, segments = natural_speech(voice, lambda language: _sentences(text, language))
    else:
        sound, segments = synthesise(text, voice, words=words)
    lips = speech_clip([*segments, Segment("_", segments[-1].end, sound.duration)], _FRAME_RATE)
    ends = [*(each.start for each in words[1:]), segments[-1].end]
    timed = tuple(replace(word, end=end) for word, end in zip(words, ends, strict=False))
    return replace(lips, sound=sound, words=timed, warnings=())


def _plain(text: str) -> bytes:
    """Control characters would be commands to eSpeak."""
    plain = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)
    return unicodedata.normalize("NFC", plain).encode()


def _sentences(text: str, voice: str) -> list[str]:
    """In IPA, with their stress and their punctuation."""
    spelled = []
    with _ONE_AT_A_TIME:
        library, _ = _espeak()
        library.espeak_SetVoiceByName(_voice_file(library, voice).encode())
        library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        for clause, mark in re.findall(r"(.+?)([,;:.!?]+(?:\s+|$)|$)", " ".join(text.split())):
            data = ctypes.c_char_p(_plain(clause))
            while data.value:
                spelled.append(library.espeak_TextToPhonemes(ctypes.byref(data), _PLAIN_UTF8, _AS_IPA).decode())
            spelled[-1:] = [each + mark[:1] for each in spelled[-1:]]
    return re.split(r"(?<=[.!?]) ", re.sub(r"\(\w+\)", "", " ".join(spelled)))


def synthesise(
    text: str, voice: str, *, phonemes: bool = False, words: list[Segment] | None = None
) -> tuple[Sound, list[Segment]]:
    """The sound of plain text and its phonemes in IPA. `voice` is a language, perhaps with a variant: `fr+f3`.

    `words` gains each word at its start.
    """
    data = _plain(text)
    letters = data.decode()
    pieces, marks = bytearray(), list[tuple[str, float]]()
    with _ONE_AT_A_TIME:
        library, rate = _espeak()

        def receive(samples: int | None, count: int, events: Any) -> bool:
            if samples:
                pieces.extend(ctypes.string_at(samples, 2 * count))
            for event in itertools.takewhile(lambda event: event.kind, events):
                if event.kind == _PHONEME_EVENT:
                    marks.append((event.symbol.decode(errors="ignore"), _LEAD_IN + event.milliseconds / 1000))
                elif event.kind == _WORD_EVENT and words is not None:
                    start = _LEAD_IN + event.milliseconds / 1000
                    words.append(Segment(letters[event.letter - 1 :][: event.length], start, start))
            return len(pieces) > 2 * rate * LONGEST  # which stops it

        if library.espeak_SetVoiceByName(_voice_file(library, voice).encode()):
            raise AutorigError(f"eSpeak NG cannot load the voice {voice!r}. Install it again, or choose another.")
        callback = _Callback(receive)
        library.espeak_SetSynthCallback(callback)
        status = library.espeak_Synth(
            data,
            ctypes.c_size_t(len(data) + 1),
            0,
            _BY_CHARACTER,
            0,
            _PLAIN_UTF8 | _WITH_PHONEMES * phonemes,
            None,
            None,
        )
    check_duration(len(pieces) / 2 / rate, "the text")
    if status:
        raise AutorigError(f"eSpeak NG failed with status {status}. Try a shorter text, or another voice.")
    samples = np.frombuffer(pieces, np.int16).astype(np.float32) / 2**15
    sound = Sound(np.pad(samples, (round(_LEAD_IN * rate), round(_TAIL * rate))), rate)
    segments = _segments([mark for mark in marks if not mark[0].startswith("(")], sound)  # "(en)" changes language
    if not segments:
        raise InputError(f"there is nothing to say in {text[:40]!r}. Give some words in the voice's language.")
    return sound, segments


def _segments(marks: list[tuple[str, float]], sound: Sound) -> list[Segment]:
    """eSpeak marks a stop at its burst, but the mouth shuts in the silence before that."""
    starts = [0.0]
    for symbol, time in marks:
        if symbol.startswith(tuple("pbtdk\N{LATIN SMALL LETTER SCRIPT G}")):
            earliest = max(time - _CLOSURE, min(starts[-1] + 0.02, time))
            before = sound.samples[round(earliest * sound.rate) : round(time * sound.rate)]
            loud = np.flatnonzero(np.abs(before) > _QUIET)
            voiceless = symbol[0] in "ptk"  # these always have a closure, though a voice's echo may fill it
            shut = earliest + (loud[-1] / sound.rate if len(loud) else 0)
            time = max(earliest, min(shut, time - voiceless * _CLOSURE / 2))
        starts.append(float(time))
    ends = [*starts[2:], sound.duration - _TAIL]
    return [Segment(mark[0], start, end) for mark, start, end in zip(marks, starts[1:], ends, strict=False) if mark[0]]


@functools.cache
def _espeak() -> tuple[ctypes.CDLL, int]:
    """The started library and its sample rate."""
    try:
        loader = require("espeakng_loader", "speech")
        name, data = loader.get_library_path(), os.fsencode(loader.get_data_path())
    except AutorigError:
        name, data = ctypes.util.find_library("espeak-ng"), None
        if name is None:
            raise
    try:
        if data and len(data) > _LONGEST_PATH and os.name == "posix":
            link = Path(tempfile.mkdtemp(), "espeak-ng-data")
            atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
            link.symlink_to(os.fsdecode(data))
            data = os.fsencode(link)
        library = ctypes.CDLL(name)
    except OSError as error:
        raise AutorigError(f"eSpeak NG cannot be loaded ({error}). Install it again.") from error
    library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(_Voice))
    rate = library.espeak_Initialize(_SYNCHRONOUS, 0, data, _IPA_EVENTS | _NEVER_EXIT)
    if rate <= 0:
        raise AutorigError(f"{name}: eSpeak NG cannot find its data. Install it again.")
    return library, rate


def _voice_file(library: ctypes.CDLL, voice: str) -> str:
    """eSpeak opens any name as a file, so it is only ever given one that it listed itself."""
    language, _, variant = voice.strip().lower().partition("+")
    ranked = sorted(_listed(library, None), reverse=True)
    file = _chosen("voice", language.replace("_", "-"), {name: file for _, name, file in ranked}, "en-us, fr or cmn")
    if not variant:
        return file
    wanted = ctypes.create_string_buffer(b"variant")
    listed = _listed(library, ctypes.byref(_Voice(languages=ctypes.addressof(wanted))))
    variants = {Path(file).name.lower(): Path(file).name for _, _, file in listed}
    return f"{file}+{_chosen('variant', variant, variants, 'f3, m2 or whisper')}"


def _listed(library: ctypes.CDLL, like: object) -> Iterator[tuple[int, str, str]]:
    """The priority (low is best), name and file of each name that a voice goes by."""
    for pointer in itertools.takewhile(bool, library.espeak_ListVoices(like)):
        voice = pointer.contents
        file, place = voice.file.decode(), voice.languages
        name = voice.name.decode(errors="replace").lower()
        yield from ((100, name, file), (101, name.partition(" (")[0], file))
        while priority := ctypes.string_at(place, 1)[0]:
            language = ctypes.string_at(place + 1)
            yield priority, language.decode().lower(), file
            place += len(language) + 2


def _chosen(kind: str, name: str, files: dict[str, str], examples: str) -> str:
    if file := files.get(name) or files.get(name.partition("-")[0]):  # de-DE is de
        return file
    near = difflib.get_close_matches(name, files, 1)
    remedy = f"Did you mean {near[0]}?" if near else f"Give one such as {examples}."
    raise InputError(f"eSpeak NG has no {kind} {name[:40]!r}. {remedy}")
