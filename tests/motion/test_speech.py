import numpy as np
import pytest

from autorig.motion.engine import Player
from autorig.motion.mixer import enlivened
from autorig.motion.speech.articulation import Segment, is_known, speech_clip
from autorig.motion.speech.sounds import gestures_of


def timed(symbols, vowel=0.14, consonant=0.08, enunciation=1.0):
    ends = 0.5 + np.cumsum([vowel if symbol in "aiu" else consonant for symbol in symbols])
    return [Segment(*each, enunciation) for each in zip(symbols, [0.5, *ends], ends, strict=False)]


def weight(symbols, index, viseme, **options):
    segments = timed(symbols, **options)
    middle = (segments[index].start + segments[index].end) / 2
    return speech_clip(segments, 100).frame(middle).shapes.get(f"viseme_{viseme}", 0)


def visemes(symbols):
    return [[gesture.viseme for gesture in each] for each in gestures_of(symbols.split())]


def test_the_three_alphabets_agree():
    known = [["CH"], ["aa", "I"], ["DD"], ["TH"], ["I"], ["U"], ["SS"], ["kk"], ["CH"], ["sil"], ["PP"]]
    assert visemes("tʃ ˈaɪ d ð j uː s ŋ ʃ _ pʰ") == known  # noqa: RUF001
    assert visemes('tS "aI d D j u: s N S _ p_h') == known
    assert visemes("CH AY1 D DH Y UW0 S NG SH sil P") == known
    assert visemes("ch ay d dh y uw s ng sh pau p") == known


def test_words_are_not_sounds():
    assert all(map(is_known, ("a", "aI", "AH0", "dZ", "@U", "ɔ̃", "_")))
    assert not any(map(is_known, ("ned", "mouth", "$", "pt")))


def test_a_consonant_takes_the_colour_of_its_vowels():
    assert weight("utu", 1, "U") > 0.4
    assert weight("ata", 1, "aa") > 0.3
    assert weight("asa", 1, "SS") > weight("aka", 1, "kk")
    assert weight("afa", 1, "FF") > 0.8


def test_lips_round_ahead_of_the_vowel_more_than_after_it():
    assert weight("astu", 1, "U") > weight("utsa", 2, "U")


def test_quick_or_careless_speech_falls_short_of_its_targets():
    assert weight("sas", 1, "aa", vowel=0.4) > 0.95
    assert weight("sas", 1, "aa", vowel=0.05) < 0.8
    assert weight("sas", 1, "aa", vowel=0.4, enunciation=0.3) == pytest.approx(0.3, abs=0.03)


def test_weights_are_a_smooth_blend_from_rest_to_rest():
    weights = np.array(list(speech_clip(timed("mafustapi"), 100).shapes.values()))
    assert weights.min() >= 0 and weights.sum(0).max() < 1.01
    assert np.abs(np.diff(weights)).max() < 0.35
    assert weights[:, [0, -1]].max() < 0.02


@pytest.mark.parametrize("emotion", [None, "joy", "surprise"])
@pytest.mark.parametrize(("rate", "consonant", "enunciation"), [(25, 0.08, 1), (25, 0.02, 1), (30, 0.05, 0.2)])
def test_lips_close_on_every_p_b_and_m(template_rig, emotion, rate, consonant, enunciation):
    rig, segments = template_rig, timed("apabamumpa", consonant=consonant, enunciation=enunciation)
    player = Player(rig, enlivened(speech_clip(segments, 100), emotion).resampled(rate))

    def gap(time):
        posed = player.vertices(round(time * rate) / rate)
        pairs = (("2.2", "2.3"), ("2.6", "2.8"), ("2.7", "2.9"))
        return max((rig.position(upper, posed) - rig.position(lower, posed))[1] for upper, lower in pairs)

    for segment in segments:
        middle = (segment.start + segment.end) / 2
        if segment.symbol in "pbm":
            assert min(gap(middle + frames / rate) for frames in (-0.5, 0, 0.5)) < 0.03
        elif segment.symbol == "a":
            assert gap(middle) > 0.5 * enunciation
