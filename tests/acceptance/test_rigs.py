import json

import pytest


@pytest.mark.parametrize(
    ("rig", "counts"),
    [
        ("captures/actor-a/actor.glb", [53, 3, 20]),
        ("rigs/ict-generic.glb", [53, 0, 0]),
        ("rigs/makehuman-arkit.glb", [52, 0, 0]),
    ],
)
def test_every_shape_is_understood(shared, mimetic, rig, counts):
    found = json.loads(mimetic("rig", "inspect", shared / rig, "--json"))
    assert [len(found[kind]) for kind in ("muscles", "in_betweens", "correctives")] == counts
    assert all(muscle["in_atlas"] for muscle in found["muscles"])
    assert "zygomaticus_major_L" in [muscle["name"] for muscle in found["muscles"]]
    assert all(region["vertices"] > 20 for region in found["regions"])
    assert (found["face"]["forward"], found["face"]["up"]) == ([0, 0, 1], [0, 1, 0])
