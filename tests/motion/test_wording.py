import pytest

from autorig.motion.speech.wording import corrected


@pytest.mark.parametrize(
    ("heard", "text", "right"),
    [
        ("a b a", "a b c d", "a b c d"),
        ("b | d f", "a b d e f", "a b | d e f"),
        ("a | c", "a b c", "a | c"),
        ("a h", "a b c d e f g h", "a h"),
        ("a b | a b", "a b", "a b | a b"),
        ("", "a b", "a b"),
    ],
    ids=["misheard", "missed", "in a pause", "skipped", "a second take", "unheard"],
)
def test_the_text_mends_a_slip_of_the_ear_but_not_a_speaker_who_leaves_it(heard, text, right):
    def utterances(words):
        return [each.split() for each in words.split("|")]

    assert corrected(utterances(heard), text.split()) == utterances(right)
