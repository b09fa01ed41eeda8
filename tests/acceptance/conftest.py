"""Runs the built binary on the reference data, which `make acceptance` names in the environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from outside import in_blender
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ["SHARED"])
    if not folder.is_dir():
        pytest.skip(f"the reference data is not in {folder}")
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"])


@pytest.fixture
def score(shared, mimetic, tmp_path):
    """Solves a take into the test's folder, and scores it against the truth of the same name."""

    def run(take, *flags, rig=None):
        out, face, curves = tmp_path / "out", tmp_path / "face.pc2", tmp_path / "curves.csv"
        actor = shared / "captures/actor-a/actor.glb"
        mimetic("solve", take, "--rig", rig or actor, "-o", out, *flags)
        mimetic("export", out / take.name, "--space", "capture", "-o", face)
        mimetic("export", out / take.name, "--character", actor, "--names", "source", "-o", curves)
        truth = shared / f"captures/truth/{take.name}.npz"
        scorer = [sys.executable, "-B", shared / "tools/score.py", truth, face, curves, "--json"]
        scores = json.loads(subprocess.check_output(scorer))
        face.unlink()
        print(take.name, *flags, scores)
        return scores

    return run


@pytest.fixture(scope="session")
def rough(shared, mimetic, tmp_path_factory):
    """A result at 29.97 drop-frame, with helmet slip and hidden points. Tests must not change it."""
    out, session = tmp_path_factory.mktemp("rough"), shared / "captures/actor-a"
    mimetic("solve", session / "rough", "--rig", session / "actor.glb", "-o", out)
    return out / "rough"


@pytest.fixture(scope="session")
def jointed(tmp_path_factory):
    """A folder with one character as Blender exports it in several ways, and Blender's own poses of it."""
    folder = tmp_path_factory.mktemp("jointed")
    return folder, in_blender("make_character", folder)
