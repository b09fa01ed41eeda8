"""Rigs as other programs write them."""

import os
import re
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from outside import apart, glb_json, gltf_errors, gltfpack, in_blender, pc2, read_table, write_table

NEAR_MM = 0.05


@pytest.fixture
def pose(mimetic, tmp_path):
    def run(curves, rig, *flags):
        mimetic("export", curves, "--character", rig, "-o", tmp_path / "posed.pc2", *flags)
        return pc2(tmp_path / "posed.pc2")

    return run


def obj_vertices(path):
    return np.array([line.split()[1:4] for line in path.read_text().splitlines() if line.startswith("v ")], float)


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("maya_blend_inbetween_7500_ascii", 1),
        ("maya_blend_inbetween_7500_binary", 1),
        ("max7_blend_cube_5000_binary", 0),
        ("blender440_shape_weight_anim_7400_binary", 0),
    ],
)
def test_fbx_shapes_match_the_authoring_programs_meshes(shared, pose, name, first):
    file = shared / f"formats/fbx/{name}.fbx"
    posed, meshes = pose(file, file), list(file.parent.glob(name.rsplit("_", 2)[0] + "_*.obj"))
    errors = [apart(posed[[int(mesh.stem.split("_")[-1]) - first]], obj_vertices(mesh)[None]) for mesh in meshes]
    print(f"{name}: {max(errors) / np.ptp(posed[0]):.1e} of its size")
    assert len(errors) > 1 and max(errors) < 1e-4 * np.ptp(posed[0])


def test_mayas_in_betweens_survive_an_export(shared, mimetic, tmp_path):
    folder, frames = shared / "formats/fbx", [1, 30, 60, 65, 71, 80, 89, 120]
    file = folder / "maya_blend_inbetween_7500_binary.fbx"
    mimetic("export", file, "--character", file, "-o", tmp_path, "--format", "glb,fbx")
    wanted = np.array([obj_vertices(folder / f"maya_blend_inbetween_{frame}.obj") for frame in frames]) * 10
    played = in_blender("play", list(tmp_path.glob("maya*")), [(frame - 1) / 24 for frame in frames], True)
    assert len(played) == 2 and max(apart(each["vertices"], wanted) for each in played) < NEAR_MM


def known_vertices(path):
    if path.suffix == ".obj":
        return obj_vertices(path)
    header, body = re.split(rb"end_header\r?\n", path.read_bytes())
    count = int(re.search(rb"element vertex (\d+)", header)[1])
    if b"binary" in header:
        return np.frombuffer(body, "<f4", 3 * count).reshape(-1, 3)
    return np.array([line.split()[:3] for line in body.splitlines()[:count]], float)


@pytest.mark.parametrize(
    "file",
    "obj/box.obj obj/box_without_lineending.obj obj/concave_polygon.obj obj/cube_with_vertexcolors.obj "
    "obj/multiple_spaces.obj ply/cube.ply ply/cube_binary.ply ply/cube_binary_header_with_RN_newline.ply "
    "ply/cube_uv.ply ply/float-color.ply".split(),
)
def test_an_odd_mesh_serves_as_a_neutral(shared, pose, tmp_path, file):
    file, rig = shared / "formats" / file, tmp_path / "rig"
    neutral = known_vertices(file)
    rig.mkdir()
    (rig / f"neutral{file.suffix}").write_bytes(file.read_bytes())
    swelling = 0.2 * (neutral - neutral.mean(axis=0))
    np.savetxt(rig / "jawOpen.obj", neutral + swelling, "v %.7f %.7f %.7f")
    posed = pose(write_table(tmp_path / "a.csv", {"jawOpen": [0, 0.5, 1]}), rig)
    assert np.allclose(posed, [neutral, neutral + swelling / 2, neutral + swelling], 1e-6, 1e-6)


def refusal(*arguments):
    """What the program says as it exits with 2, or nothing if it succeeds."""
    result = subprocess.run([os.environ["MIMETIC"], *arguments], capture_output=True, text=True, errors="replace")
    assert result.returncode in (0, 2) and "panicked" not in result.stderr, result.stderr
    return result.stderr if result.returncode else None


@pytest.mark.parametrize("file", ["obj/point_cloud.obj", "ply/points.ply"])
def test_points_alone_are_no_neutral(shared, tmp_path, file):
    (tmp_path / f"neutral.{file[:3]}").write_bytes((shared / "formats" / file).read_bytes())
    assert "no triangles" in refusal("rig", "inspect", tmp_path)


@pytest.mark.parametrize(
    ("rig", "to_millimetres"),
    [
        ("gltf.glb", np.eye(3) * 1000),
        ("plain.fbx", np.eye(3) * 10),
        ("z_up_metres.fbx", np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]) * 1000),
        ("x_up.fbx", np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]]) * 1000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_joints_units_and_axes_are_read_as_blender_meant_them(jointed, mimetic, pose, tmp_path, rig, to_millimetres):
    folder, (curves, wanted) = jointed
    table = write_table(tmp_path / "curves.csv", curves)
    mimetic("export", table, "--character", folder / rig, "-o", tmp_path, "--format", "glb,fbx")
    played = in_blender("play", [tmp_path / "curves.glb", tmp_path / "curves.fbx"], [0, 0.04, 0.08, 0.12])
    errors = [
        apart(found, wanted)
        for found in [pose(table, folder / rig) @ to_millimetres] + [each["vertices"] for each in played]
    ]
    print(f"{rig}, against Blender's own poses: {max(errors):.4f} mm")
    assert max(errors) < NEAR_MM


@pytest.mark.parametrize(
    ("flags", "extension"),
    [
        ("-vp 16", "KHR_mesh_quantization"),
        ("-vp 16 -cc", "EXT_meshopt_compression"),
        ("-vpf -vp 16 -cz", "KHR_meshopt_compression"),
    ],
)
def test_packed_gltf_is_the_same_character(shared, demo, mimetic, pose, tmp_path, flags, extension):
    plain, packed, take = shared / "rigs/makehuman-arkit.glb", tmp_path / "packed.glb", demo / "solved/demo"
    gltfpack(plain, packed, *flags.split())
    assert extension in glb_json(packed)["extensionsRequired"]
    frames = [0, 17, 41, 66, 89]
    wanted, found = (pose(take, rig, "--match", "names")[frames] * 1000 for rig in (plain, packed))
    mimetic("export", take, "--character", packed, "--match", "names", "-o", tmp_path / "out.glb")
    fps = float(Fraction(glb_json(tmp_path / "out.glb")["animations"][0]["extras"]["rate"]))
    [played] = in_blender("play", [tmp_path / "out.glb"], [frame / fps for frame in frames])
    print(f"gltfpack {flags}: {apart(found, wanted):.4f} mm from the plain file")
    assert apart(found, wanted) < NEAR_MM and apart(played["vertices"], found) < NEAR_MM
    assert gltf_errors(tmp_path / "out.glb") == []


def test_quantised_uvs_reach_other_formats(jointed, mimetic, tmp_path):
    folder, (curves, _) = jointed
    gltfpack(folder / "gltf.glb", tmp_path / "packed.glb", "-cc", "-vt", "14")
    table = write_table(tmp_path / "curves.csv", curves)
    mimetic("export", table, "--character", tmp_path / "packed.glb", "-o", tmp_path, "--format", "glb,fbx")
    assert gltf_errors(tmp_path / "curves.glb") == []
    played = in_blender("play", [folder / "gltf.glb", tmp_path / "curves.fbx"], [0])
    # gltfpack keeps the UVs only of the textured half.
    wanted, found = (np.concatenate(each["uvs"]) for each in played)
    wanted, found = wanted[wanted[:, 1] > 0.499], found[found[:, 1] > 0]
    assert apart(wanted[None], found[None]) < 1e-4


def test_a_packed_rig_solves_like_the_plain_one(demo, mimetic, tmp_path):
    gltfpack(demo / "capture/actor.glb", tmp_path / "packed.glb", "-cc")
    mimetic("solve", demo / "capture/demo", "--rig", tmp_path / "packed.glb", "-o", tmp_path)
    found, wanted = (read_table(out / "demo/curves.csv")[1] for out in (tmp_path, demo / "solved"))
    assert list(found) == list(wanted)
    assert np.mean([np.abs(found[name] - wanted[name]) for name in wanted]) < 0.005


@pytest.mark.parametrize("name", ["gltf.glb", "packed.glb", "plain.fbx"])
def test_a_damaged_rig_is_refused_and_never_crashes(jointed, tmp_path, name):
    folder, (curves, _) = jointed
    if name == "packed.glb":
        gltfpack(folder / "gltf.glb", tmp_path / name, "-cc")
    whole = ((tmp_path if name == "packed.glb" else folder) / name).read_bytes()
    rig, table, random = tmp_path / name, write_table(tmp_path / "curves.csv", curves), np.random.default_rng(1)
    command = ["export", table, "--character", rig, "-o", tmp_path / "out", "--format", "glb,fbx,usda,pc2"]
    for length in (0, 3, 11, 19, 30, len(whole) // 10, len(whole) // 2, len(whole) * 9 // 10):
        rig.write_bytes(whole[:length])
        assert name in refusal(*command)
    for attempt in range(40):
        damaged = np.frombuffer(whole, "u1").copy()
        damaged[random.integers(len(whole), size=3)] = random.integers(256, size=3)
        rig.write_bytes(damaged)
        # The search for a face takes seconds.
        said = refusal(*command, "--match", "names" if attempt else "performance")
        assert said is None or "help: " in said


@pytest.mark.parametrize("file", ["obj/point_cloud.obj", "ply/points.ply"])
def test_points_with_no_faces_are_read(shared, tmp_path, file):
    file = shared / "formats" / file
    (tmp_path / "take").mkdir()
    (tmp_path / f"take/0{file.suffix}").write_bytes(file.read_bytes())
    (tmp_path / "take/take.toml").write_text("points = '.'\nfps = 24")
    command = [os.environ["MIMETIC"], "check", tmp_path / "take", "--rig", shared / "rigs/ict-generic.glb"]
    assert "no face that fits the rig" in subprocess.run(command, capture_output=True, text=True).stderr
