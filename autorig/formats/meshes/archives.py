"""ZIP files as model sites deliver them, and the other formats that are ZIP files inside."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import quoted
from autorig.formats.meshes.endings import BY_PREFERENCE

_IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".ppm", ".sgi", ".rgb", ".dds", ".tga")
_COMPANIONS = (".mtl", ".bin", ".glbin", ".glbuf", *_IMAGES)
_DEEPEST = 2  # Sketchfab puts the author's own ZIP inside its own


@contextmanager
def opened(path: Path, data: bytes) -> Iterator[zipfile.ZipFile]:
    """The archive, if what it says that it holds is within the limits. No member can give more than it says."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_scene(path, pieces=len(archive.infolist()))
            limits.check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise InputError(f"{path}: the archive is damaged or locked. Unpack it, and give the mesh inside.") from None


def unpack_model(path: Path, data: bytes, folder: Path, notes: list[str]) -> Path:
    """Unpack the meshes, materials and images into the folder, and choose a mesh: the largest in the best format."""
    files = _unpacked(path, data, folder, _DEEPEST)
    models = [file for file in files if file.suffix.lower() in BY_PREFERENCE]
    if not models:
        raise InputError(f"{path}: the archive holds no mesh in a known format. Export the head as OBJ, GLB or FBX.")
    chosen = min(models, key=lambda file: (BY_PREFERENCE.index(file.suffix.lower()), -file.stat().st_size, file))
    if len(models) > 1:
        notes.append(
            f"{path.name}: of its {len(models)} meshes, {quoted(chosen.name)} was taken. Unpack it for another."
        )
    return chosen


def _unpacked(path: Path, data: bytes, folder: Path, depth: int, so_far: int = 0) -> list[Path]:
    files = []
    with opened(path, data) as archive:
        wanted = [member for member in archive.infolist() if _is_wanted(member.filename)]
        limits.check_unpacked(path, so_far + sum(member.file_size for member in wanted))
        for member in wanted:
            try:
                files.append(Path(archive.extract(member, folder)))  # which keeps it inside the folder
            except OSError as error:
                raise InputError(
                    f"{path}: {quoted(member.filename)} cannot be unpacked ({error.strerror}). Unpack it yourself."
                ) from None
    for inner in [file for file in dict.fromkeys(files) if file.suffix.lower() == ".zip" and depth > 1]:
        files += _unpacked(
            path, inner.read_bytes(), inner.parent, depth - 1, sum(file.stat().st_size for file in files)
        )
    return list(dict.fromkeys(files))


def _is_wanted(name: str) -> bool:
    member = PurePosixPath(name.replace("\\", "/"))
    known = member.suffix.lower() in (*BY_PREFERENCE, *_COMPANIONS, ".zip")
    return known and not name.endswith("/") and not member.name.startswith("._")
