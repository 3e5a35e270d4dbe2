"""Whatever a stream, a script or a recording holds, it gives a sound result or a short InputError."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import wavfile

from autorig.errors import AutorigError, InputError
from autorig.formats.clips.by_ending import read_clip
from autorig.formats.clips.sound import read_sound
from tests.formats.clips.test_fap_stream import HIGH_LEVEL, STREAM
from tests.formats.clips.test_script import ADDS, BLINK, WORD
from tests.formats.refusals import assert_short
from tests.formats.test_any_bytes import seeded, spoiled

pytestmark = pytest.mark.filterwarnings("error")

SOURCES = {
    "low.fap": STREAM,
    "high.fap": HIGH_LEVEL,
    "act.txt": f"rate 24\nautomatic blinks\n{BLINK}{WORD}{ADDS}add mother frame 2\ncheck\n",
    "move": "turn head left frame 5 20 value 0.6 smooth\n",
}


@pytest.mark.parametrize("name", SOURCES)
@seeded
@given(data=st.data())
def test_clip_readers(tmp_path, name, data):
    (tmp_path / name).write_bytes(data.draw(spoiled(SOURCES[name])))
    try:
        clip = read_clip(tmp_path / name)
    except InputError as error:
        assert_short(error, tmp_path)
        return
    assert 0 < clip.duration <= 3601 and np.abs(clip.faps).max() < 1e9


@seeded
@given(data=st.data())
def test_the_sound_reader(tmp_path, data):
    good = io.BytesIO()
    wavfile.write(good, 8000, np.arange(20, dtype=np.int16))
    (tmp_path / "a.wav").write_bytes(data.draw(spoiled(good.getvalue())))
    try:
        sound = read_sound(tmp_path / "a.wav")
    except InputError as error:
        assert_short(error, tmp_path)
    except AutorigError as error:
        assert "[video]" in str(error)
    else:
        assert sound.samples.ndim == 1 and np.abs(sound.samples).max() <= 1
