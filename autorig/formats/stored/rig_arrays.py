"""rig.npz: a rig's large arrays, exactly, in NumPy's format. Nothing in it is pickled.

Arrays are named `mesh.FIELD`, `fap.NUMBER.FIELD`, `shape.NAME.FIELD`, `muscles.FIELD`, `jaw`, `template_shape`
and `character`, which holds the bytes of an input that has a skeleton.
A reader passes over names that it does not know, so a later release can add others.
"""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autorig.errors import InputError
from autorig.formats.files.documents import check_format
from autorig.formats.stored.rig_checks import fault_of
from autorig.mesh.material import Material
from autorig.mesh.record import Mesh
from autorig.rig.muscles.record import Muscles
from autorig.rig.posing import FapMap, Shape
from autorig.rig.record import Rig
from autorig.rig.rules import Rule

FORMAT = 1
Arrays = Mapping[str, NDArray[Any]]

_FORMAT_NAME = "autorig_format"
_MESH_FIELDS = ("vertices", "corners", "sizes", "uvs", "corner_uvs", "face_groups", "face_materials", "colours")
_MUSCLES = "muscles."
_MAP_FIELDS = ("vertices", "weights", "slide", "arc")


def map_owners(maps: Mapping[int, FapMap]) -> dict[int, int]:
    """For each FAP, the lowest-numbered FAP that has the very same map, which is stored only once."""
    first: dict[int, int] = {}
    return {number: first.setdefault(id(maps[number]), number) for number in sorted(maps)}


def write_arrays(rig: Rig, path: Path) -> None:
    owners = map_owners(rig.maps)
    arrays: dict[str, Any] = {
        _FORMAT_NAME: np.array(FORMAT),
        "jaw": rig.jaw,
        "template_shape": rig.template_shape,
        "character": rig.character and np.frombuffer(rig.character.data, np.uint8),
        "fap.owners": np.array(list(owners.items())),
        **{f"mesh.{field}": getattr(rig.mesh, field) for field in _MESH_FIELDS},
    }
    for number in dict.fromkeys(owners.values()):
        arrays |= {f"fap.{number}.{field}": getattr(rig.maps[number], field) for field in _MAP_FIELDS}
    for name, shape in rig.shapes.items():
        arrays |= {f"shape.{name}.vertices": shape.vertices, f"shape.{name}.offsets": shape.offsets}
    if rig.muscles is not None:
        arrays |= {_MUSCLES + name: array for name, array in rig.muscles.to_arrays().items()}
    present: dict[str, Any] = {name: np.asarray(array) for name, array in arrays.items() if array is not None}
    np.savez(path, **{name: a.astype(np.int32) if a.dtype == np.int64 else a for name, a in present.items()})


def is_ours(path: Path) -> bool:
    """Whether this file was written by `write_arrays`."""
    try:
        if not path.is_file():
            return False
        with zipfile.ZipFile(path) as archive:
            return f"{_FORMAT_NAME}.npy" in archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def read_arrays(path: Path) -> Arrays:
    if not path.is_file():
        raise InputError(f"{path}: this part of the rig is missing. Copy the whole folder, or make the rig again.")
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
        version = arrays[_FORMAT_NAME].item()
    except Exception as error:  # zipfile, its codecs and NumPy's header parser each have errors of their own
        raise InputError(f"{path}: the file is damaged ({fault_of(error)}). Make the rig again.") from error
    check_format(path, version, FORMAT)
    numbers = {name for name, array in arrays.items() if array.dtype.kind in "iu" and name != "character"}
    return {name: array.astype(np.int64) if name in numbers else array for name, array in arrays.items()}


def stored_mesh(arrays: Arrays, groups: tuple[str, ...], materials: tuple[Material, ...]) -> Mesh:
    fields = {field: arrays[f"mesh.{field}"] for field in _MESH_FIELDS if field != "colours"}
    return Mesh(**fields, colours=arrays.get("mesh.colours"), groups=groups, materials=materials)


def stored_maps(arrays: Arrays) -> dict[int, FapMap]:
    owners = dict(arrays["fap.owners"].tolist())
    maps = {
        owner: FapMap(
            arrays[f"fap.{owner}.vertices"].astype(np.int64, copy=False),
            arrays[f"fap.{owner}.weights"],
            arrays.get(f"fap.{owner}.slide"),
            arrays.get(f"fap.{owner}.arc"),
        )
        for owner in set(owners.values())
    }
    return {number: maps[owner] for number, owner in owners.items()}


def stored_shapes(arrays: Arrays, rules: Mapping[str, Rule]) -> dict[str, Shape]:
    names = (match[1] for key in arrays if (match := re.fullmatch(r"shape\.(.+)\.vertices", key)))
    return {
        name: Shape(arrays[f"shape.{name}.vertices"], arrays[f"shape.{name}.offsets"], rules.get(name, ()))
        for name in names
    }


def stored_muscles(arrays: Arrays) -> Muscles | None:
    own = {name.removeprefix(_MUSCLES): array for name, array in arrays.items() if name.startswith(_MUSCLES)}
    return Muscles.from_arrays(own, len(arrays["mesh.vertices"])) if own else None
