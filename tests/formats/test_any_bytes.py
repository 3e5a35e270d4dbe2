"""Whatever a file holds, a reader gives a sound result or a short InputError."""

import contextlib
import json
import os
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from autorig.errors import InputError
from autorig.formats.files.text import safe_name
from autorig.formats.landmarks import read_landmarks
from autorig.formats.meshes.reading import read_mesh
from autorig.mpeg4.points import POINTS
from tests.formats import sample_inputs as samples
from tests.formats import sample_scenes as scenes
from tests.formats.refusals import assert_short
from tests.formats.test_landmarks import FILES, IBUG, MESH, npy

pytestmark = pytest.mark.filterwarnings("error")
seeded = settings(
    max_examples=int(os.environ.get("AUTORIG_TEST_EXAMPLES", "60")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

_TREE, _BUFFER = samples.gltf_tree()
_POLYGONS = {"vertex": samples.PLY_VERTICES, "face": samples.PLY_FACES}
_STRIPS = {
    "vertex": samples.PLY_VERTICES,
    "face": (["list uchar int vertex_indices", "list uchar float texcoord"], [[[0, 1, 2], [0, 0, 1, 0, 1, 1]]]),
    "tristrips": (["list int int vertex_indices"], [[[0, 1, 3, 2, -1, 0, 3, 4]]]),
}
MESHES = {
    "head.obj": samples.OBJ,
    "head.mtl": samples.MTL + "d 0.5\nillum 4\nTf 1 1 1\nbump -bm 1 skin.png\n",
    "skin.png": samples.image(),
    "text.ply": samples.ply("ascii", _POLYGONS),
    "binary.ply": samples.ply("binary_little_endian", _POLYGONS),
    "strips.ply": samples.ply("ascii", _STRIPS, "comment TextureFile skin.png\n"),
    "text.stl": samples.STL,
    "binary.stl": bytes(80) + b"\1\0\0\0" + np.float32(samples.CORNERS[:4]).tobytes() + bytes(2),
    "head.off": samples.OFF,
    "head.glb": samples.glb(_TREE, _BUFFER),
    "head.gltf": json.dumps({**_TREE, "buffers": [{"uri": samples.data_uri(_BUFFER)}]}),
    "head.cy": samples.echo(np.full((4, 3), 50.0)),
    "text.fbx": scenes.ascii_fbx(scenes.fbx_records()),
    "binary.fbx": scenes.binary_fbx(scenes.fbx_records()),
    "new.wrl": scenes.VRML,
    "old.wrl": scenes.OLD_VRML,
    "head.dae": scenes.DAE,
    "head.zip": scenes.zipped({"head.obj": samples.OBJ, "head.mtl": samples.MTL}),
    "head.xyz": "x y z\n1 2 3 0 0 1\n4 5.5 6 0 1 0\n",
}
LANDMARKS = [*FILES.values(), npy(IBUG)]
WORDS = (
    b'-1 0 1 2 7 0.5 1e308 -1e29 nan 99999999999999999999 null true [] {} "" "a" [0] / // \\ # , ; . - \0 \xff'.split()
)


@st.composite
def spoiled(draw, content):
    """Any bytes, or the good file with a few words or bytes replaced, or cut short."""
    data = bytes(content.encode() if isinstance(content, str) else content)
    if draw(st.integers(0, 9)) == 9:
        return draw(st.binary(max_size=200))
    for _ in range(draw(st.integers(1, 3))):
        words = [found.span() for found in re.finditer(rb"[\w.-]+|\[[^][]*\]|\{[^{}]*\}", data)]
        if words and draw(st.booleans()):
            start, end = draw(st.sampled_from(words))
        else:
            start = draw(st.integers(0, len(data)))
            end = start + draw(st.sampled_from([0, 1, 1, 4, 20, len(data)]))
        data = data[:start] + draw(st.sampled_from([*WORDS, b"", b"\n", b" "]) | st.binary(max_size=4)) + data[end:]
    return data


@contextlib.contextmanager
def memory_capped():
    """A file of a few hundred bytes must not make a reader take 300 MB."""
    tracemalloc.start()
    try:
        yield
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 300e6


@pytest.mark.parametrize("name", MESHES)
@seeded
@given(data=st.data())
def test_mesh_readers(tmp_path, name, data):
    for companion in ("head.obj", "head.mtl", "skin.png"):
        samples.saved(tmp_path, companion, MESHES[companion])
    path = samples.saved(tmp_path, name, data.draw(spoiled(MESHES[name])))
    try:
        with memory_capped():
            mesh = read_mesh(tmp_path / "head.obj" if path.suffix in (".mtl", ".png") else path).mesh
    except InputError as error:
        assert_short(error, tmp_path)
        return
    assert np.isfinite(mesh.vertices[mesh.triangles]).all() and mesh.vertices.shape[1] == 3
    assert mesh.corners.min() >= 0 and mesh.sizes.min() >= 3
    assert mesh.sizes.sum() == len(mesh.corners) == len(mesh.corner_uvs)
    assert -1 <= mesh.corner_uvs.min() <= mesh.corner_uvs.max() < len(mesh.uvs) and np.isfinite(mesh.uvs).all()
    assert mesh.face_groups.max() < len(mesh.groups) and mesh.face_materials.max() < len(mesh.materials)
    for material in mesh.materials:
        assert material.name == safe_name(material.name) and 0 <= material.opacity <= 1
        assert material.texture is None or material.texture.pixels.ndim == 3


@pytest.mark.parametrize("share", range(6))
@seeded
@given(data=st.data())
def test_landmark_readers(tmp_path, share, data):
    content = data.draw(st.sampled_from(LANDMARKS[share::6]).flatmap(spoiled))
    try:
        points = read_landmarks(samples.saved(tmp_path, "points", content), MESH).points
    except InputError as error:
        assert_short(error, tmp_path)
        return
    assert set(points) <= set(POINTS)
    assert np.isfinite(list(points.values())).all()
