"""Draws a figure with OpenGL 3.3 and returns its pixels and depths. The caller makes the context current."""

from dataclasses import dataclass
from typing import Any, cast

import moderngl
import numpy as np
from scipy import sparse

from autorig.arrays import Floats
from autorig.mesh.material import Colour, Texture
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import compose, scale_of, transform
from autorig.mpeg4.parts import TEAR_LINE
from autorig_gui.camera import Camera
from autorig_gui.figures import RAMP, Figure, Style

_VERTEX = """#version 330
uniform mat4 to_clip; uniform mat3 to_view; uniform float lift;
in vec3 position; in vec3 normal; in vec2 uv; in vec3 colour; in float value; in vec3 tint;
out vec3 v_tint; out vec3 v_normal; out vec2 v_uv; out vec3 v_colour; out float v_value;
void main() {
    gl_Position = to_clip * vec4(position, 1);
    gl_Position.y = -gl_Position.y;  // so that the first row read back is the top
    gl_Position.z -= lift;
    v_normal = to_view * normal; v_uv = uv; v_colour = colour; v_value = value; v_tint = tint;
}"""
_FRAGMENT = """#version 330
const int PLAIN = 0, VERTEX_COLOURS = 1, TEXTURE = 2, VALUES = 3, INK = 4;
uniform int paint; uniform vec4 base; uniform sampler2D image; uniform vec3 ramp[5];
in vec3 v_tint; in vec3 v_normal; in vec2 v_uv; in vec3 v_colour; in float v_value;
out vec4 pixel;
void main() {
    pixel = base;
    if (paint == INK) return;
    float ambient = 0.22;
    if (paint == VERTEX_COLOURS) { pixel.rgb = v_colour; ambient = 0.35; }
    if (paint == TEXTURE) {
        vec4 texel = texture(image, v_uv);
        if (base.a < 1) pixel.a *= texel.a; else if (texel.a < 0.4) discard;
        pixel.rgb = texel.rgb; ambient = 0.62;
    }
    pixel.rgb *= v_tint;
    if (paint == VALUES && v_value >= 0) {
        float along = min(v_value, 0.9999) * 4;
        pixel.rgb = mix(ramp[int(along)], ramp[int(along) + 1], fract(along)); ambient = 0.55;
    }
    vec3 n = v_normal / max(length(v_normal), 1e-20);
    if (n.z < 0) n = -n;  // a scan may be inside out
    float light = 0.7 * max(dot(n, vec3(-0.35, 0.45, 0.82)), 0) + 0.38 * max(dot(n, vec3(0.6, -0.1, 0.79)), 0);
    pixel.rgb *= ambient + (1.1 - ambient) * light;
}"""
_PLAIN, _VERTEX_COLOURS, _TEXTURE, _VALUES, _INK = range(5)
_CLAY, _WIRE, _TEMPLATE = (0.78, 0.75, 0.71, 1.0), (0.08, 0.09, 0.12, 0.6), (1.0, 0.55, 0.95, 0.5)
_SEE_THROUGH = 0.16  # the opacity of a skin that is looked through
_MODELS_KEPT = 3


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: bytes  # RGBX, the top row first
    depth: Floats  # (H, W) as the camera counts it; minus infinity where nothing solid is


class _Model:
    """A mesh on the graphics card. A vertex is repeated for each of its UVs. Triangles run by material and group."""

    def __init__(self, context: Any, program: Any, mesh: Mesh) -> None:
        self.mesh = mesh
        used = mesh.vertices[mesh.corners]
        self.centre = (used.min(0) + used.max(0)) / 2
        self.radius = float(np.linalg.norm(np.ptp(used, axis=0))) / 2 or 1.0
        keys, of_corner = np.unique(mesh.corners * (len(mesh.uvs) + 1) + mesh.corner_uvs + 1, return_inverse=True)
        self._vertex, uv = np.divmod(keys, len(mesh.uvs) + 1)
        mapped = mesh.corner_uvs[mesh.triangle_corners[:, 0]] >= 0
        runs = (mesh.face_materials * len(mesh.groups) + mesh.face_groups)[mesh.triangle_faces] * 2 + mapped
        order = np.argsort(runs, kind="stable")
        self.runs = [
            (mesh.materials[run // 2 // len(mesh.groups)], mesh.groups[run // 2 % len(mesh.groups)], run % 2, *span)
            for run, *span in np.transpose(np.unique(runs[order], return_index=True, return_counts=True)).tolist()
        ]
        count = len(mesh.triangles)
        self._corners = np.ascontiguousarray(mesh.triangles.T)
        self._at_vertices = sparse.csr_array(
            (np.ones(3 * count, "f4"), (mesh.triangles.ravel(), np.repeat(np.arange(count), 3))),
            shape=(len(mesh.vertices), count),
        )
        uvs = np.vstack([np.zeros((1, 2)), mesh.uvs])[uv] * (1, -1) + (0, 1)
        colours = np.ones((len(keys), 3)) if mesh.colours is None else mesh.colours[self._vertex]
        self._buffers = [
            *(context.buffer(reserve=size * len(keys), dynamic=True) for size in (12, 12, 4)),
            context.buffer(np.ones((len(keys), 3), "f4"), dynamic=True),
            context.buffer(np.c_[uvs, colours].astype("f4")),
            context.buffer(of_corner[mesh.triangle_corners[order]].astype("u4")),
        ]
        layouts = (("3f", "position"), ("3f", "normal"), ("1f", "value"), ("3f", "tint"), ("2f 3f", "uv", "colour"))
        content = [(buffer, *layout) for buffer, layout in zip(self._buffers, layouts, strict=False)]
        self.array = context.vertex_array(program, content, self._buffers[-1])
        self._shown: Floats | None = None
        self._values: Floats | None = None
        self._tint: Floats | None = None

    def update(self, vertices: Floats, values: Floats | None, tint: Floats | None) -> None:
        if tint is not self._tint:
            self._tint = tint
            self._buffers[3].write(np.ones((len(self._vertex), 3), "f4") if tint is None else tint[self._vertex])
        if vertices is not self._shown:
            self._shown = vertices
            local = ((vertices - self.centre) / self.radius).astype("f4")
            first, second, third = (local.take(corner, 0) for corner in self._corners)
            normals = self._at_vertices @ np.cross(second - first, third - first)
            normals /= np.maximum(np.sqrt(np.einsum("ij,ij->i", normals, normals)), 1e-30)[:, None]
            self._buffers[0].write(local.take(self._vertex, 0))
            self._buffers[1].write(normals.take(self._vertex, 0))
        if values is not None and values is not self._values:
            self._values = values
            self._buffers[2].write(values.astype("f4")[self._vertex])

    def release(self) -> None:
        for resource in (self.array, *self._buffers):
            resource.release()


class Renderer:
    def __init__(self, loader: object) -> None:
        """`loader.load_opengl_function(name)` gives the address of a function of the current context."""
        moderngl.init_context(loader)
        self._context = cast("Any", moderngl.get_context())
        self._program = self._context.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
        self._program["ramp"].write(np.array(RAMP, "f4"))
        self._models: list[_Model] = []
        self._textures: dict[Texture, Any] = {}
        self._targets: dict[tuple[tuple[int, int], int], tuple[Any, ...]] = {}

    def draw(self, figure: Figure, camera: Camera, size: tuple[int, int], background: Colour, *, smooth: bool) -> Frame:
        """`size` is in device pixels. `smooth` asks for multisampling."""
        context, model = self._context, self._model(figure.mesh)
        model.update(figure.mesh.vertices if figure.posed is None else figure.posed, figure.values, figure.tint)
        to_input = figure.to_input @ compose(model.radius * np.eye(3), model.centre)
        radius = scale_of(to_input)
        reach = 2 * radius + abs(float(camera.project(to_input[:3, 3])[2]))
        self._program["to_clip"].write((camera.to_clip(reach) @ to_input).T.astype("f4", order="C"))
        self._program["to_view"].write((camera.rotation @ to_input[:3, :3] / radius).T.astype("f4", order="C"))

        samples = min(4, context.max_samples) if smooth else 0
        target = self._target(size, samples)
        target.use()
        target.depth_mask = True
        target.clear(*background, 1.0)
        context.enable_only(moderngl.DEPTH_TEST)
        context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE
        self._surfaces(model, figure, clear=False)
        target.depth_mask = False
        target.use()
        context.enable(moderngl.BLEND)
        self._surfaces(model, figure, clear=True)
        if figure.style is Style.WIREFRAME:
            self._ink(_WIRE, 1.5 * camera.pixel / reach)
            context.wireframe = True
            model.array.render()
            context.wireframe = False
        if figure.lines is not None:
            self._ink(_TEMPLATE, 0.015 * radius / reach)
            ends = context.buffer(transform(np.linalg.inv(to_input), figure.lines).astype("f4"))
            lines = context.vertex_array(self._program, [(ends, "3f", "position")])
            lines.render(moderngl.LINES)
            lines.release()
            ends.release()

        if samples:
            resolved = self._target(size, 0)
            resolved.depth_mask = True
            resolved.use()
            context.copy_framebuffer(resolved, target)
            target = resolved
        stored = np.frombuffer(target.read(attachment=-1, components=1, dtype="f4"), "f4").reshape(size[::-1])
        return Frame(target.read(components=4), np.where(stored < 1, (1 - 2 * stored) * reach, -np.inf))

    def _surfaces(self, model: _Model, figure: Figure, *, clear: bool) -> None:
        """Either the solid surfaces or the see-through ones."""
        self._program["lift"] = 0.0
        for material, group, mapped, first, count in model.runs:
            opacity = material.opacity if material.opacity < 0.7 else 1.0
            if group.startswith(TEAR_LINE) and material.texture:  # the lid's shadow fades out
                opacity = 0.99 * (figure.style is Style.TEXTURE)
            if figure.solid is not None and group not in figure.solid:
                opacity = min(opacity, _SEE_THROUGH)
            if (opacity < 1) != clear:
                continue
            paint, colour = _PLAIN, _CLAY[:3]
            if figure.values is not None:
                paint = _VALUES
            elif figure.style is Style.TEXTURE:
                paint, colour = _PLAIN if model.mesh.colours is None else _VERTEX_COLOURS, material.colour
                if material.texture and mapped:
                    paint = _TEXTURE
                    self._texture(material.texture).use()
            self._program["paint"], self._program["base"] = paint, (*colour, opacity)
            model.array.render(first=3 * first, vertices=3 * count)

    def _ink(self, colour: tuple[float, ...], lift: float) -> None:
        self._program["paint"], self._program["base"], self._program["lift"] = _INK, colour, lift

    def _model(self, mesh: Mesh) -> _Model:
        found = next((model for model in self._models if model.mesh is mesh), None)
        model = found or _Model(self._context, self._program, mesh)
        self._models = [*(other for other in self._models if other is not model), model]
        if len(self._models) > _MODELS_KEPT:
            self._models.pop(0).release()
            wanted = {material.texture for kept in self._models for material in kept.mesh.materials}
            for texture in self._textures.keys() - wanted:
                self._textures.pop(texture).release()
        return model

    def _texture(self, texture: Texture) -> Any:
        if texture not in self._textures:
            step = -(-max(texture.pixels.shape) // self._context.info["GL_MAX_TEXTURE_SIZE"])
            pixels = np.ascontiguousarray(texture.pixels[::step, ::step])
            self._textures[texture] = self._context.texture(pixels.shape[1::-1], pixels.shape[2], pixels)
            self._textures[texture].build_mipmaps(max_level=2)  # coarser ones would bleed across seams
        return self._textures[texture]

    def _target(self, size: tuple[int, int], samples: int) -> Any:
        context = self._context
        if (size, samples) not in self._targets:
            for stale in [key for key in self._targets if key[0] != size]:
                for resource in self._targets.pop(stale):
                    resource.release()
            colour = context.renderbuffer(size, samples=samples)
            depth = context.depth_renderbuffer(size, samples=samples)
            self._targets[size, samples] = context.framebuffer(colour, depth), colour, depth
        return self._targets[size, samples][0]
