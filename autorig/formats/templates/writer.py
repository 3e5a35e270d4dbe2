"""Writes a template that has the built-in one's topology. Its text files start as copies, comments and all."""

import re
import shutil
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.files.writing import visible_entries, writing_folder
from autorig.formats.templates.folder import DETECTOR, GEOMETRY, POINTS_FILE, SETTINGS, WEIGHTS, generic_folder
from autorig.template.record import Template


def check_new_folder(folder: Path) -> None:
    """A template may hold a person's edits, so none is ever replaced."""
    if folder.exists() and (not folder.is_dir() or visible_entries(folder)):
        raise InputError(f"{folder}: something is there already. Choose a new or empty folder for the template.")


def write_template(template: Template, folder: Path) -> None:
    check_new_folder(folder)
    generic = generic_folder()
    settings = {
        "human": str(template.human).lower(),
        "scale": "1.0",
        "eye_radius": f"{template.eye_radius:.3f}",
        **{name: str(position.round(3).tolist()) for name, position in template.markers.items()},
    }
    points = {
        name: f"{{ vertices = {list(point.vertices)}, weights = {np.round(point.weights, 4).clip(0).tolist()} }}"
        for name, point in template.points.items()
    }
    with np.load(generic / GEOMETRY) as archive:
        geometry = dict(archive, shape=template.vertices.astype(np.float32))
    with writing_folder(folder, seal=SETTINGS) as new:
        for name, values in ((SETTINGS, settings), (POINTS_FILE, points)):
            (new / name).write_text(_with_values((generic / name).read_text("utf-8"), values), "utf-8")
        for name in (WEIGHTS, DETECTOR) if template.detector else (WEIGHTS,):
            shutil.copyfile(generic / name, new / name)
        np.savez_compressed(new / GEOMETRY, allow_pickle=False, **geometry)


def _with_values(text: str, values: dict[str, str]) -> str:
    """TOML in which these keys, each alone on its line, have new values."""

    def line(found: re.Match[str]) -> str:
        return found[1] + values.get(found[2], found[3])

    return re.sub(r'(?m)^("?([\w.]+)"? = )([^#\n]*[^#\s])', line, text)
