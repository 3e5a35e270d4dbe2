import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autorig.errors import InputError
from autorig.formats.stored.tags import read_tags, write_tags
from autorig.mpeg4.parts import Role
from autorig.rig.record import Tags
from tests.formats.refusals import result_or_refusal
from tests.formats.sample_rig import sample_rig


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_tags_survive_being_saved_by_a_windows_editor(tmp_path, encoding):
    path, tags = tmp_path / "tags.json", sample_rig().tags
    write_tags(tags, path)
    text = path.read_text(encoding="utf-8")
    assert '"nose_tip": [0.1, 1e-07, 3.0]' in text and "머리" in text
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert read_tags(path) == tags


def test_ids_and_plain_names_may_be_mixed(tmp_path):
    path = tmp_path / "tags.json"
    points, markers = {"2.10": [1, 2, 3], "Nose Tip": [4, 5, 6]}, {"jaw centre": [0, 0, 0]}
    path.write_text(json.dumps({"points": points, "markers": markers, "parts": {"Eye": "Left eye"}}))
    assert read_tags(path) == Tags(
        points={"2.10": (1, 2, 3), "9.3": (4, 5, 6)}, markers={"JAW_CENTER": (0, 0, 0)}, parts={"Eye": Role.LEFT_EYE}
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "Upgrade"),
        ('{"format": "one"}', "no format number"),
        ('{"landmark": {}}', "unknown field `landmark`. The sections are input, landmarks"),
        ('{"input": {"name": 3}}', "input.name"),
        ('{"points": {"nose_tp": [1, 2, 3]}}', "Did you mean nose_tip"),
        ('{"points": {"chin": [1, 2]}}', "three finite numbers"),
        ('{"points": {"chin": [1, 2, NaN]}}', "three finite numbers"),
        ('{"points": {"chin": [1, 2, 3], "2.1": [1, 2, 4]}}', "second time"),
        ('{"points": {"chin": [1, 2, 3], "chin": [1, 2, 4]}}', "twice"),
        ('{"parts": {"hair": "wig"}}', "unknown role"),
        ('{"points": {}\n"parts": {}}', "line 2"),
        ("[" * 100_000, "too deep"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "tags.json").write_text(text)
    with pytest.raises(InputError, match=rf"tags\.json.*{message}"):
        read_tags(tmp_path / "tags.json")


def test_any_bytes_give_tags_or_an_input_error(tmp_path):
    keys = st.sampled_from(["format", "input", "name", "points", "markers", "parts", "chin", "JAW_CENTER"])
    leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)
    documents = st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=6
    )

    @settings(derandomize=True, deadline=None, database=None)
    @given(st.binary() | st.dictionaries(keys, documents, max_size=2).map(lambda each: json.dumps(each).encode()))
    def check(data):
        (tmp_path / "tags.json").write_bytes(data)
        with result_or_refusal():
            read_tags(tmp_path / "tags.json")

    check()
