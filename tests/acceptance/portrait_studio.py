"""Runs inside Blender: dim colour pictures of a head with hair and a shirt, before a wall, from half a metre."""

import math

import bpy
import numpy as np
from mathutils import Matrix

SIZE, FOCAL = 768, 1000


def mottled(item, colours, scale):
    """Gives an object its vertices' colours, varied by a fine noise between two factors."""
    material = bpy.data.materials.new("mottled")
    material.use_nodes = True
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    noise, spread, tint = (nodes.new(f"ShaderNode{kind}") for kind in ("TexNoise", "MapRange", "VectorMath"))
    link(nodes.new("ShaderNodeNewGeometry").outputs["Position"], noise.inputs["Vector"])
    noise.inputs["Scale"].default_value, noise.inputs["Detail"].default_value = scale[0], 3
    spread.inputs["To Min"].default_value, spread.inputs["To Max"].default_value = scale[1:]
    layer, paint = item.data.color_attributes.new("paint", "FLOAT_COLOR", "POINT"), nodes.new("ShaderNodeVertexColor")
    layer.data.foreach_set("color", np.broadcast_to(colours, (len(layer.data), 4)).ravel())
    tint.operation, paint.layer_name = "SCALE", "paint"
    link(noise.outputs["Fac"], spread.inputs["Value"])
    link(paint.outputs["Color"], tint.inputs[0])
    link(spread.outputs[0], tint.inputs["Scale"])
    link(tint.outputs[0], nodes["Principled BSDF"].inputs["Base Color"])
    item.data.materials.clear()
    item.data.materials.append(material)


def prop(place, radii, colour, grain):
    bpy.ops.mesh.primitive_uv_sphere_add(location=place, scale=radii)
    bpy.ops.object.shade_smooth()
    mottled(bpy.context.object, [*colour, 1], (grain, -0.6, 2.6))


def dress(head):
    x, depth, y = 1000 * np.array([vertex.co for vertex in head.data.vertices]).T
    colours = np.tile([0.62, 0.4, 0.3, 1], (len(x), 1))
    from_pupil = np.hypot(np.abs(x) - 31, y - 36.5)
    on_eyeball = np.arange(len(x)) >= len(x) - 3140
    colours[on_eyeball, :3] = np.where(from_pupil[on_eyeball, None] < 6, 0.05, 0.75)
    colours[(np.hypot((np.abs(x) - 34) / 24, (y - 60) / 4) < 1) & (depth < 0), :3] *= 0.3
    colours[(np.hypot(x / 26, (y + 33) / 10) < 1) & (depth < 0), 1:3] *= 0.65
    mottled(head, colours, (350, 0.9, 1.1))
    prop((0, -0.01, 0.108), (0.09, 0.115, 0.052), (0.06, 0.04, 0.02), 400)
    prop((0, 0.02, 0.05), (0.1, 0.085, 0.1), (0.06, 0.04, 0.02), 400)
    prop((0, 0, -0.26), (0.24, 0.12, 0.14), (0.1, 0.2, 0.45), 150)
    prop((0, 0.45, 0), (3, 0.01, 3), (0.5, 0.5, 0.4), 40)


def shoot(head, folder, angles, samples):
    """Writes a picture from each named angle, and gives each camera's place in Blender's world."""
    dress(head)
    scene, poses = bpy.context.scene, []
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", samples, False
    scene.cycles.max_bounces, scene.view_settings.view_transform = 0, "Standard"
    scene.render.resolution_x = scene.render.resolution_y = SIZE
    for turn, energy in (((1.1, 0, 0.5), 0.5), ((1.6, 0, -0.6), 0.25)):
        bpy.ops.object.light_add(type="SUN", rotation=turn)
        bpy.context.object.data.energy = energy
    for name, degrees in angles.items():
        bpy.ops.object.camera_add()
        camera = scene.camera = bpy.context.object
        camera.data.lens = camera.data.sensor_width * FOCAL / SIZE
        turn = Matrix.Rotation(math.radians(degrees), 4, "Z") @ Matrix.Rotation(math.radians(94), 4, "X")
        camera.matrix_world = Matrix.Translation((0, -0.08, 0)) @ turn @ Matrix.Translation((0.02, 0.01, 0.5))
        scene.render.filepath = str(folder / name / "0.png")
        bpy.ops.render.render(write_still=True)
        poses.append(np.array(camera.matrix_world) @ np.diag([1, -1, -1, 1]))
    return poses


def calibration(first, second):
    """OpenCV's, for two cameras' places."""
    between = np.linalg.inv(second) @ first
    lens = [[FOCAL, 0, SIZE / 2 - 0.5], [0, FOCAL, SIZE / 2 - 0.5], [0, 0, 1]]
    pose = {"R": between[:3, :3].tolist(), "T": (1000 * between[:3, 3:]).tolist()}
    return {"M1": lens, "M2": lens, "D1": [[0] * 5], "D2": [[0] * 5], **pose}


def photograph(head, folder):
    """Writes `left` and `right`, 20 degrees apart, and gives their calibration."""
    return calibration(*shoot(head, folder, {"left": -14, "right": 6}, 6))


def photograph_thrice(head, folder):
    """Writes `middle`, and `left` and `right` 20 degrees from it.

    Gives each side's calibration with the middle camera first, and the head's vertices as that camera sees them.
    """
    # Facets would be a texture that no skin has.
    head.data.use_auto_smooth = False
    head.data.polygons.foreach_set("use_smooth", [True] * len(head.data.polygons))
    middle, left, right = shoot(head, folder, {"middle": 3, "left": -17, "right": 23}, 16)
    seen = np.array([[*vertex.co, 1] for vertex in head.data.vertices]) @ np.linalg.inv(middle).T
    return {"left": calibration(middle, left), "right": calibration(middle, right)}, 1000 * seen[:, :3]
