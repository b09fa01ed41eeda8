"""Time and memory as a take grows: long_takes.py MIMETIC SHARED

`bare` starts and ends neutral, so it can be played over and over.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Usage, measure

MOST_MB = 1000


def loop_take(source: Path, target: Path, times: int) -> None:
    target.mkdir()
    for file in source.iterdir():
        if file.suffix == ".mp4":
            options = ["-v", "error", "-stream_loop", str(times - 1), "-i"]
            subprocess.run(["ffmpeg", *options, file, "-map", "0:v", "-c", "copy", target / file.name], check=True)
        else:
            shutil.copyfile(file, target / file.name)


def loop_points(result: Path, times: int) -> None:
    manifest = json.loads((result / "result.json").read_text())
    manifest["tracking"]["frames"] *= times
    manifest["tracking"]["take_frames"] *= times
    (result / "result.json").write_text(json.dumps(manifest))
    points = (result / "points.bin").read_bytes()
    with open(result / "points.bin", "ab") as file:
        file.writelines([points] * (times - 1))


def main(mimetic: Path, shared: Path) -> None:
    take, rig = shared / "captures/actor-a/bare", shared / "captures/actor-a/actor.glb"
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"

        def solve(what: str, folder: Path, *flags: str) -> Usage:
            usage = measure(mimetic, "solve", folder, "--rig", rig, "-o", out, *flags)
            frames = len((out / folder.name / "curves.csv").read_text().splitlines()) - 1
            print(f"{what:20} {frames:6} frames {usage.seconds:6.1f} s {usage.peak_mb:5.0f} MB", flush=True)
            return usage

        once = solve("from video", take)
        again = solve("from stored points", take, "--set", "loss.sparsity.weight=0.001")
        loop_take(take, Path(scratch) / "long", 10)
        tenfold = solve("from video", Path(scratch) / "long")
        loop_points(out / take.name, 120)
        longest = solve("from stored points", take, "--set", "loss.sparsity.weight=0.002")
    if again.seconds > once.seconds / 10 or tenfold.seconds > 11 * once.seconds:
        sys.exit("the targets: a tenth of the time from stored points, and 11 times the time for ten times the take")
    if max(tenfold.peak_mb, longest.peak_mb) > MOST_MB:
        sys.exit(f"the target is {MOST_MB} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
