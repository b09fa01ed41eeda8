import pytest

CLEAN = {
    "face_mm": 0.30,
    "worst_frame_mm": 0.60,
    "lips_mm": 0.40,
    "lids_mm": 0.25,
    "blink_mm": 0.50,
    "active_curve": 0.06,
}


def misses(scores, limits):
    return {name: scores[name] for name, limit in limits.items() if scores[name] > limit}


@pytest.mark.parametrize("take", ["dots", "bare"])
def test_clean_takes(shared, score, take):
    assert misses(score(shared / "captures/actor-a" / take), CLEAN) == {}
