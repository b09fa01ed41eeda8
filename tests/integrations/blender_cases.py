"""Cases that run inside Blender, each in an empty scene and folder. test_blender_scripts.py reports them."""

import base64
import itertools
import json
import math
import os
import struct
import sys
import traceback
import unittest
from pathlib import Path

import addon_utils
import bpy
from mathutils import Euler, Matrix, Vector

sys.path.extend([str(Path(__file__).parent), str(Path(__file__).parents[2] / "integrations")])

from curve_files import ODD_NAMES, curve, joint, rows, take
from mimetic_dcc.blender.api import import_curves, save_example, selected_controls
from mimetic_dcc.report import Refusal

expect = unittest.TestCase()
SMILE = curve("smile", [0, 0.25, 0.5])


def near(found, wanted, within=1e-4):
    assert all(abs(a - b) < within for a, b in zip(found, wanted, strict=True)), (found, wanted)


def refused(message):
    return expect.assertRaisesRegex(Refusal, message)


def thing(name, data=None):
    item = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(item)
    return item


def face(name, *shapes):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
    item = thing(name, mesh)
    for shape in ("Basis", *shapes):
        item.shape_key_add(name=shape).value = 0
    return mesh.shape_keys.key_blocks


def bone(name, mode="QUATERNION"):
    rig = bpy.context.view_layer.objects.active = thing("Rig", bpy.data.armatures.new("Rig"))
    bpy.ops.object.mode_set(mode="EDIT")
    edited = rig.data.edit_bones.new(name)
    edited.head, edited.tail, edited.roll = (0, 1, 2), (0.5, 0, 2.5), 0.3
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.pose.bones[name].rotation_mode = mode
    return rig.pose.bones[name]


def go(frame):
    bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)


def played(holder, *frames, path="value"):
    return [go(frame) or holder.path_resolve(path) for frame in frames]


def key(shape, frame, value):
    go(frame)
    shape.value = value
    shape.keyframe_insert("value")


def tracks(shapes):
    return shapes.id_data.animation_data.nla_tracks


def fcurves(action):
    return action.fcurves if hasattr(action, "fcurves") else action.layers[0].strips[0].channelbags[0].fcurves


def moved(rest, now, degrees, millimetres):
    """Checks a joint's world matrix against the file's meaning: about X, Y and Z at rest, and then along them."""
    rest, now = (Matrix.LocRotScale(*matrix.decompose()[:2], None) for matrix in (rest, now))
    change = rest.inverted() @ now
    near([math.degrees(angle) for angle in change.to_euler("XYZ")], degrees, 0.01)
    near(change.translation * 1000, millimetres, 0.01)


def case_another_scene_rate():
    shapes = face("Head", "smile")
    import_curves(take(curve("smile", [frame / 60 for frame in range(61)]), rate="60"), start=101)
    near(played(shapes["smile"], 90, 101, 107, 113.5, 125, 140), [0, 0, 0.25, 12.5 / 24, 1, 1])


def case_reduced_keys_at_a_broadcast_rate():
    shapes = face("Head", "smile")
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 30, 1.001
    import_curves(take(curve("smile", [0, 0, 1, 0], keys=[0, 59996, 60000, 60004]), rate="60000/1001"))
    near(played(shapes["smile"], 29999, 30000, 30001, 30002), [0, 0.5, 1, 0.5], 0.01)


def case_placed_by_timecode():
    shapes = face("Head", "smile")
    import_curves(take(SMILE, start_timecode="01:00:02:00"), start=1001, timecode="01:00:00:00")
    near(played(shapes["smile"], 1049, 1050, 1051), [0, 0.25, 0.5])


def case_importing_again_keeps_the_animators_keys():
    shapes = face("Head", "smile", "blink")
    key(shapes["blink"], 1, 0.1)
    key(shapes["blink"], 3, 0.9)
    import_curves(take(SMILE))
    key(shapes["smile"], 2, 0.35)
    near(played(shapes["smile"], 2), [0.35])
    report = import_curves(take(curve("smile", [0.5, 0.6, 0.7, 0.8])))
    near(played(shapes["smile"], 1, 2, 3, 4), [0.6, 0.7, 0.8, 0.9])
    near(played(shapes["blink"], 1, 3), [0.1, 0.9])
    expect.assertEqual((len(tracks(shapes)), len(bpy.data.actions), report.warnings()), (1, 2, []))


def case_a_performance_that_came_with_the_character_is_not_doubled():
    shapes = face("Head", "smile", "blink")
    for frame in range(1, 21):
        key(shapes["smile"], frame, 0.3 + frame % 2 / 10)
        key(shapes["blink"], frame, frame / 20)
    for point in [point for each in fcurves(shapes.id_data.animation_data.action) for point in each.keyframe_points]:
        point.interpolation = "LINEAR"
    baked = shapes.id_data.animation_data.action
    report = import_curves(take(SMILE))
    near(played(shapes["smile"], 1, 2, 3) + played(shapes["blink"], 10), [0, 0.25, 0.5, 0.5])
    expect.assertIn(baked.name, str(report))
    expect.assertEqual((len(fcurves(baked)), baked.use_fake_user), (2, True))


def case_a_slid_and_renamed_strip_is_found_where_it_is():
    shapes = face("Head", "smile")
    import_curves(take(SMILE))
    track = tracks(shapes)[0]
    track.name = track.strips[0].action.name = "mine"
    track.strips[0].frame_start_ui = 50
    import_curves(take(curve("smile", [0.1, 0.2, 0.3])))
    near(played(shapes["smile"], 50, 51, 52), [0.1, 0.2, 0.3])
    expect.assertEqual([track.name for track in tracks(shapes)], ["mine"])


def case_edits_to_the_imported_keys_are_set_aside():
    shapes = face("Head", "smile")
    import_curves(take(SMILE))
    fcurves(tracks(shapes)[0].strips[0].action)[0].keyframe_points[1].co.y = 0.875
    report = import_curves(take(SMILE))
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("scene.blend"))
    bpy.ops.wm.open_mainfile(filepath="scene.blend")
    [kept] = [action for action in bpy.data.actions if action.name.endswith("(edited)")]
    expect.assertIn(kept.name, str(report))
    near([point.co.y for point in fcurves(kept)[0].keyframe_points], [0, 0.875, 0.5])
    expect.assertEqual(import_curves(take(SMILE)).warnings(), [])


def case_an_action_that_replaced_other_tracks_plays_as_before():
    shapes = face("Head", "smile", "blink")
    key(shapes["blink"], 1, 0.5)
    data = shapes.id_data.animation_data
    data.nla_tracks.new().strips.new("base", 1, data.action)
    data.action = None
    key(shapes["blink"], 5, 0.1)
    key(shapes["blink"], 9, 0.3)
    import_curves(take(SMILE))
    near(played(shapes["blink"], 5, 7, 9) + played(shapes["smile"], 3), [0.1, 0.2, 0.3, 0.5])


def case_a_dropped_curve_stops_playing():
    shapes = face("Head", "smile", "blink")
    shapes["blink"].value = 0.2
    import_curves(take(SMILE, curve("blink", [1, 1, 1])))
    near(played(shapes["blink"], 2), [1])
    import_curves(take(SMILE))
    near(played(shapes["blink"], 2), [0.2])


def case_a_copy_of_the_character_keeps_its_own_take():
    shapes = face("Head", "smile")
    import_curves(take(SMILE))
    copy = thing("Twin", bpy.data.meshes["Head"].copy()).data.shape_keys.key_blocks
    import_curves(take(curve("smile", [1, 1, 1])), objects=["Twin"])
    near(played(shapes["smile"], 2) + played(copy["smile"], 2), [0.25, 1])


def case_namespaces_choose_a_character():
    anna, teeth, bob = face("anna:Head", "smile"), face("anna:Teeth", "blendShape1.Smile"), face("bob:Head", "smile")
    path = take(curve("zygomaticus", [0, 0.25, 0.5], source="rig:faceShapes.smile"))
    with refused("ambiguous.*anna:.*bob:Head.*namespace"):
        import_curves(path)
    with refused("None of the 1 curves"):
        import_curves(path, namespace="ann")
    expect.assertEqual(len(bpy.data.actions), 0)
    import_curves(path, namespace="anna")
    import_curves(take(curve("smile", [1, 1, 1])), namespace="bob")
    near([played(shapes[1], 2)[0] for shapes in (anna, teeth, bob)], [0.25, 0.25, 1])


def case_locked_and_driven_channels_are_left_alone():
    shapes, control, jaw = face("Head", "smile", "blink", "pout"), thing("ctrl"), bone("jaw", "XYZ")
    key(shapes["blink"], 1, 0.3)
    fcurves(shapes.id_data.animation_data.action)[0].lock = True
    shapes["pout"].driver_add("value")
    control.location.x, control.lock_location[0], control["steps"] = 2, True, 0
    jaw.lock_rotation[1] = True
    attributes = [curve(f"ctrl.{name}", [1, 1, 1], "attribute") for name in ("translateX", "translateY", "steps")]
    others = [curve(name, [1, 1, 1]) for name in ("blink", "pout", "absent")]
    report = import_curves(take(SMILE, *others, *attributes, *joint("jaw", rotateX=[9] * 3, rotateY=[9] * 3)))
    expect.assertIn("whole numbers", report.skipped.pop("ctrl.steps"))
    locked = dict.fromkeys(["Head.blink", "ctrl.translateX", "Rig/jaw.rotateY"], "locked")
    expect.assertEqual((report.skipped, report.unmatched), ({**locked, "Head.pout": "driven"}, ["absent"]))
    near(played(shapes["smile"], 2) + played(shapes["blink"], 2), [0.25, 0.3])
    near([*control.location, *jaw.rotation_euler], [2, 1, 0, math.radians(9), 0, 0])


def case_a_locked_track_stops_the_whole_import():
    head, teeth = face("Head", "smile"), face("Teeth", "smile")
    import_curves(take(SMILE))
    tracks(teeth)[0].lock = True
    with refused("is locked.*unlock it"):
        import_curves(take(curve("smile", [1, 1, 1])))
    near(played(head["smile"], 2), [0.25])


def case_odd_names():
    shapes, jaw = face("头, 1", *ODD_NAMES), bone('="下, 巴"', "XYZ")
    jaw['a "b"'] = 0.0
    weights = [curve(name, [0, (index + 1) / 10]) for index, name in enumerate(ODD_NAMES)]
    import_curves(take(*weights, *joint(jaw.name, rotateX=[0, 90]), curve(f'{jaw.name}.a "b"', [0, 3], "attribute")))
    near([played(shapes[name], 2)[0] for name in ODD_NAMES], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    near([jaw.rotation_euler.x, jaw['a "b"']], [math.pi / 2, 3])
    save_example(take(SMILE), "examples.csv", [f"shape:{name}" for name in ODD_NAMES])
    near([float(rows()[0][f"shape:{name}"]) for name in ODD_NAMES], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6])


def case_in_betweens():
    head, teeth = face("Head", "jaw", "jaw_25"), face("Teeth", "jaw")
    between = {"source": "jaw_25", "of": "jaw", "at": 0.25}
    import_curves(take(curve("masseter", [0, 1], keys=[0, 8], source="jaw"), in_betweens=[between]))
    near(played(head["jaw_25"], 1, 2, 3, 6, 9), [0, 0.5, 1, 0.5, 0])
    near(played(head["jaw"], 1, 2, 3, 6, 9), [0, 0, 0, 0.5, 1])
    near(played(teeth["jaw"], 3, 6), [0.25, 0.625])


def case_spline_keys_at_another_rate_and_through_an_in_between():
    head, teeth = face("Head", "jaw", "jaw_25"), face("Teeth", "jaw")
    cube = curve("jaw", [0, 1], keys=[0, 16], slopes=[[0, 0], [3 / 16, 0]])
    import_curves(take(cube, in_betweens=[{"source": "jaw_25", "of": "jaw", "at": 0.25}], rate="48"))
    frames, wanted = range(1, 10), [(step / 8) ** 3 for step in range(9)]
    near(played(teeth["jaw"], *frames), wanted)
    near(played(head["jaw"], *frames), [max(value - 0.25, 0) / 0.75 for value in wanted])
    near(played(head["jaw_25"], *frames), [min(value / 0.25, (1 - value) / 0.75) for value in wanted])


def case_weights_beyond_the_slider():
    shapes = face("Head", "smile")
    expect.assertIn("Widened", str(import_curves(take(curve("smile", [-0.5, 1.5])))))
    near(played(shapes["smile"], 1, 2), [-0.5, 1.5])


def case_attributes_are_in_the_sidebars_units():
    control = thing("anna:ctrl")
    control["pout"], control.location.z = 0.0, 7
    bpy.context.scene.unit_settings.length_unit = "CENTIMETERS"
    values = {"translateX": 5, "rotateZ": 90, "scaleY": 2, "pout": -3}
    import_curves(take(*(curve(f"ctrl.{name}", [0, value], "attribute") for name, value in values.items())))
    go(2)
    near([*control.location, control.rotation_euler.z, control.scale.y], [0.05, 0, 7, math.pi / 2, 2])
    save_example(take(SMILE), "examples.csv", [f"attribute:anna:ctrl.{name}" for name in values])
    near([float(rows()[0][f"attribute:ctrl.{name}"]) for name in values], values.values())


MOTION = dict(rotateX=[0, 20], rotateY=[0, -30], rotateZ=[0, 40], translateX=[0, 3], translateZ=[0, -5])


def case_bones():
    for mode, scale, local in [("QUATERNION", 1, True), ("XYZ", 0.01, True), ("ZXY", 2, False)]:
        bpy.ops.wm.read_homefile(use_empty=True)
        jaw = bone("anna:jaw", mode)
        rig, jaw.bone.use_local_location = jaw.id_data, local
        rig.scale, rig.rotation_euler = [scale] * 3, (1, 0, 0)
        import_curves(take(*joint("jaw", **MOTION)))
        go(2)
        moved(rig.matrix_world @ jaw.bone.matrix_local, rig.matrix_world @ jaw.matrix, [20, -30, 40], [3, 0, -5])
        save_example(take(SMILE), f"{mode}.csv", [f"joint:jaw.{name}" for name in MOTION])
        near([float(rows(f"{mode}.csv")[0][f"joint:jaw.{name}"]) for name in MOTION], [20, -30, 40, 3, -5], 0.01)


def write_skeleton(bound_open, scale):
    """A glTF file whose bones lie along no axis of their own. Gives the skeleton that an export would list."""
    names, parents = ["rig", "head", "jaw", "chin", "brow"], [None, 0, 1, 2, 1]
    places = [(0.2, 1.5, 0), (0, 0.1, 0), (0.01, -0.02, 0.06), (-0.07, 0, 0.02), (0.03, 0.04, 0.09)]
    turns = [Euler((0.3 * at, -0.2, 0.5 - 0.4 * at)).to_quaternion() for at in range(5)]
    nodes, worlds = [], []
    for at, (name, parent, place, turn) in enumerate(zip(names, parents, places, turns, strict=True)):
        children = [child for child in range(5) if parents[child] == at]
        nodes.append({"name": name, "translation": place, "rotation": [*turn[1:], turn.w], "children": children})
        nodes[at]["scale"] = [scale if name == "head" else 1] * 3
        worlds.append(
            (Matrix() if parent is None else worlds[parent]) @ Matrix.LocRotScale(place, turn, nodes[at]["scale"])
        )
    opened = worlds[2] @ Matrix.Rotation(bound_open, 4, "X") @ worlds[2].inverted()
    bound = [opened @ world if at in (2, 3) else world for at, world in enumerate(worlds)]
    binds = struct.pack("<64f", *(value for world in bound[1:] for line in world.inverted().col for value in line))
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": nodes,
        "skins": [{"joints": [1, 2, 3, 4], "inverseBindMatrices": 0}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "MAT4", "count": 4}],
        "bufferViews": [{"buffer": 0, "byteLength": 256}],
        "buffers": [
            {"byteLength": 256, "uri": "data:application/gltf-buffer;base64," + base64.b64encode(binds).decode()}
        ],
    }
    Path("rig.gltf").write_text(json.dumps(document))
    joints = [
        {
            "name": name,
            "parent": parent,
            "position": list(world.translation * 1000),
            "axes": list(world.to_quaternion()),
        }
        for name, parent, world in zip(names, parents, worlds, strict=True)
    ]
    return {"format": "gltf", "joints": joints}, worlds[2]


def case_bones_from_gltf_turn_about_the_files_axes_however_it_was_imported():
    ways = itertools.product(["TEMPERANCE", "BLENDER", "FORTUNE"], [(0, 1), (0.4, 1), (0, 0.5)], [False, True])
    for heuristic, (bound_open, scale), is_applied in ways:
        bpy.ops.wm.read_homefile(use_empty=True)
        skeleton, own = write_skeleton(bound_open, scale)
        bpy.ops.import_scene.gltf(filepath=os.path.abspath("rig.gltf"), bone_heuristic=heuristic)
        rig = bpy.data.objects["rig"]
        jaw, own = rig.pose.bones["jaw"], Matrix.Rotation(math.radians(90), 4, "X") @ own
        carried = (rig.matrix_world @ jaw.matrix).inverted() @ own
        if is_applied:
            bpy.ops.object.transform_apply()
        else:
            rig.matrix_world = Matrix.Rotation(1, 4, "Z") @ rig.matrix_world
        go(1)
        rest = rig.matrix_world @ jaw.matrix @ carried
        for _ in range(2):
            import_curves(take(*joint("jaw", **MOTION), skeleton=skeleton))
            go(2)
            moved(rest, rig.matrix_world @ jaw.matrix @ carried, [20, -30, 40], [3, 0, -5])
        save_example(take(SMILE), "examples.csv", [f"joint:jaw.{name}" for name in MOTION])
        near([float(rows()[-1][f"joint:jaw.{name}"]) for name in MOTION], [20, -30, 40, 3, -5], 0.01)


def case_a_look_at_rest_is_left_as_the_scene_has_it():
    shapes = face("Face", "smile", "heavy")
    shapes["heavy"].value = 0.5
    import_curves(take(SMILE, curve("heavy", [0.7] * 3), held=["heavy"]))
    near(played(shapes["heavy"], 2), [0.5])


def case_a_bones_keys_add_to_the_import():
    jaw = bone("jaw")
    jaw.rotation_quaternion = Euler((math.radians(5), 0, 0)).to_quaternion()
    jaw.keyframe_insert("rotation_quaternion", frame=1)
    for degrees in (10, 20):
        import_curves(take(*joint("jaw", rotateX=[0, degrees])))
        go(2)
        moved(jaw.bone.matrix_local, jaw.matrix, [degrees + 5, 0, 0], [0, 0, 0])


def case_an_object_as_a_joint():
    eye = thing("eye")
    eye.parent, eye.location, eye.rotation_euler = thing("head"), (1, 2, 3), (0.3, 0.2, 0.1)
    eye.parent.scale = [0.1] * 3
    go(1)
    rest = eye.matrix_world.copy()
    for y_up, more in [(False, {}), (True, {"skeleton": {"format": "fbx", "joints": []}})]:
        import_curves(take(*joint("eye", **MOTION), **more), y_up=y_up)
        go(2)
        moved(rest, eye.matrix_world, [20, -30, 40], [3, 0, -5])


def case_an_object_from_gltf_turns_about_the_files_axes():
    eye = thing("eye")
    eye.rotation_mode = "QUATERNION"
    import_curves(take(*joint("eye", rotateY=[0, 90], translateZ=[0, 1000])))
    go(2)
    # glTF's Y is up and its Z is forwards, which are Blender's Z and -Y.
    near(eye.matrix_world.translation, [0, -1, 0])
    near(eye.matrix_world.to_3x3() @ Vector((0, -1, 0)), [1, 0, 0])


def case_examples_pair_the_pose_with_the_takes_frame():
    shapes = face("anna:Head", "grin")
    import_curves(take(curve("grin", [0] * 21), rate="48"), start=101)
    muscles = take(curve("zygomaticus", [frame / 20 for frame in range(21)]), rate="48")
    for frame, value, controls in [(103, 0.75, ["shape:grin"]), (106, 0.5, [])]:
        go(frame)
        shapes["grin"].value = value
        save_example(muscles, "examples.csv", controls)
    expect.assertEqual(list(rows()[0]), ["take", "frame", "muscle:zygomaticus", "shape:grin"])
    wanted = [["take", "4", "0.2", "0.75"], ["take", "10", "0.5", "0.5"]]
    expect.assertEqual([list(row.values()) for row in rows()], wanted)
    with refused("no `shape:frown`"):
        save_example(muscles, "examples.csv", ["shape:frown"])


def case_selected_bones_give_their_free_channels():
    jaw = bone("jaw")
    jaw.lock_location, jaw.lock_rotation, jaw["chew"] = [True] * 3, [False, True, True], 0.5
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    expect.assertEqual(selected_controls(), ["joint:jaw.rotateX", "attribute:jaw.chew"])


def case_the_add_on():
    shapes = face("Head", "smile")
    bpy.data.objects["Head"].select_set(True)
    path = os.path.abspath(take(SMILE))
    addon_utils.enable("mimetic_dcc")
    bpy.ops.mimetic.import_curves(filepath=path, use_start=True, start=10, selected=True)
    near(played(shapes["smile"], 11), [0.25])
    bpy.ops.mimetic.save_example(filepath=os.path.abspath("examples.csv"), muscles=path)
    expect.assertEqual(rows(), [{"take": "take", "frame": "1", "muscle:smile": "0.25", "shape:smile": "0.25"}])
    with expect.assertRaisesRegex(RuntimeError, "check the path"):
        bpy.ops.mimetic.import_curves(filepath="absent.json")
    addon_utils.disable("mimetic_dcc")
    expect.assertFalse(hasattr(bpy.types, "MIMETIC_OT_import_curves"))


def main():
    root, failures = Path.cwd(), {}
    for name, case in [(name, case) for name, case in globals().items() if name.startswith("case_")]:
        (root / name).mkdir()
        os.chdir(root / name)
        bpy.ops.wm.read_homefile(use_empty=True)
        try:
            case()
            failures[name] = ""
        except Exception:
            failures[name] = traceback.format_exc()
    (root / "failures.json").write_text(json.dumps(failures))

    # For the tests of the command.
    bpy.ops.wm.read_homefile(use_empty=True)
    face("Head", "smile")
    bpy.ops.wm.save_as_mainfile(filepath=str(root / "scene.blend"))


main()
