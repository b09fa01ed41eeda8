"""Runs inside Blender, for `outside.in_blender`. Lengths go out in millimetres, with Y up."""

import json
import math
import pickle
import subprocess
import sys
import time
from pathlib import Path

import bpy
import numpy as np
from io_scene_fbx import parse_fbx

sys.path[:0] = [str(Path(__file__).parent), str(Path(__file__).parents[2] / "integrations")]

import portrait_studio  # noqa: E402
from mimetic_dcc.blender import api, live  # noqa: E402

ODD_NAMES = ['say "ah"', "left, then right", "微笑", "=SUM(A1)", "it's 100% \\ on"]
JOINTS = """joint = [
    {name = "jaw", muscle = "jawOpen", rotate = [22, 0, 3], translate = [0, 4, 1]},
    {name = "eye.L", muscle = "eyeLookInLeft", rotate = [0, 5, 30]},
    {name = "eye.R", muscle = "eyeLookOutRight", rotate = [-10, 0, 30]},
]"""
FBX_SETTINGS = {
    "plain": {},
    "z_up_metres": {"axis_up": "Z", "axis_forward": "Y", "apply_scale_options": "FBX_SCALE_ALL"},
    "x_up": {"axis_up": "X", "axis_forward": "Z", "apply_scale_options": "FBX_SCALE_UNITS"},
}


def load(path, **options):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    if path.endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0, **options)
    else:
        # With its default shading, Debian's Blender 3.4 calls a name that Debian's NumPy no longer has.
        bpy.ops.import_scene.gltf(filepath=path, import_shading="SMOOTH", **options)


def meshes():
    return [item for item in bpy.context.scene.objects if item.type == "MESH"]


def numbers(items, field, size):
    values = np.empty(len(items) * size, "f4")
    items.foreach_get(field, values)
    return values.reshape(-1, size)


def colour(material):
    return material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]


def vertices(frame=0):
    bpy.context.scene.frame_set(math.floor(frame), subframe=frame % 1)
    found = []
    for item in meshes():
        item = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
        world = np.array(item.matrix_world)
        found.append(numbers(item.data.vertices, "co", 3) @ world[:3, :3].T + world[:3, 3])
    return np.concatenate(found)[:, [0, 2, 1]] * [1000, 1000, -1000]


def play(paths, seconds, widened=False):
    """What each file holds, with its vertices at those times."""

    def one(path):
        load(path)
        blocks = [block for key in bpy.data.shape_keys for block in key.key_blocks[1:]]
        for block in blocks if widened else []:
            block.slider_min, block.slider_max = -10, 10
        render = bpy.context.scene.render
        worn = {slot.name: colour(slot.material) for item in meshes() for slot in item.material_slots}
        return {
            # Both importers place keys by the whole-number rate.
            "vertices": np.array([vertices(time * render.fps) for time in seconds]),
            "fps": render.fps / render.fps_base,
            "timecodes": {item["start_timecode"] for item in bpy.data.objects if "start_timecode" in item},
            "shapes": {block.name for block in blocks},
            "actions": [action.name for action in bpy.data.actions],
            "colours": {name: tuple(socket.default_value) for name, socket in worn.items() if not socket.is_linked},
            "pictures": {
                name: socket.links[0].from_node.image.pixels[:] for name, socket in worn.items() if socket.links
            },
            "uvs": [numbers(layer.data, "uv", 2) for item in meshes() for layer in item.data.uv_layers],
        }

    return [one(path) for path in paths]


def fbx_curves(path):
    """The takes, the nodes with their properties, and the seconds and values of each property's curve."""
    sections = {section.id: section.elems for section in parse_fbx.parse(path)[0].elems}
    objects = {item.props[0]: item for item in sections[b"Objects"]}
    links = {link.props[1]: link.props[2:] for link in sections[b"Connections"] if link.props[0] == b"OP"}

    def fields(records):
        return {record.id: record for record in records}

    def properties(records):
        return {each.props[0].decode(): each.props[1:] for each in fields(records)[b"Properties70"].elems}

    def named(kind):
        return {item.props[1].split(b"\0")[0].decode(): item for item in objects.values() if item.id == kind}

    curves = {}
    for number, item in objects.items():
        if item.id == b"AnimationCurve":
            times, values = (np.array(fields(item.elems)[key].props[0]) for key in (b"KeyTime", b"KeyValueFloat"))
            curves[links[links[number][0]][1].decode()] = times / 46186158000, values
    return {
        "takes": list(named(b"AnimationStack")),
        "nodes": {name: (item.props[2], properties(item.elems)) for name, item in named(b"Model").items()},
        "settings": properties(sections[b"GlobalSettings"]),
        "curves": curves,
    }


def ball(name, radius, place, parent):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=16, ring_count=12, radius=radius, location=place)
    item = bpy.context.object
    item.name, item.parent = name, parent
    material = bpy.data.materials.new(f"{name} paint")
    material.use_nodes = True
    colour(material).default_value[:3] = 0.25, 0.5, radius
    item.data.materials.append(material)
    return item


def chequered():
    material = bpy.data.materials.new("chequered")
    material.use_nodes = True
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("squares", 8, 8)
    texture.image.pixels = [value for pixel in range(64) for value in (pixel % 2, pixel // 8 % 2, 0, 1)]
    texture.image.pack()
    material.node_tree.links.new(texture.outputs["Color"], colour(material))
    return material


def make_character(folder):
    """A textured head away from the origin, on tilted and scaled bones: a skinned jaw, and eyes that hang from two.

    Gives the curves of a few poses, and the vertices in each.
    """
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.object.armature_add(enter_editmode=True, location=(0.3, 0.1, 1.6), rotation=(0, 0, 0.2))
    rig = bpy.context.object
    rig.scale = 1.25, 1.25, 1.25
    bones = rig.data.edit_bones
    bones[0].name, bones[0].head, bones[0].tail = "head", (0, 0.01, -0.1), (0, 0, 0.05)
    places = {"jaw": (0, 0.01, -0.02), "eye.L": (0.03, -0.08, 0.03), "eye.R": (-0.03, -0.08, 0.03)}
    for name, (x, y, z) in places.items():
        bone = bones.new(name)
        bone.head, bone.tail, bone.roll, bone.parent = (x, y, z), (x, y - 0.05, z - 0.02), 0.3, bones["head"]
    bpy.ops.object.mode_set(mode="OBJECT")
    for name in ("eye.L", "eye.R"):
        eye = ball(f"ball of {name}", 0.012, (0, -0.05, 0), rig)
        eye.parent_type, eye.parent_bone = "BONE", name
    face = ball("face", 0.1, (0, 0, 0), rig)
    face.data.materials.append(chequered())
    for polygon in face.data.polygons:
        polygon.material_index = polygon.center.z > 0
    face.modifiers.new("skin", "ARMATURE").object = rig
    skull, jaw = (face.vertex_groups.new(name=name) for name in ("head", "jaw"))
    for vertex in face.data.vertices:
        weight = min(max(-vertex.co.z / 0.06, 0), 1)
        jaw.add([vertex.index], weight, "REPLACE")
        skull.add([vertex.index], 1 - weight, "REPLACE")
    face.shape_key_add(name="Basis")
    random = np.random.default_rng(1)
    shapes = ["mouthSmileLeft", "mouthSmileRight", "eyeBlinkLeft", *ODD_NAMES]
    for name in shapes:
        for point in face.shape_key_add(name=name, from_mix=False).data:
            point.co = np.add(point.co, random.normal(0, 0.003, 3) * (point.co.y < 0))

    bpy.ops.export_scene.gltf(filepath=f"{folder}/gltf.glb")
    for name, settings in FBX_SETTINGS.items():
        bpy.ops.export_scene.fbx(
            filepath=f"{folder}/{name}.fbx", add_leaf_bones=False, path_mode="COPY", embed_textures=True, **settings
        )
    for name in ["gltf", *FBX_SETTINGS]:
        Path(folder, f"{name}.rig.toml").write_text(JOINTS)

    turns = {"jaw": (22, 0, 3), "eye.L": (0, 5, 30), "eye.R": (-10, 0, 30)}
    muscles = ["jawOpen", "eyeLookInLeft", "eyeLookOutRight"]
    curves, poses = {name: random.random(4).round(3) for name in muscles + shapes}, []
    for frame in range(4):
        for name in shapes:
            face.data.shape_keys.key_blocks[name].value = curves[name][frame]
        for (name, turn), muscle in zip(turns.items(), muscles, strict=True):
            bone = rig.pose.bones[name]
            bone.rotation_mode, bone.rotation_euler = "XYZ", np.radians(turn) * curves[muscle][frame]
        rig.pose.bones["jaw"].location = np.array([0, 0.004, 0.001]) / rig.scale * curves["jawOpen"][frame]
        poses.append(vertices())
    return curves, np.array(poses)


def keyed(rig, path, frames):
    """How many keys Mimetic's script sets, and each shape's weights as Blender then evaluates them."""
    load(rig)
    bpy.context.scene.render.fps = 60
    api.import_curves(path, start=0)
    curves = [curve for action in bpy.data.actions for curve in action.fcurves]
    weights = {curve.data_path.split('"')[1]: [curve.evaluate(frame) for frame in range(frames)] for curve in curves}
    return sum(len(curve.keyframe_points) for curve in curves), weights


def import_curves(rig, paths, frames):
    """The vertices at those frames, once Mimetic's script has put each file's curves on the rig."""
    played = []
    for path in paths:
        load(rig)
        api.import_curves(path, start=0)
        render = bpy.context.scene.render
        stretch = render.fps / render.fps_base / json.loads(Path(path).read_text("utf-8"))["fps"]
        played.append(np.array([vertices(frame * stretch) for frame in frames]))
    return played


def save_examples(rig, posed, muscles, examples, controls, frames, how="save_example"):
    """Saves the poses that one file gives a character, as matches for the muscles in another."""
    load(rig)
    bpy.context.scene.render.fps = round(json.loads(Path(muscles).read_text("utf-8"))["fps"])
    api.import_curves(posed, start=0)
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        getattr(api, how)(muscles, examples, controls, start=0)


def shape_keys(path):
    """The vertices with each shape at full weight."""
    load(path)
    keys = [key for item in meshes() if item.data.shape_keys for key in item.data.shape_keys.key_blocks[1:]]
    posed = {}
    for name in {key.name for key in keys}:
        for key in keys:
            key.value = key.name == name
        posed[name] = vertices()
    return posed


def photograph(path, folder):
    load(path)
    return portrait_studio.photograph(meshes()[0], Path(folder))


def photograph_thrice(path, folder):
    load(path)
    return portrait_studio.photograph_thrice(meshes()[0], Path(folder))


def receive_live(mimetic, video):
    """A face's shapes and the ways that its bones point, after the video's last frame and after stopping."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_cube_add()
    shapes = [bpy.context.object.shape_key_add(name=name) for name in ("Basis", "MouthSmileLeft", "jawOpen", "mine")]
    for shape in shapes:
        shape.value = 0.25 * (shape.name == "mine")
    bpy.ops.object.armature_add(enter_editmode=True)
    head = bpy.context.object.data.edit_bones[0]
    head.name, head.roll = "mixamorig:Head", 1
    bpy.context.object.data.edit_bones.new("eye.L").tail = (0, -1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")

    def state():
        bpy.context.view_layer.update()
        crown, gaze = ([round(part, 4) for part in bone.vector] for bone in bpy.context.object.pose.bones)
        return {shape.name: shape.value for shape in shapes[1:]} | {"crown": crown, "gaze": gaze}

    command = [mimetic, "live", video, "--every-frame", "--send", f"vmc://127.0.0.1:{live.start_receiving(0)}"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as run:
        while run.poll() is None:
            time.sleep(live.update())
    live.update()
    shown = state()
    live.stop_receiving()
    return shown, state()


message = Path(sys.argv[-1])
job, arguments = json.loads(message.read_text())
message.write_bytes(pickle.dumps(globals()[job](*arguments)))
