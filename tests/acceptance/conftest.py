"""Runs the built binary on the reference data, which `make acceptance` names in the environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    return Path(os.environ["SHARED"])


@pytest.fixture(scope="session")
def mimetic():
    def run(*arguments):
        return subprocess.run([os.environ["MIMETIC"], *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout

    return run


@pytest.fixture
def score(shared, mimetic, tmp_path):
    """Solves a take into the test's folder, and scores it against the truth of the same name."""

    def run(take, *flags):
        out, face, curves = tmp_path / "out", tmp_path / "face.pc2", tmp_path / "curves.csv"
        mimetic("solve", take, "--rig", shared / "captures/actor-a/actor.glb", "-o", out, *flags)
        mimetic("export", out / take.name, "--space", "capture", "-o", face)
        mimetic("export", out / take.name, "--names", "source", "-o", curves)
        truth = shared / f"captures/truth/{take.name}.npz"
        scorer = [sys.executable, "-B", shared / "tools/score.py", truth, face, curves, "--json"]
        scores = json.loads(subprocess.check_output(scorer))
        face.unlink()
        print(take.name, *flags, scores)
        return scores

    return run
