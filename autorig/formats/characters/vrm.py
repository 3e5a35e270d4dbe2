"""Gives a VRM the expressions and the gaze that it lacks, from the targets that its meshes have."""

from collections.abc import Iterator, Mapping

from autorig.formats.characters.gltf.targets import target_names
from autorig.formats.exports.glb.container import Json
from autorig.mpeg4.shapes import ARKIT_SHAPES


def _both(shape: str, weight: float = 1) -> dict[str, float]:
    return {f"{shape}Left": weight, f"{shape}Right": weight}


# Each preset's name in VRM 1.0 and in VRM 0, and the shapes that make it.
_PRESETS: tuple[tuple[str, str, Mapping[str, float]], ...] = (
    *(
        (new, old, {f"viseme_{sound}": 1})
        for new, old, sound in zip(("aa", "ih", "ou", "ee", "oh"), "aiueo", ("aa", "I", "U", "E", "O"), strict=True)
    ),
    ("blink", "blink", _both("eyeBlink")),
    ("blinkLeft", "blink_l", {"eyeBlinkLeft": 1}),
    ("blinkRight", "blink_r", {"eyeBlinkRight": 1}),
    ("happy", "joy", _both("mouthSmile", 0.8) | _both("cheekSquint", 0.5) | _both("eyeSquint", 0.4)),
    ("angry", "angry", _both("browDown") | _both("noseSneer", 0.5) | _both("mouthPress", 0.6)),
    ("sad", "sorrow", _both("mouthFrown", 0.8) | {"browInnerUp": 0.9}),
    ("relaxed", "fun", _both("mouthSmile", 0.35) | _both("eyeSquint", 0.3)),
    ("surprised", "", _both("eyeWide") | _both("browOuterUp") | {"browInnerUp": 0.8, "jawOpen": 0.35}),
    ("lookUp", "lookup", _both("eyeLookUp")),
    ("lookDown", "lookdown", _both("eyeLookDown")),
    ("lookLeft", "lookleft", {"eyeLookOutLeft": 1, "eyeLookInRight": 1}),
    ("lookRight", "lookright", {"eyeLookInLeft": 1, "eyeLookOutRight": 1}),
)
_PERFECT_SYNC = {name[0].upper() + name[1:]: {name: 1.0} for name in ARKIT_SHAPES}
_FULL_GLANCE = 28.0  # degrees, at which a gaze's expression has weight 1
_RANGES = ("HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp")


def complete_vrm(tree: Json) -> None:
    """In place, in the document's own version. Its licence, springs and own expressions are not touched."""
    if "VRMC_vrm" in tree["extensions"]:
        _complete_new(tree, tree["extensions"]["VRMC_vrm"])
    else:
        _complete_old(tree, tree["extensions"]["VRM"])


def _binds(tree: Json, shapes: Mapping[str, float]) -> Iterator[tuple[int, int, int, float]]:
    """The node, the mesh, the target and its weight."""
    for index, node in enumerate(tree["nodes"]):
        names = target_names(tree["meshes"][node["mesh"]]) if "mesh" in node else []
        yield from (
            (index, node["mesh"], names.index(name), weight) for name, weight in shapes.items() if name in names
        )


def _complete_new(tree: Json, vrm: Json) -> None:
    expressions = vrm.setdefault("expressions", {})
    for kind, wanted in (("preset", {new: shapes for new, _, shapes in _PRESETS}), ("custom", _PERFECT_SYNC)):
        spelled = {name.lower(): name for name in expressions.get(kind, ())}
        for name, shapes in wanted.items():
            present = expressions.get(kind, {}).get(spelled.get(name.lower()), {})
            binds = [
                {"node": node, "index": target, "weight": weight} for node, _, target, weight in _binds(tree, shapes)
            ]
            if binds and not any(value for key, value in present.items() if key.endswith("Binds")):
                expressions.setdefault(kind, {})[spelled.get(name.lower(), name)] = present | {
                    "morphTargetBinds": binds
                }
    if (
        not {"leftEye", "rightEye"} & set(vrm["humanoid"]["humanBones"])
        and vrm.get("lookAt", {}).get("type") != "expression"
    ):
        ranges = {f"rangeMap{name}": {"inputMaxValue": _FULL_GLANCE, "outputScale": 1.0} for name in _RANGES}
        vrm["lookAt"] = vrm.get("lookAt", {}) | {"type": "expression", **ranges}


def _complete_old(tree: Json, vrm: Json) -> None:
    groups = vrm.setdefault("blendShapeMaster", {}).setdefault("blendShapeGroups", [])
    presets = [(new[0].upper() + new[1:], old or "unknown", shapes) for new, old, shapes in _PRESETS]
    for name, preset, shapes in (*presets, *((name, "unknown", shapes) for name, shapes in _PERFECT_SYNC.items())):
        key, value = ("name", name.lower()) if preset == "unknown" else ("presetName", preset)
        group = next((each for each in groups if str(each.get(key)).lower() == value), None)
        binds = {(mesh, target): 100 * weight for _, mesh, target, weight in _binds(tree, shapes)}
        if binds and not (group and (group.get("binds") or group.get("materialValues"))):
            if group is None:
                groups.append(group := {"name": name, "presetName": preset, "materialValues": [], "isBinary": False})
            group["binds"] = [
                {"mesh": mesh, "index": target, "weight": weight} for (mesh, target), weight in binds.items()
            ]
    first_person = vrm.setdefault("firstPerson", {})
    has_eyes = any(each.get("bone") in ("leftEye", "rightEye") for each in vrm["humanoid"]["humanBones"])
    if not has_eyes and first_person.get("lookAtTypeName") != "BlendShape":
        ranges = {
            f"lookAt{name}": {"curve": [0, 0, 0, 1, 1, 1, 1, 0], "xRange": _FULL_GLANCE, "yRange": 1}
            for name in _RANGES
        }
        first_person |= {"lookAtTypeName": "BlendShape", **ranges}
    listed = vrm.setdefault("materialProperties", [])  # one for each material, in order
    empty: Json = {
        key: {} for key in ("floatProperties", "vectorProperties", "textureProperties", "keywordMap", "tagMap")
    }
    for material in tree.get("materials", [])[len(listed) :]:
        listed.append({"name": material.get("name", ""), "shader": "VRM_USE_GLTFSHADER", "renderQueue": -1, **empty})
