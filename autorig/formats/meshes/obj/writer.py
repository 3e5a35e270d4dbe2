"""Write a mesh as Wavefront OBJ, with its material library and textures."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.formats.files.numbers import NEWLINE, SPACE
from autorig.formats.files.spelling import numbers_text, padded_rows_text
from autorig.formats.files.text import safe_names
from autorig.formats.meshes.images import texture_names
from autorig.formats.meshes.obj.mtl import format_material
from autorig.mesh.material import Texture
from autorig.mesh.record import Mesh

_ROWS_AT_ONCE = 20_000
_SLASH = ord("/")
_STAMP = b"# Written by autorig\n"


def write_obj(mesh: Mesh, path: Path, *, home: Path | None = None) -> Mesh:
    """Write `path`, an MTL file of the same stem, and the textures beside them. Another program's MTL file is spared.

    `home` is the folder that the files are meant for, if they are written elsewhere first.
    Returns the mesh under the names that were written: `text.safe_names` of its groups and materials, and for
    a texture another name if a different file already has its own.
    """
    home = home or path.parent
    materials = tuple(
        replace(material.with_maps(lambda image: _write_texture(image, path.parent, home)), name=name)
        for material, name in zip(mesh.materials, safe_names(each.name for each in mesh.materials), strict=True)
    )
    mesh = replace(mesh, groups=safe_names(mesh.groups), materials=materials)
    stem = "".join(letter if letter.isprintable() and letter != "\\" else "_" for letter in path.stem)
    candidates = (home / f"{stem}{f'_{number}' * (number > 1)}.mtl" for number in count(1))
    library = path.with_name(next(filter(_may_replace, candidates)).name)
    library.write_bytes(_STAMP + "\n".join(map(format_material, materials)).encode())
    with path.open("wb") as file:
        file.write(f"mtllib {library.name}\n".encode())
        file.writelines(_rows(b"v", mesh.vertices if mesh.colours is None else np.c_[mesh.vertices, mesh.colours]))
        file.writelines(_rows(b"vt", mesh.uvs))
        file.writelines(_faces(mesh))
    return mesh


def _may_replace(library: Path) -> bool:
    return not library.is_file() or library.read_bytes().startswith(_STAMP)


def _write_texture(texture: Texture, folder: Path, home: Path) -> Texture:
    def is_free(path: Path) -> bool:
        return not os.path.lexists(path) or (path.is_file() and path.read_bytes() == texture.data)

    name = next(name for name in texture_names(texture) if is_free(folder / name) and is_free(home / name))
    (folder / name).write_bytes(texture.data)
    return texture if name == texture.name else Texture(name, texture.data)


def _rows(keyword: bytes, table: Floats) -> Iterator[bytes]:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        yield _led_by(keyword, padded_rows_text(table[start : start + _ROWS_AT_ONCE], 6))


def _led_by(keyword: bytes, lines: bytes) -> bytes:
    return keyword + b" " + lines[:-1].replace(b"\n", b"\n" + keyword + b" ") + b"\n"


def _faces(mesh: Mesh) -> Iterator[bytes]:
    """Runs of faces of one group and one material. A face has UVs at all of its corners or at none."""
    if not len(mesh.sizes):
        return
    mapped = np.minimum.reduceat(mesh.corner_uvs, mesh.starts) >= 0
    pairs = np.stack([mesh.corners, np.where(np.repeat(mapped, mesh.sizes), mesh.corner_uvs, -1)], axis=1) + 1
    endings = np.full(pairs.shape, SPACE, np.uint8)
    endings[:, 0] = np.where(pairs[:, 1] > 0, _SLASH, SPACE)
    endings[mesh.starts + mesh.sizes - 1, mapped.astype(np.intp)] = NEWLINE
    new_group = np.diff(mesh.face_groups, prepend=-1) != 0
    new_material = new_group | (np.diff(mesh.face_materials, prepend=-1) != 0)
    cuts = np.flatnonzero(new_material | (np.arange(len(mesh.sizes)) % _ROWS_AT_ONCE == 0))
    for start, end in pairwise([*cuts, len(mesh.sizes)]):
        if new_group[start]:
            yield f"g {mesh.groups[mesh.face_groups[start]]}\n".encode()
        if new_material[start]:
            yield f"usemtl {mesh.materials[mesh.face_materials[start]].name}\n".encode()
        corners = slice(mesh.starts[start], mesh.starts[end - 1] + mesh.sizes[end - 1])
        written = np.flatnonzero(pairs[corners] > 0)
        yield _led_by(b"f", numbers_text(pairs[corners].take(written), endings[corners].take(written)))
