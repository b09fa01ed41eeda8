"""Gathers what prior.rs needs, and runs it: prior_study.py MIMETIC SHARED"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import measure


def main(mimetic: Path, shared: Path) -> None:
    rig = shared / "captures/actor-a/actor.glb"
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        prior, curves = out / "prior.safetensors", out / "truth.csv"
        truth = np.load(shared / "captures/truth/bare.npz")
        rows = np.c_[np.arange(len(truth["weights"])), truth["weights"]]
        np.savetxt(curves, rows, "%.6f", ",", header=",".join(["frame", *truth["names"]]), comments="")
        training = measure(mimetic, "prior", "train", shared / "curves/range-of-motion.csv", "--rig", rig, "-o", prior)
        print(f"training: {training.seconds:.0f} s", flush=True)
        measure(mimetic, "solve", shared / "captures/actor-a/bare", "--rig", rig, "-o", out)
        bench = "cargo bench --locked --workspace --bench prior --".split()
        sys.exit(subprocess.run([*bench, out / "bare", rig, curves, prior]).returncode)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
