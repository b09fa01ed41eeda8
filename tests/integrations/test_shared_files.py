"""The curves file and the examples file, which need neither Blender nor Maya."""

import os
from pathlib import Path

import pytest
from curve_files import ODD_NAMES, curve, joint, rows, take
from mimetic_dcc import curves, examples
from mimetic_dcc.moments import Moment
from mimetic_dcc.report import Refusal

SMILE = curve("smile", [0, 0.5, 1])


@pytest.mark.parametrize(
    "entry, fields, message",
    [
        (SMILE, {"format": "other"}, "not a Mimetic curves file"),
        (SMILE, {"version": 3}, "version 3.*install the scripts"),
        (SMILE, {"frames": 4}, "3 values for 4 frames"),
        (curve("a", [0, None]), {}, "None is not a number"),
        (curve("a", [0, float("nan")]), {}, "nan is not a number"),
        (curve("a", [0, 1], keys=[3, 1]), {}, "out of order"),
        (curve("a", [0, 1], keys=[0, 3], slopes=[[0, 0], [1]]), {}, "not two slopes"),
        (curve("a", [0], "colour"), {}, "unknown kind"),
        ({"name": "a", "values": [0]}, {}, "'kind' is missing"),
    ],
)
def test_a_damaged_curves_file_is_refused(entry, fields, message):
    with pytest.raises(Refusal, match=message):
        curves.read(take(entry, **fields))


def test_a_missing_or_foreign_file_is_refused():
    with pytest.raises(Refusal, match="cannot be read.*check the path"):
        curves.read("take.json")
    Path("take.csv").write_text("frame,smile\n")
    with pytest.raises(Refusal, match="not JSON.*mimetic export"):
        curves.read("take.csv")


@pytest.mark.parametrize(
    "rate, own, scene_fps, scene, frames",
    [
        ("60", "01:00:02:30", 24, "01:00:00:00", 60),
        ("30000/1001", "00:01:00;02", 30000 / 1001, "00:00:59;29", 1),
        ("24", "00:00:00:02", 24, "23:59:59:22", 4),
    ],
)
def test_timecode_places_a_take(rate, own, scene_fps, scene, frames):
    read = curves.read(take(SMILE, rate=rate, start_timecode=own))
    assert read.start(100, scene, scene_fps) == pytest.approx(100 + frames)


def test_a_timecode_beyond_the_scenes_rate_is_refused():
    with pytest.raises(Refusal, match="not a timecode at 24"):
        curves.read(take(SMILE)).start(1, "00:00:00:24", 24)


def save(read, frame=1, controls=None):
    return examples.save("examples.csv", Moment.of(read, frame, controls or {"shape:grin": 0.25}))


def test_odd_names_stay_text():
    read = curves.read(take(*(curve(name, [0, 0.5]) for name in ODD_NAMES), name='=cmd,"一"'))
    save(read, controls={f"shape:{name}": 1 for name in ODD_NAMES})
    muscles, shapes = {f"muscle:{name}": "0.5" for name in ODD_NAMES}, {f"shape:{name}": "1" for name in ODD_NAMES}
    assert rows() == [{"take": '\'=cmd,"一"', "frame": "1", **muscles, **shapes}]


def test_only_the_same_moment_is_replaced():
    read = curves.read(take(SMILE))
    save(read, 1, {"shape:grin": 0.1})
    save(read, 2, {"shape:grin": 0.2})
    save(read, 1, {"shape:grin": 0.3})
    save(curves.read(take(curve("smile", [0, 0.7]))), 1, {"shape:grin": 0.4})
    assert [(row["frame"], row["shape:grin"]) for row in rows()] == [("1", "0.3"), ("2", "0.2"), ("1", "0.4")]


def test_a_file_keeps_its_own_columns():
    Path("examples.csv").write_text("\ufeffshape:grin,muscle:smile\n0.9,1\n", encoding="utf-8")
    save(curves.read(take(SMILE, *joint("head_pose", rotateX=[1, 2, 3]))))
    assert Path("examples.csv").read_text() == "shape:grin,muscle:smile\n0.9,1\n0.25,0.5\n"


@pytest.mark.parametrize(
    "entry, frame, controls, message",
    [
        (SMILE, 2, {"shape:frown": 1}, "only the file has `shape:grin`; only this pose has `shape:frown`"),
        (SMILE, 2, {"shape:a:grin": 1, "shape:b:grin": 0}, "Two controls"),
        (SMILE, 2.6, None, "frame 3 of `take`, which has frames 0 to 2"),
        (curve("jaw.open", [0, 1], "attribute"), 1, None, "not muscles"),
    ],
)
def test_a_refused_pose_changes_nothing(entry, frame, controls, message):
    save(curves.read(take(SMILE)))
    before = rows()
    with pytest.raises(Refusal, match=message):
        save(curves.read(take(entry)), frame, controls)
    assert rows() == before


def test_another_table_is_not_overwritten():
    Path("examples.csv").write_text("shot,cost\n1,2\n")
    with pytest.raises(Refusal, match="no `muscle:` column"):
        save(curves.read(take(SMILE)))
    assert rows() == [{"shot": "1", "cost": "2"}]


def test_a_full_disk_loses_no_row(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    read = curves.read(take(SMILE))
    save(read)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Refusal, match="No space left"):
        save(read, 2)
    assert [row["frame"] for row in rows()] == ["1"]
    assert sorted(os.listdir()) == ["examples.csv", "take.json"]
