"""Flesh on heads that its model has not seen."""

import json

import numpy as np
import pytest
from meshes import eye_showing, eyeballs, read_glb
from outside import apart, gltf_errors, in_blender, pc2, write_table
from scipy.spatial import KDTree

TIMES = np.arange(0, 2, 1 / 240)


def write_motion(path, **channels):
    columns = [TIMES, *(channels.get(name, 0 * TIMES) for name in ("tx", "ty", "tz", "rx", "ry", "rz"))]
    np.savetxt(path, np.transpose(columns), "%.6f", ",", header="time,tx,ty,tz,rx,ry,rz", comments="")
    return path


def drop(path):
    """20 mm, from 0.1 to 0.2 s."""
    return write_motion(path, ty=10 * np.cos(np.pi * np.clip((TIMES - 0.1) / 0.1, 0, 1)))


@pytest.fixture(scope="module")
def actor(shared):
    return shared / "captures/actor-a/actor.glb"


@pytest.fixture(scope="module")
def model(shared, mimetic, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flesh")
    mimetic("rig", "identities", "sample", shared / "rigs/ict-identities.glb", "--count", "24", "-o", folder / "family")
    mimetic("flesh", "train", folder / "family", "-o", folder / "model.safetensors")
    return folder / "model.safetensors"


@pytest.fixture
def played(mimetic, model, actor, tmp_path):
    """A performance's vertices in mm, and what the flesh adds to them."""

    def run(curves, motion):
        export = ["export", curves, "--character", actor, "-o"]
        mimetic(*export, tmp_path / "bare.pc2")
        mimetic(*export, tmp_path / "soft.pc2", "--flesh", model, "--head-motion", motion)
        bare = 1000 * pc2(tmp_path / "bare.pc2")
        return bare, 1000 * pc2(tmp_path / "soft.pc2") - bare

    return run


def test_blender_plays_the_flesh_of_the_point_cache(demo, mimetic, tmp_path):
    character, model = demo / "capture/character.glb", tmp_path / "model.safetensors"
    mimetic("flesh", "train", character, "--steps", "250", "-o", model)
    export = ["export", demo / "solved/demo", "--character", character, "--frames", "0..29", "-o"]
    mimetic(*export, tmp_path / "bare.pc2")
    mimetic(
        *export, tmp_path, "--format", "glb,fbx,pc2,json", "--flesh", model, "--head-motion", drop(tmp_path / "d.csv")
    )
    posed, fps = 1000 * pc2(tmp_path / "demo.pc2"), json.loads((tmp_path / "demo.json").read_text())["fps"]
    added = np.linalg.norm(posed - 1000 * pc2(tmp_path / "bare.pc2"), axis=2).max(axis=1)
    frames = [0, *np.argsort(added)[-3:]]
    assert added.max() > 0.3 and gltf_errors(tmp_path / "demo.glb") == []
    files = [tmp_path / "demo.glb", tmp_path / "demo.fbx"]
    for found in in_blender("play", files, [frame / fps for frame in frames]):
        assert apart(found["vertices"], posed[frames]) < 0.01


@pytest.mark.long
def test_the_weights_suit_unseen_heads(shared, mimetic, model, actor):
    heads = [shared / "rigs/makehuman-arkit.glb", actor, shared / "rigs/creature-neutral.obj"]
    lines = mimetic("flesh", "check", model, *heads, "--json").splitlines()
    assert len(lines) == len(heads)
    for found in map(json.loads, lines):
        print(found)
        assert found["log_condition"] <= 1.10
        assert found["log_condition"] < found["log_condition_with_next_head_encoded"]
        assert 1 <= found["energy_over_exact"] <= 1.5 and 0.9 <= found["vibration_over_exact"] <= 1.5
        assert max(found[f"jolt_error_{jolt}"] for jolt in ("drop", "sideways", "forward", "turn")) <= 0.25
        assert found["reference_tetrahedra"] >= 5000


@pytest.mark.long
def test_the_cheeks_lag_a_drop_and_settle(actor, played, tmp_path):
    _, added = played(write_table(tmp_path / "still.csv", {"jawOpen": np.zeros(100)}, 60), drop(tmp_path / "drop.csv"))
    cheeks = np.linalg.norm(read_glb(actor).shapes["cheekPuffLeft"], axis=1) > 3
    moves = np.linalg.norm(added, axis=2)
    settled = np.flatnonzero(moves.max(axis=1) >= 0.05)[-1] / 60 - 0.1
    print(f"the cheeks move {moves[:, cheeks].max():.2f} mm, and all is under 0.05 mm {settled:.2f} s after it starts")
    assert moves[:6].max() < 1e-3 and 0.3 < moves[:, cheeks].max() <= moves.max() < 6 and settled < 1


@pytest.mark.long
@pytest.mark.parametrize("fps", [24, 120])
def test_lids_and_lips_stay_closed_under_violent_motion(shared, actor, played, tmp_path, fps):
    wave = {hertz: np.sin(2 * np.pi * hertz * TIMES) for hertz in (5, 7, 9)}
    motion = write_motion(tmp_path / "shake.csv", tx=40 * wave[7], ty=60 * wave[9], ry=40 * wave[5], rx=20 * wave[7])
    shut = {name: np.ones(fps) for name in ("eyeBlinkLeft", "eyeBlinkRight")}
    (bare, added), mesh = played(write_table(tmp_path / "shut.csv", shut, fps), motion), read_glb(actor)
    moves = np.linalg.norm(added, axis=2).max(axis=1)
    # Vertices that touch, and that the jaw would part, are the two lips' seal.
    skin, jaw = mesh.pieces()[0], mesh.shapes["jawOpen"]
    upper, lower = skin[KDTree(mesh.vertices[skin]).query_pairs(1.0, output_type="ndarray").T]
    seal = np.linalg.norm(jaw[upper] - jaw[lower], axis=1) > 8
    parting = np.linalg.norm(added[:, upper[seal]] - added[:, lower[seal]], axis=2).max()
    print(f"{fps} fps: moves {moves.max():.2f} mm, and parts {seal.sum()} pairs on the lips by {parting:.3f} mm")
    assert 3 < moves.max() < 15 and seal.sum() > 10 and parting < 0.5
    for eyeball in eyeballs(mesh):
        showing = [eye_showing(mesh, eyeball, bare[0] - mesh.vertices + more) for more in (0, added[moves.argmax()])]
        assert showing[1] <= showing[0] + 0.01 and not added[:, eyeball].any()
