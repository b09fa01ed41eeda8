"""A shoot on the reference takes: another's rig, a full disk, and a real farm."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from outside import glb_json, gltf_errors
from pxr import Usd
from slurm import cluster, until


def run(*arguments, **options):
    """The exit status, and each take's line of JSON."""
    done = subprocess.run([os.environ["MIMETIC"], *arguments], stdout=subprocess.PIPE, text=True, **options)
    events = [json.loads(line) for line in done.stdout.splitlines()] if "--json" in arguments else []
    return done.returncode, {event["take"]: event for event in events if event["event"] == "take"}


@pytest.mark.long
def test_the_generic_rig_is_not_the_actors(shared, tmp_path):
    session = shared / "captures/actor-a"
    status, takes = run("solve", session, "--rig", shared / "rigs/ict-generic.glb", "-o", tmp_path, "--json")
    assert (status, len(takes), list(tmp_path.rglob("curves.csv"))) == (1, 3, [])
    assert all("this is not the rig's face" in take["error"]["cause"] for take in takes.values())
    status, takes = run("check", session, "--rig", session / "actor.glb", "--json")
    assert (status, [take["warnings"] for take in takes.values()]) == (0, [[], [], []])


def test_other_readers_see_the_start_frame_and_the_origin(demo, mimetic, tmp_path):
    shot = ["--frames", "10..19", "--handles", "2", "--start-frame", "1001"]
    mimetic("export", demo / "solved/demo", "-o", tmp_path, "--format", "usda,glb", *shot)
    stage = Usd.Stage.Open(str(tmp_path / "demo.usda"))
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode()) == (1001, 1014)
    assert stage.GetRootLayer().customLayerData["origin"]["take_frames"] == "8..21"
    document = glb_json(tmp_path / "demo.glb")
    times = document["accessors"][document["animations"][0]["samplers"][0]["input"]]
    assert times["min"] + times["max"] == pytest.approx([1001 / 30, 1014 / 30])
    assert gltf_errors(tmp_path / "demo.glb") == []


FULL_DISK = """
solve() { "$MIMETIC" solve "$1/demo" --rig "$1/actor.glb" -o disk --json $2; }
mount -t tmpfs -o size=64m none disk
solve "$1" "--frames 0..3" >/dev/null
cp -r disk/demo before
for spare in 0 3000; do
    mount -o remount,size=$(($(du -sk disk | cut -f1) + spare))k disk
    if solve "$1" >/dev/null; then exit 1; fi
    diff -r before disk/demo
done
mount -o remount,size=64m disk
solve "$1"
"$MIMETIC" solve "$1/demo" --rig "$1/actor.glb" -o whole >/dev/null
cmp disk/demo/curves.csv whole/demo/curves.csv
"""


@pytest.mark.long
def test_a_disk_that_really_fills(demo, tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "mount", "-t", "tmpfs", "none", tmp_path]).returncode:
        pytest.skip("this user cannot mount a small disk")
    (tmp_path / "disk").mkdir()
    script = [*private, "sh", "-ec", FULL_DISK, "sh", demo / "capture"]
    done = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr.count("No space left") >= 2, done.stderr
    assert '"resumed_at":24' in done.stdout


@pytest.fixture
def slurm():
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, cluster(Path(folder)) as environment:
        yield environment


def workers(out):
    """The processes that are solving into this folder, by their index in the array."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"\0farm\0task\0{out}\0" in (process / "cmdline").read_text():
                variables = dict(line.partition("=")[::2] for line in (process / "environ").read_text().split("\0"))
                found[int(variables["SLURM_ARRAY_TASK_ID"])] = int(process.name)
        except (OSError, UnicodeError):
            continue
    return found


@pytest.mark.long
def test_slurm_survives_a_killed_worker_and_gives_one_machines_curves(shared, slurm, tmp_path):
    session, out, actor = tmp_path / "shoot", tmp_path / "it's 100%j $(done)", shared / "captures/actor-a"
    for take in ["day1/bare", "day2/rough", "day2/swapped"]:
        shutil.copytree(actor / take[5:].replace("swapped", "dots"), session / take, copy_function=shutil.copyfile)
    for name, other in [("top", "bottom"), ("bottom", "top")]:
        shutil.copyfile(actor / f"dots/{name}.mp4", session / f"day2/swapped/{other}.mp4")
    (session / "session.toml").write_text(f"rig = {json.dumps(str(actor / 'actor.glb'))}")
    submit = ["farm", "submit", session, "-o", out, "--retries", "1"]

    def status(*flags):
        return run("farm", "status", out, "--json", *flags, env=slurm)

    assert run(*submit, "--sbatch", "--partition=none", env=slurm)[0] == 2
    assert run(*submit, "--sbatch", "--hold -t 30", env=slurm)[0] == 0
    assert {take["status"] for take in status()[1].values()} == {"waiting"}
    assert run(*submit, env=slurm)[0] == 2
    assert run("farm", "cancel", out, env=slurm)[0] == 0
    assert {take["detail"] for take in status("--wait")[1].values()} == {"it was cancelled"}

    assert run(*submit, env=slurm)[0] == 0
    until(lambda: (status()[1]["day1/bare"]["done"] or 0) >= 72)
    os.kill(workers(out)[0], signal.SIGKILL)
    assert not (out / "day1/bare").exists()
    code, takes = status("--wait")
    ends = {name: (take["status"], take["attempts"]) for name, take in takes.items()}
    assert (code, ends) == (1, {"day1/bare": ("done", 2), "day2/rough": ("done", 1), "day2/swapped": ("failed", 2)})
    assert "resumed at frame" in Path(takes["day1/bare"]["log"]).read_text()
    assert "are swapped" in takes["day2/swapped"]["detail"] and "are swapped" in (out / "index.html").read_text()

    run("solve", session, "-o", tmp_path / "here")
    for take in ["day1/bare", "day2/rough"]:
        assert (out / take / "curves.csv").read_bytes() == (tmp_path / "here" / take / "curves.csv").read_bytes()
    assert [take["status"] for take in run("solve", session, "-o", out, "--json")[1].values()].count("skipped") == 2
