import io
import re
import warnings

import c3d
import numpy as np
import pytest

from autorig.errors import InputError
from autorig.formats.clips.mocap.c3d import read_c3d
from autorig.formats.clips.mocap.markers import read_marker_table
from autorig.formats.clips.mocap.reading import read_mocap_clip
from autorig.formats.files.tables import table_of
from autorig.formats.files.text import text_in
from autorig.formats.templates.folder import generic_template
from tests.formats.refusals import result_or_refusal
from tests.marker_takes import MARKED, RATE, csv_text, trc_text

NAMES = [f"M{index}" for index in range(12)]


@pytest.fixture(scope="module")
def paths():
    """Twenty frames of twelve markers in mm: the chin drops 1 cm, and the last marker hides once."""
    points = ("2.1", "4.1", "4.2", "4.5", "4.6", "5.3", "5.4", "8.1", "8.3", "8.4", "9.3", "8.2")
    assert set(points) < set(MARKED)
    frames = np.tile([10 * generic_template().position(point) for point in points], (20, 1, 1))
    frames[:, 0, 1] -= 10 * np.sin(np.linspace(0, np.pi, 20)) ** 6
    frames[5, -1] = np.nan
    return frames


def c3d_bytes(paths):
    writer, file = c3d.Writer(point_rate=RATE), io.BytesIO()
    writer.set_point_labels(NAMES)
    for frame in paths:
        residuals = np.where(np.isnan(frame[:, :2]), -1, 0)
        writer.add_frames([(np.c_[np.nan_to_num(frame, nan=5), residuals], np.zeros((0, 0)))])
    with warnings.catch_warnings(action="ignore"):
        writer.write(file)
    return file.getvalue()


def body(paths):
    return csv_text(paths, NAMES).splitlines()[1:]


def vicon(paths):
    head = ["Trajectories", "60", ",," + ",,,".join(NAMES), "Frame,Sub Frame" + ",X,Y,Z" * 12, "," + ",mm" * 36]
    return "\n".join(head + [f"{index},0,{row.partition(',')[2]}" for index, row in enumerate(body(paths), 1)])


def motive(paths):
    head = ["Format Version,1.23,Export Frame Rate,60", "", ",Type" + ",Marker" * 36]
    head += [",Name," + ",".join(np.repeat(NAMES, 3)), "," + ",Position" * 36, "Frame,Time (Seconds)" + ",X,Y,Z" * 12]
    return "\n".join(head + [f"{index},{row}" for index, row in enumerate(body(paths))])


DIALECTS = {
    "csv": lambda paths: csv_text(paths, NAMES).encode(),
    "trc": lambda paths: trc_text(paths, NAMES).encode(),
    "trc without last tabs": lambda paths: "\r\n".join(map(str.rstrip, trc_text(paths, NAMES).split("\n"))).encode(),
    "trc with blanks": lambda paths: trc_text(np.nan_to_num(paths), NAMES).replace("\t", " ").encode(),
    "semicolons": lambda paths: ("Take 1\n\n" + csv_text(paths, NAMES).replace(",", ";").replace(".", ",")).encode(),
    "units": lambda paths: csv_text(paths, NAMES).replace("\n", "\n(s)" + ",(mm)" * 36 + "\n", 1).encode(),
    "utf-16": lambda paths: csv_text(paths, NAMES).replace(",", "\t").encode("utf-16"),
    "clock": lambda paths: re.sub(r"\n(?=.)", "\n00:00:0", csv_text(paths, NAMES)).encode(),
    "commas and blanks": lambda paths: csv_text(paths, NAMES).replace(",", ", ").encode(),
    "vicon": lambda paths: vicon(paths).encode(),
    "motive": lambda paths: motive(paths).encode(),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_layout_gives_the_same_take(paths, dialect, tmp_path):
    take, doubts = read_marker_table(table_of(tmp_path, text_in(DIALECTS[dialect](paths))))
    assert (list(take.names), doubts) == (NAMES, [])
    np.testing.assert_allclose(take.positions, paths, atol=1e-5)
    np.testing.assert_allclose(take.times - take.times[0], np.arange(20) / RATE, atol=1e-3)


def read(tmp_path, content, name="take.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_mocap_clip(tmp_path / name)


def test_c3d_plays_as_trc_does(paths, tmp_path):
    binary, text = read(tmp_path, c3d_bytes(paths), "take.c3d"), read(tmp_path, trc_text(paths), "take.trc")
    assert text.faps[:, 3].max() == pytest.approx(1024 / 2.1, rel=0.1)
    np.testing.assert_allclose(binary.faps, text.faps, atol=2)


def test_a_table_without_times_says_what_it_assumes(paths, tmp_path):
    untimed = "\n".join(row.partition(",")[2] for row in csv_text(paths).splitlines())
    assert "line 1: there are no times" in read(tmp_path, untimed).warnings[0]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda paths: csv_text(paths)[:-90], "line 21: there are .* cut short"),
        (lambda paths: trc_text(paths).rsplit("\n", 4)[0], "line 23: the file ends after 17 of 20"),
        (lambda paths: csv_text(paths).replace("0.0500,", "0.0500,oops"), "line 5: 'oops"),
        (lambda paths: csv_text(paths).replace("0.0500,", "0.0500,1,"), "line 5: there are more values"),
        (lambda paths: csv_text(paths).replace("0.0500,", "0.0100,"), "line 5: the time goes backward"),
        (lambda paths: csv_text(paths).replace("0.3167,", "4000,"), "line 21: .* one hour"),
        (lambda paths: csv_text(paths).replace("0.3167,", "3000,"), "line 21: the time jumps"),
        (lambda paths: csv_text(paths).replace("0.3167,", "1e999,"), "line 21: '1e999' is too large"),
        (lambda paths: re.sub(r"(\n4\t\S+\t)(\S+\t){3}", r"\1", trc_text(paths)), "line 10: cells are missing"),
        (lambda paths: csv_text(paths[:0]), "line 1: no frames"),
        (lambda paths: csv_text(paths[:, :4]), "line 2: 4 markers"),
        (lambda paths: "a,b,c\n1,2,3\n", "line 1: no header"),
        (lambda paths: c3d_bytes(paths)[:-1000], r"ends after \d+ of 20 frames"),
        (lambda paths: c3d_bytes(paths)[:600], "header is damaged"),
    ],
)
def test_a_broken_file_names_the_place(paths, damage, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, damage(paths))


def live_link(rate=60, count=90, start=86_399, look=0.0, scale=1):
    rows = ["Timecode,BlendShapeCount,EyeBlinkLeft,EyeLookDownLeft,JawOpen,HeadYaw,HeadPitch,HeadRoll,LeftEyePitch"]
    for index in range(count):
        second, frame = divmod(index + 7, rate)
        minutes, second = divmod((start + second) % 86_400, 60)
        timecode = f"{minutes // 60:02}:{minutes % 60:02}:{second:02}:{frame:02}.{860 + index // 2}"
        rows.append(f"{timecode},61,{0.25 * scale},{look},{index / 100 * scale:.4f},0.1,0.2,0.3,0.15")
    return rows


@pytest.mark.parametrize("rate", [30, 60])
def test_live_link_timecodes_hold_across_midnight_and_lost_frames(rate, tmp_path):
    rows = live_link(rate)
    rows[30] = rows[30].partition(",")[0] + ",0"
    del rows[10:14]
    clip = read(tmp_path, "\n".join(rows))
    assert (clip.rate, len(clip), clip.warnings) == (rate, 90, ())
    np.testing.assert_allclose(clip.shapes["jawOpen"], np.arange(90) / 100, atol=0.002)
    np.testing.assert_allclose(clip.faps[0, [48, 49, 50, 25]], (-20_000, -10_000, 30_000, 15_000))


@pytest.mark.parametrize(
    ("label", "step", "seconds", "doubt"),
    [
        ("time", 40, 2, "milliseconds"),
        ("time_ms", 40, 2, ""),
        ("time", 1, 50 / 60, "count frames"),
        ("seconds", 1, 50, ""),
    ],
)
def test_weights_are_timed_as_markers_are(label, step, seconds, doubt, tmp_path):
    clip = read(tmp_path, f"{label},jawOpen,eyeBlinkLeft\n" + "".join(f"{step * row},0.5,0\n" for row in range(51)))
    assert (len(clip) - 1) / clip.rate == pytest.approx(seconds, rel=0.01)
    assert [doubt in warning for warning in clip.warnings] == [True] * bool(doubt)


def test_a_take_may_end_with_the_face_out_of_view(tmp_path):
    clip = read(tmp_path, "\n".join(live_link() + ["00:00:09:01.000,0"] * 150))
    assert len(clip) == len(read(tmp_path, "\n".join(live_link())))


def test_markers_may_be_hidden_up_to_the_end(paths, tmp_path):
    text = csv_text(paths, NAMES).rstrip("\n") + "".join(f"\n{1 + row / RATE}" + "," * 36 for row in range(150))
    for separator in ",\t":
        take, _ = read_marker_table(table_of(tmp_path, text.replace(",", separator)))
        assert take.positions.shape == (170, 12, 3)


def test_a_column_of_frame_names_does_not_time_weights(tmp_path):
    clip = read(tmp_path, "frame,jawOpen,eyeBlinkLeft\na.png,0,1\nb.png,1,0\n")
    assert (clip.rate, clip.shapes["jawOpen"].tolist()) == (pytest.approx(60), [0, 1])


def test_gaze_is_not_counted_twice(tmp_path):
    clip = read(tmp_path, "\n".join(live_link(look=0.25)))
    assert clip.shapes["eyeLookDownLeft"][0] == 0.25
    assert not clip.faps[:, 25].any()


def test_absurd_weights_warn(tmp_path):
    percent = read(tmp_path, "\n".join(live_link(scale=100)))
    assert "percent" in percent.warnings[0]
    assert percent.shapes["eyeBlinkLeft"][0] == 0.25
    rows = live_link()
    rows[3] = rows[3].replace("0.25", "70")
    once = read(tmp_path, "\n".join(rows))
    assert "line 4: eyeBlinkLeft is 70" in once.warnings[0]
    assert once.shapes["eyeBlinkLeft"].max() <= 1


def damaged(data, random):
    data = bytearray(data)
    for _ in range(random.integers(1, 5)):
        place = random.integers(min(len(data), random.choice([700, 10**6])))
        words = (random.bytes(2), b"", b"\n", b",", b"\t", b"1e25", b"nan", b"-", b'"', b"inf")
        data[place : place + random.choice([0, 1, 2, 40])] = words[random.integers(len(words))]
    return bytes(data[: random.choice([len(data), random.integers(len(data))])])


@pytest.mark.filterwarnings("error")
def test_any_bytes_give_a_result_or_an_input_error(paths, tmp_path):
    random, binary = np.random.default_rng(0), c3d_bytes(paths)
    tables = [make(paths) for make in DIALECTS.values()]
    for index in range(300):
        with result_or_refusal():
            read_marker_table(table_of(tmp_path, text_in(damaged(tables[index % len(tables)], random))))
        with result_or_refusal():
            read_c3d(tmp_path, damaged(binary, random))
        with result_or_refusal():
            read(tmp_path, damaged("\n".join(live_link(count=9)).encode(), random) if index % 3 else random.bytes(99))
    for data in (*tables, binary):
        with result_or_refusal():
            read(tmp_path, damaged(data, random))
