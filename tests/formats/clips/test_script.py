import numpy as np
import pytest

from autorig.errors import InputError
from autorig.formats.clips.by_ending import read_clip
from autorig.formats.clips.script.words import read_move
from autorig.motion.engine import Player
from autorig.motion.features import ACTIONS
from autorig.motion.keyframes import keyframed

BLINK = "animate blink\n    close eyes frame 1 3 value 0\n    open eyes frame 3 6 value 0.9\nend\n"
WORD = "sentence mother\n    m\n    ah\n    u 140 0.6\n    dh\n    er\n    z\nend\n"
ADDS = "add blink frame 24\nadd blink frame 50\n"


@pytest.fixture
def run(tmp_path):
    def read(text):
        (tmp_path / "act.txt").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_clip(tmp_path / "act.txt")

    return read


def test_a_move_runs_between_its_frames_and_stays(run):
    jaw = run("open mouth frame 5 20 value 0.6\nlook left frame 30 40 value 1").shapes["jawOpen"]
    assert jaw == pytest.approx(np.interp(range(41), (5, 20), (0, 0.6)))


@pytest.mark.parametrize(
    ("kind", "value"),
    [("linear", 0.25), ("smooth", 5 / 32), ("accelerate", 1 / 16), ("decelerate", 7 / 16), ("step", 0)],
)
def test_kinds_of_interpolation(run, kind, value):
    assert run(f"open mouth frame 0 4 value 1 {kind}").shapes["jawOpen"][[1, 4]] == pytest.approx([value, 1])


def test_a_definition_is_played_wherever_it_is_added(run):
    for text in (
        BLINK + ADDS + "check",
        ADDS + BLINK,
        (BLINK + ADDS).upper().replace("\n", " # so\r\n").encode("utf-16"),
    ):
        clip = run(text)
        assert np.flatnonzero(clip.shapes["eyeBlinkLeft"]).tolist() == [*range(25, 29), *range(51, 55)]
        assert not clip.warnings


@pytest.mark.parametrize("text", [BLINK, WORD, ADDS, BLINK + WORD])
def test_a_fragment_runs_alone(run, text):
    assert max(np.ptp(track) for track in run(text).shapes.values()) > 0.5


def test_a_move_stays_while_a_sentence_runs_on(run):
    clip = run(WORD + "add mother frame 1\nraise corners frame 0 2 value 1\nautomatic head")
    assert clip.shapes["mouthSmileLeft"][2:] == pytest.approx(1) and clip.faps[:, 49].any()


def test_one_side_moves_alone(run):
    assert set(run("close left eye frame 1 3 value 0").shapes) == {"eyeBlinkLeft"}


def test_a_sentence_has_durations_and_enunciations(run):
    def said(line):
        return run(f"sentence s\nm 200\n{line}\nm 200\nend\nadd s frame 50")

    full, mumbled, long = said("ah 400"), said("ah 400 0.3"), said("ah 800")
    assert len(long) - len(full) == 10 and full.shapes["viseme_PP"][50:56].max() > 0.9
    assert full.shapes["viseme_aa"].argmax() == pytest.approx(60, abs=3) and not full.shapes["viseme_PP"][:45].any()
    assert sum(full.frame(full.duration).shapes.values()) < 0.1
    assert mumbled.shapes["viseme_aa"].max() == pytest.approx(0.3 * full.shapes["viseme_aa"].max(), abs=0.08)


def test_every_move_moves_the_face(template_rig):
    for phrase in (phrase for phrase in ACTIONS if not phrase.startswith("show")):
        value = 0 if phrase == "close eyes" else 1
        move = read_move(f"{phrase} frame 0 1 value {value}".split(), "")
        posed = Player(template_rig, keyframed([move], 2, 25)).vertices(1)
        assert np.abs(posed - template_rig.vertices).max() > 0.05, phrase


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("open mouth frame 10 30 value 1\nclose mouth frame 20 25 value 0", "line 1 and line 2 pull the mouth"),
        ("open mouth frame 10 30 value 1\nclose mouth frame 10 30 value 0", "from frame 10 to 30"),
        (BLINK + "open eyes frame 20 30 value 1\nadd blink frame 24", "line 5 and line 2 (blink, added on line 6)"),
        ("add smile frame 1\nadd frown frame 3", "line 1 (smile) and line 2 (frown) pull the mouth's corners"),
        (WORD + "add mother frame 1\nadd mother frame 5", "line 9 (mother) and line 10 (mother) speak at once"),
        (WORD + "add mother frame 1\nopen mouth frame 3 9 value 1", "line 10 and line 9 (mother) pull the mouth"),
    ],
)
def test_check_names_the_lines_that_clash(run, text, message):
    assert any(message in warning for warning in run(text + "\ncheck").warnings)
    assert not run(text).warnings


@pytest.mark.parametrize(
    "text",
    [
        "open mouth frame 10 20 value 1\nclose mouth frame 20 25 value 0",
        "open mouth frame 10 30 value 0.5\nopen mouth frame 20 25 value 1",
        "raise left eyebrow frame 1 9 value 1\nlower right eyebrow frame 1 9 value 1",
    ],
)
def test_check_passes_what_does_not_clash(run, text):
    assert not run(text + "\ncheck").warnings


def test_closing_to_a_wider_value_warns(run):
    assert "line 1 opens" in run("close eyes frame 1 5 value 1").warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nopne mouth frame 1 2 value 1", "line 2: .* Did you mean `open`"),
        ("open muoth frame 1 2 value 1", "line 1: .* Did you mean `open mouth`"),
        ("open mouth fram 1 2 value 1", "line 1: .* Did you mean `frame`"),
        ("open mouth frame 1 2 vaule 1", "line 1: .* Did you mean `value`"),
        ("open mouth frame 9 2 value 1", "line 1: .* Did you mean `frame 2 9`"),
        ("open mouth frame 1 2 value 80", "line 1: .* from 0 to 1"),
        ("open mouth frame 1 2 value 1 smoth", "line 1: .* Did you mean `smooth`"),
        ("open mouth frame 1 90001 value 1", "line 1: .* one hour"),
        (BLINK + "add blnk frame 2", "line 5: .* Did you mean `blink`"),
        (BLINK + BLINK, "line 5: .* line 1 too"),
        (BLINK.removesuffix("end\n"), "line 1: 'blink' never ends"),
        (WORD.replace("end\n", "add mother frame 1"), "line 8: .* still open"),
        (WORD.replace("dh", "dhh"), "line 5: .* Did you mean `dh`"),
        (WORD.replace("140", "0.14"), "line 4: the duration in milliseconds"),
        ("animate a\nadd a frame 1\nend\nadd a frame 1", "line 2: 'a' adds itself"),
    ],
)
def test_a_mistake_gives_its_line_and_a_remedy(run, text, message):
    with pytest.raises(InputError, match=rf"act\.txt, {message}"):
        run(text)


def test_a_script_cannot_multiply_without_limit(run, monkeypatch):
    monkeypatch.setattr("autorig.formats.clips.script.reading._MOST_PLACED", 1000)
    text = "".join(f"animate a{n}\nadd a{n + 1} frame 1\nadd a{n + 1} frame 1\nend\n" for n in range(25))
    with pytest.raises(InputError, match="over the limit"):
        run(text.replace("a25", "blink") + "add a0 frame 1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("add smile frame 1\nadd frown frame 15", "line 1 (smile) and line 2 (frown) pull the mouth's corners"),
        ("show joy frame 1 5 value 1\nlower corners frame 10 20 value 1", "line 2 and line 1 pull the mouth's corners"),
        ("show joy frame 1 5 value 1\nshow sadness frame 1 5 value 1", "line 1 and line 2 pull the mouth's corners"),
        ("show jawOpen frame 1 20 value 1\nclose mouth frame 1 20 value 0", "line 2 and line 1 pull the mouth in"),
        ("add smile frame 1\nadd frown frame 45\nadd blink frame 5", None),
        ("show joy frame 1 5 value 1\nshow joy frame 6 9 value 0\nshow sadness frame 9 15 value 1", None),
        ("show eyeBlinkLeft frame 1 5 value 1\nopen right eye frame 1 5 value 1", None),
    ],
)
def test_check_counts_what_is_held_and_what_is_shown(run, text, message):
    warnings = run(text + "\ncheck").warnings
    assert len(warnings) == bool(message) and all(message in warning for warning in warnings)


def test_a_script_in_capitals_says_the_same(run):
    text = "sentence hello\nh\ne\nl\no\nr\nend\nadd hello frame 1"
    small, capital = run(text).shapes, run(text.upper()).shapes
    assert small.keys() == capital.keys() and all(np.allclose(small[name], capital[name]) for name in small)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [("smile frame 1 5 value 1", "`add smile frame 1`"), ("lower lips frame 1 5 value 1", "'lower lips'.*`lower lip`")],
)
def test_a_suggestion_starts_from_what_was_written(run, text, remedy):
    with pytest.raises(InputError, match=remedy):
        run(text)
