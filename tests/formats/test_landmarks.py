import io
import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.landmarks import checked_landmarks, landmarks_beside, read_landmarks
from autorig.mpeg4.points import FIVE_CLICKS, POINTS
from tests.formats.sample_inputs import face_mesh, ibug_points, on_face, saved

MESH = face_mesh()
IBUG = ibug_points()
FIVE = (IBUG[[45, 36, 30, 54, 48]] + 0.01).round(2)
NAMES = [POINTS[point].name for point in FIVE_CLICKS]
NAMED = dict(zip(NAMES, FIVE.tolist(), strict=True))
ANATOMICAL = ["exocanthion_L", "Right Exocanthion", "PRN", "cheilion, left", "chR"]


def rows(layout, names=NAMES, points=FIVE):
    return "".join(
        layout.format(i=index, n=name, x=x, y=y, z=z) + "\n"
        for index, (name, (x, y, z)) in enumerate(zip(names, points, strict=True))
    )


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def slicer(points, **fields):
    placed = [{"label": name, "position": row} for name, row in zip(ANATOMICAL, points.tolist(), strict=True)]
    unplaced = {"label": "gnathion", "position": [0, 0, 0], "positionStatus": "undefined"}
    curve = {"type": "Curve", "controlPoints": placed}
    return json.dumps({"markups": [curve, {"type": "Fiducial", "controlPoints": [*placed, unplaced], **fields}]})


def read(folder, content, mesh=MESH):
    return read_landmarks(saved(folder, "points.txt", content), mesh)


FCSV = (
    "# Markups fiducial file version = 5.6\n# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
)
FILES = {
    "own": json.dumps({"format": 1, **NAMED, "chin": None}),
    "own by id": json.dumps(dict(zip(FIVE_CLICKS, FIVE.tolist(), strict=True))).encode("utf-16"),
    "own, edited": "// clicks\n" + json.dumps(NAMED)[:-1] + ", /* no chin */\n}",
    "objects": json.dumps([{"name": name, "X": x, "Y": y, "Z": z} for name, (x, y, z) in NAMED.items()]),
    "wrap in 3D": json.dumps({f"Point0{i}": dict(zip("xyz", row, strict=True)) for i, row in enumerate(FIVE)}),
    "triples": json.dumps(FIVE.tolist()),
    "meshlab": "<!DOCTYPE PickedPoints>\n<PickedPoints>\n"
    + rows('<point z="{z}" name="{n}" x="{x}" y="{y}"/>', ANATOMICAL)
    + '<point x="0" y="0" z="0" active="0" name="chin"/></PickedPoints>',
    "fcsv": FCSV + rows('{i},{x},{y},{z},0,0,0,1,1,1,0,"{n}",,\r,2,0', ANATOMICAL) + "5,0,0,0,0,0,0,1,1,1,0,gn,,,0,0\n",
    "fcsv in RAS": FCSV + rows('{i},{x},{y},{z},0,0,0,1,1,1,0,"{n}",,', ANATOMICAL, FIVE * [-1, -1, 1]),
    "markups": slicer(FIVE),
    "markups in RAS and microns": slicer(FIVE * [-1000, -1000, 1000], coordinateUnits=["um", "UCUM", "micrometer"]),
    "cloudcompare labels": rows("Point #{i},{x},{y},{z}"),
    "cloudcompare indices": rows("4{i}11{i},{x},{y},{z}"),
    "label with commas": rows("{n},{x},{y},{z}", ANATOMICAL),
    "spaces": rows(" {x}  {y} {z} "),
    "homogeneous": rows("{x} {y} {z} 1"),
    "names with spaces": "5\n" + rows("{n} {x} {y} {z}").replace("_", " ") + "chin nan nan nan\n",
    "ids": rows("{n}\t{x}\t{y}\t{z}", FIVE_CLICKS),
    "spreadsheet": "\ufeffsep=;\r\nClicks of 3 May;;;\r\n\r\nZ (mm);Name;X (mm);Y (mm)\r\n"
    + rows("{z};{n};{x};{y}").upper().replace(".", ",")
    + ";chin;;\n;;;\n",
    "quoted decimal commas": "name,x,y,z\n" + rows('{n},"{x}","{y}","{z}"').replace(".", ","),
    "pandas": ",x,y,z\n" + rows("{i},{x},{y},{z}"),
    "pandas without names": ",0,1,2\n" + rows("{i},{x},{y},{z}"),
    "comment as header": "# name x y z\n" + rows("{n} {x} {y} {z}"),
    "npy": npy(FIVE[None]),
    "npy by column": npy(np.asfortranarray(FIVE)),
    "menpo 1": json.dumps(
        {"version": 1, "groups": [{"label": name, "landmarks": [{"point": row}]} for name, row in NAMED.items()]}
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_points(tmp_path, name):
    points = read(tmp_path, FILES[name]).points
    assert set(points) == set(FIVE_CLICKS)
    np.testing.assert_allclose([points[point] for point in FIVE_CLICKS], FIVE)


@pytest.mark.parametrize(
    "row, x, noted",
    [
        ("1,234\t2.5\t3", 1234, False),
        ("1,234\t2,5\t3", 1.234, False),
        ("1,234;2;3", 1.234, False),
        ("1,234\t2\t3", 1.234, True),
    ],
)
def test_a_comma_that_may_mark_thousands_is_told_by_the_other_numbers_or_noted(tmp_path, row, x, noted):
    file = read(tmp_path, f"nose_tip{row[5]}{row}\n")
    assert file.points["9.3"][0] == x
    assert any("thousands" in note for note in file.notes) == noted


def test_wrap_gives_the_remainder_to_the_last_corner_of_a_fan(tmp_path):
    first, _, third, fourth = MESH.vertices[MESH.corners[400:404]]
    points = read(tmp_path, '{"nose_tip": [201, 0.25, 0.5], "chin": [201, 1.0, 0.0]}').points
    np.testing.assert_allclose([points["9.3"], points["2.1"]], [first / 4 + third / 2 + fourth / 4, first])


def test_a_midline_point_in_metres_is_not_on_a_triangle(tmp_path):
    points = read(tmp_path, '{"nose_tip": [0, 0, 0.104]}', MESH.moved(MESH.vertices / 1000)).points
    assert points == {"9.3": (0, 0, 0.104)}


def test_vertex_and_weight_pairs(tmp_path):
    nearest = [np.linalg.norm(MESH.vertices - point, axis=1).argmin() for point in FIVE]
    points = read(tmp_path, "".join(f"{index} 0.7 {index + 1} 0.3 0 0\n" for index in nearest)).points
    np.testing.assert_allclose(points["9.3"], [0.7, 0.3] @ MESH.vertices[nearest[2] :][:2])


@pytest.mark.parametrize("half_width, eyes", [(46, ("3.7", "3.12")), (31, ("3.5", "3.6")), (17, ("3.11", "3.8"))])
def test_five_unnamed_points_in_any_order_pose_and_unit(tmp_path, half_width, eyes):
    random = np.random.default_rng(1)
    five = on_face(np.array([half_width, -half_width, 0, 26, -26]), np.array([36, 36, 0, -34, -34]))
    for scale in (1, 0.001, 25):
        turn = Rotation.from_rotvec(random.normal(size=3)).as_matrix() * scale
        placed = five @ turn + 7
        points = read(tmp_path, npy(random.permutation(placed)), MESH.moved(MESH.vertices @ turn + 7)).points
        np.testing.assert_allclose([points[point] for point in (*eyes, "9.3", "8.3", "8.4")], placed)


def assert_ibug(points):
    np.testing.assert_allclose([points[point] for point in FIVE_CLICKS], IBUG[[45, 36, 30, 54, 48]], atol=1e-9)
    np.testing.assert_allclose(points["3.1"], IBUG[43:45].mean(0))


def test_ibug_68_and_51(tmp_path):
    whole, inner = read(tmp_path, npy(IBUG)).points, read(tmp_path, npy(IBUG[17:])).points
    assert_ibug(whole)
    assert whole == {**inner, "2.1": tuple(IBUG[8])}
    assert not {"2.13", "9.1", "10.9"} & set(whole)


def test_ibug_numbered_in_a_mirror(tmp_path):
    file = read(tmp_path, npy(IBUG * [-1, 1, 1]))
    assert_ibug(file.points)
    assert "mirror" in file.notes[0]


def test_ibug_sorted_as_text_with_missing_points(tmp_path):
    lines = sorted(rows("{i},{x},{y},{z}", range(68), IBUG).splitlines())
    points = read(tmp_path, "\n".join("19,,," if line.startswith("19,") else line for line in lines)).points
    assert_ibug(points)
    assert "4.4" not in points


def test_touching_lips_give_one_point(tmp_path):
    closed = IBUG.copy()
    closed[[67, 66, 65]] = closed[[61, 62, 63]]
    assert {"2.2", "2.3", "2.8"} & set(read(tmp_path, npy(closed)).points) == {"2.2"}


@pytest.mark.parametrize("version", [2, 3])
def test_menpo_labels_give_the_order(tmp_path, version):
    parts = {"chin": (0, 17), "leye": (42, 48), "reye": (36, 42), "leyebrow": (17, 22), "nose": (27, 36)}
    parts |= {"reyebrow": (22, 27), "mouth": (48, 68)}
    points, labels = [], []
    for label, (start, end) in parts.items():
        labels.append({"label": label, "mask": list(range(len(points), len(points) + end - start))})
        points += IBUG[start:end].tolist()
    points[2] = [None] * 3
    group = {"labels": labels, "landmarks": {"points": points}}
    tree = {"version": version, **(group if version == 2 else {"groups": {"LJSON": group}})}
    assert_ibug(read(tmp_path, json.dumps(tree)).points)


def test_other_tools_may_have_points_that_we_do_not_use(tmp_path):
    file = read(tmp_path, rows("{n},{x},{y},{z}") + "nasion,0,36,80\nmenton,0,-70,70\ngnathion,0,-68,74\n")
    assert file.points["2.1"] == (0, -70, 70)
    assert "nasion" in file.notes[0]


@pytest.mark.parametrize(
    "content, message",
    [
        ('{"nose_tip": [1, 2, 3], "nose_tip": [1, 2, 4]}', "given twice"),
        ('{"nose_tip": [1, 2, 3], "9.3": [1, 2, 4]}', "both point 9.3"),
        ('{"nose_tip": [1, NaN, 3]}', "NaN"),
        ('{"nose_tip": [1, 2, 3, 4]}', "not three numbers"),
        ('{"nose_tip": [1, true, 3]}', "not a number"),
        ('{"nose_tipp": [1, 2, 3]}', "Did you mean nose_tip"),
        ('{"cheilion": [1, 2, 3]}', "has no side"),
        ('{"format": 2}', "Update autorig"),
        ('{\n"nose_tip": [1 2, 3]}', "line 2: not valid JSON"),
        ('{"nose_tip": [900000, 0.5, 0.25]}', "triangle 900000"),
        ("{}", "no landmark"),
        ("nose_tip,1,2,3\nchin,1,two,3\n", "line 2: 'two' is not a number"),
        ("name,x,y,z\nnose_tip,1,5,2,5,3,5\n", "line 2: .*more cells"),
        ("1,5,2,5,3,5\n", "Add a header"),
        ("version: 1\nn_points: 2\n{\n1.5 2\n3 4.5\n}\n", "2D image points"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a/>', "entities"),
        (npy(IBUG[:, :2]), "2D image points"),
        (npy(np.array([{}], object)), "nothing is unpickled"),
        (npy(IBUG[:7]), "7 points have no known names"),
        (npy(IBUG[:5]), "not clearly"),
        (npy(np.roll(IBUG, 5, axis=0)), "not in the iBUG order"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"points\.txt.*{message}"):
        read(tmp_path, content)


def test_the_size_limit(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.TEXT_BYTES + 1)
    with pytest.raises(InputError, match="50 MB"):
        read_landmarks(tmp_path / "big.csv", MESH)


def test_a_mapping():
    given = {"Nose Tip": np.float32([1, 2, 3]), "2.10": (4, 5, 6), "chin": None}
    assert checked_landmarks(given) == {"9.3": (1, 2, 3), "2.10": (4, 5, 6)}
    for wrong in ({2.1: (1, 2, 3)}, {"chin": "123"}, {"chin": (1, 2, np.inf)}, {"chn": (1, 2, 3)}, [(1, 2, 3)]):
        with pytest.raises(InputError):
            checked_landmarks(wrong)


def test_the_file_beside_a_head(tmp_path):
    head = saved(tmp_path, "a [1].obj", "v")
    for name in ("a [1]b.landmarks.json", "a [1].landmarks.json.bak", "a [1].csv"):
        saved(tmp_path, name, "x")
    assert landmarks_beside(head) is None
    for name in ("a [1].ljson", "a [1]_picked_points.pp", "A [1].Landmarks.CSV", "a [1].landmarks.json"):
        assert saved(tmp_path, name, "x") == landmarks_beside(head)
