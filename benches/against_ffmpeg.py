"""The whole solve of `bare` beside decoding it, and on one core beside two: against_ffmpeg.py MIMETIC SHARED"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from long_takes import MOST_MB, loop_take
from measure import measure

AIM = 0.5
# The aim is not met, and docs/figures.md says why. This guards only against falling further short.
LEAST_SHARE = 0.24
LEAST_SPEED_UP = 1.8
REPEATS = 3
LOOPS = 4


def decode(take: Path) -> float:
    began = time.perf_counter()
    commands = [
        ["ffmpeg", "-v", "error", "-nostdin", "-i", str(video), "-f", "null", "-"] for video in take.glob("*.mp4")
    ]
    if any([decoder.wait() for decoder in [subprocess.Popen(command) for command in commands]]):
        sys.exit("ffmpeg failed")
    return time.perf_counter() - began


def main(mimetic: Path, shared: Path) -> None:
    take, rig = shared / "captures/actor-a/bare", shared / "captures/actor-a/actor.glb"
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        # Taking turns and keeping each one's best stops other load on the machine from favouring either.
        rounds = [
            (decode(take), measure(mimetic, "solve", take, "--rig", rig, "-o", out / str(at))) for at in range(REPEATS)
        ]
        theirs, ours = min(seconds for seconds, _ in rounds), min(usage.seconds for _, usage in rounds)
        peak = max(usage.peak_mb for _, usage in rounds)
        print(f"ffmpeg {theirs:.2f} s, solve {ours:.2f} s and {peak:.0f} MB")
        print(f"that is {theirs / ours:.0%} of its speed; the aim is {AIM:.0%}", flush=True)

        long, cores = out / "long", sorted(os.sched_getaffinity(0))
        loop_take(take, long, LOOPS)
        solve = (mimetic, "solve", long, "--rig", rig, "-o")
        one, two = (
            measure("taskset", "-c", ",".join(map(str, cores[:count])), *solve, out / f"on{count}").seconds
            for count in (1, 2)
        )
        is_same = len({(out / f"on{count}/long/curves.csv").read_bytes() for count in (1, 2)}) == 1
    print(f"one core {one:.1f} s, two {two:.1f} s: {one / two:.2f} times, so a serial share of {2 * two / one - 1:.1%}")
    if theirs / ours < LEAST_SHARE or one / two < LEAST_SPEED_UP or peak > MOST_MB or not is_same:
        sys.exit(
            f"short of {LEAST_SHARE:.0%}, {LEAST_SPEED_UP} times and {MOST_MB} MB, with the same curves on any cores"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
