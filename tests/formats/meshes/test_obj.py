import hashlib
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import safe_name
from autorig.formats.meshes.obj import reader as obj_reader
from autorig.formats.meshes.obj.writer import write_obj
from autorig.formats.meshes.reading import read_mesh
from autorig.mesh.material import Material, Texture
from tests.formats.sample_inputs import CORNERS, MTL, OBJ, image, saved


def read(folder, obj=OBJ, mtl=MTL):
    saved(folder, "head.mtl", mtl)
    saved(folder, "skin.png", image())
    return read_mesh(saved(folder, "head.obj", obj))


def assert_same(mesh, other):
    for name in ("vertices", "corners", "sizes", "uvs", "corner_uvs", "face_groups", "face_materials"):
        np.testing.assert_allclose(getattr(mesh, name), getattr(other, name), atol=1e-6, err_msg=name)
    assert (mesh.groups, mesh.materials) == (other.groups, other.materials)


def test_order_polygons_and_materials_are_kept(tmp_path):
    text = OBJ + "v 9 9 9\ng left cheek\nusemtl other\nf 3 2 1\n"
    file = read(tmp_path, text, MTL + "newmtl other\nd 0.5\n")
    mesh = file.mesh
    assert mesh.vertices.tolist() == [*CORNERS.tolist(), [9, 9, 9]]
    assert mesh.corners.tolist() == [0, 1, 2, 3, 0, 3, 4, 2, 1, 0]
    assert mesh.corner_uvs.tolist() == [0, 1, 2, 3, 0, 3, 1, -1, -1, -1]
    assert (mesh.groups, mesh.face_groups.tolist()) == (("left cheek", "ear"), [0, 1, 0])
    assert mesh.face_materials.tolist() == [0, 0, 1]
    assert mesh.materials[0].texture == Texture("skin.png", image())
    assert mesh.materials[1].opacity == 0.5
    assert (file.notes, file.sha256) == ((), hashlib.sha256(text.encode()).hexdigest())


ODDITIES = {
    "crlf": OBJ.replace("\n", "\r\n"),
    "cr": OBJ.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + OBJ,
    "utf-16": OBJ.encode("utf-16"),
    "decimal commas": OBJ.replace(".5", ",5").replace(".25", ",25"),
    "tabs and indents": OBJ.replace(" ", "\t ").replace("\n", " \n  ").rstrip(),
    "continued": OBJ.replace("2/2 ", "2/2 \\\r\n  ").replace("v 1.5 ", "v 1.5\\\n"),
    "comments": "# from C:\\scans\\\n" + OBJ.replace("4/4\n", "4/4 # a quad\n").replace("g ear", "g ear # left"),
    "normals": OBJ.replace("f 1/1 2/2 3/3 4/4", "vn 0 0 1\ns off\nl 1 2\nf 1/1/1 2/2/1 3/3/1 4/4/1"),
    "negative": OBJ.replace("f 1/1 4/4 5/2", "f -5/-4 -2/-1 -1/-3"),
    "objects": OBJ.replace("g ", "o "),
    "objects round groups": OBJ.replace("g ", "o thing\ng "),
    "a fourth coordinate": OBJ.replace("v 0.0 0.0 0.0", "v 0 0 0 1").replace("vt 0 1", "vt 0 1 0"),
    "library in another case": OBJ.replace("head.mtl", ".\\HEAD.MTL"),
    "library renamed": OBJ.replace("head.mtl", "before.mtl"),
}


@pytest.mark.parametrize("name", ODDITIES)
def test_an_odd_file_reads_like_its_clean_twin(tmp_path, name):
    assert_same(read(tmp_path, ODDITIES[name]).mesh, read(tmp_path).mesh)


def test_negative_indices_count_from_where_they_stand_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(obj_reader, "_BLOCK_BYTES", 10)
    mesh = read(tmp_path, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3//1 -2//1 -1//1\n" * 2).mesh
    assert mesh.corners.tolist() == list(range(6))
    assert (mesh.corner_uvs == -1).all()


@pytest.mark.parametrize("colour, extra", [(" 1 0.2 0", ""), (" 255 51 0", ""), ("", "#MRGB " + "ffff3300" * 3)])
def test_vertex_colours(tmp_path, colour, extra):
    mesh = read(tmp_path, f"v 0 0 0{colour}\nv 1 0 0{colour}\nv 0 1 0{colour}\nf 1 2 3\n{extra}").mesh
    np.testing.assert_allclose(mesh.colours, [[1, 0.2, 0]] * 3)


@pytest.mark.parametrize(
    "line, place",
    [
        ("map_Kd -s 1 1 1 -o 0 0 -clamp on 2 my skin.png", "2 my skin.png"),
        ("map_Kd maps\\얼굴 사진.PNG", "Maps/얼굴 사진.png"),
        ('map_Kd "C:\\Users\\ana\\face.png"', "textures/face.png"),
        ("map_Kd 얼굴.png".encode("cp949"), "얼굴.png"),
        ("map_Kd 脸部.png".encode("gbk"), "脸部.png"),
        ("map_Kd テクスチャ_1.png".encode("shift_jis"), "textures/テクスチャ_1.png"),
        ("map_Kd C:\\scans\\顔の表.png".encode("shift_jis"), "顔の表.png"),
        ("map_Kd tête.png".encode("cp1252"), "tête.png"),
        ("map_Kd Größe.png".encode("cp1252"), "Größe.png"),
        ("map_Kd maps2/лицо.png".encode("cp1251"), "maps2/лицо.png"),
        ("Kd_map face.png", "face.png"),
    ],
)
def test_textures_are_found(tmp_path, line, place):
    folder = tmp_path / "머리 스캔"
    saved(folder, place, data := image(colour=(1, 2, 3)))
    file = read(folder, mtl=b"newmtl skin\n" + (line if isinstance(line, bytes) else line.encode()))
    assert (file.mesh.materials[0].texture.data, file.notes) == (data, ())


@pytest.mark.parametrize(
    "name, other, encoding, found",
    [
        ("脸部", "头发", "gbk", False),
        ("脸部", "脸部_normal", "gbk", True),
        ("얼굴", "머리", "cp949", True),
        ("tête", "tâte", "cp1252", True),
    ],
)
def test_a_garbled_name_that_fits_several_files_gives_a_note(tmp_path, name, other, encoding, found):
    saved(tmp_path, f"{name}.png", data := image(colour=(1, 2, 3)))
    saved(tmp_path, f"{other}.png", image())
    file = read(tmp_path, mtl=f"newmtl skin\nmap_Kd {name}.png".encode(encoding))
    if found:
        assert (file.mesh.materials[0].texture.data, file.notes) == (data, ())
    else:
        assert file.mesh.materials[0].texture is None
        assert all(word in file.notes[0] for word in (name, other, "encoding"))


def test_a_material_is_found_though_its_library_is_read_in_another_code_page(tmp_path):
    mtl = "# tête\nnewmtl Größe\nd 0.5\nnewmtl other\n".encode("cp1252")
    file = read(tmp_path, OBJ.replace("usemtl skin", "usemtl Größe").encode("cp1252"), mtl=mtl)
    assert file.mesh.materials[0].opacity == 0.5


@pytest.mark.parametrize("content", [None, b"a secret", image("JPEG")[:-40], b""])
def test_what_is_no_image_is_not_brought_in(tmp_path, content):
    if content is not None:
        saved(tmp_path, "other.jpg", content)
    file = read(tmp_path, mtl=MTL.replace("skin.png", "other.jpg"))
    assert file.mesh.materials[0].texture is None
    assert "other.jpg" in file.notes[0]


def test_a_missing_library_is_a_note(tmp_path):
    file = read_mesh(saved(tmp_path, "head.obj", OBJ))
    assert file.mesh.materials == (Material(name="skin"),)
    assert "head.mtl" in file.notes[0]


def test_other_images_become_png_under_names_of_their_own(tmp_path):
    saved(tmp_path, "skin.tga", image("TGA", (128, 128, 255)))
    material = read(tmp_path, mtl=MTL + "map_Bump -bm 1 skin.tga\n").mesh.materials[0]
    assert (material.texture.name, material.normal_map.name) == ("skin.png", "skin_2.png")
    assert material.normal_map.pixels[0, 0].tolist() == [128, 128, 255]


def test_an_opacity_map_becomes_alpha_and_heights_are_no_normals(tmp_path):
    saved(tmp_path, "grey.png", image(colour=(77, 77, 77), size=(8, 8)))
    material = read(tmp_path, mtl=MTL + "map_d grey.png\nbump grey.png\n").mesh.materials[0]
    assert material.texture.pixels[0, 0].tolist() == [200, 100, 50, 77]
    assert material.normal_map is None


@pytest.mark.parametrize(
    "lines, opacity",
    [
        ("Tr 1.0", 1),
        ("Tr 0.25", 0.75),
        ("d 0,5\nTr 0", 0.5),
        ("illum 4\nTf 1 1 1", 1),
        ("illum 4\nTf 0 0 0", 0),
        ("illum 4\nKd 0 0 0\nTf 0 0 0", 0.35),
        ("illum 2\nTf 0 0 0", 1),
    ],
)
def test_opacity_as_exporters_mean_it(tmp_path, lines, opacity):
    mesh = read(tmp_path, OBJ + "usemtl shell\nf 1 2 3\n", f"{MTL}newmtl shell\n{lines}\n").mesh
    assert mesh.materials[1].opacity == opacity


@pytest.mark.parametrize(
    "text, message",
    [
        (OBJ.replace("v 1.5 0.0", "v nan 0.0"), "line 3: .*NaN"),
        (OBJ.replace("v 1.5 0.0", "v 1.#QNAN 0.0"), "line 3"),
        (OBJ.replace("v 1.5 0.0", "v one 0.0"), "line 3: 'one' is not a number"),
        (OBJ + "f 1 2 \\\n3\nf 1 2 6\n", "line 18: .*out of range"),
        (OBJ + "f 0 1 2\n", "line 16: .*out of range"),
        (OBJ + "f 1 2 x\n", "line 16: 'x'"),
        ("v 0 0 0\nv 1 0 0\n", "no faces"),
        ("Dear reader\n", "not a mesh"),
        (image(), "an image"),
        ("", "empty"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"head\.obj.*{message}"):
        read(tmp_path, text)


def test_no_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_mesh(tmp_path / "none.obj")
    with pytest.raises(InputError, match="a folder"):
        read_mesh(tmp_path)


def test_limits(tmp_path, monkeypatch):
    small = image()
    header = b"IHDR" + struct.pack(">II", 16_385, 2) + small[24:29]
    saved(tmp_path, "wide.png", small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    with pytest.raises(InputError, match="16,384 pixels"):
        read(tmp_path, mtl=MTL.replace("skin.png", "wide.png"))
    monkeypatch.setattr(limits, "TRIANGLES", 2)
    with pytest.raises(InputError, match=r"limit of 2 (triangles|vertices)"):
        read(tmp_path)
    with (tmp_path / "head.obj").open("wb") as file:
        file.truncate(limits.MESH_BYTES + 1)
    with pytest.raises(InputError, match="2 GB"):
        read_mesh(tmp_path / "head.obj")


def test_round_trip(tmp_path):
    saved(tmp_path, "normals.jpg", image("JPEG", (128, 128, 255)))
    text, mtl = OBJ + "g left cheek\nusemtl 눈 2\nf 3 2 1\nv 7 7 7\n", MTL + "norm normals.jpg\nnewmtl 눈 2\nd 0\n"
    mesh = replace(read(tmp_path, text, mtl).mesh, colours=np.linspace(0, 1, 18).reshape(6, 3))
    (tmp_path / "out").mkdir()
    write_obj(mesh, path := tmp_path / "out" / "my head.obj")
    assert_same(read_mesh(path).mesh, mesh)
    np.testing.assert_allclose(read_mesh(path).mesh.colours, mesh.colours, atol=1e-6)
    assert path.read_bytes().count(b"\ng ") == 3


def test_names_cannot_add_lines_or_leave_the_folder(tmp_path):
    material = Material(name="a\nmap_Kd x.png\\", texture=Texture("../../up\n.png", image()))
    mesh = replace(read(tmp_path).mesh, groups=("a\nv 1 2 3", "a\u2028v 1 2 3"), materials=(material,))
    (tmp_path / "out").mkdir()
    written = write_obj(mesh, tmp_path / "out" / "new.obj")
    assert written.groups == ("a v 1 2 3", "a v 1 2 3_2")
    assert safe_name(written.materials[0].name) == written.materials[0].name
    assert (tmp_path / "out" / written.materials[0].texture.name).parent == tmp_path / "out"
    assert_same(read_mesh(tmp_path / "out" / "new.obj").mesh, written)


def test_a_different_texture_of_the_same_name_is_spared(tmp_path):
    mesh = read(tmp_path).mesh
    other = saved(tmp_path, "out/skin.png", b"the user's own")
    for _ in range(2):
        write_obj(mesh, tmp_path / "out" / "new.obj")
    assert other.read_bytes() == b"the user's own"
    assert sorted(path.name for path in other.parent.iterdir()) == ["new.mtl", "new.obj", "skin.png", "skin_2.png"]
    assert read_mesh(tmp_path / "out" / "new.obj").mesh.materials[0].texture.data == image()


def test_a_maps_scale_and_offset_move_the_uvs(tmp_path):
    saved(tmp_path, "skin.png", image())
    saved(tmp_path, "head.mtl", MTL)
    plain = read_mesh(saved(tmp_path, "head.obj", OBJ)).mesh
    saved(tmp_path, "head.mtl", MTL.replace("map_Kd", "map_Kd -s 2 3 1 -o 0.5"))
    moved = read_mesh(tmp_path / "head.obj").mesh
    mapped = plain.corner_uvs >= 0
    np.testing.assert_allclose(
        moved.uvs[moved.corner_uvs[mapped]], plain.uvs[plain.corner_uvs[mapped]] * (2, 3) + (0.5, 0)
    )


@pytest.mark.parametrize("written", ["tile.<UDIM>.png", "tile.1001.png"])
def test_udim_tiles_colour_the_faces_that_lie_in_them(tmp_path, written):
    colours = {1001: (255, 0, 0), 1012: (0, 0, 255)}
    for number, colour in colours.items():
        saved(tmp_path, f"tile.{number}.png", image(colour=colour))
    saved(tmp_path, "head.mtl", f"newmtl skin\nmap_Kd {written}\n")
    text = "mtllib head.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0.5 0.5\nvt 1.5 1.5\nf 1/1 2/1 3/1\nf 1/2 3/2 2/2\n"
    file = read_mesh(saved(tmp_path, "head.obj", text))
    shown = [tuple(file.mesh.materials[index].texture.pixels[0, 0]) for index in file.mesh.face_materials]
    assert shown == list(colours.values()) and file.notes == ()


def test_an_empty_mtllib_line_gives_no_note(tmp_path):
    assert read_mesh(saved(tmp_path, "head.obj", "mtllib \nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")).notes == ()
