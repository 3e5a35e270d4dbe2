"""Wavefront material libraries."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.files.numbers import parse_number
from autorig.formats.files.text import quoted, read_text, safe_name, same_in_ascii
from autorig.formats.meshes.images import UNCUT_OPACITY, TextureShelf, cut_out, find_file, holds_normals
from autorig.formats.meshes.mapping import moved_uvs, split_by_tile
from autorig.mesh.material import Colour, Material, Texture
from autorig.mesh.record import Mesh

Statements = dict[str, str]  # the rest of each line, by its keyword in lower case

_NUMBER = r"[+-]?[\d.,]+(?:e[+-]?\d+)?"
_MAP_OPTION = re.compile(
    rf"(?i)(?:^|\s)-(?:(?:[ost]|mm)(?:\s+{_NUMBER}(?=\s|$)){{1,3}}"
    r"|(?:blendu|blendv|bm|boost|cc|clamp|colorspace|imfchan|texres|type)\s+\S+)"
)


def stated_name(rest: str) -> str:
    """The group or material name after a keyword. `Material #2` is a name; ` # words` is a comment."""
    return safe_name(f" {rest} ".partition(" # ")[0])


def with_materials(mesh: Mesh, mesh_path: Path, libraries: Sequence[str], notes: list[str]) -> Mesh:
    """The mesh with what its materials' names stand for in the libraries that its `mtllib` lines give."""
    names = [material.name for material in mesh.materials]
    defined: dict[str, tuple[Path, Statements]] = {}
    for path in _find_libraries(mesh_path, libraries, names, notes):
        try:
            text = read_text(path, "material")
        except InputError as error:
            notes.append(str(error))
            continue
        defined |= {name: (path, statements) for name, statements in _parse(text).items()}
    folded = {name.casefold(): entry for name, entry in defined.items()}
    shelf = TextureShelf(notes)
    materials, placings = [], []
    for name in names:
        entry = defined.get(name) or folded.get(name.casefold())
        if entry is None and len(alike := list(filter(same_in_ascii(name).fullmatch, defined.keys() - names))) == 1:
            entry = defined[alike[0]]  # the two files were read in different code pages
        if entry is None and len(names) == len(defined) == 1:  # scanners often leave out or misspell `usemtl`
            entry = next(iter(defined.values()))
        if entry is None and defined and name != "default":
            notes.append(f"{mesh_path.name}: the material {quoted(name)} is not in its MTL file, so it is plain grey.")
        materials.append(_material(name, *entry, shelf) if entry else Material(name=name))
        placings.append(_placing(entry[1].get("map_kd", "") if entry else ""))
    if not any(material.opacity for material in materials):  # nobody means a wholly invisible head
        materials = [replace(material, opacity=1.0) for material in materials]
    return split_by_tile(moved_uvs(replace(mesh, materials=tuple(materials)), np.array(placings)), shelf)


def _placing(written: str) -> list[list[float]]:
    """The scale and the offset of UVs that a map's `-s` and `-o` give."""
    given = {option[0].split()[0].lower(): _numbers(option[0]) for option in _MAP_OPTION.finditer(written)}
    return [[*given.get("-s", []), 1, 1][:2], [*given.get("-o", []), 0, 0][:2]]


def _find_libraries(mesh_path: Path, libraries: Sequence[str], names: Sequence[str], notes: list[str]) -> list[Path]:
    folder = mesh_path.parent
    found: list[Path] = []
    missing = []
    for written in dict.fromkeys(filter(None, libraries)):
        if whole := find_file(folder, written):
            found.append(whole)
        elif several := [path for word in written.split() if (path := find_file(folder, word))]:
            found += several
        else:
            missing.append(written)
    if not found and (libraries or list(names) != ["default"]):  # the pair may have been renamed
        twin = find_file(folder, f"{mesh_path.stem}.mtl") or find_file(folder, f"{mesh_path.name}.mtl")
        if twin:
            return [twin]
    notes += [
        f"{mesh_path.name}: the material file {quoted(name)} was not found. Put it beside the mesh." for name in missing
    ]
    return found


def _parse(text: str) -> dict[str, Statements]:
    materials: dict[str, Statements] = {}
    statements: Statements = {}
    from_meshlab = "meshlab" in text[:200].lower() and text.startswith("#")
    for line in text.split("\n"):
        keyword, _, rest = line.strip().partition(" ")
        keyword = keyword.lower()
        if keyword == "newmtl":
            statements = materials.setdefault(stated_name(rest), {})
        elif rest.strip():
            # MeshLab writes opacity where others write transparency.
            statements["d" if keyword == "tr" and from_meshlab else keyword] = rest.partition(" # ")[0].strip()
    return materials


def _material(name: str, path: Path, statements: Statements, shelf: TextureShelf) -> Material:
    def image(*keywords: str) -> Texture | None:
        written = next((statements[keyword] for keyword in keywords if keyword in statements), None)
        return None if written is None else shelf.load(path, _MAP_OPTION.sub("", written))

    plain = Material(name=name)
    colour = _colour(statements.get("kd", "")) or plain.colour
    specular = _colour(statements.get("ks", "")) or plain.specular
    shininess = next(iter(_numbers(statements.get("ns", ""))), plain.shininess)
    if shininess <= 0:  # with MeshLab's `Ks 1 1 1`, this would light the whole head white
        specular, shininess = plain.specular, plain.shininess
    texture = image("map_kd", "kd_map")
    if (mask := image("map_d")) and mask != texture:
        texture = shelf.add(cut_out(texture, colour, mask))
    normal_map = image("norm", "map_kn", "map_normal")
    if normal_map is None and (bump := image("map_bump", "bump")) and holds_normals(bump):
        normal_map = bump
    return Material(
        name=name,
        colour=colour,
        specular=specular,
        shininess=shininess,
        opacity=_opacity(statements, colour, texture),
        texture=texture,
        normal_map=normal_map,
        wrap=("clamp", "clamp") if re.search(r"(?i)-clamp +on", statements.get("map_kd", "")) else plain.wrap,
    )


def _numbers(rest: str) -> list[float]:
    words = re.findall(rf"(?i)(?<!\S){_NUMBER}(?!\S)", rest)
    try:
        return [parse_number(word.rstrip(","), ",.") for word in words]
    except ValueError:
        return []


def _colour(rest: str) -> Colour | None:
    numbers = _numbers(rest)
    if not numbers:
        return None
    scale = 255 if max(numbers) > 10 else 1
    red, green, blue = (min(max(number / scale, 0.0), 1.0) for number in (numbers * 3)[:3])
    return red, green, blue


def _opacity(statements: Statements, colour: Colour, texture: Texture | None) -> float:
    if dissolve := _numbers(statements.get("d", "")):
        return min(max(dissolve[0], 0.0), 1.0)
    if transparency := _numbers(statements.get("tr", "")):
        return 1 - transparency[0] if 0 < transparency[0] < 1 else 1.0  # old exporters write `Tr 1` for opaque
    tint = _colour(statements.get("tf", ""))
    if tint and texture is None and statements.get("illum") == "4":
        # Maya writes opacity as `Tf`. Clear black is a card of lashes whose cut-out map was left behind.
        return max(sum(tint) / 3, UNCUT_OPACITY if max(colour) < 0.1 else 0.0)
    return 1.0


def format_material(material: Material) -> str:
    """The lines of one material, whose name and whose textures' names are safe."""
    lines = [
        f"newmtl {material.name}",
        "Kd {:.6f} {:.6f} {:.6f}".format(*material.colour),
        "Ks {:.6f} {:.6f} {:.6f}".format(*material.specular),
        f"Ns {material.shininess:.6f}",
        f"d {material.opacity:.6f}",
        "illum 2",
    ]
    if material.texture:
        lines.append(f"map_Kd {material.texture.name}")
        if material.texture.data[12:16] == b"IHDR" and material.texture.data[25] in (4, 6):  # a PNG with alpha
            lines.append(f"map_d {material.texture.name}")
    if material.normal_map:
        lines += [f"norm {material.normal_map.name}", f"map_Bump {material.normal_map.name}"]
    return "\n".join(lines) + "\n"
