"""Each format, as a reader that is not Mimetic's sees it."""

import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
import opensim
import pytest
from outside import apart, glb_json, gltf_errors, in_blender, pc2, read_table, write_table
from pxr import Gf, Usd, UsdGeom, UsdSkel, UsdValidation
from scipy.spatial import KDTree

NEAR_MM = 0.05
# Curves are written to six decimals, or as single floats.
SAME = 2e-6
UNITS_MAP = """control = [
    {shape = "mouth-open", weights = {mandible_depression = 1}},
    {shape = "mouth-corner-puller", weights = {zygomaticus_major_L = 0.8, incisivus_labii = 0.2}},
    {shape = "eye-left-closure", weights = {orbicularis_oculi_palpebralis_L = 1}},
]"""
JOINTS_MAP = """control = [
    {joint = "head.rotateY", weights = {zygomaticus_major_L = 25}},
    {joint = "jaw.rotateX", weights = {mandible_depression = 20}},
    {joint = "jaw.translateY", weights = {mandible_depression = 5}},
    {shape = "微笑", weights = {zygomaticus_major_R = 1}},
]"""
# The take, the character, the millimetres in its unit, a map, and flags.
CASES = {
    "actor": ("rough", None, 1000, None, ""),
    "demo at 24": ("demo", None, 1000, None, "--fps 24"),
    "demo at 23.976 with head pose": ("demo", None, 1000, None, "--fps 23.976 --head-pose"),
    "demo reduced": ("demo", None, 1000, None, "--reduce 0.0005"),
    "arkit with head pose": ("rough", "makehuman-arkit.glb", 1000, None, "--head-pose --fps 24"),
    "units by a map": ("demo", "makehuman-units.fbx", 10, UNITS_MAP, ""),
    "joints from glTF": ("demo", "gltf.glb", 1000, None, ""),
    "joints from glTF by a map": ("demo", "gltf.glb", 1000, JOINTS_MAP, "--head-pose --reduce 0.0005"),
    "joints from FBX": ("demo", "plain.fbx", 10, None, "--fps 23.976"),
    "joints from FBX by a map": ("demo", "plain.fbx", 10, JOINTS_MAP, "--head-pose --reduce 0.0005"),
}


def find_take(request, name):
    return request.getfixturevalue(name) / "solved/demo" if name == "demo" else request.getfixturevalue(name)


@pytest.fixture(params=["demo", "rough"])
def take(request):
    return find_take(request, request.param)


@pytest.fixture
def export(mimetic, tmp_path):
    def run(source, name, *flags):
        mimetic("export", source, "-o", tmp_path / name, *flags)
        return tmp_path / name

    return run


def load(path):
    return json.loads(path.read_text("utf-8"))


def values(listed):
    return {curve["name"]: np.array(curve["values"]) for curve in listed["curves"]}


def assert_same(found, wanted, within=SAME):
    assert list(found) == list(wanted)
    assert max(np.abs(found[name] - wanted[name]).max() for name in wanted) <= within


@pytest.fixture(scope="module", params=CASES)
def case(request, mimetic, tmp_path_factory):
    """One export in every mesh format, with a few frames of its point cache and what Blender makes of it."""
    take, character, unit, mapping, flags = CASES[request.param]
    solved, folder, flags = find_take(request, take), tmp_path_factory.mktemp("case"), flags.split()
    if character:
        is_shared = character.startswith("makehuman")
        rigs = request.getfixturevalue("shared") / "rigs" if is_shared else request.getfixturevalue("jointed")[0]
        character = rigs / character
        flags += ["--character", character]
    if mapping:
        (folder / "map.toml").write_text(mapping, "utf-8")
        flags += ["--map", folder / "map.toml"]
    mimetic("export", solved, "-o", folder, "--format", "glb,fbx,usda,pc2,json", *flags)
    stem = folder / take
    listed = load(stem.with_suffix(".json"))
    # The ends, where a wrong rate shows most, and the quickest changes, where a wrong time does.
    quickest = np.argsort(np.abs(np.diff(cache := pc2(stem.with_suffix(".pc2")), axis=0)).max(axis=(1, 2)))[-3:]
    frames = [*np.linspace(0, len(cache) - 1, 5).astype(int), *quickest]
    posed, seconds = cache[frames] * unit, [frame / listed["fps"] for frame in frames]
    assert len(cache) == listed["frames"] and np.ptp(posed, axis=0).max() > 5
    files = [stem.with_suffix(".glb"), stem.with_suffix(".fbx"), character or solved / "rig.glb"]
    glb, fbx, original = in_blender("play", files, seconds)
    found = {"glb": glb, "fbx": fbx, "original": original, "listed": listed, "frames": frames, "posed": posed}
    return SimpleNamespace(name=request.param, stem=stem, flags=flags, **found)


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_blender_plays_the_point_cache(case, ending):
    error = apart(getattr(case, ending)["vertices"], case.posed)
    print(f"{case.name}, .{ending}: {error:.4f} mm")
    assert error < NEAR_MM


def test_the_clock_is_stated(case):
    wanted = case.flags[case.flags.index("--fps") + 1] if "--fps" in case.flags else case.listed["fps"]
    assert case.fbx["fps"] == pytest.approx(float(wanted), abs=1e-4)
    assert case.fbx["timecodes"] == {case.listed["start_timecode"]}
    [animation] = glb_json(case.stem.with_suffix(".glb"))["animations"]
    assert animation["extras"] == {key: case.listed[key] for key in ("rate", "start_timecode", "origin")}


def test_the_gltf_is_valid(case):
    assert gltf_errors(case.stem.with_suffix(".glb")) == []


def test_a_results_rig_is_valid(take):
    assert gltf_errors(take / "rig.glb") == []


def test_the_rig_keeps_its_shapes_materials_and_uvs(case):
    original = case.original
    assert case.glb["pictures"] == original["pictures"]
    assert bool(original["pictures"]) == case.name.startswith("joints")
    for found in (case.glb, case.fbx):
        assert found["shapes"] == original["shapes"]
        assert found["colours"].items() >= original["colours"].items()
        assert len(found["uvs"]) == len(original["uvs"])
        if original["uvs"]:
            assert apart(*(np.concatenate(each["uvs"])[None] for each in (found, original))) < 1e-6


def open_usd(path):
    stage = Usd.Stage.Open(str(path))
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    assert [error.GetMessage() for error in UsdValidation.ValidationContext(validators).Validate(stage)] == []
    return stage


def usd_weights(stage):
    animation = UsdSkel.Animation.Get(stage, "/Take/Animation")
    rows = [animation.GetBlendShapeWeightsAttr().Get(frame) for frame in range(int(stage.GetEndTimeCode()) + 1)]
    return dict(zip(animation.GetBlendShapesAttr().Get(), np.array(rows).T, strict=True))


def test_usd_plays_the_point_cache(case):
    stage = open_usd(case.stem.with_suffix(".usda"))
    assert stage.GetTimeCodesPerSecond() == stage.GetFramesPerSecond() == case.listed["fps"]
    assert stage.GetRootLayer().customLayerData["startTimecode"] == case.listed["start_timecode"]
    assert UsdSkel.BakeSkinning(UsdSkel.Root(stage.GetDefaultPrim()), Gf.Interval.GetFullInterval())

    def points(mesh, frame):
        world = np.array(mesh.ComputeLocalToWorldTransform(frame))
        return np.array(mesh.GetPointsAttr().Get(frame)) @ world[:3, :3] + world[3, :3]

    meshes = [UsdGeom.Mesh(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)]
    found = np.array([np.concatenate([points(mesh, float(frame)) for mesh in meshes]) for frame in case.frames])
    error = np.linalg.norm(found * UsdGeom.GetStageMetersPerUnit(stage) * 1000 - case.posed, axis=2).max()
    print(f"{case.name}, .usda: {error:.4f} mm")
    assert error < NEAR_MM


@pytest.mark.parametrize("flags", [[], ["--animation-only"], ["--names", "source"]], ids=str)
def test_usd_returns_the_weights(take, export, flags):
    listed, stage = load(export(take, "a.json", *flags)), open_usd(export(take, "a.usda", *flags))
    found, wanted = usd_weights(stage), values(listed)
    assert_same({name: found[name] for name in wanted}, wanted)
    assert stage.GetTimeCodesPerSecond() == listed["fps"]
    assert any(prim.IsA(UsdGeom.Mesh) for prim in stage.Traverse()) == ("--animation-only" not in flags)


def test_animation_only_fbx_has_named_curves_on_a_root_joint(take, export):
    listed, found = load(export(take, "a.json")), in_blender("fbx_curves", export(take, "a.fbx", "--animation-only"))
    labels, wanted = read_table(take / "curves.csv")
    [(name, (kind, properties))] = found["nodes"].items()
    assert (name, kind, found["takes"]) == ("root", b"LimbNode", [take.name])
    assert all(properties[name][:3] == [b"Number", b"", b"A+U"] for name in wanted)
    assert_same({name: found["curves"][name][1] for name in wanted}, wanted)
    assert all(np.allclose(found["curves"][name][0] * listed["fps"], range(len(labels)), 0, 1e-6) for name in wanted)
    clock = np.array([found["curves"][name][1] for name in ("TCHour", "TCMinute", "TCSecond", "TCFrame")])
    assert clock.T.tolist() == [[int(field) for field in re.split("[:;]", label)] for _, label in labels]


def read_anim(path):
    """The seconds and values of each `node.attribute`, by the grammar in Maya's manual under "Anim File Format"."""
    text = re.sub(r"^(//|#).*\n", "", path.read_text("utf-8"), flags=re.MULTILINE)
    rates = {"game": 15, "film": 24, "pal": 25, "ntsc": 30, "show": 48, "palf": 50, "ntscf": 60, "sec": 1}
    number, name = r"-?\d+(?:\.\d+)?", r"[A-Za-z_][A-Za-z0-9_:]*"
    header = rf"animVersion 1\.1;\nmayaVersion \d+;\ntimeUnit ({'|'.join(rates)});\nlinearUnit cm;\nangularUnit deg;\n"
    block = (
        rf"anim (?:{name}\.)?{name} ({name}) ({name}) \d+ \d+ \d+;\nanimData {{\n"
        r" *input time;\n *output (?:linear|angular|unitless);\n *weighted [01];\n"
        r" *preInfinity constant;\n *postInfinity constant;\n"
        rf" *keys {{\n((?: *{number} {number} linear linear [01] [01] [01];\n)+) *}}\n}}\n"
    )
    whole = re.fullmatch(rf"{header}startTime 0;\nendTime {number};\n(?:{block})+", text)
    assert whole, "it does not follow the grammar"
    return {
        f"{node}.{attribute}": np.array([key.split()[:2] for key in keys.splitlines()], float).T
        / [[rates[whole[1]]], [1]]
        for attribute, node, keys in re.findall(block, text)
    }


@pytest.mark.parametrize("tolerance", [0, 0.02])
def test_keys_follow_the_curves(take, export, tolerance):
    flags = ["--animation-only", *(["--reduce", str(tolerance), "--keys", "linear"] if tolerance else [])]
    listed, wanted = load(export(take, "a.json", *flags)), read_table(take / "curves.csv")[1]
    seconds = np.arange(listed["frames"]) / listed["fps"]
    anim = {plug.removeprefix("blendShape1."): keys for plug, keys in read_anim(export(take, "a.anim", *flags)).items()}
    fbx = in_blender("fbx_curves", export(take, "a.fbx", *flags))["curves"]
    own = {curve["name"]: (seconds[curve.get("keys", slice(None))], curve["values"]) for curve in listed["curves"]}
    for curves in (anim, fbx, own):
        assert_same({name: np.interp(seconds, *curves[name]) for name in wanted}, wanted, tolerance + SAME)
        share = np.mean([len(curves[name][0]) for name in wanted]) / len(seconds)
        assert share < 0.5 if tolerance else share == 1
    assert_same(usd_weights(open_usd(export(take, "a.usda", *flags))), wanted, tolerance + SAME)


def test_anim_has_the_splines_that_json_has(take, export):
    listed, text = (
        load(export(take, "a.json", "--reduce", "0.005")),
        export(take, "a.anim", "--reduce", "0.005").read_text(),
    )
    keys = np.array(re.findall(r"^ +(\S+) (\S+) fixed fixed 0 1 0 (\S+) 1 (\S+) 1;$", text, re.MULTILINE), float)
    frames_per_unit = listed["fps"] if "timeUnit sec" in text else 1
    found = np.c_[keys[:, 0] * frames_per_unit, keys[:, 1], np.tan(np.radians(keys[:, 2:])) / frames_per_unit]
    wanted = np.concatenate([np.c_[curve["keys"], curve["values"], curve["slopes"]] for curve in listed["curves"]])
    np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_anim_moves_joints_in_degrees_and_centimetres(demo, export, tmp_path):
    rests = '\nrest = [{joint = "head", translate = [0, 9, 0]}, {joint = "jaw", translate = [0, -3, 1]}]'
    (tmp_path / "map.toml").write_text(JOINTS_MAP + rests, "utf-8")
    found = read_anim(export(demo / "solved/demo", "a.anim", "--map", tmp_path / "map.toml"))
    jaw = read_table(demo / "solved/demo/curves.csv")[1]["mandible_depression"]
    assert np.allclose([found["jaw.rotateX"][1], found["jaw.translateY"][1]], [20 * jaw, 0.5 * jaw - 3], 0, SAME)


def test_live_link_is_laid_out_as_the_app_does_it(shared, take, export):
    real = (shared / "curves/range-of-motion.csv").read_bytes().split(b"\n")
    header, *rows, end = export(take, "a.csv", "--names", "arkit").read_bytes().split(b"\n")
    layout = re.compile(rb"(\d\d):(\d\d):(\d\d):([0-5]\d\.\d{3}),61(?:,-?\d\.\d{10}){61}")
    assert (header, end) == (real[0], b"") and all(map(layout.fullmatch, real[1:-1] + rows))
    listed = load(export(take, "a.json"))
    seconds = np.array([layout.fullmatch(row).groups() for row in rows], float) @ [3600, 60, 1, 1 / 60]
    start = np.array(re.split("[:;]", listed["start_timecode"]), float) @ [3600, 60, 1, 1 / round(listed["fps"])]
    assert np.allclose(seconds, start + np.arange(listed["frames"]) / listed["fps"], 0, 2e-5)


def test_the_apps_recording_comes_back(shared, export):
    recording = shared / "curves/range-of-motion.csv"
    tables = [read_table(path) for path in (recording, export(recording, "a.csv", "--names", "arkit"))]
    real, found = (np.array([row[0].split(":") for row in rows], float) @ [3600, 60, 1, 1 / 60] for rows, _ in tables)
    # The phone drops rows, and drifts by half a frame against its timecode. Each row keeps a frame of its own.
    frames = np.round(np.diff(real, prepend=real[0]) * 30).cumsum().astype(int)
    assert len(found) == frames[-1] + 1 and np.allclose(np.diff(found), 1 / 30)
    assert abs(found[0] - real[0]) <= 1 / 60 and np.abs(found[frames] - real).max() < 1 / 30
    assert_same({name: np.asarray(column)[frames] for name, column in tables[1][1].items()}, tables[0][1])


@pytest.mark.parametrize("file", ["a.csv", "a.json", "a.fbx", "a.fbx --animation-only", "a.csv --names arkit"])
def test_curves_are_read_back(take, export, file):
    names = ["--names", "arkit"] if "arkit" in file else []
    head = [] if names or file == "a.fbx" else ["--head-pose"]
    wanted = load(export(take, "wanted.json", *names, *head))
    found = load(export(export(take, *file.split(), *head), "found.json", *names, *head))
    found["curves"] = [curve for curve in found["curves"] if not re.match("(Left|Right)Eye", curve["name"])]
    assert [found[key] for key in ("rate", "frames")] == [wanted[key] for key in ("rate", "frames")]
    # The app's timecode has no drop-frame mark.
    assert found["start_timecode"] == wanted["start_timecode"].replace(";", ":" if names else ";")
    assert_same(values(found), values(wanted))


def test_weights_beyond_the_usual_range_play_once_it_is_widened(jointed, export, tmp_path, capfd):
    source = write_table(tmp_path / "wide.csv", {"mouthSmileLeft": [0, -0.5, 1.5], "mouthSmileRight": [0, 1, 1]})
    flags = ["--character", jointed[0] / "gltf.glb"]
    files = [export(source, file, *flags) for file in ("a.glb", "a.fbx")]
    assert capfd.readouterr().err.count("widen their ranges after importing into Blender: mouthSmileLeft\n") == 2
    posed = pc2(export(source, "a.pc2", *flags)) * 1000
    assert max(apart(each["vertices"], posed) for each in in_blender("play", files, [0, 0.04, 0.08], True)) < NEAR_MM


def read_trc(path):
    table = opensim.TimeSeriesTableVec3(str(path))
    # Its matrix does not keep it alive.
    flat = table.flatten()
    return table, flat.getMatrix().to_numpy().reshape(table.getNumRows(), -1, 3)


def test_opensim_finds_the_tracked_points_on_the_face(take, export):
    listed = load(export(take, "a.json"))
    for space, unit in (("head", 1000), ("capture", 1)):
        table, points = read_trc(export(take, "a.trc", "--space", space))
        assert table.getTableMetaDataAsString("Units") == "mm"
        assert float(table.getTableMetaDataAsString("DataRate")) == pytest.approx(listed["fps"])
        assert np.allclose(table.getIndependentColumn(), np.arange(listed["frames"]) / listed["fps"], 0, 1e-6)
        seen = ~np.isnan(points[..., 0])
        assert 0.5 < seen.mean() < 1
        # Past a gap that was misread, each point would leap to another's place.
        assert np.nanpercentile(np.linalg.norm(np.diff(points, axis=0), axis=2), 99) < 5
        face = pc2(export(take, "a.pc2", "--space", space), -1) * unit
        last = points[-1, seen[-1]]
        near = face[KDTree(face).query(last, 5)[1]] - last[:, None]
        normals = np.linalg.svd(near - near.mean(axis=1, keepdims=True))[2][:, 2]
        error = np.median(np.abs(np.sum(near.mean(axis=1) * normals, axis=1)))
        print(f"{take.name}, .trc in {space} space: {error:.3f} mm from the solved skin")
        assert error < 0.3


def test_odd_names_stay_text(jointed, export, tmp_path):
    folder, (curves, _) = jointed
    title = '=镜头 "1", b'
    source = write_table(tmp_path / f"{title}.csv", curves)
    wanted = {name: curve for name, curve in curves.items() if not name.isalpha() or not name.isascii()}
    assert len(wanted) == 5

    def check(found):
        assert_same({name: found[name] for name in wanted}, wanted)

    listed = load(export(source, "a.json"))
    check(values(listed))
    # A spreadsheet takes a leading apostrophe to mean text.
    table = read_table(export(source, "a.csv"))[1]
    assert "'=SUM(A1)" in table
    check({name.removeprefix("'"): curve for name, curve in table.items()})
    fbx = in_blender("fbx_curves", export(source, "a.fbx", "--animation-only"))
    check({name: keys[1] for name, keys in fbx["curves"].items()})
    anim = read_anim(export(source, "a.anim"))
    spelled = {re.sub(rb"FBXASC(\d{3})", lambda code: bytes([int(code[1])]), plug.encode()): plug for plug in anim}
    check({name: anim[spelled[f"blendShape1.{name}".encode()]][1] for name in wanted})
    for file in ("a.csv", "a.json", "a.fbx"):
        check(values(load(export(tmp_path / file, "back.json", "--source-fps", "25"))))
    assert [listed["name"]] == fbx["takes"] == [title]

    character = ["--character", folder / "plain.fbx"]
    for flags in (character, ["--animation-only"]):
        stage = open_usd(export(source, f"{len(flags)}.usda", *flags))
        check(usd_weights(stage))
        assert stage.GetRootLayer().customLayerData["take"] == title
    meshes = [export(source, file, *character) for file in ("b.glb", "b.fbx")]
    for found in in_blender("play", meshes, [0]):
        assert found["shapes"] > set(wanted) and all(title in action for action in found["actions"])
    assert gltf_errors(meshes[0]) == []


def test_an_odd_take_name_stays_text_in_trc(demo, export, tmp_path):
    take = shutil.copytree(demo / "solved/demo", tmp_path / "take")
    (take / "result.json").write_text(json.dumps({**load(take / "result.json"), "take": '=镜头\t"1", b'}))
    trc = export(take, "a.trc")
    assert trc.read_text("utf-8").splitlines()[0].split("\t")[3:] == ['\'=镜头 "1", b']
    assert len(read_trc(trc)[1]) == len(read_table(take / "curves.csv")[0])


def test_the_blender_script_plays_the_point_cache(take, export):
    frames = [0, 17, 41, 66, 89]
    # An imported rig has no drivers for its correctives.
    files = [export(take, f"{names}.json", "--correctives", "--names", names) for names in ("muscles", "source")]
    posed = pc2(export(take, "a.pc2"), frames) * 1000
    rig = load(take / "result.json")["rig_file"]
    errors = [apart(found, posed) for found in in_blender("import_curves", rig, files, frames)]
    print(f"{take.name}, the Blender script: {max(errors):.4f} mm")
    assert max(errors) < NEAR_MM


@pytest.mark.parametrize(("rig", "unit"), [("gltf.glb", 1000), ("plain.fbx", 10)])
def test_the_blender_script_moves_joints(demo, jointed, export, capfd, rig, unit):
    take, rig, frames = demo / "solved/demo", jointed[0] / rig, [0, 17, 41, 66, 89]
    export(take, "a.json", "--character", rig)
    assert "needs --names source: mandible_depression" in capfd.readouterr().err
    curves = export(take, "a.json", "--character", rig, "--names", "source")
    posed = pc2(export(take, "a.pc2", "--character", rig), frames) * unit
    assert apart(in_blender("import_curves", rig, [curves], frames)[0], posed) < NEAR_MM


def test_a_pose_added_in_blender_is_met(demo, jointed, export, tmp_path):
    take, rig, poses = demo / "solved/demo", jointed[0] / "gltf.glb", tmp_path / "poses.toml"
    (tmp_path / "true.toml").write_text(JOINTS_MAP, "utf-8")
    posed = export(take, "posed.json", "--character", rig, "--map", tmp_path / "true.toml")
    wanted = values(load(posed))
    frame, controls = int(np.abs(wanted["jaw.rotateX"]).argmax()), ["joint:jaw.rotateX", "shape:微笑"]
    in_blender("save_examples", rig, posed, export(take, "muscles.json"), poses, controls, [frame], "add_pose")
    plain, taught = (
        values(load(export(take, "a.json", "--character", rig, "--names", "source", *more)))
        for more in ([], ["--poses", poses])
    )
    assert abs(plain["jaw.rotateX"][frame] - wanted["jaw.rotateX"][frame]) > 0.2
    for name in ("jaw.rotateX", "微笑"):
        assert taught[name][frame] == pytest.approx(wanted[name][frame], abs=0.02)


def test_examples_saved_in_blender_teach_the_map(demo, jointed, mimetic, export, tmp_path):
    take, rig, examples = demo / "solved/demo", jointed[0] / "gltf.glb", tmp_path / "examples.csv"
    (tmp_path / "true.toml").write_text(JOINTS_MAP, "utf-8")
    posed = export(take, "posed.json", "--character", rig, "--map", tmp_path / "true.toml")
    controls = ["joint:head.rotateY", "joint:jaw.rotateX", "joint:jaw.translateY", "shape:微笑"]
    # The smile is lopsided only for a moment, which one fold of the cross-validation would otherwise hold alone.
    frames = [14 * step % 90 for step in range(45)]
    in_blender("save_examples", rig, posed, export(take, "muscles.json"), examples, controls, frames)
    mimetic("retarget", "learn", examples, "-o", tmp_path / "learnt.toml")
    found = values(load(export(take, "learnt.json", "--character", rig, "--map", tmp_path / "learnt.toml")))
    for name, wanted in values(load(posed)).items():
        assert np.abs(found[name] - wanted).max() < 0.02 * np.ptp(wanted), name
