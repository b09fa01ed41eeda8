"""The network beside the optimiser and a regression: network.py MIMETIC SHARED"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from long_takes import loop_points
from measure import measure

MOST_TRAINING_SECONDS = 120
LOOPS = 10


def main(mimetic: Path, shared: Path) -> None:
    session, truth = shared / "captures/actor-a", shared / "captures/truth/bare.npz"
    with tempfile.TemporaryDirectory() as scratch:
        out, rig = Path(scratch), session / "actor.glb"
        result, face, curves = out / "bare", out / "face.pc2", out / "curves.csv"

        def solve(*settings: str, take: str = "bare") -> str:
            measure(mimetic, "solve", session / take, "--rig", rig, "-o", out, *(f"--set={each}" for each in settings))
            return (out / take / "solve.log").read_text()

        def train(name: str, *results: Path) -> str:
            usage = measure(mimetic, "network", "train", *results, "--rig", rig, "-o", out / name)
            print(f"training {name}: {usage.seconds:.0f} s, {usage.peak_mb:.0f} MB", flush=True)
            if usage.seconds > MOST_TRAINING_SECONDS:
                sys.exit(f"the target is {MOST_TRAINING_SECONDS} s")
            return f"solver.network={out / name}"

        solve(take="dots")
        solve(take="rough")
        alone, taught = train("alone.safetensors"), train("taught.safetensors", out / "dots", out / "rough")
        ways = {
            "optimiser": [],
            "optimiser, with a first guess": [alone],
            "network": [alone, "solver.method=network"],
            "network, taught dots and rough": [taught, "solver.method=network"],
        }
        for name, settings in ways.items():
            stopped = re.findall(r"By iteration.*", solve(*settings))
            measure(mimetic, "export", result, "--space", "capture", "-o", face)
            measure(mimetic, "export", result, "--names", "source", "-o", curves)
            scores = subprocess.check_output(
                [sys.executable, "-B", shared / "tools/score.py", truth, face, curves, "--json"]
            )
            print(name, json.loads(scores), *stopped, flush=True)

        plain, true = out / "plain", np.load(truth)
        plain.mkdir()
        bench = "cargo bench --locked --workspace --bench regression --".split()
        subprocess.run([*bench, result, rig, out / "alone.safetensors", plain], check=True)
        for file in sorted(plain.iterdir()):
            table = np.genfromtxt(file, delimiter=",", names=True)
            errors = np.abs(np.stack([table[name] for name in true["names"]], 1) - true["weights"])
            active, false = errors[true["weights"] > 0.1].mean(), errors[true["weights"] < 0.01].mean()
            print(f"{file.stem}: active {active:.3f}, false {false:.3f}")

        loop_points(result, LOOPS)
        seconds = {name: float(re.findall(r"solving took (\S+) s", solve(*ways[name]))[0]) for name in list(ways)[:3]}
        print({name: f"{1e3 * own / (LOOPS * len(true['weights'])):.2f} ms a frame" for name, own in seconds.items()})
    if seconds["network"] > seconds["optimiser"] / 10:
        sys.exit("the target is a tenth of the optimiser's time")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
