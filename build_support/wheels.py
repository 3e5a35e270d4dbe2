"""The two pinned wheels that the build takes data from. They are downloaded, never installed."""

import hashlib
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LOCAL_COPIES = "AUTORIG_WHEELS"  # the environment variable that names a folder of copies, for offline builds
_ONE_PLATFORM = ("--only-binary", ":all:", "--platform", "manylinux_2_28_x86_64", "--python-version", "3.11")


class BuildError(Exception):
    """The build cannot get its data. The message says what to do."""


@dataclass(frozen=True)
class Wheel:
    file_name: str
    sha256: str

    @property
    def requirement(self) -> str:
        return "==".join(self.file_name.split("-")[:2])


ANNY = Wheel("anny-0.6.2-py3-none-any.whl", "bad70bdc2be0dfa9880d60129c3a1339678f08f493184f637dc2825c3e27b8d2")
MEDIAPIPE = Wheel(
    "mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl",
    "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3",
)


def fetch(wheel: Wheel, scratch: Path) -> Path:
    """A checked copy: the user's own, the cached one, or a download. `scratch` stands in for a read-only cache."""
    if folder := os.environ.get(LOCAL_COPIES):
        path = Path(folder) / wheel.file_name
        if not _matches(path, wheel):
            fault = "is not the pinned file (its SHA-256 differs)" if path.exists() else "is missing"
            raise BuildError(f"{path} {fault}. Put it there as THIRD_PARTY.md shows, or unset {LOCAL_COPIES}.")
        return path
    cache = _cache_folder()
    if _matches(cache / wheel.file_name, wheel):
        return cache / wheel.file_name
    try:
        cache.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(dir=cache)
    except OSError:
        return _download(wheel, scratch)
    with staging:
        return _download(wheel, Path(staging.name)).replace(cache / wheel.file_name)


def _download(wheel: Wheel, folder: Path) -> Path:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", *_ONE_PLATFORM]
    result = subprocess.run([*command, "--dest", str(folder), wheel.requirement], capture_output=True, text=True)
    remedy = f"Check pip's network settings, or set {LOCAL_COPIES} to a folder that holds {wheel.file_name}."
    if result.returncode:
        raise BuildError(f"pip could not download {wheel.requirement}. {remedy}\n{result.stderr.strip()}")
    if not _matches(folder / wheel.file_name, wheel):
        raise BuildError(f"The download of {wheel.requirement} is not the pinned file (its SHA-256 differs). {remedy}")
    return folder / wheel.file_name


def _matches(path: Path, wheel: Wheel) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == wheel.sha256
    except OSError:
        return False


def _cache_folder() -> Path:
    variable, default = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    return Path(os.environ.get(variable) or default).expanduser() / "autorig" / "wheels"
