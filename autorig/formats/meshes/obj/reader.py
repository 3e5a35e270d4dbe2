"""Wavefront OBJ, read in bulk. Vertex order, unused vertices and polygons are kept.

Lines are sorted by keyword with numpy, and all lines of one keyword are parsed together, so files that
interleave them are as quick as any. Only lines that name something are read one by one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.numbers import (
    NEWLINE,
    SPACE,
    Rows,
    bulk_numbers,
    find_words,
    read_rows,
    refuse_words,
    without_comments,
)
from autorig.formats.files.text import plain_lines
from autorig.formats.meshes.arrays import check_corners, check_vertices, unit_colours
from autorig.formats.meshes.obj.mtl import stated_name, with_materials
from autorig.mesh.material import Material
from autorig.mesh.record import DEFAULT_MATERIAL, Mesh
from autorig.mesh.runs import run_starts

_BLOCK_BYTES = 1 << 22  # bounds the memory for temporary arrays
_JOINT = b"\v"  # stands for the line break in a continued line, so that lines can still be counted


@dataclass(frozen=True)
class _Block:
    """N whole lines of the file."""

    letters: Integers  # their bytes in lower case, followed by two blanks
    text: bytes
    starts: Integers  # (N,)
    lengths: Integers  # (N,) with the line feed
    lines: Integers  # (N,) their numbers in the file

    def take(self, keyword: bytes) -> tuple[bytes, Integers]:
        """The lines that start with this keyword, without it, and their numbers."""
        chosen = self.letters[self.starts + len(keyword)] <= SPACE
        for offset, letter in enumerate(keyword):
            chosen &= self.letters[self.starts + offset] == letter
        if not chosen.any():
            return b"", self.lines[:0]
        letters = self.letters[:-2][np.repeat(chosen, self.lengths)]
        starts = run_starts(self.lengths[chosen])
        letters[starts[:, None] + np.arange(len(keyword))] = SPACE
        return letters.tobytes(), self.lines[chosen]

    def statements(self) -> Iterator[tuple[int, bytes, str]]:
        """The number, the keyword and the rest of each line that names a group, an object or materials."""
        for index in np.flatnonzero(np.isin(self.letters[self.starts], list(b"goum"))):
            keyword, *rest = self.text[self.starts[index] : self.starts[index] + self.lengths[index]].split(None, 1)
            if keyword.lower() in (b"g", b"o", b"usemtl", b"mtllib"):
                yield int(self.lines[index]), keyword.lower(), b"".join(rest).decode().strip()


def read_obj(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """The mesh in `data`, with the materials that it names. What the user should know is added to `notes`."""
    limits.check_scene(path, triangles=data.count(b"\nf "), vertices=data.count(b"\nv "))
    text = _tidy(data)
    vertex_rows, uv_rows, face_parts = [], [], []
    statements: list[tuple[int, bytes, str]] = []
    triangles = 0
    for block in _blocks(text):
        vertex_rows.append(read_rows(path, *block.take(b"v")))
        uv_rows.append(read_rows(path, *block.take(b"vt")))
        face_parts.append(_read_faces(path, *block.take(b"f")))
        statements += block.statements()
        triangles += int(np.maximum(face_parts[-1][2] - 2, 0).sum())
        limits.check_triangles(path, triangles)
    points, texels = _joined(vertex_rows), _joined(uv_rows)
    corners, corner_uvs, sizes, lines = (np.concatenate(parts) for parts in zip(*face_parts, strict=True))
    del vertex_rows, uv_rows, face_parts
    vertices = _positions(path, points)
    if not len(corners):
        raise InputError(
            f"{path}: the file has {len(vertices):,} vertices but no faces. "
            "Export it with faces, or save a point cloud as PLY or XYZ."
        )
    corners = _from_zero(corners, sizes, lines, points.lines)
    check_corners(path, corners, sizes, len(vertices), lines)
    uvs = np.nan_to_num(texels.columns(0, 2, 0), nan=0, posinf=0, neginf=0)
    mapped = corner_uvs != 0
    corner_uvs = _from_zero(corner_uvs, sizes, lines, texels.lines)
    if (lost := mapped & ((corner_uvs < 0) | (corner_uvs >= len(uvs)))).any():
        line = np.repeat(lines, sizes)[lost.argmax()]
        notes.append(f"{path.name}, line {line}: a texture index is out of range, so such faces have no texture.")
        corner_uvs[lost] = -1
    groups, face_groups = _names_in_force(_group_changes(statements, lines), lines)
    used = [(line, stated_name(rest)) for line, keyword, rest in statements if keyword == b"usemtl"]
    materials, face_materials = _names_in_force(used, lines)
    libraries = [rest for _, keyword, rest in statements if keyword == b"mtllib"]
    mesh = Mesh(
        vertices=vertices,
        corners=corners,
        sizes=sizes,
        uvs=uvs,
        corner_uvs=corner_uvs,
        face_groups=face_groups,
        groups=groups,
        face_materials=face_materials,
        materials=tuple(Material(name=name) for name in materials),
        colours=_colours(points, text),
    )
    return with_materials(mesh, path, libraries, notes)


def _tidy(data: bytes) -> bytes:
    """Lines that start with their keyword and are not continued."""
    text = plain_lines(data).encode().lstrip(b" ")
    letters = np.frombuffer(text, np.uint8)
    if (letters.take(np.flatnonzero(letters[:-1] == NEWLINE) + 1) == SPACE).any():  # `in` takes five times as long
        text = re.sub(rb"\n +", b"\n", text)
    if b"\\" in text and re.search(rb"\\ *\n", text):
        text = re.sub(rb"(?m)^(#[^\n]*)\\ *$", rb"\1", text)  # a comment may end in a Windows folder
        text = re.sub(rb"\\ *\n", _JOINT, text) + b"\n"
    return text


def _blocks(text: bytes) -> Iterator[_Block]:
    start, line = 0, 1
    while start < len(text):
        end = text.find(b"\n", start + _BLOCK_BYTES) + 1 or len(text)
        piece = text[start:end]
        letters = np.frombuffer(piece.lower() + b"  ", np.uint8)
        ends = np.flatnonzero(letters == NEWLINE) + 1
        lengths = np.diff(ends, prepend=0)
        joints = np.flatnonzero(letters == ord(_JOINT))
        starts = ends - lengths
        yield _Block(letters, piece, starts, lengths, line + np.arange(len(ends)) + np.searchsorted(joints, starts))
        start, line = end, line + len(ends) + len(joints)


def _joined(parts: list[Rows]) -> Rows:
    return Rows(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.counts for part in parts]),
        np.concatenate([part.lines for part in parts]),
    )


def _positions(path: Path, points: Rows) -> Floats:
    if not len(points.counts):
        raise InputError(f"{path}: this is not a mesh: it has no vertices. Export the head as OBJ, PLY, STL or GLB.")
    if (short := points.counts < 3).any():
        raise InputError(f"{path}, line {points.lines[short.argmax()]}: a vertex needs x, y and z. Export it again.")
    vertices = points.columns(0, 3)
    check_vertices(path, vertices, points.lines)
    return vertices


def _read_faces(path: Path, text: bytes, lines: Integers) -> tuple[Integers, Integers, Integers, Integers]:
    """(C,) vertex and (C,) UV indices as written, with 0 for no UV; (F,) sizes; (F,) line numbers."""
    text = without_comments(text)
    filled = text.replace(b"//", b"/0/").replace(b"/ ", b"/0 ").replace(b"/\n", b"/0\n") if b"/" in text else text
    words, sizes = find_words(filled)
    slashes = np.flatnonzero(np.frombuffer(filled, np.uint8) == ord("/"))
    values = bulk_numbers(filled.replace(b"/", b" "), len(words) + len(slashes), np.int64)
    if values is None:
        refuse_words(path, text, lines, rb"[+-]?\d+(/([+-]?\d+)?){0,2}", "a face's corner")
    first = np.arange(len(words)) + np.searchsorted(slashes, words)
    mapped = np.diff(first, append=len(values)) > 1
    return values[first], np.where(mapped, values.take(first + 1, mode="clip"), 0), sizes, lines


def _from_zero(indices: Integers, sizes: Integers, face_lines: Integers, item_lines: Integers) -> Integers:
    """(C,) indices from 0. Negative ones count back from the last item above their face."""
    if indices.min() >= 0:
        return indices - 1
    above = np.repeat(np.searchsorted(item_lines, face_lines), sizes)
    return np.where(indices < 0, indices + above, indices - 1)


def _group_changes(statements: list[tuple[int, bytes, str]], face_lines: Integers) -> list[tuple[int, str]]:
    """Where the group changes, and to what. An object's name serves where no `g` line names its faces."""
    changes = []
    owner, grouped_at = "", -1
    for line, keyword, rest in statements:
        if keyword == b"g":
            changes.append((line, stated_name(rest or owner)))
            grouped_at = int(np.searchsorted(face_lines, line)) if rest else -1
        elif keyword == b"o":
            owner = rest
            if grouped_at != np.searchsorted(face_lines, line):
                changes.append((line, stated_name(rest)))
    return changes


def _names_in_force(changes: list[tuple[int, str]], face_lines: Integers) -> tuple[tuple[str, ...], Integers]:
    """The names that faces use, in order of first use, and (F,) the name of each face."""
    names = ["default", *(name for _, name in changes)]
    lengths = np.diff([0, *np.searchsorted(face_lines, [line for line, _ in changes]), len(face_lines)])
    used: dict[str, int] = {}
    runs = [used.setdefault(name, len(used)) if length else 0 for name, length in zip(names, lengths, strict=True)]
    return tuple(used), np.repeat(runs, lengths)


def _colours(points: Rows, text: bytes) -> Floats | None:
    """(V, 3) colours that follow the positions, or that ZBrush lists in `#MRGB` comments."""
    if (painted := points.counts >= 6).any():
        values = points.columns(3, 3, 0)
        if (values < -0.1).any():  # normals, which some scanners put there
            return None
        return np.where(painted[:, None], unit_colours(values), DEFAULT_MATERIAL.colour)
    digits = b"".join(re.findall(rb"\n#MRGB ([0-9a-fA-F]+)", text)) if b"#MRGB" in text else b""
    if len(digits) == 8 * len(points.counts):
        return np.frombuffer(bytes.fromhex(digits.decode()), np.uint8).reshape(-1, 4)[:, 1:] / 255
    return None
