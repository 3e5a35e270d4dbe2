import numpy as np
import pytest

from autorig.errors import InputError
from autorig.formats.clips.by_ending import read_clip, write_clip


def mask(*numbers, flags=68):
    return " ".join("1" if number in numbers else "0" for number in range(1, flags + 1))


STREAM = f"2.1 talk 25 3\n{mask(3, 5)}\n0 120 -150\n{mask(3, 5)}\n1 140 -175\n{mask(5)}\n2 -30\n"
HIGH_LEVEL = f"2.1 talk 25 2\n{mask(1, 2, 31)}\n0 10 1 42 0 1 63 6 21 0 0 77\n{mask()}\n1\n"


def read(tmp_path, text, name="take.fap"):
    path = tmp_path / name
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_clip(path)


@pytest.mark.parametrize(
    "text",
    [
        STREAM,
        STREAM.replace("2.1 talk", "# made by hand\n\n2.0 C:\\My Files\\talk 2"),
        STREAM.replace("-150\n", "-150\n# next\n"),
        STREAM.replace(" ", "\t").replace("\n", " \r\n"),
        STREAM.replace("\n2 ", "\n3 ").replace("\n1 ", "\n2 ").replace("\n0 120", "\n1 120"),
        STREAM.replace("120", "120.0").replace("25 3", "25.0 3").replace("140", "140,0"),
        STREAM.rstrip().encode("utf-16"),
    ],
)
@pytest.mark.parametrize("name", ["take.fap", "take.txt"])
def test_dialects_give_the_same_clip(tmp_path, text, name):
    clip = read(tmp_path, text, name)
    assert clip.faps[:, [3, 5]].tolist() == [[120, -150], [140, -175], [0, -30]]
    assert (clip.rate, clip.sent, clip.warnings) == (25, {3, 5}, ())


def test_with_69_flags_a_fap_that_is_not_sent_keeps_its_value(tmp_path):
    clip = read(tmp_path, f"2.1 AU one.fap 25 2\n{mask(3, 19, flags=69)}\n0 7 9\n{mask(19, flags=69)}\n1 4\n")
    assert clip.faps[:, [3, 19]].tolist() == [[7, 9], [7, 4]]


def test_faps_1_and_2_choose_shapes(tmp_path):
    clip = read(tmp_path, HIGH_LEVEL)
    weights = {"viseme_aa": 2 / 3, "viseme_PP": 1 / 3, "expression_joy": 1, "expression_surprise": 1 / 3}
    assert clip.frame(0).shapes == pytest.approx(weights) and not any(clip.frame(1).shapes.values())
    assert clip.faps[:, 31].tolist() == [77, 0]


def test_skipped_frames_are_interpolated(tmp_path):
    clip = read(tmp_path, f"2.1 a 25 2\n{mask(3)}\n0 0\n{mask(3)}\n4 100\n")
    assert clip.faps[:, 3].tolist() == [0, 25, 50, 75, 100]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STREAM[: STREAM.index("1 140")], "line 4: the file ends"),
        (STREAM[: STREAM.index("1 140") - 20], r"line 4: there are \d+ flags"),
        (STREAM.replace("25 3", "25 9"), "line 7: the file ends after 3 of its 9"),
        (STREAM.replace("140 -175", "140"), "line 5: there are 1 values"),
        (STREAM.replace("140", "14o"), "line 5: '14o' is not a number"),
        (STREAM.replace("140", "1,400"), "line 5: the comma"),
        (STREAM.replace("\n2 ", "\n1 "), "line 7: frame 1 follows frame 1"),
        (STREAM.replace("\n2 ", "\n90001 "), "line 7: .* one hour"),
        (STREAM.replace("25 3", "25 90001"), "line 1: .* one hour"),
        (STREAM.replace("25 3", "0 3"), "line 1: the rate"),
        (STREAM.replace("2.1", "3.0"), "line 1: version 3"),
        (STREAM.partition("\n")[2], "line 1: .* not a header"),
        (HIGH_LEVEL.replace("0 10 1", "0 15 1"), "line 3: FAP 1"),
    ],
)
def test_a_fault_names_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"take\.fap, {message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(("word", "kept"), [("inf", 120), ("1.#INF", 120), ("nan", 120), ("14000", 14_000)])
def test_absurd_values_warn(tmp_path, word, kept):
    clip = read(tmp_path, STREAM.replace("140", word))
    assert clip.faps[1, 3] == kept and len(clip.warnings) == 1 and "line 5" in clip.warnings[0]


@pytest.mark.parametrize("rate", [10, 25, 30])
def test_a_stream_is_written_with_the_values_it_was_read_with(tmp_path, template_rig, rate):
    clip = read(tmp_path, STREAM.replace("25 3", f"{rate} 3").replace("-30", "400"))  # crossing lips stay so
    write_clip(template_rig, clip, tmp_path / "out.fap")
    again = read_clip(tmp_path / "out.fap")
    assert np.array_equal(again.faps, clip.faps) and (again.rate, again.sent) == (rate, clip.sent)


def test_what_is_written_suits_the_strictest_players(tmp_path, template_rig):
    write_clip(template_rig, read(tmp_path, HIGH_LEVEL), tmp_path / "my #1 take.fap")
    header, *lines = (tmp_path / "my #1 take.fap").read_text("ascii").splitlines()
    assert header == "2.1 my_1_take 25 2" and len(set(lines[::2])) == 1
    flags, rows = lines[0].split(" "), [list(map(int, line.split(" "))) for line in lines[1::2]]
    assert len(flags) == 68 and flags[:3] == ["0", "0", "1"]
    assert [(row[0], len(row) - 1) for row in rows] == [(0, flags.count("1")), (1, flags.count("1"))]
    assert rows[0][1] > 100 and not any(rows[1][1:])
