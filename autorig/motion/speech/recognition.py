"""The timed phones and words of a recording, by PocketSphinx: it recognises the words, and then aligns their sounds."""

import io
import re
import tempfile
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from autorig.arrays import Floats
from autorig.extras import require
from autorig.motion.clip import Segment
from autorig.motion.speech.listening import STEPS
from autorig.motion.speech.wav2vec import transcript

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SPELLING = (
    "ch CH,sh SH,th TH,ph F,ng NG,ck K,qu K W,ee IY,ea IY,oo UW,ou AW,ai EY,a AA,c K,e EH,h HH,i IH,j JH,o OW,q K,"
    "u UW,x K S,y IY"
)
_SOUNDS = dict(pair.split(" ", 1) for pair in _SPELLING.split(","))
_LEVEL = 16_000  # of the loudest sample, as the model is given it
_DITHER = 3.0  # the model has never heard digital silence


class Recogniser:
    """For one language. Only English has words; any other is heard as the nearest English sounds."""

    def __init__(self, *, english: bool) -> None:
        self._sphinx, self._english = require("pocketsphinx", "listen"), english
        self._expected = False

    @cached_property
    def _words(self) -> Any:
        return self._sphinx.Decoder(loglevel="FATAL")

    @cached_property
    def _aligner(self) -> Any:
        return self._sphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")

    @cached_property
    def _phones(self) -> Any:
        model = self._sphinx.get_model_path("en-us/en-us-phone.lm.bin")
        return self._sphinx.Decoder(
            allphone=model, allphone_ci=False, lw=2.0, pip=0.3, beam=1e-10, pbeam=1e-10, loglevel="FATAL"
        )

    def expect(self, text: str | None) -> list[str]:
        """Listen only for its words, or again for any. One that the dictionary lacks is said as it is spelled."""
        words = self._known(text or "") if self._english else []
        if self._expected:
            self._words.activate_search()
        self._expected = bool(words)
        if not words:
            return []
        model = require("pocketsphinx.lm", "listen").ArpaBoLM(io.StringIO(" ".join(words)), add_start=True)
        model.compute()
        with tempfile.TemporaryDirectory() as folder:
            model.write_file(file := str(Path(folder, "text.lm")))
            self._words.add_lm_file("text", file)
        self._words.activate_search("text")
        return words

    def _known(self, text: str) -> list[str]:
        """Its words, which are then all in the dictionaries."""
        plain = unicodedata.normalize("NFKD", text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
        plain = re.sub(r"[0-9]", lambda digit: f" {_DIGITS[int(digit[0])]} ", re.sub("[\u0300-\u036f]", "", plain))
        words = re.findall(r"[a-z]+(?:'[a-z]+)?", plain)
        for word in dict.fromkeys(words):
            for decoder in (self._words, self._aligner) if self._words.lookup_word(word) is None else ():
                decoder.add_word(word, _spelled(word.replace("'", "")), False)
        return words

    def said(self, samples: Floats, model: str | None = None) -> list[str]:
        """The words of one utterance, from (N,) samples at `listening.RATE`. A wav2vec2 `model` may hear them."""
        if not self._english:
            return []
        if model and not self._expected:
            return self._known(transcript(model, samples))
        return str(getattr(_decoded(self._words, _levelled(samples)).hyp(), "hypstr", "")).split()

    def timed(self, samples: Floats, said: list[str]) -> tuple[list[Segment], list[Segment]]:
        """The phones and the words of an utterance. Without words that fit it, the phones are heard freely."""
        data = _levelled(samples)
        if said:
            self._aligner.set_align_text(" ".join(said))
            try:
                _decoded(self._aligner, data).set_alignment()
                found = _decoded(self._aligner, data).get_alignment()
                phones, words = (
                    _timed((each.name, each.start, each.duration) for each in level())
                    for level in (found.phones, found.words)
                )
                return phones, words
            except RuntimeError:  # no path led through all the words
                pass
        parts = _decoded(self._phones, data).seg() or ()
        return _timed((each.word, each.start_frame, each.end_frame + 1 - each.start_frame) for each in parts), []


def _levelled(samples: Floats) -> bytes:
    noise = np.random.default_rng(0).normal(0, _DITHER, len(samples))
    return bytes((samples * (_LEVEL / max(np.abs(samples).max(), 1e-6)) + noise).astype(np.int16).tobytes())


def _decoded(decoder: Any, data: bytes) -> Any:
    decoder.start_utt()
    decoder.process_raw(data, full_utt=True)
    decoder.end_utt()
    return decoder


def _timed(parts: Any) -> list[Segment]:
    """Without pauses and noises."""
    return [
        Segment(name.partition("(")[0], start / STEPS, (start + steps) / STEPS)
        for name, start, steps in parts
        if name[0] not in "<[+" and name != "SIL"
    ]


def _spelled(word: str) -> str:
    letters = re.findall("|".join([*_SOUNDS, "[a-z]"]), re.sub(r"([^aeiou])\1", r"\1", word))
    return " ".join(_SOUNDS.get(each, each.upper()) for each in letters)
