"""Retargeting between the reference rigs."""

import json
import re

import numpy as np
from scipy.spatial import KDTree


def posed(path):
    data = path.read_bytes()
    _, vertices, _, _, frames = np.frombuffer(data, "<i4", 5, 12)
    return np.frombuffer(data, "<f4", offset=32).reshape(frames, vertices, 3)


def test_every_muscle_of_the_actor_drives_the_arkit_character(shared, mimetic, rough, tmp_path):
    character = shared / "rigs/makehuman-arkit.glb"
    mimetic("export", rough, "--names", "source", "-o", tmp_path / "actor.json")
    mimetic("export", rough, "--character", character, "--match", "names", "-o", tmp_path / "character.json")
    actor, driven = (
        {curve["source"]: np.array(curve["values"]) for curve in json.loads((tmp_path / name).read_text())["curves"]}
        for name in ("actor.json", "character.json")
    )
    assert not driven.pop("tongueOut").any()
    for name, values in driven.items():
        wanted = actor[name] if name in actor else (actor[f"{name}Left"] + actor[f"{name}Right"]) / 2
        np.testing.assert_allclose(values, wanted, atol=2e-6, err_msg=name)


def test_other_controls_on_the_same_head_halve_the_rms_error_of_the_front_skin(shared, mimetic, tmp_path):
    rig, character = shared / "rigs/makehuman-arkit.glb", shared / "rigs/makehuman-units.fbx"
    recording, mapping = shared / "curves/range-of-motion.csv", tmp_path / "map.toml"
    said = mimetic("retarget", "learn", "--rig", rig, "--character", character, "--test", recording, "-o", mapping)
    print(said[said.index("Distance") :])
    mapped, _, still = map(float, re.findall(r"RMS ([\d.]+) mm", said)[-3:])
    assert mapped < still / 2

    # Again from the exported caches, on the skin that lies outermost from the front.
    mimetic("export", recording, "--fps", "5", "--character", rig, "-o", tmp_path / "rig.pc2")
    mimetic("export", recording, "--fps", "5", "--character", character, "--map", mapping, "-o", tmp_path / "own.pc2")
    (tmp_path / "rest.csv").write_text("time,jawOpen\n0,0\n1,0\n")
    for name, file in (("rig", rig), ("own", character)):
        mimetic("export", tmp_path / "rest.csv", "--character", file, "-o", tmp_path / f"{name}-rest.pc2")
    rest, own_rest = posed(tmp_path / "rig-rest.pc2")[0] * 1000, posed(tmp_path / "own-rest.pc2")[0] * 10
    wanted = (posed(tmp_path / "rig.pc2") * 1000 - rest)[:, KDTree(rest).query(own_rest)[1]]
    misses = posed(tmp_path / "own.pc2") * 10 - own_rest - wanted
    around = KDTree(own_rest[:, :2]).query_ball_point(own_rest[:, :2], 4)
    front = np.array([own_rest[near, 2].max() for near in around]) - own_rest[:, 2] < 8
    shares = [np.linalg.norm(misses[:, chosen]) / np.linalg.norm(wanted[:, chosen]) for chosen in (front, slice(None))]
    print("of a still face's RMS error: front {:.0%}, every vertex {:.0%}".format(*shares))
    # Over every vertex the goal of a half is not reached: see docs/figures.md.
    assert shares[0] < 0.5 and shares[1] < 0.65
