"""Cylindrical range scans in Cyberware's Echo format, with their colour images.

A text header of `KEY=value` lines ends in `DATA=`. NLG columns of NLT big-endian 16-bit radii follow, each
from the bottom up. A radius shifted left by RSHIFT is in microns, and a negative one means no reading.
LTINCR is the step in height in microns, and LGINCR the step in angle in microradians.
"""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.meshes.images import TextureShelf, find_file
from autorig.mesh.material import Material, Texture
from autorig.mesh.record import Mesh

SIGNATURE = b"Cyberware Digitizer Data"
_COLOUR_ENDINGS = (".color", ".rgb", ".sgi", ".tif", ".tiff", ".png", ".jpg", ".bmp")


def read_cyberware(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """Quads in millimetres, with y along the scanner's axis. Samples with no reading leave holes."""
    end = re.search(rb"\nDATA=\r?\n", data[:4096])
    if end is None:
        raise InputError(f"{path}: the Cyberware header has no DATA= line. Copy the scan again.")
    header = dict(re.findall(r"(?m)^(\w+)=[ \t]*(\S*)", data[: end.start()].decode("latin-1")))
    if header.get("SPACE", "CYLINDRICAL") != "CYLINDRICAL":
        raise InputError(f"{path}: only cylindrical Cyberware scans are read. Convert this one to PLY.")

    def setting(key: str, least: int, most: int, default: int | None = None) -> int:
        value = header.get(key, str(default))
        if not re.fullmatch(r"[0-9]{1,9}", value) or not least <= int(value) <= most:
            raise InputError(f"{path}: the header needs {key}, from {least:,} to {most:,}. Copy the scan again.")
        return int(value)

    columns, rows = setting("NLG", 2, limits.IMAGE_SIDE), setting("NLT", 2, limits.IMAGE_SIDE)
    limits.check_triangles(path, 2 * columns * (rows - 1))
    if len(data) < end.end() + 2 * columns * rows:
        raise InputError(f"{path}: the range data is cut short. Copy the scan again.")
    samples = np.frombuffer(data, ">i2", columns * rows, end.end()).reshape(columns, rows)
    turn = setting("LGINCR", 1, 3_141_593, round(2e6 * np.pi / columns)) * 1e-6
    closed = abs(turn * columns - 2 * np.pi) < turn / 2
    seen = np.zeros((columns, rows), bool)
    seen[
        setting("LGMIN", 0, columns, 0) : setting("LGMAX", 0, columns, columns) + 1,
        setting("LTMIN", 0, rows, 0) : setting("LTMAX", 0, rows, rows) + 1,
    ] = True
    seen &= samples > 0
    column, row = np.nonzero(seen)
    radius, angle = samples[seen] * (2 ** setting("RSHIFT", 0, 16) / 1000), column * turn
    height = (row - rows // 2) * (setting("LTINCR", 1, 10**6) / 1000)
    vertices = np.stack([radius * np.sin(angle), height, -radius * np.cos(angle)], axis=1)

    # The grid has one more column than the scan: the first again, with its own UVs.
    indices = np.where(seen, np.cumsum(seen).reshape(seen.shape) - 1, -1)
    grid = np.r_[indices, indices[:1] if closed else np.full((1, rows), -1)].ravel()
    quads = (np.arange(columns)[:, None] * rows + np.arange(rows - 1)).reshape(-1, 1) + np.array([0, 1, rows + 1, rows])
    quads = quads[(grid[quads] >= 0).all(1)]
    if not len(quads):
        raise InputError(f"{path}: the scan has no faces: its range image is empty. Scan the head again.")
    if "THETA_RIGHTHAND" in header:
        vertices, quads = vertices * [-1, 1, 1], quads[:, ::-1]
    mesh = Mesh.from_faces(vertices, grid[quads])
    texture = _colour_image(path, notes)
    if texture is None:
        if "COLOR" in header:
            notes.append(f"{path.name}: no colour image was read. Put it beside the scan as {path.name}.color.")
        return mesh
    used, corner_uvs = np.unique(quads.ravel(), return_inverse=True)
    uvs = np.stack([(used % rows + 0.5) / rows, (used // rows + 0.5) / columns], axis=1)
    with Image.open(io.BytesIO(texture.data)) as image:
        if (image.width - image.height) * (rows - columns) < 0:  # turned upright, unlike the scanner's own
            uvs = uvs[:, ::-1]
    return replace(mesh, uvs=uvs, corner_uvs=corner_uvs, materials=(Material(name="scan", texture=texture),))


def _colour_image(path: Path, notes: list[str]) -> Texture | None:
    for name in (stem + ending for ending in _COLOUR_ENDINGS for stem in (path.name, path.stem)):
        if find_file(path.parent, name):
            return TextureShelf(notes).load(path, name)
    return None
