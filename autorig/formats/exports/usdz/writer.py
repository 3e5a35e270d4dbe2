"""A rig as USDZ: one skinned mesh with the rig's own vertices and polygons, blend shapes and preview materials."""

import shutil
import tempfile
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from autorig.arrays import Floats
from autorig.errors import AutorigError
from autorig.extras import require
from autorig.formats.exports.bones import BONES, PARENTS, Skin, file_frame, skin_of, turn_of
from autorig.formats.exports.morph_targets import Target, morph_targets
from autorig.formats.exports.normals import Normals
from autorig.mesh.material import to_linear
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.rig.record import Rig


def write_usdz(rig: Rig, path: Path, *, targets: Collection[str], input_frame: bool) -> None:
    """In metres, or with `input_frame` in the input's own numbers, which no reader should rescale."""
    require("pxr.Usd", "usd")
    from pxr import Kind, Usd, UsdGeom, UsdSkel

    from autorig.formats.exports.usdz.materials import bind_materials

    frame, normals = file_frame(rig, input_frame), Normals(rig.mesh)
    with tempfile.TemporaryDirectory() as scratch:  # USD gives brackets and other signs in a path a meaning
        layer, package = Path(scratch) / "head.usdc", Path(scratch) / "head.usdz"
        stage = Usd.Stage.CreateInMemory()
        UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
        UsdGeom.SetStageMetersPerUnit(stage, 1)
        root = UsdSkel.Root.Define(stage, "/Rig").GetPrim()
        stage.SetDefaultPrim(root)
        Usd.ModelAPI(root).SetKind(Kind.Tokens.component)
        face = _define_mesh(stage, rig.mesh.moved(transform(frame, rig.vertices)), normals.rest @ turn_of(frame).T)
        binding = UsdSkel.BindingAPI.Apply(face)
        motion = _bind_skeleton(stage, binding, skin_of(rig, frame))
        _bind_shapes(binding, motion, list(morph_targets(rig, targets)), normals, frame)
        bind_materials(face, rig.mesh, Path(scratch))
        if not _packed(stage, layer, package):
            raise AutorigError(f"{path.name}: USD could not write the package. Make room in {Path(scratch).parent}.")
        shutil.copyfile(package, path)


def _packed(stage: Any, layer: Path, package: Path) -> bool:
    """On a full disk USD raises a page of errors for the layer, but calls a package that is cut short a success."""
    from pxr import Tf, UsdUtils

    try:
        if not (stage.GetRootLayer().Export(str(layer)) and UsdUtils.CreateNewUsdzPackage(str(layer), str(package))):
            return False
        with zipfile.ZipFile(package) as archive:
            return archive.testzip() is None
    except (Tf.ErrorException, zipfile.BadZipFile):
        return False


def _define_mesh(stage: Any, mesh: Mesh, normals: Floats) -> Any:
    from pxr import Sdf, UsdGeom, Vt

    face = UsdGeom.Mesh.Define(stage, "/Rig/face")
    face.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    face.CreatePointsAttr(_vectors(mesh.vertices))
    face.CreateExtentAttr(_vectors(np.array([mesh.vertices.min(0), mesh.vertices.max(0)])))
    face.CreateFaceVertexCountsAttr(Vt.IntArray.FromNumpy(mesh.sizes))
    face.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(mesh.corners))
    face.CreateNormalsAttr(_vectors(normals))
    face.SetNormalsInterpolation(UsdGeom.Tokens.vertex)
    if len(mesh.uvs):
        primvars = UsdGeom.PrimvarsAPI(face)
        uvs = primvars.CreatePrimvar("st", Sdf.ValueTypeNames.TexCoord2fArray, UsdGeom.Tokens.faceVarying)
        uvs.Set(Vt.Vec2fArray.FromNumpy(mesh.uvs))
        uvs.SetIndices(Vt.IntArray.FromNumpy(np.maximum(mesh.corner_uvs, 0)))
    if mesh.colours is not None:
        face.CreateDisplayColorPrimvar(UsdGeom.Tokens.vertex).Set(_vectors(to_linear(mesh.colours)))
    return face.GetPrim()


def _bind_skeleton(stage: Any, binding: Any, skin: Skin) -> Any:
    """Returns the skeleton's animation, which is empty. USD's matrices are the transposes of ours."""
    from pxr import Gf, UsdSkel, Vt

    joints: list[str] = []
    for name, parent in zip(BONES, PARENTS, strict=True):
        joints.append(name if parent is None else f"{joints[parent]}/{name}")
    skeleton = UsdSkel.Skeleton.Define(stage, "/Rig/Armature")
    skeleton.CreateJointsAttr(joints)
    skeleton.CreateBindTransformsAttr([Gf.Matrix4d(bind.T.tolist()) for bind in skin.binds])
    skeleton.CreateRestTransformsAttr([Gf.Matrix4d(skin.local(bone).T.tolist()) for bone in range(len(BONES))])
    motion = UsdSkel.Animation.Define(stage, "/Rig/Armature/Pose")
    UsdSkel.BindingAPI.Apply(skeleton.GetPrim()).CreateAnimationSourceRel().SetTargets([motion.GetPath()])
    binding.CreateSkeletonRel().SetTargets([skeleton.GetPath()])
    binding.CreateGeomBindTransformAttr(Gf.Matrix4d(1))
    binding.CreateJointIndicesPrimvar(False, skin.joints.shape[1]).Set(Vt.IntArray.FromNumpy(skin.joints.ravel()))
    binding.CreateJointWeightsPrimvar(False, skin.joints.shape[1]).Set(Vt.FloatArray.FromNumpy(skin.weights.ravel()))
    return motion


def _bind_shapes(binding: Any, motion: Any, targets: list[Target], normals: Normals, frame: Floats) -> None:
    from pxr import UsdSkel, Vt

    face = binding.GetPrim()
    for target, (turned, changes) in zip(targets, normals.turns(targets), strict=True):
        listed = np.zeros(len(normals.rest), bool)
        listed[target.vertices] = listed[turned] = listed[0] = True  # readers pass over a shape without points
        points = np.flatnonzero(listed)
        offsets, normal_offsets = np.zeros((2, len(points), 3))
        offsets[np.searchsorted(points, target.vertices)] = target.offsets @ frame[:3, :3].T
        normal_offsets[np.searchsorted(points, turned)] = changes @ turn_of(frame).T
        shape = UsdSkel.BlendShape.Define(face.GetStage(), face.GetPath().AppendChild(target.name))
        shape.CreatePointIndicesAttr(Vt.IntArray.FromNumpy(points))
        shape.CreateOffsetsAttr(_vectors(offsets))
        shape.CreateNormalOffsetsAttr(_vectors(normal_offsets))
        binding.CreateBlendShapeTargetsRel().AddTarget(shape.GetPath())
    if names := [target.name for target in targets]:
        binding.CreateBlendShapesAttr(names)
        motion.CreateBlendShapesAttr(names)
        motion.CreateBlendShapeWeightsAttr([0.0] * len(names))


def _vectors(values: Floats) -> Any:
    from pxr import Vt

    return Vt.Vec3fArray.FromNumpy(np.ascontiguousarray(values, np.float32))
