"""The cases share one Blender, since each start takes a second."""

import json
import re
from pathlib import Path

import pytest
from curve_files import curve, rows, take
from headless import blender

CASES = Path(__file__).with_name("blender_cases.py")
COMMAND = Path(__file__).parents[2] / "integrations/mimetic_blender.py"


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blender")
    result = blender("--python-exit-code", "1", "-P", CASES, folder=folder)
    assert result.returncode == 0, result.stdout + result.stderr
    return folder


@pytest.mark.parametrize("case", re.findall(r"^def (case_\w+)", CASES.read_text("utf-8"), re.MULTILINE))
def test_in_blender(ran, case):
    failure = json.loads((ran / "failures.json").read_text())[case]
    if failure:
        pytest.fail(failure, pytrace=False)


def test_the_command_imports_and_saves_examples(ran):
    path = take(curve("smile", [0, 0.25, 0.5]), curve("absent", [0, 0, 1]))
    result = blender(ran / "scene.blend", "-P", COMMAND, "--", "import", path, "--start", "10", "--save", "out.blend")
    assert result.returncode == 0, result.stderr
    assert "Channels keyed: 1.\nNo channel for `absent`." in result.stdout
    example = ["example", path, "examples.csv", "--frame=12", "--control=shape:smile"]
    assert blender(Path("out.blend").resolve(), "-P", COMMAND, "--", *example).returncode == 0
    assert rows() == [{"take": "take", "frame": "2", "muscle:smile": "0.5", "muscle:absent": "1", "shape:smile": "0.5"}]


def test_a_refused_command_saves_nothing(ran):
    result = blender(ran / "scene.blend", "-P", COMMAND, "--", "import", take(curve("other", [1])), "--save=out.blend")
    assert result.returncode == 2
    assert "error: None of the 1 curves" in result.stderr
    assert not Path("out.blend").exists()
