import json

import pytest

SCORES = (
    "face_mm worst_frame_mm lips_mm lids_mm pupils_mm lip_seal_mm blink_mm jitter_mm active_curve false_curve".split()
)
# The goals for the face and the lids are 0.24 and 0.12, which are not reached: see docs/figures.md.
CLEAN = [0.28, 0.40, 0.29, 0.17, 0.40, 0.15, 0.15, 0.05, 0.04, 0.012]
ROUGH = [0.35, 1.50, 0.60, 0.25, 0.60, 0.40, 0.40, 0.08, 0.06, 0.020]


def misses(scores, limits):
    return {name: scores[name] for name, limit in zip(SCORES, limits, strict=True) if scores[name] > limit}


@pytest.mark.parametrize(
    ("take", "limits"), [pytest.param("dots", CLEAN, marks=pytest.mark.long), ("bare", CLEAN), ("rough", ROUGH)]
)
def test_default_configuration(shared, score, take, limits):
    assert misses(score(shared / "captures/actor-a" / take), limits) == {}


@pytest.mark.long
@pytest.mark.parametrize(
    ("take", "other", "shares", "limits"),
    [("rough", "bare", True, ROUGH), ("bare", "dots", False, CLEAN), ("dots", "bare", False, CLEAN)],
)
def test_another_takes_neutral(shared, score, tmp_path, take, other, shares, limits):
    source, copy = shared / "captures/actor-a" / take, tmp_path / take
    copy.mkdir()
    for file in source.iterdir():
        if file.name == "take.toml":
            (copy / file.name).write_text(
                f"neutral_take = {json.dumps(str(source.parent / other))}\n{file.read_text()}"
            )
        else:
            (copy / file.name).symlink_to(file)
    assert misses(score(copy), limits) == {}
    tracking = json.loads((tmp_path / "out" / take / "result.json").read_text())["tracking"]
    assert tracking["reference"].endswith(f"of {other}") == shares
    assert any("no longer matches" in warning for warning in tracking["warnings"]) != shares
    assert not any("No iris" in warning for warning in tracking["warnings"])


@pytest.mark.long
def test_the_network_from_the_rig_alone(shared, score, tmp_path, monkeypatch):
    monkeypatch.setenv("MIMETIC_CACHE", str(tmp_path / "cache"))
    scores = score(shared / "captures/actor-a/bare", "--set", "solver.method=network")
    assert scores["face_mm"] <= 0.35 and scores["active_curve"] <= 0.045 and scores["false_curve"] <= 0.015


@pytest.mark.long
def test_the_prior_costs_a_clean_take_nothing(shared, mimetic, score, tmp_path):
    actor, prior = shared / "captures/actor-a", tmp_path / "prior.safetensors"
    print(mimetic("prior", "train", shared / "curves/range-of-motion.csv", "--rig", actor / "actor.glb", "-o", prior))
    without = score(actor / "bare")
    with_prior = score(actor / "bare", "--set", f"loss.prior.file={prior}", "--set", "loss.prior.weight=0.03")
    assert with_prior != without
    assert with_prior["face_mm"] <= without["face_mm"] + 0.01
