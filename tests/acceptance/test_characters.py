"""The solve of the rendered take `bare`, matched on characters from public libraries."""

import sys

import numpy as np
import pytest
from outside import apart, glb_json, gltf_errors, in_blender, pc2, read_table, write_table
from scipy.optimize import lsq_linear
from scipy.spatial import KDTree

pytestmark = pytest.mark.long

ACTORS_LIDS = [(37, 41), (38, 40), (43, 47), (44, 46)]
MAKEHUMANS_LIDS = [(6, 2341), (54, 47), (2403, 2396), (2355, 2390)]


@pytest.fixture(scope="module")
def bare(shared, mimetic, tmp_path_factory):
    out, session = tmp_path_factory.mktemp("bare"), shared / "captures/actor-a"
    mimetic("solve", session / "bare", "--rig", session / "actor.glb", "-o", out)
    return out / "bare"


@pytest.fixture(scope="module")
def played(shared, mimetic, bare):
    """Every vertex of a character or of the actor in every frame, in the file's units."""

    def run(character=None, source=bare, *flags):
        flags = ["--character", shared / "rigs" / character, *flags] if character else flags
        mimetic("export", source, *flags, "-o", bare.parent / "played.pc2")
        return pc2(bare.parent / "played.pc2")

    return run


@pytest.fixture(scope="module")
def marks(shared, played):
    """The actor's landmarks, in millimetres."""
    return 1000 * played()[:, np.loadtxt(shared / "rigs/ict-landmarks68.txt", int)]


@pytest.fixture(scope="module")
def scorer(shared):
    sys.dont_write_bytecode = True
    sys.path.append(str(shared / "tools"))
    import score_motion

    return score_motion, dict(np.load(shared / "captures/truth/bare.npz"))


def gaps(points, pairs):
    return np.array([points[:, upper, 1] - points[:, lower, 1] for upper, lower in pairs])


def test_lips_seal_and_lids_close_on_the_arkit_character(played, marks, scorer):
    points = played("makehuman-arkit.glb")
    (lips,), (actors,) = gaps(1000 * points, [(474, 523)]), gaps(marks, [(62, 66)])
    seal = np.abs(lips - lips[0] - np.maximum(actors - actors[0], 0))[actors < 0.5].max()
    lids, wanted = (each / each[:, :1] for each in (gaps(points, MAKEHUMANS_LIDS), gaps(marks, ACTORS_LIDS)))
    opening, crossing = np.abs(lids - np.maximum(wanted, 0)).mean(), -lids.min()
    scores = scorer[0].motion(scorer[1], points)
    print(f"seal {seal:.2f} mm, lids' opening {opening:.3f}, crossing {crossing:.2f}, {scores}")
    assert seal <= 1 and opening <= 0.08 and crossing <= 0.25
    assert scores["face_mm"] <= 1.15 and scores["lips_mm"] <= 2.1


def best_of(shapes, tools, truth):
    """The motion of a neutral and its shapes, in millimetres, when their weights are fitted to the true face."""
    head, rest, face = shapes[0], truth["rest"].astype(float), truth["face"]
    tree, placed = KDTree(head), rest - rest[rest[:, 2].argmax()] + head[head[:, 2].argmax()]
    for step in range(40):
        matrix, shift = tools.similarity(rest[face], head[tree.query(placed[face])[1]], step >= 20)
        placed = rest @ matrix + shift
    moves = (shapes[1:] - head)[:, tree.query(placed[face])[1]] @ np.linalg.inv(matrix)
    rigid = [motion for axis in np.eye(3) for motion in (0 * rest[face] + axis, np.cross(axis, rest[face]))]
    basis, triangle = np.linalg.qr(np.reshape([*moves, *rigid], (len(moves) + 6, -1)).T)
    limits = [0] * len(moves) + [-np.inf] * 6, [1] * len(moves) + [np.inf] * 6
    wanted = ((tools.posed_like(true, rest, face) - rest)[face].ravel() for true in tools.true_points(truth))
    weights = np.array([lsq_linear(triangle, basis.T @ each, limits, "bvls").x[:-6] for each in wanted])
    weights[0] = 0
    return head + np.tensordot(weights, shapes[1:] - head, 1)


def test_controls_with_unknown_names_come_near_their_best(shared, mimetic, bare, played, scorer, tmp_path):
    character, (tools, truth) = "makehuman-units.fbx", scorer
    mimetic("export", bare, "--character", shared / "rigs" / character, "--names", "source", "-o", tmp_path / "a.csv")
    names = list(read_table(tmp_path / "a.csv")[1])
    each = write_table(tmp_path / "each.csv", dict(zip(names, np.eye(len(names) + 1)[1:], strict=True)))
    best = tools.motion(truth, best_of(10 * played(character, each, "--match", "names"), tools, truth))
    found = tools.motion(truth, played(character))
    print("found", found, "best", best)
    assert all(found[part] <= 1.15 * best[part] for part in found)


@pytest.mark.parametrize("character, unit", [("valid-avatar.glb", 1000), ("rocketbox-joints.fbx", 10)])
def test_a_whole_body_follows_in_blender(shared, mimetic, bare, played, marks, character, unit, tmp_path):
    rig, points = shared / "rigs" / character, unit * played(character)
    mimetic("rig", "landmarks", rig, "-o", tmp_path / "marks.txt")
    own = points[:, np.loadtxt(tmp_path / "marks.txt", int)]
    parts = {"jaw": (27, 8), "lips": (62, 66), "lids": (43, 47), "brows": (22, 27), "corners": (54, 33)}
    follows = {part: np.corrcoef(gaps(own, [pair]), gaps(marks, [pair]))[0, 1] for part, pair in parts.items()}

    mimetic("export", bare, "--names", "source", "-o", tmp_path / "actor.csv")
    curves = read_table(tmp_path / "actor.csv")[1]
    middle = own[0, 42:48].mean(0)
    pupil = points[:, np.linalg.norm((points[0] - middle) * [1, 1, 0.3], axis=1) < 3.5].mean(1)
    for axis, (more, less) in enumerate([("Out", "In"), ("Up", "Down")]):
        gaze = curves[f"eyeLook{more}Left"] - curves[f"eyeLook{less}Left"]
        follows[f"gaze {more.lower()}"] = np.corrcoef(pupil[:, axis], gaze)[0, 1]
    print(character, follows)
    assert min(follows.values()) > 0.8
    jaw = write_table(tmp_path / "jaw.csv", {"jawOpen": [0, 1]})
    rest, opened = unit * played(character, jaw)[:, np.loadtxt(tmp_path / "marks.txt", int)]
    assert (opened - rest)[66, 1] < -15 and abs(opened - rest)[51, 1] < 6, "the lower lip opens the mouth"
    assert np.abs(points - points[0])[:, points[0, :, 1] < own[0, 8, 1] - 150].max() < 0.01, "the body stays still"

    mimetic("export", bare, "--character", rig, "-o", tmp_path / "own.fbx")
    frames = [0, 100, 200]
    (seen,) = in_blender("play", [tmp_path / "own.fbx"], [frame / 60 for frame in frames])
    assert apart(seen["vertices"], points[frames]) < 0.05


def test_splines_take_at_most_60_percent_of_the_keys_in_blender(shared, mimetic, bare, tmp_path):
    mimetic("export", bare, "--names", "source", "-o", tmp_path / "a.csv")
    wanted, counts = read_table(tmp_path / "a.csv")[1], {}
    for keys in ("spline", "linear"):
        mimetic("export", bare, "--reduce", "0.005", "--keys", keys, "-o", tmp_path / "a.json")
        counts[keys], found = in_blender("keyed", shared / "captures/actor-a/actor.glb", tmp_path / "a.json", 300)
        for name in set(wanted) - {name.removesuffix("_50") for name in found if name.endswith("_50")}:
            np.testing.assert_allclose(found[name], wanted[name], atol=0.00501, err_msg=name)
    print(counts)
    assert counts["spline"] <= 0.6 * counts["linear"]


def test_muscles_at_rest_are_flat_and_opposites_take_turns(mimetic, bare, tmp_path):
    mimetic("export", bare, "--names", "source", "-o", tmp_path / "a.csv")
    curves = read_table(tmp_path / "a.csv")[1]
    assert not any(values[0] for values in curves.values())
    for left, right in [("jawLeft", "jawRight"), ("mouthLeft", "mouthRight"), ("eyeLookInLeft", "eyeLookOutLeft")]:
        assert (np.minimum(curves[left], curves[right]) > 0.03).sum() <= 6


def test_vrma_and_a_rig_that_keeps_its_skeleton_are_valid_gltf(shared, mimetic, bare, tmp_path):
    mimetic("export", bare, "--reduce", "0.005", "-o", tmp_path / "a.vrma")
    for neutral in ("valid-avatar.glb", "rocketbox-joints.fbx"):
        made = tmp_path / f"{neutral}.glb"
        mimetic("rig", "transfer", shared / "captures/actor-a/actor.glb", "--to", shared / "rigs" / neutral, "-o", made)
        assert glb_json(made)["skins"] and gltf_errors(made) == []
    assert gltf_errors(tmp_path / "a.vrma") == []
