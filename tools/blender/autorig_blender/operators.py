"""The buttons, and the subprocess behind them."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import bpy

from . import controls, head, project

_SOUNDS = (".wav", ".mp3", ".ogg", ".opus", ".flac", ".m4a", ".aac", ".aiff", ".mp4", ".mov", ".mkv", ".webm")
_PACKED = Path(__file__).with_name("python.json")


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__
    python: bpy.props.StringProperty(
        name="Python with autorig",
        subtype="FILE_PATH",
        default=json.loads(_PACKED.read_bytes()) if _PACKED.exists() else "",
    )

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "python")


class _Running:
    """Runs autorig with `arguments`, and then does `finish`. From a button it shows progress, and can be cancelled."""

    bl_options = frozenset({"REGISTER", "UNDO"})
    process: Any = None  # the one that is running
    step = ""

    def execute(self, context: Any) -> set[str]:
        if not self._start(context):
            return {"CANCELLED"}
        if bpy.app.background or context.window is None:
            _Running.process.wait()
            return self._end(context)
        self._timer = context.window_manager.event_timer_add(0.2, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC":
            _Running.process.terminate()
        _Running.step = "".join(self._told()[-1:])
        for area in context.screen.areas:
            area.tag_redraw()
        if _Running.process.poll() is None:
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self._timer)
        return self._end(context)

    def _start(self, context: Any) -> bool:
        python = bpy.path.abspath(context.preferences.addons[__package__].preferences.python)
        variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
        self._scratch = tempfile.TemporaryDirectory()
        try:
            arguments = self.arguments(context)
            with Path(self._scratch.name, "log").open("wb") as log:
                command = [python, "-m", "autorig", *map(str, arguments)]
                _Running.process = subprocess.Popen(
                    command, stdout=subprocess.DEVNULL, stderr=log, env=variables, cwd=self._scratch.name
                )
        except (OSError, ValueError) as error:
            self.report({"ERROR"}, f"autorig cannot start: {error}. Check its Python in the add-on's preferences.")
            return False
        return True

    def _told(self) -> list[str]:
        return Path(self._scratch.name, "log").read_text("utf-8", "replace").splitlines()

    def _end(self, context: Any) -> set[str]:
        status, _Running.process = _Running.process.returncode, None
        with self._scratch:
            if status:
                fault = [line for line in self._told() if not line.endswith("...")]
                self.report({"ERROR" if fault else "INFO"}, "\n".join(fault[-2:]) or "Cancelled")
                return {"CANCELLED"}
            self.finish(context)
        return {"FINISHED"}


def _has_face(context: Any) -> bool:
    return not _Running.process and context.mode in ("OBJECT", "POSE") and bool(project.controls_of(context.object))


class Rig(_Running, bpy.types.Operator):
    """Give the selected meshes a face. On a face that has one: fit again, keeping moved points and sculpted keys"""

    bl_idname, bl_label, bl_options = "autorig.rig", "Rig", set(_Running.bl_options)

    @classmethod
    def poll(cls, context: Any) -> bool:
        has_mesh = any(each.type == "MESH" for each in context.selected_objects)
        return context.mode == "OBJECT" and (_has_face(context) or (has_mesh and not _Running.process))

    def arguments(self, context: Any) -> list[object]:
        if own := project.controls_of(context.object):
            things, self._folder = project.members(own, "head"), project.folder_of(own)
            project.keep_edits(own)
        else:
            things = [each for each in context.selected_objects if each.type == "MESH"]
            self._folder = project.new_folder(things[0].name)
            head.write_head(things, self._folder)
        self._names, self._controls = [each.name for each in things], own.name if own else ""
        return ["blender", "--work", self._folder, "-o", self._folder / "face.npz"]

    def finish(self, context: Any) -> None:
        project.note_fit(self._folder)
        things = [bpy.data.objects[name] for name in self._names]
        _, reasons = project.build(things, bpy.data.objects.get(self._controls), self._folder)
        self.report(
            {"WARNING" if reasons else "INFO"}, "; ".join(reasons) or f"The scene files are in {self._folder / 'rig'}"
        )


class Clip(_Running, bpy.types.Operator):
    """Play a recording, a script, phoneme timings or motion capture on the face"""

    bl_idname, bl_label, bl_options = "autorig.clip", "Add a clip", set(_Running.bl_options)
    filepath: bpy.props.StringProperty(subtype="FILE_PATH")

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _has_face(context)

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def arguments(self, context: Any) -> list[object]:
        own, self._source = project.controls_of(context.object), Path(bpy.path.abspath(self.filepath)).absolute()
        self._controls, self._clip = own.name, Path(self._scratch.name, "clip.json")
        return ["animate", project.folder_of(own) / "rig", self._source, "--targets", "arkit,visemes", "-o", self._clip]

    def finish(self, context: Any) -> None:
        beside = (self._source.with_suffix(ending) for ending in (self._source.suffix, *_SOUNDS))
        sound = next((str(each) for each in beside if each.suffix.lower() in _SOUNDS and each.is_file()), None)
        project.add_clip(bpy.data.objects[self._controls], self._clip, self._source.stem, sound)


class Bake(bpy.types.Operator):
    """Replace the drivers by keyframes over the scene's range, for export"""

    bl_idname, bl_label, bl_options = "autorig.bake", "Bake to keys", set(_Running.bl_options)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _has_face(context)

    def execute(self, context: Any) -> set[str]:
        controls.bake(project.members(project.controls_of(context.object), "head", "parts"), context.scene)
        return {"FINISHED"}


class Cancel(bpy.types.Operator):
    """Stop autorig. Nothing is changed"""

    bl_idname, bl_label = "autorig.cancel", "Cancel"

    def execute(self, context: Any) -> set[str]:
        if _Running.process:
            _Running.process.terminate()
        return {"FINISHED"}


class AUTORIG_PT_face(bpy.types.Panel):
    bl_label = bl_category = "autorig"
    bl_space_type, bl_region_type = "VIEW_3D", "UI"

    def draw(self, context: Any) -> None:
        if _Running.process:
            self.layout.label(text=_Running.step or "Starting...")
            self.layout.operator(Cancel.bl_idname)
            return
        own = project.controls_of(context.object)
        self.layout.operator(Rig.bl_idname, text="Refit" if own else "Rig")
        if own:
            self.layout.operator(Clip.bl_idname)
            self.layout.operator(Bake.bl_idname)
            self.layout.operator("wm.path_open", text="Show the scene files").filepath = str(
                project.folder_of(own) / "rig"
            )


register, unregister = bpy.utils.register_classes_factory((Preferences, Rig, Clip, Bake, Cancel, AUTORIG_PT_face))
