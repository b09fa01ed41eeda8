"""The manual's commands, read from its pages and run on the demo's rendered footage."""

import json
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from manual import ROOT, blocks, follow
from outside import blender, read_table

# The demo's jaw is wide open in the first of these frames, and its eyes are shut in the second.
GAPE, BLINK = 13, 24
# These are run whole, here or by the tests of their own subject.
RUN_ELSEWHERE = {"tutorial", "shoot", "install", "library", "python", "viewer"}


def shorten(source, target, frames):
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, "-frames:v", str(frames), "-crf", "12", target], check=True)


def film_chessboard(calibration, videos):
    """9×6 inner corners, 10 mm apart, as the demo's helmet would see them."""
    stored = cv2.FileStorage(str(calibration), cv2.FILE_STORAGE_READ)
    size = [int(stored.getNode(f"image_{side}").real()) for side in ("width", "height")]
    pixels = np.mgrid[: size[1], : size[0]][::-1].reshape(2, -1).T.astype("f4")
    cameras = [(np.eye(3), np.zeros(3)), (stored.getNode("R").mat(), stored.getNode("T").mat().ravel())]
    for number, (video, (turn, shift)) in enumerate(zip(videos, cameras, strict=True), 1):
        lens = [stored.getNode(f"{key}{number}").mat() for key in "MD"]
        rays = np.c_[cv2.undistortPoints(pixels[:, None], *lens).reshape(-1, 2), np.ones(len(pixels))] @ turn
        pictures = []
        for angle in np.linspace(0, 2 * np.pi, 8, endpoint=False):
            tilt = cv2.Rodrigues(np.array([0.5 * np.cos(angle), 0.5 * np.sin(angle), 0.1]))[0]
            middle = np.array([22 * np.cos(3 * angle), 45 * np.sin(3 * angle), 250])
            eye, ways = (-shift @ turn - middle) @ tilt, rays @ tilt
            x, y = (eye[:2] - ways[:, :2] * (eye[2] / ways[:, 2:])).T / 10 + [[5], [3.5]]
            squares = np.tanh(8 * np.sin(np.pi * x)) * np.tanh(8 * np.sin(np.pi * y))
            pictures.append(128 + 100 * np.where((x > 0) & (x < 10) & (y > 0) & (y < 7), squares, 1))
        raw = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", "{}x{}".format(*size), "-i", "-"]
        subprocess.run(
            ["ffmpeg", "-v", "error", *raw, "-crf", "8", video], input=np.uint8(pictures).tobytes(), check=True
        )


def shape_keys(scene, name, frames):
    """A shape key's values as Blender plays the scene, counted from the scene's first frame."""
    script = f"""import bpy
for frame in {frames}:
    bpy.context.scene.frame_set(1 + frame * bpy.context.scene.render.fps // 30)
    print("value", bpy.data.shape_keys[0].key_blocks["{name}"].value)"""
    printed = blender(scene, "--python-exit-code", "1", "--python-expr", script).stdout
    return [float(line.split()[1]) for line in printed.splitlines() if line.startswith("value ")]


def test_the_tutorial_ends_on_a_character_that_plays_in_blender(demo, tmp_path):
    shorten(demo / "capture/video.mp4", tmp_path / "demo/capture/video.mp4", 30)
    shutil.copy(demo / "capture/character.glb", tmp_path / "demo/capture")
    printed = follow(blocks(ROOT / "docs/tutorial.md"), tmp_path, on_path=False)
    assert "the rig is out/me.rig.glb" in printed and "solved from stored points" in printed
    assert (tmp_path / "out/me/versions/v001/curves.csv").exists()

    open_eye, shut_eye = shape_keys(tmp_path / "me.blend", "eyeBlinkLeft", [GAPE, BLINK])
    assert open_eye < 0.3 and shut_eye > 0.7
    solved = read_table(tmp_path / "out/me/curves.csv")[1]["mandible_depression"]
    # The match opens the elf's lips as far as the actor's, which takes nearly the same weight.
    edited = np.minimum(1.3 * solved[[0, 15]], 1)
    assert shape_keys(tmp_path / "hero.blend", "jawOpen", [0, 15]) == pytest.approx(edited, abs=0.05)
    assert edited[1] > edited[0] + 0.4


def test_the_readme_solves_a_video_and_a_shoot(demo, tmp_path):
    capture = demo / "capture"
    shorten(capture / "video.mp4", tmp_path / "me.mp4", GAPE + 1)
    for camera, name in (("first", "top"), ("second", "bottom")):
        shorten(capture / f"demo/{camera}.mp4", tmp_path / f"shoot/T001/{name}.mov", GAPE + 1)
    film_chessboard(capture / "demo/calibration.yml", [tmp_path / "top.mov", tmp_path / "bottom.mov"])
    shutil.copy(capture / "actor.glb", tmp_path)
    shutil.copy(capture / "character.glb", tmp_path / "hero.glb")
    follow(blocks(ROOT / "README.md"), tmp_path)

    jaw = read_table(tmp_path / "me.csv")[1]["JawOpen"]
    assert jaw[GAPE] > jaw[0] + 0.3
    assert (tmp_path / "shoot/calibration.toml").read_text().count("[[camera]]") == 2
    curves = {
        curve["name"]: curve["values"] for curve in json.loads((tmp_path / "curves/T001.json").read_text())["curves"]
    }
    assert curves["mandible_depression"][GAPE] == pytest.approx(0.75, abs=0.1)
    written = ["me.fbx", "curves/T001.fbx", "out/index.html", "out/me/report.html", "out/me/review.mp4"]
    assert [name for name in written if not (tmp_path / name).exists()] == []


@pytest.mark.long
@pytest.mark.parametrize("name", sorted({page.stem for page in ROOT.glob("docs/*.md")} - RUN_ELSEWHERE))
def test_each_page_opens_with_a_command_that_works(name, demo, tmp_path):
    shutil.copytree(demo, tmp_path / "demo")
    if name == "calibration":
        film_chessboard(demo / "capture/demo/calibration.yml", [tmp_path / "top.mov", tmp_path / "bottom.mov"])
    first = blocks(ROOT / f"docs/{name}.md")[0]
    assert first.language == "sh"
    follow([first], tmp_path)
