"""VRML 97 in the narrow dialect that Xface loads.

Its loader splits at blanks. It wants a comma after every point and index but the last, one UV for a vertex,
at most 65,536 vertices in a face set, and BMP or TGA textures whose names have no blanks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats, Integers
from autorig.formats.exports.bones import turn_of
from autorig.formats.files.identifiers import Identifiers
from autorig.mesh.material import Material, Texture
from autorig.mesh.similarity import scale_of

_HEADER = "#VRML V2.0 utf8\n# Written by autorig"
_TEXTURE_SIDE = 4096


@dataclass(frozen=True, kw_only=True, eq=False)
class FaceSet:
    name: str  # an identifier
    material: Material
    points: Floats  # (N, 3); the last ones may be on no triangle
    triangles: Integers  # (T, 3)
    uvs: Floats | None  # (at most N, 2)
    colours: Floats | None  # (at most N, 3)


def is_anothers(path: Path) -> bool:
    """Whether there is a file here that we did not write."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HEADER)) != _HEADER.encode()


def write_vrml(face_sets: Sequence[FaceSet], frame: Floats, path: Path) -> None:
    """Write the shapes under a (4, 4) similarity, and beside them textures whose names start as the file's does."""
    names = Identifiers()

    @cache
    def stored(texture: Texture) -> str:
        name = f"{path.stem}.{names.new(Path(texture.name).stem)}.bmp"
        image = Image.fromarray(texture.pixels[..., :3])
        width, height = (min(-(-side // 4) * 4, _TEXTURE_SIDE) for side in image.size)  # rows then need no padding
        image.resize((width, height)).save(path.with_name(name))
        return name

    turn = Rotation.from_matrix(turn_of(frame)).as_rotvec()
    angle = float(np.linalg.norm(turn))
    lines = [
        _HEADER,
        "Transform {",
        f"translation {_numbers(*frame[:3, 3])}",
        f"rotation {_numbers(*(turn / angle if angle else (0, 0, 1)), angle)}",
        f"scale {_numbers(*[scale_of(frame)] * 3)}",
        "children [",
    ]
    for each in face_sets:
        material, count = each.material, len(each.points)
        texture = None if each.uvs is None else material.texture
        colour = _numbers(*np.clip((1, 1, 1) if texture else material.colour, 0, 1))
        indices = _rows("%d, %d, %d, -1", each.triangles)
        lines += [
            "Shape {",
            "appearance Appearance {",
            f"material Material {{ diffuseColor {colour} transparency {np.clip(1 - material.opacity, 0, 1):.3g} }}",
            *([f'texture ImageTexture {{ url "{stored(texture)}" }}'] if texture else []),
            "}",
            f"geometry DEF {each.name} IndexedFaceSet {{",
            "creaseAngle 3.14",
            f"coord Coordinate {{ point {_rows('%.4f %.4f %.4f', each.points)} }}",
            f"coordIndex {indices}",
        ]
        if texture and each.uvs is not None:
            uvs = _rows("%.5f %.5f", np.resize(each.uvs, (count, 2)))
            lines += [f"texCoord TextureCoordinate {{ point {uvs} }}", f"texCoordIndex {indices}"]
        elif each.colours is not None:
            lines.append(f"color Color {{ color {_rows('%.3f %.3f %.3f', np.resize(each.colours, (count, 3)))} }}")
        lines += ["}", "}"]
    path.write_bytes("\n".join([*lines, "]", "}", ""]).encode())


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.9g}" for value in values)


def _rows(pattern: str, values: Floats | Integers) -> str:
    return "[\n" + ",\n".join([pattern] * len(values)) % tuple(values.ravel().tolist()) + " ]"
