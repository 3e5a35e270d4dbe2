"""A rig's wrinkle maps, their masks and their drivers, as one ZIP."""

import json
import zipfile
from pathlib import Path

import msgspec

from autorig.arrays import Pixels
from autorig.errors import InputError
from autorig.mesh.material import Texture
from autorig.rig.build.wrinkles import skin_maps
from autorig.rig.record import Rig
from autorig.rig.tints import TINTS

FORMAT = 1


def write_wrinkle_maps(rig: Rig, path: Path) -> None:
    maps, drivers = skin_maps(rig)
    if not maps:
        raise InputError("this face has no UVs for wrinkle maps to lie in. Fit it with --mesh template.")
    with zipfile.ZipFile(path, "w") as archive:

        def stored(stem: str, pixels: Pixels) -> str:
            archive.writestr(f"{stem}.png", Texture.from_pixels(stem, pixels).data)
            return f"{stem}.png"

        materials = {
            material: {
                "normals": stored(f"{number}_wrinkles", own.normals),
                "masks": {region: stored(f"{number}_{region}", mask) for region, mask in own.masks.items()},
            }
            for number, (material, own) in enumerate(maps.items(), 1)
        }
        tints = {name: tint.gain for name, tint in TINTS.items()}
        said = {"format": FORMAT, "materials": materials, "drivers": msgspec.to_builtins(drivers), "tints": tints}
        archive.writestr("wrinkles.json", json.dumps(said, indent=1))
