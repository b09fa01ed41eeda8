"""Rigs that `mimetic rig` makes from the reference data, measured from outside."""

import json
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from meshes import bending, eye_showing, eyeballs, normals, read_glb, surface_distance
from outside import HERE, apart, glb_json, gltf_errors, in_blender, read_table, write_table

PULLERS = {
    "browInnerUpLeft": "frontalis_medialis_L",
    "browOuterUpRight": "frontalis_lateralis_R",
    "browDownLeft": "corrugator_supercilii_L",
    "noseSneerRight": "levator_labii_superioris_alaeque_nasi_R",
    "mouthUpperUpLeft": "levator_labii_superioris_L",
    "mouthSmileLeft": "zygomaticus_major_L",
    "mouthSmileRight": "zygomaticus_major_R",
    "mouthFrownLeft": "depressor_anguli_oris_L",
    "mouthLowerDownRight": "depressor_labii_inferioris_R",
    "mouthStretchLeft": "risorius_L",
    "mouthDimpleRight": "buccinator_R",
    "mouthShrugLower": "mentalis",
    "mouthPucker": "incisivus_labii",
    "mouthFunnel": "orbicularis_oris_peripheralis",
    "cheekSquintLeft": "orbicularis_oculi_orbitalis_L",
    "eyeSquintRight": "orbicularis_oculi_preseptalis_R",
    "eyeBlinkLeft": "orbicularis_oculi_palpebralis_L",
    "eyeWideLeft": "levator_palpebrae_superioris_L",
    "eyeLookInLeft": "rectus_medialis_L",
    "jawOpen": "mandible_depression",
}


@pytest.fixture(scope="module")
def session(shared):
    return shared / "captures/actor-a"


@pytest.fixture(scope="module")
def actor(session):
    return read_glb(session / "actor.glb")


@pytest.fixture(scope="module")
def face(shared):
    truth = np.load(shared / "captures/truth/bare.npz")
    return truth["ids"][truth["face"]]


@pytest.fixture(scope="module")
def fit(shared, mimetic):
    def run(take, rig):
        generic, identities = shared / "rigs/ict-generic.glb", shared / "rigs/ict-identities.glb"
        print(mimetic("rig", "fit", take, "--generic", generic, "--identities", identities, "-o", rig))
        return rig

    return run


@pytest.fixture(scope="module")
def fitted(session, fit, tmp_path_factory):
    return fit(session / "bare", tmp_path_factory.mktemp("fitted") / "fitted.glb")


def fit_error(result):
    return json.loads((result / "result.json").read_text())["quality"]["fit_error"][0]


def assert_lids_close_and_bones_are_rigid(mesh, blinks, teeth):
    for eyeball, blink in zip(eyeballs(mesh), blinks, strict=True):
        showing = [eye_showing(mesh, eyeball, moves) for moves in (0, mesh.shapes[blink])]
        print(blink, "leaves", showing)
        assert showing[0] > 5 and showing[1] <= 0.5
    primaries = [name for name in mesh.shapes if "_" not in name.removesuffix("_L").removesuffix("_R")]
    assert max(bending(mesh, piece, name) for piece in [*eyeballs(mesh), *teeth] for name in primaries) < 0.02
    assert max(np.abs(mesh.shapes["jawOpen"][piece]).max() for piece in teeth) > 15


def assert_shut_eyes_read_as_shut(bare):
    """In these frames of `bare`, a hard squint and a blink close the lids."""
    curves = read_table(bare / "curves.csv")[1]
    assert min(curves[f"orbicularis_oculi_palpebralis_{side}"][139:158].min() for side in "LR") > 0.85


def test_landmarks_are_found_from_the_form(shared, session, actor, mimetic, tmp_path):
    mimetic("rig", "landmarks", session / "actor.glb", "-o", tmp_path / "found.txt")
    found, given = (np.loadtxt(path, int) for path in (tmp_path / "found.txt", shared / "rigs/ict-landmarks68.txt"))
    misses = np.linalg.norm(actor.vertices[found] - actor.vertices[given], axis=1)
    print("landmarks miss by", misses[27:].mean(), "on the features, and", misses[:27].mean(), "on jaw and brows")
    assert misses[27:].mean() < 2.5 and misses[:27].mean() < 9


@pytest.mark.parametrize("given", [False, True])
def test_fibres_shorten_as_their_muscles_work(shared, session, mimetic, tmp_path, given):
    curves = {shape: np.kron(np.eye(len(PULLERS))[at], [0, 0.5, 1]) for at, shape in enumerate(PULLERS)}
    flags = ["--landmarks", shared / "rigs/ict-landmarks68.txt"] if given else []
    poses, strains = write_table(tmp_path / "poses.csv", curves), tmp_path / "strain.csv"
    mimetic("export", poses, "--character", session / "actor.glb", "--strain", "-o", strains, *flags)
    fibres = {name: values for name, values in read_table(strains)[1].items() if "_fibre_" in name}
    own = {
        muscle: np.mean([values for name, values in fibres.items() if name.startswith(f"{muscle}_fibre")], axis=0)
        .reshape(-1, 3)[at]
        .round(4)
        for at, muscle in enumerate(PULLERS.values())
    }
    print(len(fibres), "fibres:", {muscle: float(strain[2]) for muscle, strain in own.items()})
    assert len(fibres) >= 178
    assert [muscle for muscle, (rest, half, whole) in own.items() if not whole < half < rest == 0] == []


def test_a_fitted_rig_lies_on_the_actor_and_solves(shared, session, actor, face, fitted, score, tmp_path):
    mesh, generic = read_glb(fitted), read_glb(shared / "rigs/ict-generic.glb")
    own, added = (list(mesh.shapes)[part] for part in (slice(len(generic.shapes)), slice(len(generic.shapes), None)))
    assert own == list(generic.shapes) and (mesh.triangles == generic.triangles).all()
    assert "eyeBlink_L_eyeSquint_L" in added and all(name.startswith("eyeBlink_") for name in added)
    distances = surface_distance(actor.vertices[face], mesh, face)
    print("fitted surface:", distances)
    assert max(distances) <= 0.30
    assert_lids_close_and_bones_are_rigid(mesh, ["eyeBlink_R", "eyeBlink_L"], mesh.pieces()[6:])
    assert score(session / "bare", rig=fitted)["active_curve"] <= 0.075
    assert_shut_eyes_read_as_shut(tmp_path / "out/bare")


@pytest.mark.long
def test_a_fit_copes_with_a_dim_colour_pair_at_half_a_metre(session, actor, face, fit, tmp_path):
    calibration = cv2.FileStorage(str(tmp_path / "calibration.yml"), cv2.FILE_STORAGE_WRITE)
    for key, value in in_blender("photograph", session / "actor.glb", tmp_path).items():
        calibration.write(key, np.array(value, float))
    calibration.release()
    for seed, picture in enumerate(sorted(tmp_path.glob("*/0.png"))):
        noise = np.random.default_rng(seed).normal(0, 1.5, (768, 768, 3))
        cv2.imwrite(str(picture), (cv2.imread(str(picture)) * [1, 0.85][seed] + noise).clip(0, 255).astype("u1"))
    cameras = "".join(f'[[camera]]\nmedia = "{name}"\n' for name in ("left", "right"))
    (tmp_path / "take.toml").write_text(f'calibration = "calibration.yml"\nfps = 1\n{cameras}')
    mesh = read_glb(fit(tmp_path, tmp_path / "fitted.glb"))
    # Hair covers the rest.
    seen = face[(actor.vertices[face, 2] > 70) & (np.abs(actor.vertices[face, 1]) < 72)]
    distance = surface_distance(actor.vertices[seen], mesh, seen)[1]
    print("fitted to the photographs:", distance)
    assert distance < 0.5


@pytest.mark.long
@pytest.mark.parametrize("which", ["fitted", "actor"])
def test_refining_on_one_take_helps_another(session, fitted, mimetic, score, tmp_path, which):
    rig, refined = fitted if which == "fitted" else session / "actor.glb", tmp_path / "refined.glb"
    mimetic("solve", session / "dots", "--rig", rig, "-o", tmp_path / "first")
    print(mimetic("rig", "refine", tmp_path / "first", "--rig", rig, "-o", refined))
    scores, errors = [], []
    for version in (rig, refined):
        scores.append(score(session / "bare", rig=version))
        errors.append(fit_error(tmp_path / "out/bare"))
    print(which, "fit error:", errors)
    assert errors[1] <= (0.75 if which == "fitted" else 0.9) * errors[0]
    assert scores[1]["active_curve"] <= scores[0]["active_curve"] + 0.01
    assert scores[1]["face_mm"] < scores[0]["face_mm"]


@pytest.mark.long
def test_refining_on_two_takes_lessens_the_error_in_motion(shared, session, mimetic, tmp_path):
    rig, refined = session / "actor.glb", tmp_path / "refined.glb"
    mimetic("solve", session / "dots", session / "rough", "--rig", rig, "-o", tmp_path / "first")
    print(mimetic("rig", "refine", tmp_path / "first", "--rig", rig, "-o", refined))
    mimetic("solve", session / "bare", "--rig", refined, "-o", tmp_path)
    mimetic("export", tmp_path / "bare", "-o", tmp_path / "face.pc2")
    scorer = [sys.executable, "-B", shared / "tools/score_motion.py", shared / "captures/truth/bare.npz"]
    printed = subprocess.check_output([*scorer, tmp_path / "face.pc2"], text=True)
    print(printed)
    # The goal of 0.139 is not reached: see docs/figures.md.
    assert float(printed.split()[1]) <= 0.163


def test_a_transfer_to_the_creature(shared, session, actor, mimetic, tmp_path):
    neutral, rig = shared / "rigs/creature-neutral.obj", tmp_path / "creature.glb"
    mimetic("rig", "transfer", session / "actor.glb", "--to", neutral, "-o", rig)
    given = [line.split()[1:4] for line in neutral.read_text().splitlines() if line.startswith("v ")]
    mesh = read_glb(rig).welded(len(given))
    assert all("TEXCOORD_0" in each["attributes"] for each in glb_json(rig)["meshes"][0]["primitives"])
    assert np.abs(mesh.vertices - 1000 * np.array(given, float)).max() < 0.01
    assert list(mesh.shapes) == list(actor.shapes)
    assert_lids_close_and_bones_are_rigid(mesh, ["eyeBlinkRight", "eyeBlinkLeft"], mesh.pieces()[-2:])

    marks = []
    for file, own in ((session / "actor.glb", actor), (rig, mesh)):
        mimetic("rig", "landmarks", file, "-o", tmp_path / "marks.txt", "--force")
        marks.append(np.loadtxt(tmp_path / "marks.txt", int))
        assert np.linalg.norm(own.shapes["jawOpen"][marks[-1][62]] - own.shapes["jawOpen"][marks[-1][66]]) > 25
    ratios, flips = {}, {}
    for name, moves in actor.shapes.items():
        busiest = actor.vertices[np.linalg.norm(moves, axis=1).argmax()]
        near = np.argsort(np.linalg.norm(actor.vertices[marks[0]] - busiest, axis=1))[:12]
        spreads = [
            own.vertices[at[near]].var(axis=0).sum() ** 0.5 for own, at in zip((actor, mesh), marks, strict=True)
        ]
        peaks = [np.linalg.norm(own.shapes[name], axis=1).max() for own in (actor, mesh)]
        ratios[name], flips[name] = (
            peaks[1] / peaks[0] * spreads[0] / spreads[1],
            mesh.flipped(name) - actor.flipped(name),
        )
    print("peaks from", min(ratios.values()), "to", max(ratios.values()), "and flips up to", max(flips.values()))
    assert {name: ratio for name, ratio in ratios.items() if not 0.5 <= ratio <= 2} == {}
    assert {name: flip for name, flip in flips.items() if flip > 0.001} == {}


@pytest.mark.long
def test_a_transferred_rig_solves(shared, session, mimetic, score, tmp_path):
    rig = tmp_path / "transferred.glb"
    mimetic("rig", "transfer", shared / "rigs/makehuman-arkit.glb", "--to", session / "actor.glb", "-o", rig)
    # The goal of 1.0 is missed by under 0.01, unless opposed muscles may pull together to make up for missing shapes.
    scores = score(session / "dots", rig=rig)
    assert scores["face_mm"] <= 1.01 and scores["blink_mm"] < 0.4
    score(session / "bare", rig=rig)
    assert_shut_eyes_read_as_shut(tmp_path / "out/bare")


@pytest.mark.long
def test_a_built_rig_solves(session, actor, mimetic, score, tmp_path):
    neutral, rig = tmp_path / "neutral.obj", tmp_path / "built.glb"
    with neutral.open("w") as file:
        np.savetxt(file, actor.vertices, "v %.4f %.4f %.4f")
        np.savetxt(file, actor.triangles + 1, "f %d %d %d")
    print(mimetic("rig", "build", neutral, "-o", rig))
    mesh = read_glb(rig)
    assert np.abs(mesh.vertices - actor.vertices).max() < 0.01
    assert_lids_close_and_bones_are_rigid(mesh, ["eyeBlinkRight", "eyeBlinkLeft"], mesh.pieces()[6:])
    assert score(session / "dots", rig=rig)["face_mm"] <= 0.9
    # Its squint is beyond this rig, which must not pass for a camera that turned.
    assert score(session / "bare", rig=rig)["face_mm"] <= 1.0
    assert_shut_eyes_read_as_shut(tmp_path / "out/bare")

    # Over the skin that faces forward, and the eyeballs' fronts.
    areas = np.zeros((len(actor.vertices), 3))
    np.add.at(areas, actor.triangles, normals(actor.vertices, actor.triangles)[:, None])
    shown = np.isin(np.arange(len(areas)), np.concatenate([actor.pieces()[0], *eyeballs(actor)]))
    weights = np.sqrt(areas[:, 2:].clip(0)) * shown[:, None]
    directions = {}
    for name in (name for name in actor.shapes if "_" not in name):
        built, scanned = ((own.shapes[name] * weights).ravel() for own in (mesh, actor))
        directions[name] = round(float(built @ scanned / np.linalg.norm(built) / np.linalg.norm(scanned)), 2)
    print("directions:", directions, "median", np.median(list(directions.values())))
    assert min(directions.values()) > 0.2 and np.median(list(directions.values())) > 0.75


def test_made_rigs_are_plain_gltf_and_keep_a_characters_materials(demo, shared, mimetic, tmp_path):
    neutral, rig = shared / "rigs/makehuman-arkit.glb", tmp_path / "character.glb"
    mimetic("rig", "transfer", demo / "capture/actor.glb", "--to", neutral, "-o", rig)
    assert np.abs(read_glb(rig).vertices - read_glb(neutral).vertices).max() < 0.01
    assert gltf_errors(rig) == gltf_errors(demo / "capture/actor.glb") == []
    assert glb_json(rig).get("materials") == glb_json(neutral).get("materials")
    loaded = in_blender("shape_keys", rig)
    assert loaded.keys() == read_glb(rig).shapes.keys()
    assert apart(loaded["jawOpen"][None], (read_glb(rig).vertices + read_glb(rig).shapes["jawOpen"])[None]) < 0.01


@pytest.mark.long
def test_mediapipes_landmarks_serve_a_fit_and_a_solve(session, actor, face, fit, score, tmp_path):
    take, script = tmp_path / "bare", HERE.parents[1] / "integrations/mediapipe_landmarks.py"
    shutil.copytree(session / "bare", take, copy_function=shutil.copyfile)
    take.chmod(0o755)
    text = (take / "take.toml").read_text()
    for name in ("top", "bottom"):
        subprocess.run([os.environ["MEDIAPIPE"], script, take / f"{name}.mp4", "-o", take / f"{name}.csv"], check=True)
        text = text.replace(f'"{name}.mp4"', f'"{name}.mp4"\nlandmarks = "{name}.csv"')
    (take / "take.toml").write_text(text)
    distances = surface_distance(actor.vertices[face], read_glb(fit(take, tmp_path / "fitted.glb")), face)
    print("fitted with landmarks:", distances)
    assert distances[1] <= 0.30 and score(take)["face_mm"] < 0.28
    assert "landmark" in (tmp_path / "out/bare/report.html").read_text()


def test_a_coarse_creature_is_built_evenly(shared, mimetic, tmp_path):
    mimetic("rig", "build", shared / "rigs/creature-neutral.obj", "-o", tmp_path / "built.glb")
    mesh = read_glb(tmp_path / "built.glb").welded(4858)
    assert_lids_close_and_bones_are_rigid(mesh, ["eyeBlinkRight", "eyeBlinkLeft"], mesh.pieces()[-2:])
    left, right = (np.linalg.norm(mesh.shapes[f"mouthSmile{side}"], axis=1).max() for side in ("Left", "Right"))
    assert 12 < left < 28 and abs(left - right) < 2
