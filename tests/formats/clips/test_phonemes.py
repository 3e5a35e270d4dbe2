import numpy as np
import pytest

from autorig.errors import InputError
from autorig.formats.clips.phonemes import read_phoneme_clip
from autorig.motion.speech.articulation import Segment, speech_clip
from tests.formats.refusals import result_or_refusal

# "pushy", after a pause
INTERVALS = [(0, 0.2, ""), (0.2, 0.28, "p"), (0.28, 0.4, "ʊ"), (0.4, 0.5, "ʃ"), (0.5, 0.65, "i")]


def textgrid(long):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]

    def add(**values):
        for key, value in values.items():
            value = f'"{value}"' if isinstance(value, str) else value
            lines.append(f"    {key} = {value} " if long else str(value))

    add(xmin=0, xmax=0.65)
    lines.append("tiers? <exists>" if long else "<exists>")
    add(size=3)
    tiers = {"words": [(0, 0.65, 'a ""pushy""\n1')], "tones": [(0.3, "H*")], "sounds": INTERVALS}
    for index, (name, items) in enumerate(tiers.items(), 1):
        lines.extend([f"item [{index}]:"] * long)
        add(
            **{"class": "TextTier" if name == "tones" else "IntervalTier"},
            name=name,
            xmin=0,
            xmax=0.65,
            size=len(items),
        )
        for count, item in enumerate(items, 1):
            lines.extend([f"intervals [{count}]:"] * long)
            add(**dict(zip(("xmin", "xmax", "text")[-len(item) :], item, strict=True)))
    return "\n".join(lines) + "\n"


FILES = {
    "crystal": b"# Phoneme Pause Duration\n#\np 0.2 0.08\nuh 0 0.12\nsh 0 0.1\niy 0 0.15",
    "xface": b"sil 0.2\r\nP 0.28\r\nUH1 0.4\r\nSH 0.5\r\nIY0 0.65\r\n",
    "mbrola": b"; pushy\n_ 200\np 80\nU 120 10 110 90 120\nS 100 ; soft\ni: 150 (50,100)\n",
    "mbrola without pitch": b"# 200\np\t80\nU\t120\nS\t100\ni:\t150\n",
    "decimal commas": b"\xef\xbb\xbf_ 0,2\np 0,28\nU 0,4\nS 0,5\ni 0,65\n",
    "start and end": b"p 0.2 0.28\nU 0.28 0.4\nS 0.4 0.5\ni 0.5 0.65\n",
    "audacity": "\n".join(f"{start}\t{end}\t{symbol}" for start, end, symbol in INTERVALS).encode(),
    "htk": "\n".join(f"{start * 1e7:.0f} {end * 1e7:.0f} {symbol}" for start, end, symbol in INTERVALS).encode(),
    "long textgrid": textgrid(True).encode(),
    "short textgrid": textgrid(False).encode(),
    "wide textgrid": ("\ufeff" + textgrid(True)).encode("utf-16-be"),
}


def read(tmp_path, data):
    (tmp_path / "line.pho").write_bytes(data)
    return read_phoneme_clip(tmp_path / "line.pho")


@pytest.mark.parametrize("dialect", FILES)
def test_every_dialect_gives_the_same_lips(dialect, tmp_path):
    clip = read(tmp_path, FILES[dialect])
    known = speech_clip([Segment(symbol, start, end) for start, end, symbol in INTERVALS[1:]], clip.rate)
    assert (clip.shapes.keys(), clip.warnings) == (known.shapes.keys(), ())
    for name, weights in known.shapes.items():
        np.testing.assert_allclose(clip.shapes[name], weights, atol=0.01)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"p 0.2 0.08\nuh 0 0.12\nsh 0", "line 3: 'sh' lacks a time"),
        (b"p 80\nU soon\n", "line 2: 'soon' is not a number"),
        (b"p 80\nU 90\nS -10\n", "line 3: 'S' has a negative"),
        (b"p 0.1\na 0.2\np 0.15\na 0.4\np 0.5\n", "line 3: 'p' runs from 0.2 s to 0.15 s"),
        (b"p 80\na 90\n_ 4000000\n", "line 3: .* one hour"),
        (b"hello 300\nworld 400\n", "line 1: 'hello' is not a phoneme"),
        (b'{"phones": []}', "line 1: this is JSON"),
        (b"; nothing\n", "line 1: there are no phonemes"),
        (textgrid(False).rsplit("\n", 3)[0].encode(), "line 41: the TextGrid is cut short"),
        (textgrid(False).replace("0.28", "0.2.8").encode(), "line 33: '0.2.8' is not a number"),
    ],
)
def test_a_broken_file_names_the_line(data, message, tmp_path):
    with pytest.raises(InputError, match=f"line.pho, {message}"):
        read(tmp_path, data)


def test_odd_sounds_and_lengths_warn(tmp_path):
    unknown, long = read(tmp_path, b"p 80\na 90\n$$ 70\nt 50\na 9000\n").warnings
    assert "line 3" in unknown and "'$$'" in unknown
    assert "line 5: 'a' lasts 9 s" in long


@pytest.mark.filterwarnings("error")
def test_any_bytes_give_a_clip_or_an_input_error(tmp_path):
    random, samples = np.random.default_rng(0), list(FILES.values())
    for index in range(400):
        data = bytearray(samples[index % len(samples)] if index % 20 else random.bytes(60))
        for place in random.integers(len(data), size=random.integers(1, 4)):
            words = (random.bytes(1), b"", b"\n", b" ", b"1e999", b"-", b'"', b"0", b"_")
            data[place : place + random.integers(4)] = words[random.integers(len(words))]
        with result_or_refusal():
            read(tmp_path, bytes(data))
