"""Time and memory as a session grows: sessions.py MIMETIC SHARED

Every take is the first few frames of `bare`.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Usage, measure

FRAMES = 6
MOST_SECONDS = 2
# Peaks of one command differ by this much from run to run.
NOISE = 1.05


def make_session(source: Path, folder: Path, takes: int) -> None:
    first = folder / "day0/T000"
    first.mkdir(parents=True)
    shutil.copyfile(source / "calibration.yml", folder / "calibration.yml")
    (folder / "session.toml").write_text(
        f"rig = {json.dumps(str(source.parent.resolve() / 'actor.glb'))}\ncalibration = 'calibration.yml'"
    )
    (first / "take.toml").write_text("neutral_frame = 0\ncamera = [{media = 'top.mp4'}, {media = 'bottom.mp4'}]")
    for name in ["top.mp4", "bottom.mp4"]:
        cut = ["-frames:v", str(FRAMES), "-crf", "14"]
        subprocess.run(["ffmpeg", "-v", "error", "-i", source / name, *cut, first / name], check=True)
    for take in range(1, takes):
        shutil.copytree(first, folder / f"day{take % 2}/T{take:03}")


def main(mimetic: Path, shared: Path) -> None:
    usages: dict[tuple[str, int], Usage] = {}
    for takes in [20, 200]:
        with tempfile.TemporaryDirectory() as scratch:
            session, out = Path(scratch) / "shoot", Path(scratch) / "out"
            make_session(shared / "captures/actor-a/bare", session, takes)
            for what, command in [("check", "check"), ("solve", "solve"), ("nothing to do", "solve")]:
                usage = usages[what, takes] = measure(mimetic, command, session, "-o", out)
                print(f"{takes:3} takes, {what:14} {usage.seconds:7.2f} s {usage.peak_mb:5.0f} MB", flush=True)
    if usages["nothing to do", 200].seconds > MOST_SECONDS:
        sys.exit(f"the target is {MOST_SECONDS} s with nothing to do")
    if usages["solve", 200].peak_mb > NOISE * usages["solve", 20].peak_mb:
        sys.exit("the target is no more memory for 200 takes than for 20")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
