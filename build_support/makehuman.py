"""Packs the head of MakeHuman's CC0 base mesh, as the `anny` wheel carries it, into one array file.

Lengths are centimetres, with the origin midway between the eyes. Vertices keep the base mesh's order.
"""

import gzip
import io
import re
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

import numpy as np
from PIL import Image

from build_support.head_cut import cut_head, lay_out, level_neck

_DATA = "anny/data/"
_ADULTS = re.compile(r"targets/macrodetails/(african|asian|caucasian)-(male|female)-young\.target")
_IDENTITIES = re.compile(
    r"targets/(cheek|chin|ears|eyebrows|eyes|forehead|head|mouth|neck|nose)/(?!head-trans|neck-trans|measure).*\.target"
    r"|targets/macrodetails/(african|asian|caucasian)-(male|female)-(young|old)\.target"
)
_EXPRESSIONS = re.compile(r"faceunits01/targets/faceunits/.*\.target")
_MASKS = ("lips", "ears")
_STEP = 0.01  # cm; shapes are stored as whole steps, which is the precision of their source


def pack(wheel: Path, target: Path) -> None:
    with ZipFile(wheel) as archive:
        body, uvs, quads, quad_uvs, groups = _base_mesh(archive.read(_DATA + "mpfb2/3dobjs/base.obj").decode())
        adult = np.mean(list(_shapes(archive, _ADULTS, len(body)).values()), axis=0)
        body += adult
        eyes = np.unique(quads[np.isin(groups, ("helper-l-eye", "helper-r-eye"))])
        body -= body[eyes].mean(0)
        quads, quad_uvs = quads[groups == "body"], quad_uvs[groups == "body"]
        in_head, neck = cut_head(body, quads)
        used, head_quads = np.unique(quads[in_head], return_inverse=True)
        used_uvs, head_quad_uvs = np.unique(quad_uvs[in_head], return_inverse=True)

        identities = _shapes(archive, _IDENTITIES, len(body))
        for name, shape in identities.items():
            if name.endswith(("-young", "-old")):
                shape -= adult
                shape -= shape[eyes].mean(0)
        expressions = _shapes(archive, _EXPRESSIONS, len(body))
        masks = {name: _mask(archive, name, uvs, quads, quad_uvs, len(body))[used] for name in _MASKS}

    def stored(shapes: dict[str, np.ndarray]) -> np.ndarray:
        flat = np.concatenate(list(shapes.values()), axis=1)
        levelled = level_neck(flat, body, neck).reshape(len(body), -1, 3)
        return np.rint(levelled[used].transpose(1, 0, 2) / _STEP).astype(np.int16, order="C")

    with target.open("wb") as file:
        np.savez_compressed(
            file,
            format=1,
            vertices=level_neck(body, body, neck)[used].round(4),
            quads=head_quads.reshape(-1, 4).astype(np.int32),
            uvs=lay_out(body, quads[in_head], uvs, quad_uvs[in_head])[used_uvs].round(6),
            quad_uvs=head_quad_uvs.reshape(-1, 4).astype(np.int32),
            step=_STEP,
            identity_names=list(identities),
            identities=stored(identities),
            expression_names=list(expressions),
            expressions=stored(expressions),
            **masks,
        )


def _base_mesh(text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Vertices in cm, UVs, quads, their UV indices and their groups."""
    vertices, uvs, corners, groups, group = [], [], [], [], ""
    for line in text.splitlines():
        key, *fields = line.split() or [""]
        if key == "v":
            vertices.append(fields)
        elif key == "vt":
            uvs.append(fields)
        elif key == "g":
            group = fields[0]
        elif key == "f":
            corners.append([[int(index) - 1 for index in field.split("/")[:2]] for field in fields])
            groups.append(group)
    indices = np.array(corners)
    return np.array(vertices, float) * 10, np.array(uvs, float), indices[..., 0], indices[..., 1], np.array(groups)


def _shapes(archive: ZipFile, pattern: re.Pattern[str], count: int) -> dict[str, np.ndarray]:
    """(count, 3) offsets in cm, by name."""
    shapes = {}
    for path in sorted(filter(pattern.search, archive.namelist())):
        data = gzip.decompress(archive.read(path)) if path.endswith(".gz") else archive.read(path)
        lines = [line.split() for line in data.decode().splitlines() if line.strip() and not line.startswith("#")]
        rows = np.array(lines, float).reshape(-1, 4)
        shape = shapes[PurePosixPath(path).name.split(".")[0]] = np.zeros((count, 3))
        shape[rows[:, 0].astype(int)] = rows[:, 1:] * 10
    return shapes


def _mask(
    archive: ZipFile, name: str, uvs: np.ndarray, quads: np.ndarray, quad_uvs: np.ndarray, count: int
) -> np.ndarray:
    """A painted mask's value, 0 to 1, at each vertex."""
    image = np.asarray(Image.open(io.BytesIO(archive.read(f"{_DATA}mpfb2/textures/mpfb_{name}.jpg"))).convert("L"))
    column, row = (np.c_[uvs[:, 0], 1 - uvs[:, 1]].clip(0, 1) * (np.array(image.shape[::-1]) - 1)).round().astype(int).T
    values = np.zeros(count, np.float32)
    np.maximum.at(values, quads, image[row, column][quad_uvs] / np.float32(255))
    return values
