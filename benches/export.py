"""A ten-minute take in each curve format: export.py MIMETIC SHARED"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from long_takes import loop_points
from measure import measure

MOST_SECONDS = 10


def main(mimetic: Path, shared: Path) -> None:
    take, rig = shared / "captures/actor-a/bare", shared / "captures/actor-a/actor.glb"
    character = str(shared / "rigs/makehuman-arkit.glb")
    exports = [
        ["csv"],
        ["csv", "--names", "arkit"],
        ["json"],
        ["anim"],
        ["usda", "--animation-only"],
        ["fbx", "--animation-only"],
        ["anim", "--character", character, "--match", "names", "--fps", "23.976", "--reduce", "0.005", "--correctives"],
        ["json", "--reduce", "0.005"],
        ["usda"],
        ["fbx"],
        ["glb"],
        ["glb", "--reduce", "0.005"],
    ]
    slowest = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        solve = measure(mimetic, "solve", take, "--rig", rig, "-o", out).seconds
        short = shutil.copytree(out / take.name, Path(scratch) / "short")
        loop_points(out / take.name, 120)
        # Unchanged settings would be skipped as up to date.
        measure(mimetic, "solve", take, "--rig", rig, "-o", out, "--set", "loss.sparsity.weight=0.001")
        print(len((out / take.name / "curves.csv").read_text().splitlines()) - 1, "frames")
        for extension, *flags in exports:
            file = Path(scratch) / f"take.{extension}"
            usage = measure(mimetic, "export", out / take.name, "-o", file, *flags)
            size, words = file.stat().st_size / 1e6, " ".join(Path(flag).name for flag in flags)
            print(
                f"{usage.seconds:5.2f} s {usage.peak_mb:5.0f} MB, file {size:4.0f} MB  .{extension} {words}", flush=True
            )
            slowest = max(slowest, usage.seconds)
        os.environ["MIMETIC_CACHE"] = str(Path(scratch) / "cache")
        for name in ["makehuman-arkit.glb", "valid-avatar.glb", "rocketbox-joints.fbx"]:
            flags = ["--character", str(shared / "rigs" / name), "-o", f"{scratch}/matched.csv"]
            first, again = (measure(mimetic, "export", short, *flags).seconds for _ in range(2))
            usage = measure(mimetic, "export", out / take.name, *flags)
            print(
                f"{name}: fitted in {first - again:.1f} s; 300 frames in {again:.2f} s, "
                f"{again / solve:.1%} of their solve; 36,000 in {usage.seconds:.0f} s, {usage.peak_mb:.0f} MB"
            )
            if again > solve / 10:
                sys.exit("the target is a tenth of the solve")
    if slowest > MOST_SECONDS:
        sys.exit(f"the target is {MOST_SECONDS} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
