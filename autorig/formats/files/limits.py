"""The limits of what the product takes, and the one way in which a user's file is opened."""

from pathlib import Path

from autorig.errors import InputError
from autorig.mpeg4.numbers import one_number

MESH_BYTES = 2 * 1024**3
TEXT_BYTES = 50 * 1024**2
TRIANGLES = 20_000_000
PIECES = 100_000  # of a scene, counted after instancing; each takes about a millisecond
IMAGE_SIDE = 16_384
COORDINATE = 1e30  # squares and cubes of anything smaller are still finite

_FEWEST_TRIANGLES = 5000  # that a head may be reduced to, and keep lids and lips


def read_bytes(path: Path, kind: str, limit: int) -> bytes:
    """The content of a plain file of at most `limit` bytes. `kind` names what it should be, such as "mesh"."""
    try:
        if path.is_dir():
            raise InputError(f"{path}: this is a folder. Give the {kind} file itself.")
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path}: this is not a plain file. Give a {kind} file that is saved on disk.")
        if size > limit:
            amount = f"{limit // 1024**3} GB" if limit >= 1024**3 else f"{limit // 1024**2} MB"
            raise InputError(f"{path}: the file is over the limit of {amount} for a {kind} file. Give a smaller one.")
        if size == 0:
            raise InputError(f"{path}: the file is empty. Save or copy it again.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"{path}: no such file. Check the path of the {kind} file.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path and its permissions.") from None


def check_triangles(path: Path, count: int) -> None:
    """Refuse a mesh that has, or says that it has, too many triangles."""
    if count > TRIANGLES:
        raise InputError(f"{path}: the mesh is over the limit of {TRIANGLES:,} triangles. Decimate it first.")


def check_scene(path: Path, *, triangles: int = 0, vertices: int = 0, pieces: int = 0) -> None:
    """Refuse a scene that says that it has too much, with each instance counted."""
    check_triangles(path, triangles)
    if vertices > TRIANGLES:
        raise InputError(f"{path}: the mesh is over the limit of {TRIANGLES:,} vertices. Decimate it first.")
    if pieces > PIECES:
        raise InputError(f"{path}: the scene is over the limit of {PIECES:,} objects. Export the head alone.")


def check_unpacked(path: Path, size: int) -> None:
    """Refuse what says that it unpacks to too many bytes."""
    if size > MESH_BYTES:
        raise InputError(f"{path}: unpacked, it is over the limit of {MESH_BYTES // 1024**3} GB. Give a smaller file.")


def check_mesh_options(mesh: str, max_triangles: int, expression: str) -> None:
    """Refuse options that no head can be rigged with."""
    if expression not in ("auto", "keep", "remove"):
        raise InputError(f'expression is {expression!r}. Give "auto", "keep" or "remove".')
    if mesh not in ("own", "template"):
        raise InputError(f'mesh is {mesh!r}. Give "own" or "template".')
    if not one_number("max_triangles", max_triangles) >= _FEWEST_TRIANGLES:
        raise InputError(
            f"a limit of {max_triangles} triangles leaves too few for a face. Give {_FEWEST_TRIANGLES} or more."
        )


def first_bytes(path: Path, kind: str, count: int) -> bytes:
    """Of a file of any size."""
    try:
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                return file.read(count)
    except (OSError, ValueError):
        pass
    return read_bytes(path, kind, MESH_BYTES)  # which says what is wrong
