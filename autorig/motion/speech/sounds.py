"""Which viseme each speech sound shows, and how firmly. Symbols are IPA, SAMPA or ARPAbet."""

# ruff: noqa: RUF001

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Gesture:
    """What one sound asks of the mouth."""

    viseme: str  # the ending of the shape's name
    strength: float  # the weight that it aims at
    dominance: float  # how hard it insists, against its neighbours
    lead: float = 0.03  # seconds in which its dominance falls by a factor of e, before the sound
    lag: float = 0.03  # and after it
    is_vowel: bool = False


def _vowel(viseme: str, strength: float) -> Gesture:
    rounded = viseme in ("O", "U")  # lips round well ahead of the sound
    return Gesture(viseme, strength, 1.2 if rounded else 1, 0.07 if rounded else 0.045, 0.045, is_vowel=True)


SILENCE = Gesture("sil", 0, 0.6, 0.04, 0.04)
UNKNOWN = Gesture("E", 0.4, 0.3)

# Sounds made with the lips insist; those made with the tongue or the throat let the vowels show through.
_GESTURES = {
    letter: gesture
    for letters, gesture in {
        "pbmɓʙʘ": Gesture("PP", 1, 4, 0.018, 0.012),
        "fvɱʋⱱ": Gesture("FF", 1, 5, 0.018, 0.014),
        "ɸβ": Gesture("PP", 0.45, 2, 0.018, 0.014),
        "θð": Gesture("TH", 1, 1.8, 0.022, 0.018),
        "tdʈɖɗɾɽǀǃǁǂ": Gesture("DD", 1, 0.7),
        "kgɡcɟqɢɠʄʛŋɴxɣχʁʀɰ": Gesture("kk", 1, 0.4),
        "ʃʒʂʐɕʑɧʧʤʨʥ": Gesture("CH", 1, 2, 0.035),
        "szʦʣ": Gesture("SS", 1, 1.8, 0.025, 0.022),
        "nlɲɳɫɭʎʟɬɮɺ": Gesture("nn", 1, 0.6),
        "rɹɻ": Gesture("RR", 1, 1, 0.04),
        "wʍɥ": Gesture("U", 1, 3, 0.04, 0.022),
        "jçʝ": Gesture("I", 0.8, 0.6),
        "hɦħʕʔʜ": Gesture("E", 0.5, 0.05),
        "aɑæɶä": _vowel("aa", 1),
        "ʌɐ": _vowel("aa", 0.7),
        "eɛε": _vowel("E", 1),
        "əɘɜɤ": _vowel("E", 0.65),
        "ɚɝ": _vowel("RR", 0.9),
        "i": _vowel("I", 1),
        "ɪɨᵻɯ": _vowel("I", 0.8),
        "oɔɒøœɞ": _vowel("O", 1),
        "uyʉ": _vowel("U", 1),
        "ʊʏɵᵿ": _vowel("U", 0.8),
    }.items()
    for letter in letters
}
_SAMPA = str.maketrans("A{6QE@3IO29&U}VY178TDSZNJCGRHLBFPMKWX?45", "ɑæɐɒɛəɜɪɔøœɶʊʉʌʏɨɤɵθðʃʒŋɲçɣʁɥʎβɱpmkwχʔɾɫ")
_PAIRS = (
    "aa ɑ,ae æ,ah ʌ,ao ɔ,aw aʊ,ax ə,axr ɚ,ax-h ə,ay aɪ,eh ɛ,er ɝ,ey eɪ,ih ɪ,ix ɨ,iy i,ow oʊ,oy ɔɪ,uh ʊ,uw u,ux ʉ,"
    "ch tʃ,dh ð,dx ɾ,el l,em m,en n,eng ŋ,hh h,hv h,jh dʒ,ng ŋ,nx n,sh ʃ,th θ,wh w,zh ʒ,"
    "pcl p,bcl b,tcl t,dcl d,kcl k,gcl g,q ʔ,y j"
)
_ARPABET = {letter: letter for letter in "bdfgklmnprstvwz"} | dict(pair.split() for pair in _PAIRS.split(","))
_MOSTLY = 0.8  # of the symbols are ARPAbet's, if that is the alphabet: aligners add a few of their own
_PAUSES = ("sil", "sp", "pau", "epi", "h#", "pause", "silence", "<p:>", "<p>", "<sil>", "<eps>")
_AFFRICATE = re.compile("[tdʈɖ]([ʃʒʂʐɕʑszɬ])")
_MARKS = "\"'%:~=`\\.^#-_|/!;,*[]"  # stress, length and the like


def gestures_of(symbols: Sequence[str]) -> list[tuple[Gesture, ...] | None]:
    """For each symbol its gestures in order: two for a diphthong, None if it is unknown.

    `S` and `y` are other sounds in ARPAbet than in SAMPA and IPA, so the symbols are read as a whole.
    """
    arpabet = _are_arpabet(symbols)
    found = {symbol: _gestures(symbol, arpabet) for symbol in set(symbols)}
    return [found[symbol] for symbol in symbols]


def in_ipa(symbols: Sequence[str]) -> list[str]:
    """A pause is empty."""
    arpabet = _are_arpabet(symbols)
    return ["" if _is_pause(symbol) else _ipa(symbol, arpabet) for symbol in symbols]


def _are_arpabet(symbols: Sequence[str]) -> bool:
    names = [_arpabet_name(symbol) for symbol in symbols if not _is_pause(symbol)]
    return any(len(name) > 1 for name in names) and sum(map(bool, names)) >= _MOSTLY * len(names)


def is_known(symbol: str) -> bool:
    """Whether this is one sound or a pause, rather than a word or a slip."""
    gestures = _gestures(symbol, False)
    if gestures is None:
        return False
    glides = all(each.is_vowel or each.viseme in ("RR", "I", "U") for each in gestures[1:])
    return len(gestures) == 1 or (gestures[0].is_vowel and glides) or symbol == "pf"


def is_vowel(symbol: str) -> bool:
    return any(gesture.is_vowel for gesture in _gestures(symbol, False) or ())


def _is_pause(symbol: str) -> bool:
    return not symbol.strip(_MARKS + " ‖") or symbol.strip().lower() in _PAUSES


def _arpabet_name(symbol: str) -> str:
    """Without its stress and its place in the word, as in AH0_B. Empty if it is not ARPAbet."""
    name = re.sub(r"(?<=[a-zA-Z]{2})[012]$", "", re.sub(r"_[BIES]$", "", symbol.strip()))
    return name.lower() if name.lower() in _ARPABET and (name.islower() or name.isupper()) else ""


def _ipa(symbol: str, arpabet: bool) -> str:
    if (name := _arpabet_name(symbol)) and (arpabet or len(name) > 1):
        return _ARPABET[name]
    return re.sub(r"(?<=.)_.$|(?<=\D)[1-5]+$", "", symbol.strip()).translate(_SAMPA)


def _gestures(symbol: str, arpabet: bool) -> tuple[Gesture, ...] | None:
    if _is_pause(symbol):
        return (SILENCE,)
    if symbol.strip().lower() == "spn":  # an aligner's mark for a word that it does not know
        return tuple(_GESTURES[letter] for letter in "ədʌnɪ")
    text = _ipa(symbol, arpabet)
    bare = (letter if letter in _GESTURES else unicodedata.normalize("NFD", letter)[0] for letter in text)
    letters = [each for each in bare if each not in _MARKS and unicodedata.category(each) not in ("Lm", "Mn", "Sk")]
    text = _AFFRICATE.sub(r"\1", "".join(letters))
    if not text and symbol.strip():  # a mark on its own, such as eSpeak's for a soft consonant
        return (replace(UNKNOWN, dominance=0.05),)
    if len(text) > 4 or any(letter not in _GESTURES for letter in text):
        return None
    return tuple(dict.fromkeys(_GESTURES[letter] for letter in text))
