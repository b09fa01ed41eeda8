"""The whole solve of `bare` beside the baseline script's: against_baseline.py MIMETIC SHARED"""

import sys
import tempfile
from pathlib import Path

from measure import measure

LEAST_SPEED_UP = 10
MOST_MB = 1000


def main(mimetic: Path, shared: Path) -> None:
    take, rig = shared / "captures/actor-a/bare", shared / "captures/actor-a/actor.glb"
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        truth = shared / "captures/truth/bare.npz"
        baseline = measure(sys.executable, "-B", shared / "tools/baseline.py", take, rig, truth, out / "baseline")
        runs = [measure(mimetic, "solve", take, "--rig", rig, "-o", out / str(run)) for run in range(3)]
        frames = len((out / "0/bare/curves.csv").read_text().splitlines()) - 1
    ours = sorted(runs, key=lambda run: run.seconds)[1]
    for name, usage in (("baseline", baseline), ("mimetic, median of 3", ours)):
        print(f"{name:22} {usage.seconds:6.1f} s {frames / usage.seconds:6.1f} frames/s {usage.peak_mb:6.0f} MB")
    speed_up = baseline.seconds / ours.seconds
    print(f"{speed_up:.1f} times the baseline")
    if speed_up < LEAST_SPEED_UP or ours.peak_mb > MOST_MB:
        sys.exit(f"short of the target: {LEAST_SPEED_UP} times, in under {MOST_MB} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
