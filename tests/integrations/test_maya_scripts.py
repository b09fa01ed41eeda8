"""Runs against a mock, so it checks the scripts' logic and not Maya's behaviour."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tomllib
from curve_files import curve, joint, rows, take
from maya_mock import Maya
from mimetic_dcc.report import Refusal
from pytest import approx
from scipy.spatial.transform import Rotation

cmds = Maya()
sys.modules["maya"] = SimpleNamespace(cmds=cmds)

from mimetic_dcc.maya import dialog  # noqa: E402
from mimetic_dcc.maya.api import add_pose, import_curves, save_example, selected_controls, set_rest  # noqa: E402

SMILE = curve("smile", [0, 0.25, 0.5])


@pytest.fixture(autouse=True)
def new_scene():
    cmds.__init__()
    yield
    assert cmds.open_chunks == 0


@pytest.mark.parametrize("unit, fps", [("film", 24), ("pal", 25), ("29.97df", 30000 / 1001), ("120fps", 120)])
def test_another_scene_rate(unit, fps):
    cmds.face("", "smile")
    cmds.units["time"] = unit
    import_curves(take(curve("smile", [0, 1, 0], keys=[0, 60, 90]), rate="60"), start=101)
    times = [101 + seconds * fps for seconds in (0, 0.25, 1, 1.25)]
    assert cmds.played("shapes.smile", *times) == approx([0, 0.25, 1, 0.5], abs=1e-9)


def test_importing_again_keeps_the_animators_keys_and_the_start():
    cmds.face("", "smile", "blink")
    cmds.plug("shapes.smile").keys = {11: 0.1}
    import_curves(take(SMILE, curve("blink", [1, 1, 1])), start=11)
    cmds.add("polish", "animLayer").members[id(cmds.plug("shapes.smile"))] = {11: 0, 13: 0.02}
    cmds.nodes["renamed"] = cmds.nodes.pop("Mimetic")
    import_curves(take(curve("smile", [0.5, 0.6])))
    assert cmds.played("shapes.smile", 11, 12, 13) == approx([0.6, 0.71, 0.72])
    assert cmds.played("shapes.blink", 12) == [0]
    assert cmds.ls(type="animLayer") == ["polish", "renamed"]


def test_a_shot_starts_at_its_own_frame():
    cmds.face("", "smile")
    import_curves(take(curve("smile", [0.5, 0.6]), start_frame=1001))
    assert cmds.played("shapes.smile", 1001, 1002) == approx([0.5, 0.6])


def test_an_unlocked_layer_is_not_overwritten():
    cmds.face("", "smile")
    import_curves(take(SMILE))
    cmds.node("Mimetic").locked = False
    with pytest.raises(Refusal, match="unlocked.*lock it again"):
        import_curves(take(curve("smile", [1, 1, 1])))
    assert cmds.played("shapes.smile", 2) == [0.25]


def test_two_references_to_one_character():
    for namespace in ("anna:", "shot:bob:"):
        cmds.face(namespace, "smile")
    cmds.node("shot:bob:shapes").uuid = cmds.node("anna:shapes").uuid
    path = take(curve("zygomaticus", [0, 0.25, 0.5], source="rig:blendShape1.smile"))
    with pytest.raises(Refusal, match="ambiguous.*anna:shapes.*shot:bob:shapes"):
        import_curves(path)
    assert cmds.ls(type="animLayer") == []
    import_curves(path, namespace="anna")
    import_curves(take(curve("smile", [1, 1, 1])), objects=["shot:bob:head"])
    assert cmds.played("anna:shapes.smile", 2) + cmds.played("shot:bob:shapes.smile", 2) == [0.25, 1]
    assert cmds.ls(type="animLayer") == ["Mimetic_anna", "Mimetic_shot_bob"]


def test_locked_and_driven_channels_are_left_alone():
    cmds.face("", "smile", "blink", "pout")
    cmds.transform("|jaw", "joint")
    cmds.plug("shapes.blink").locked = cmds.plug("jaw.rotateY").locked = cmds.plug("jaw.rotateZ").locked = True
    cmds.plug("shapes.pout").driver = "animCurveUU"
    others = [curve(name, [1, 1, 1]) for name in ("blink", "pout", "absent")]
    report = import_curves(take(SMILE, *others, *joint("jaw", rotateX=[9] * 3, rotateY=[5] * 3)))
    assert report.skipped == {"shapes.blink": "locked", "shapes.pout": "driven", "|jaw.rotateY": "locked"}
    assert report.unmatched == ["absent"]
    plugs = ["shapes.smile", "shapes.blink", "shapes.pout", "jaw.rotateX", "jaw.rotateY"]
    assert [cmds.getAttr(plug, time=2) for plug in plugs] == approx([0.25, 0, 0, 9, 0])


def test_odd_names_meet_mayas_spellings():
    spellings = {
        'say "ah"': "say__ah_",
        "lip, upper": "lipFBXASC044FBXASC032upper",
        "笑": "FBXASC231FBXASC172FBXASC145",
        "=1": "FBXASC0611",
    }
    cmds.face("", *spellings.values())
    odd = [curve(name, [index + 1]) for index, name in enumerate(spellings)]
    assert import_curves(take(*odd, curve("*.a;b", [1], "attribute"))).unmatched == ["*.a;b"]
    assert [cmds.getAttr(f"shapes.{alias}") for alias in spellings.values()] == [1, 2, 3, 4]
    save_example(take(SMILE), "examples.csv", [f"shape:{spellings['笑']}"])
    assert rows()[0]["shape:笑"] == "3"


def test_poses_are_added_after_what_a_file_has():
    cmds.face("", "grin")
    cmds.plug("shapes.grin").value = 0.9
    muscles, file = take(curve('say "ah"', [0, 0.5])), Path("poses.toml")
    with pytest.raises(Refusal, match="at rest in frame 0"):
        add_pose(muscles, "poses.toml", ["shape:grin"], start=cmds.currentTime(query=True))
    start = cmds.currentTime(query=True) - 1
    file.write_text("[[map]]\n")
    with pytest.raises(Refusal, match="not a file of poses"):
        add_pose(muscles, "poses.toml", ["shape:grin"], start=start)
    file.write_text("# Mine.")
    for _ in range(3):
        assert add_pose(muscles, "poses.toml", ["shape:grin"], start=start) == 1
    poses = tomllib.loads(file.read_text())["pose"]
    assert file.read_text().startswith("# Mine.\n") and len({pose["name"] for pose in poses}) == 3
    assert (poses[2]["controls"], poses[2]["muscles"]) == ({"grin": 0.9}, {'say "ah"': 0.5})


def test_in_betweens_are_keyed_only_where_they_are_targets():
    cmds.face("apart:", "jaw", "jaw_25")
    cmds.face("inside:", "jaw")
    path = take(curve("jaw", [0, 1], keys=[0, 8]), in_betweens=[{"source": "jaw_25", "of": "jaw", "at": 0.25}])
    for namespace in ("apart", "inside"):
        import_curves(path, namespace=namespace)
    assert cmds.played("apart:shapes.jaw_25", 2, 3, 6) == approx([0.5, 1, 0.5])
    assert cmds.played("apart:shapes.jaw", 2, 3, 6) == approx([0, 0, 0.5])
    assert cmds.played("inside:shapes.jaw", 2, 3, 6) == approx([0.125, 0.25, 0.625])


def test_attributes_reach_the_files_values_from_any_still_pose():
    cmds.transform("|anna:ctrl", translateY=4, scaleX=2, pout=0.5)
    names = ["translateY", "scaleX", "pout"]
    for value in (3, 5):
        import_curves(take(*(curve(f"ctrl.{name}", [value], "attribute") for name in names)))
        assert [cmds.getAttr(f"anna:ctrl.{name}") for name in names] == approx([value] * 3)


def triple(word, time):
    return np.array([cmds.getAttr(f"jaw.{word}{axis}", time=time) for axis in "XYZ"])


@pytest.mark.parametrize("index, order", list(enumerate(["xyz", "yzx", "zxy", "xzy", "yxz", "zyx"])))
def test_joints_move_from_their_rest(index, order):
    def turn(time):
        orient, axis = (Rotation.from_euler("xyz", triple(word, 1), True) for word in ("jointOrient", "rotateAxis"))
        angles = triple("rotate", time)[["xyz".index(letter) for letter in order]]
        return orient * Rotation.from_euler(order, angles, True) * axis

    rest = dict(rotateX=10, rotateZ=-25, translateY=7, jointOrientY=50, rotateAxisZ=15)
    cmds.transform("|jaw", "joint", rotateOrder=index, **rest)
    cmds.plug("jaw.parentMatrix[0]").value = list(np.diag([2, 2, 2, 1]).flat)
    at_rest = turn(1)
    motion = dict(rotateX=20, rotateY=-30, rotateZ=40, translateX=3, translateZ=-5)
    # The second import finds the joint away from its rest.
    for cmds.time in (1, 2):
        import_curves(take(*joint("jaw", **{name: [0, value] for name, value in motion.items()})))
    assert (at_rest.inv() * turn(2)).as_euler("xyz", True) == approx([20, -30, 40])
    assert at_rest.inv().apply(triple("translate", 2) - [0, 7, 0]) * 2 * 10 == approx([3, 0, -5], abs=1e-6)
    save_example(take(SMILE), "examples.csv", [f"joint:jaw.{name}" for name in motion])
    assert [float(rows()[0][f"joint:jaw.{name}"]) for name in motion] == approx(list(motion.values()))


def test_examples_of_the_selection():
    cmds.face("anna:", "grin", "fix")
    cmds.transform("|anna:jaw", "joint", rotateX=5, chew=0.5)
    for name in ["translateX", "translateY", "translateZ", "rotateY", "rotateZ"]:
        cmds.plug(f"anna:jaw.{name}").locked = True
    cmds.plug("anna:shapes.fix").driver = "combinationShape"
    cmds.selection = ["|anna:head", "|anna:jaw"]
    muscles = take(curve("zygomaticus", [frame / 10 for frame in range(11)]), rate="48")
    with pytest.raises(Refusal, match="rest of .* is not known"):
        save_example(muscles, "examples.csv", selected_controls())
    set_rest(["anna:jaw"])
    cmds.time, cmds.plug("anna:jaw.rotateX").value, cmds.plug("anna:shapes.grin").value = 103, 17, 0.75
    save_example(muscles, "examples.csv", selected_controls(), start=101)
    controls = {"shape:grin": "0.75", "joint:jaw.rotateX": "12", "attribute:jaw.chew": "0.5"}
    assert rows() == [{"take": "take", "frame": "4", "muscle:zygomaticus": "0.4", **controls}]


def test_the_window():
    def press(button, **fields):
        for label, text in fields.items():
            cmds.widgets[label]["text"] = text
        cmds.widgets[button]["command"](False)
        return cmds.widgets["unlabelled"]["text"]

    cmds.face("", "smile")
    dialog.show()
    assert "Curves is empty" in press("Import Curves")
    assert "`ten` is not a frame" in press("Import Curves", Curves=take(SMILE), **{"Start frame": "ten"})
    assert press("Import Curves", **{"Start frame": "10"}) == "Channels keyed: 1."
    cmds.time, cmds.selection = 11, ["|head"]
    press("Save Example", Examples="examples.csv")
    assert rows() == [{"take": "take", "frame": "1", "muscle:smile": "0.25", "shape:smile": "0.25"}]


def test_a_splines_slopes_become_angles_for_the_scenes_frames():
    cmds.face("", "smile")
    cmds.tangents = {}
    import_curves(take(curve("smile", [0, 1], keys=[0, 8], slopes=[[0, 0.5], [-0.5, 0]]), rate="48"), start=1)
    assert cmds.tangents == {
        1: {"lock": False, "inAngle": 0, "outAngle": approx(45)},
        5: {"lock": False, "inAngle": approx(-45), "outAngle": 0},
    }
