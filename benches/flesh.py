"""Trains and measures the flesh, whole and with parts left out. Arguments: the binary, and the reference data."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import measure


def main(mimetic: str, shared: Path, scratch: Path) -> None:
    rigs, family, model = shared / "rigs", scratch / "family", scratch / "family.safetensors"
    actor, makehuman = shared / "captures/actor-a/actor.glb", rigs / "makehuman-arkit.glb"
    unseen = [makehuman, actor, rigs / "creature-neutral.obj"]
    measure(mimetic, "rig", "identities", "sample", rigs / "ict-identities.glb", "--count", "24", "-o", family)
    courses: dict[str, tuple[list[str | Path], list[Path]]] = {
        "family": ([family], unseen),
        "no normalisation": ([family, "--without", "normalisation"], unseen),
        "no ConFIG": ([family, "--without", "conflict-free"], unseen),
        "adapted": ([makehuman, "--from", model], [makehuman]),
        "one head": ([makehuman], [makehuman]),
    }
    for name, (arguments, heads) in courses.items():
        trained = scratch / f"{name}.safetensors"
        usage = measure(mimetic, "flesh", "train", *arguments, "-o", trained)
        print(f"{name}: {usage.seconds:.0f} s, {usage.peak_mb:.0f} MB", flush=True)
        # A model that does not suit a head fails the check, and is still measured.
        checked = subprocess.run([mimetic, "flesh", "check", trained, *heads, "--json"], stdout=subprocess.PIPE)
        for event in map(json.loads, checked.stdout.splitlines()):
            figures = (f"{key} {value:.5g}" for key, value in event.items() if isinstance(value, float))
            print(f"  {Path(event.get('rig', '')).name}: {', '.join(figures)}", flush=True)

    export: list[str | Path] = [mimetic, "export", shared / "curves/range-of-motion.csv", "--character", actor]
    export += ["-o", scratch / "take.glb"]
    for name, usage in {"without": measure(*export), "with": measure(*export, "--flesh", model)}.items():
        print(f"the range of motion {name} flesh: {usage.seconds:.1f} s, {usage.peak_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder))
