from dataclasses import replace

import numpy as np
import pytest

from autorig.formats.export import export_rig
from tests.consumers.needs import need_usd
from tests.formats.sample_rig import sample_rig
from tests.gltf_validator import validate

pytestmark = pytest.mark.slow

NAMES = ('<b>"머리" & @a@ \\', "\x00\udce9\n", "1 jawOpen")


def usd_faults(path):
    from pxr import Usd, UsdValidation

    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    assert len(validators) > 10
    found = UsdValidation.ValidationContext(validators).Validate(Usd.Stage.Open(str(path)))
    return [fault.GetErrorAsString() for fault in found]


@pytest.mark.parametrize("options", [{}, {"targets": "none", "input_frame": True}])
def test_the_khronos_validator_passes_a_fitted_head(either_rig, tmp_path, options):
    export_rig(either_rig, tmp_path / "face.glb", **options)
    assert validate(tmp_path / "face.glb") == []


@pytest.mark.parametrize("options", [{}, {"targets": "none", "input_frame": True}])
def test_usds_validators_pass_a_fitted_head(either_rig, tmp_path, options):
    need_usd()
    export_rig(either_rig, tmp_path / "face.usdz", **options)
    assert usd_faults(tmp_path / "face.usdz") == []


def test_users_names_stay_text_in_usd(tmp_path):
    need_usd()
    from pxr import Usd, UsdShade

    rig = sample_rig(groups=NAMES, materials=NAMES)
    first, *others = rig.mesh.materials
    first = replace(first, texture=replace(first.texture, name="a[b]@<UDIM>.jpg"))
    path = tmp_path / "a [1]" / "머리 @[2].usdz"
    export_rig(replace(rig, mesh=replace(rig.mesh, materials=(first, *others))), path)
    path = path.rename(tmp_path / "face.usdz")
    assert usd_faults(path) == []
    stage = Usd.Stage.Open(str(path))
    names = [prim.GetDisplayName() for prim in stage.Traverse() if prim.IsA(UsdShade.Material)]
    assert names == [NAMES[0], "\ufffd\ufffd\n", NAMES[2]]


def test_usds_own_skinning_gives_the_rigs_pose(template_rig, tmp_path):
    need_usd()
    from pxr import Gf, Usd, UsdGeom, UsdSkel

    export_rig(template_rig, tmp_path / "face.usdz", targets="visemes")
    stage = Usd.Stage.Open(Usd.Stage.Open(str(tmp_path / "face.usdz")).Flatten())
    skeleton, motion = (
        UsdSkel.Skeleton.Get(stage, "/Rig/Armature"),
        UsdSkel.Animation.Get(stage, "/Rig/Armature/Pose"),
    )
    motion.GetBlendShapeWeightsAttr().Set([float(name == "viseme_O") for name in motion.GetBlendShapesAttr().Get()])
    motion.CreateJointsAttr(["Neck/Head"])
    turn = Gf.Matrix4d(1).SetRotate(Gf.Rotation((0, 1, 0), np.degrees(0.3)))
    motion.SetTransforms([turn * skeleton.GetRestTransformsAttr().Get()[1]], Usd.TimeCode.Default())
    assert UsdSkel.BakeSkinning(stage.Traverse())
    points = UsdGeom.Mesh.Get(stage, "/Rig/face").GetPointsAttr().Get(Usd.TimeCode.EarliestTime())
    np.testing.assert_allclose(np.array(points) * 100, template_rig.pose({49: 30_000}, {"viseme_O": 1}), atol=0.002)
