"""A natural voice: the Kokoro model, which also tells how long it holds each sound."""

import json
import re
import textwrap
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from autorig.errors import AutorigError, InputError
from autorig.extras import require
from autorig.motion.clip import Segment, Sound, check_duration
from autorig.motion.speech.sounds import is_known
from autorig.progress import counted

_REPOSITORY, _USUAL_VOICE = "onnx-community/Kokoro-82M-v1.0-ONNX", "af_heart"
_MODEL, _TOKENS = "onnx/model_quantized.onnx", "tokenizer.json"
_LANGUAGES = {"a": "en-us", "b": "en-gb", "e": "es", "f": "fr", "h": "hi", "i": "it", "p": "pt-br"}  # by first letter
_LENGTHS = b"/encoder/Clip_output_0"  # the tensor of each token's length
_RATE, _SAMPLES_A_STEP, _STYLE, _MOST_TOKENS = 24_000, 600, 256, 400
_EARLIER = 0.06  # seconds by which a sound is heard before its token's turn


def natural_speech(voice: str, sentences: Callable[[str], list[str]]) -> tuple[Sound, list[Segment]]:
    """`voice` is `kokoro:NAME`, or a file `voices/NAME.bin` in a copy of the model's folder.

    `sentences` gives the text in IPA, for a language.
    """
    model, tokens, styles = _files(voice)
    if (
        styles.stem[0] not in _LANGUAGES
        or styles.stat().st_size < 4 * _STYLE * _MOST_TOKENS
        or styles.stat().st_size % (4 * _STYLE)
    ):
        raise InputError(f"{voice}: this voice cannot be used. Give one such as kokoro:{_USUAL_VOICE}.")
    session, numbers = _loaded(model, tokens)
    style, pieces, segments, start = np.fromfile(styles, "<f4").reshape(-1, 1, _STYLE), [], [], 0.0
    lines = [line for each in sentences(_LANGUAGES[styles.stem[0]]) for line in textwrap.wrap(each, _MOST_TOKENS - 1)]
    for line in counted("Speaking", lines, len(lines)):
        letters = [letter for letter in line if letter in numbers]
        given = {
            "input_ids": [[0, *map(numbers.get, letters), 0]],
            "style": style[len(letters)],
            "speed": np.ones(1, "f"),
        }
        samples, lengths = (each.ravel() for each in session.run(None, given))
        times = (start + np.cumsum(lengths) * _SAMPLES_A_STEP / _RATE - _EARLIER).clip(0).tolist()
        segments += _segments(letters, times)
        pieces.append(samples)
        check_duration(start := start + len(samples) / _RATE, "the text")
    if not segments:
        raise InputError("there is nothing to say in the text. Give some words in the voice's language.")
    return Sound(np.concatenate(pieces).clip(-1, 1), _RATE), segments


def _segments(letters: list[str], times: list[float]) -> list[Segment]:
    """The time of a stress mark or a space goes to the sound after it, and that of a length mark to the one before."""
    found, waiting = list[Segment](), None
    for letter, start, end in zip(letters, times, times[1:], strict=False):
        if letter == "\N{MODIFIER LETTER TRIANGULAR COLON}" and found:
            found[-1] = Segment(found[-1].symbol, found[-1].start, end)
        elif letter in " \N{MODIFIER LETTER VERTICAL LINE}\N{MODIFIER LETTER LOW VERTICAL LINE}":
            waiting = waiting or start
        else:
            found += [Segment(letter, waiting or start, end)] * (letter.isalpha() and is_known(letter))
            waiting = None
    return found


def _files(voice: str) -> tuple[Path, Path, Path]:
    if voice.lower().endswith(".bin"):
        folder = Path(voice).absolute().parent.parent
        files = folder / _MODEL, folder / _TOKENS, Path(voice)
        if missing := [each for each in files if not each.is_file()]:
            raise InputError(f"{missing[0]}: there is no such file. Copy it from the repository {_REPOSITORY}.")
        return files
    name = voice.partition(":")[2] or _USUAL_VOICE
    if not re.fullmatch(r"[a-z]{2}_[a-z]+", name):
        raise InputError(f"Kokoro has no voice {name[:40]!r}. Give one such as kokoro:{_USUAL_VOICE}.")
    download = require("huggingface_hub", "voice").hf_hub_download
    try:
        styles, tokens, model = (Path(download(_REPOSITORY, each)) for each in (f"voices/{name}.bin", _TOKENS, _MODEL))
    except Exception as error:  # of the hub's own types, and its HTTP client's
        fault = str(error).strip().partition("\n")[0]
        raise AutorigError(
            f"the voice {name} cannot be fetched ({fault}). Check its name, or give its file."
        ) from error
    return model, tokens, styles


@lru_cache(1)
def _loaded(model: Path, tokens: Path) -> tuple[Any, dict[str, int]]:
    """Protocol buffers merge what is appended, so a graph with one output, by name, adds that output."""
    message = _LENGTHS
    for tag in (0x0A, 0x62, 0x3A):  # ValueInfoProto.name, GraphProto.output, ModelProto.graph
        message = bytes([tag, len(message)]) + message
    runtime = require("onnxruntime", "voice")
    try:
        return runtime.InferenceSession(model.read_bytes() + message), json.loads(tokens.read_bytes())["model"]["vocab"]
    except Exception as error:  # onnxruntime's own types
        raise InputError(f"{model}: this is not Kokoro's model. Copy it again from {_REPOSITORY}.") from error
