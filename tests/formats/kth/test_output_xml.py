from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from lxml import etree

from autorig.errors import InputError
from autorig.formats.kth.output_xml import load_output_xml, write_output_xml
from autorig.formats.rig_folder import load_rig
from autorig.mpeg4.faps import FAPS
from tests.formats.refusals import result_or_refusal
from tests.formats.sample_rig import damaged, sample_rig

RIG = sample_rig(reach=5)


@pytest.fixture
def path(tmp_path):
    """The scene with its textures, and nothing else."""
    for material in RIG.mesh.materials:
        for texture in filter(None, (material.texture, material.normal_map)):
            (tmp_path / texture.name).write_bytes(texture.data)
    write_output_xml(RIG, tmp_path / "output.xml")
    return tmp_path / "output.xml"


def test_the_scene_alone_poses_like_the_rig(path):
    loaded = load_rig(path)
    together = dict(zip(FAPS, np.random.default_rng(0).integers(-600, 600, len(FAPS)), strict=True))
    for values in (together, *({number: 1024} for number in FAPS)):
        np.testing.assert_allclose(loaded.pose(values), RIG.pose(values), atol=2e-5)


def test_the_scene_keeps_the_look(path):
    loaded = load_output_xml(path)
    assert (loaded.scene, loaded.parts, loaded.points, loaded.reasons) == (
        RIG.scene,
        RIG.parts,
        RIG.points,
        RIG.reasons,
    )
    assert (loaded.mesh.materials, loaded.mesh.groups) == (RIG.mesh.materials, RIG.mesh.groups)
    for field in ("corners", "sizes", "uvs", "corner_uvs", "face_groups", "face_materials", "colours"):
        np.testing.assert_allclose(getattr(loaded.mesh, field), getattr(RIG.mesh, field), atol=1e-6)


def test_another_program_can_pose_by_the_documented_formula(path):
    tree = etree.parse(path)

    def numbers(query):
        return np.array(tree.xpath(f"string({query})").split(), float)

    fap = "//fap[@name='close_t_l_eyelid']"
    reach, value = f"//weight_map[@id={fap}/@map]", 300
    moved = np.outer(numbers(f"{reach}/weights"), value * numbers(f"{fap}/@step") * numbers(f"{fap}/@axis")).ravel()
    moved += value / 1024 * numbers(f"{reach}/slide") + (value / 1024) ** 2 * numbers(f"{reach}/arc")
    posed = numbers("//positions").reshape(-1, 3)
    posed[numbers(f"{reach}/vertices").astype(int)] += moved.reshape(-1, 3)
    np.testing.assert_allclose(posed, RIG.pose({19: value}), atol=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'format="1"', b'format="2"', "Upgrade"),
        (b"<corners>0 ", b"<corners>9999 ", "out of range"),
        (b"<uvs>", b"<extra/><uvs>", "output_scene.dtd"),
        (b"skin.jpg", b"lost.jpg", "lost.jpg' is missing"),
    ],
)
def test_a_fault_is_named(path, old, new, message):
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_output_xml(path)


def test_any_bytes_give_a_rig_or_an_input_error(path):
    @settings(derandomize=True, deadline=None, database=None)
    @given(damaged(path.read_bytes()))
    def check(data):
        path.write_bytes(data)
        with result_or_refusal():
            load_output_xml(path).pose(dict.fromkeys(FAPS, 100))

    check()


def test_a_note_that_looks_like_the_place_of_a_table_stays_text(path):
    write_output_xml(replace(RIG, notes=("<!--0-->",)), path)
    assert load_output_xml(path).notes == ("<!--0-->",) and not etree.parse(path).xpath("//comment()")
