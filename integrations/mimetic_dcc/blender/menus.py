"""The entries in Blender's File menu."""

# Blender declares properties by calls in annotations.
# mypy: disable-error-code="valid-type"

from typing import Any, Callable

import bpy  # type: ignore[import-not-found]
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty  # type: ignore[import-not-found]
from bpy_extras.io_utils import ExportHelper, ImportHelper  # type: ignore[import-not-found]

from ..report import Refusal
from ..vmc import USUAL_PORT
from .api import add_pose, import_curves, save_example, selected_controls
from .live import is_receiving, start_receiving, stop_receiving


class _Placing:
    """The options that both operators have."""

    use_start: BoolProperty(
        name="Set Start", description="Otherwise the take stays where it is, or starts with the scene"
    )
    start: FloatProperty(name="Start Frame", default=1)
    timecode: StringProperty(
        name="Timecode", description="The timecode of the start frame, to place the take by its own"
    )
    namespace: StringProperty(name="Namespace", description="Chooses among characters")

    def placing(self) -> dict[str, Any]:
        return {"start": self.start if self.use_start else None, "timecode": self.timecode, "namespace": self.namespace}


class MIMETIC_OT_import_curves(bpy.types.Operator, ImportHelper, _Placing):
    """Put Mimetic's curves on a character, on an NLA track of their own"""

    bl_idname = "mimetic.import_curves"
    bl_label = "Import Mimetic Curves"
    bl_options = {"REGISTER", "UNDO"}

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    selected: BoolProperty(name="Selected Only", description="Chooses among characters")
    y_up: BoolProperty(name="glTF Axes", description="Objects that serve as joints are Y-up in the rig", default=True)

    def execute(self, context: Any) -> set[str]:
        try:
            if self.selected and not context.selected_objects:
                raise Refusal("Nothing is selected", "select the character, or turn off Selected Only")
            objects = context.selected_objects if self.selected else []
            report = import_curves(bpy.path.abspath(self.filepath), objects=objects, y_up=self.y_up, **self.placing())
        except Refusal as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        self.report({"WARNING" if report.warnings() else "INFO"}, str(report))
        return {"FINISHED"}


class _Saving(_Placing):
    muscles: StringProperty(name="Muscles", description="The take's curves (.json)")

    def save(self: Any, context: Any, write: Callable[..., int]) -> set[str]:
        try:
            if not self.muscles:
                raise Refusal("No take is given", "put the path of its curves (.json) in Muscles")
            paths = bpy.path.abspath(self.muscles), bpy.path.abspath(self.filepath)
            objects = [bone.id_data for bone in context.selected_pose_bones or []] or context.selected_objects
            frame = write(*paths, selected_controls(), objects=objects, **self.placing())
        except Refusal as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Saved the pose for frame {frame} of the take.")
        return {"FINISHED"}


class MIMETIC_OT_save_example(bpy.types.Operator, ExportHelper, _Saving):
    """Add the pose of the selected controls to the examples for `mimetic retarget learn`"""

    bl_idname = "mimetic.save_example"
    bl_label = "Save Mimetic Example"
    filename_ext = ".csv"

    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})
    # The file is added to, so there is no overwriting to warn of.
    check_existing: BoolProperty(default=False, options={"HIDDEN"})

    def execute(self, context: Any) -> set[str]:
        return self.save(context, save_example)


class MIMETIC_OT_add_pose(bpy.types.Operator, ExportHelper, _Saving):
    """Teach the pose of the selected controls, for `mimetic export --poses`"""

    bl_idname = "mimetic.add_pose"
    bl_label = "Add Mimetic Pose"
    filename_ext = ".toml"

    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})
    # The file is added to, so there is no overwriting to warn of.
    check_existing: BoolProperty(default=False, options={"HIDDEN"})

    def execute(self, context: Any) -> set[str]:
        return self.save(context, add_pose)


class MIMETIC_OT_live(bpy.types.Operator):
    """Show `mimetic live` on the selected character, or stop showing it"""

    bl_idname = "mimetic.live"
    bl_label = "Receive Mimetic Live"

    port: IntProperty(name="Port", default=USUAL_PORT, min=1, max=65535)
    for_network: BoolProperty(name="From Other Computers", description="Anyone on the network can then move the face")

    def invoke(self, context: Any, _: Any) -> Any:
        return self.execute(context) if is_receiving() else context.window_manager.invoke_props_dialog(self)

    def execute(self, context: Any) -> set[str]:
        if is_receiving():
            stop_receiving()
            return {"FINISHED"}
        try:
            start_receiving(self.port, self.for_network, objects=context.selected_objects)
        except Refusal as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Listening on port {self.port}.")
        return {"FINISHED"}


def _import_entry(menu: Any, _: Any) -> None:
    menu.layout.operator(MIMETIC_OT_import_curves.bl_idname, text="Mimetic Curves (.json)")
    menu.layout.operator(MIMETIC_OT_live.bl_idname, text="Stop Mimetic Live" if is_receiving() else "Mimetic Live")


def _export_entry(menu: Any, _: Any) -> None:
    menu.layout.operator(MIMETIC_OT_save_example.bl_idname, text="Mimetic Example (.csv)")
    menu.layout.operator(MIMETIC_OT_add_pose.bl_idname, text="Mimetic Pose (.toml)")


def register() -> None:
    bpy.utils.register_class(MIMETIC_OT_import_curves)
    bpy.utils.register_class(MIMETIC_OT_save_example)
    bpy.utils.register_class(MIMETIC_OT_add_pose)
    bpy.utils.register_class(MIMETIC_OT_live)
    bpy.types.TOPBAR_MT_file_import.append(_import_entry)
    bpy.types.TOPBAR_MT_file_export.append(_export_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_export_entry)
    bpy.types.TOPBAR_MT_file_import.remove(_import_entry)
    stop_receiving()
    bpy.utils.unregister_class(MIMETIC_OT_live)
    bpy.utils.unregister_class(MIMETIC_OT_add_pose)
    bpy.utils.unregister_class(MIMETIC_OT_save_example)
    bpy.utils.unregister_class(MIMETIC_OT_import_curves)
