"""Makes the pictures of the README and the tutorial, from the demo's rendered video: make.py MIMETIC DEMO [NAME]..."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent
DOCS, WORK = HERE.parent, HERE.parents[1] / "target/pictures"
# Surprise, a blink, a smile, a pucker and a frown.
FRAMES, SMILE = [13, 24, 34, 56, 72], 34
WIDTH, HEIGHT, SAMPLES = 280, 300, 64
BAND = 36
# The part of the video that shows the head: left, top, width and height.
HEAD = (65, 135, 383, 410)
FONT = "fontfile=/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf:fontsize=19:fontcolor=white"


def run(*command: object) -> None:
    # Debian's Blender takes the first Python on the PATH for its own.
    environment = {**os.environ, "PATH": os.defpath, "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run(list(map(str, command)), cwd=WORK, env=environment, check=True, stdout=subprocess.DEVNULL)


def ffmpeg(*arguments: object) -> None:
    run("ffmpeg", "-v", "error", "-y", *arguments)


def frame_of(video: str, frame: int) -> np.ndarray:
    ffmpeg("-i", video, "-vf", f"select=eq(n\\,{frame})", "-frames:v", 1, "frame.png")
    return read("frame.png")


def read(name: str) -> np.ndarray:
    return np.asarray(cv2.imread(str(WORK / name), cv2.IMREAD_UNCHANGED))


def save(name: str, picture: np.ndarray) -> None:
    cv2.imwrite(str(DOCS / name), picture, [cv2.IMWRITE_JPEG_QUALITY, 90])


def on_backdrop(portrait: np.ndarray) -> np.ndarray:
    down, across = np.mgrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]  # type: ignore[misc]
    backdrop = [28, 22, 18] + np.exp(-1.6 * (down**2 + across**2))[..., None] * [52, 38, 26]
    cover = portrait[..., 3:] / 255
    return (portrait[..., :3] * cover + backdrop * (1 - cover)).astype(np.uint8)


def hero(mimetic: Path) -> None:
    left, top, width, height = HEAD
    heads = [frame_of("me.mp4", frame)[top : top + height, left : left + width] for frame in FRAMES]
    rows = [[cv2.resize(head, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for head in heads]]
    for kind, character in (("rig", "out/me.rig.glb"), ("elf", "hero.glb")):
        run(mimetic, "export", "out/me", "--character", character, "--head-pose", "-o", f"{kind}.glb")
        script = ["--python-exit-code", 1, "-P", HERE / "portraits.py"]
        run("blender", "-b", *script, "--", f"{kind}.glb", kind, WORK, WIDTH, HEIGHT, SAMPLES, *FRAMES)
        rows.append([on_backdrop(read(f"{kind}{frame}.png")) for frame in FRAMES])
    band = np.full((BAND, WIDTH * len(FRAMES), 3), (22, 17, 14), np.uint8)
    sheet = np.vstack([part for row in rows for part in (band, np.hstack(row))])
    cv2.imwrite(str(WORK / "sheet.png"), sheet)
    names = [
        "1  One video (rendered)",
        "2  The rig that Mimetic made from it, solved",
        "3  The same curves on a character",
    ]
    labels = [f"drawtext={FONT}:text='{name}':x=14:y={row * (HEIGHT + BAND) + 10}" for row, name in enumerate(names)]
    ffmpeg("-i", "sheet.png", "-vf", ",".join(labels), "labelled.png")
    save("hero.jpg", read("labelled.png"))


def report(mimetic: Path) -> None:
    run(mimetic, "review", "out/me", "--character", "hero.glb")
    save("review.jpg", frame_of("out/me/review.mp4", FRAMES[0]))
    run(mimetic, "review", "out/me")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto((WORK / "out/me/report.html").as_uri())
        page.wait_for_function("() => document.querySelector('video').readyState >= 2")
        page.locator("#scrub").fill(str(SMILE))
        page.locator("#scrub").blur()
        page.wait_for_function("() => !document.querySelector('video').seeking")
        page.wait_for_timeout(1000)
        page.screenshot(path=DOCS / "report.jpg", quality=88)


def viewer(mimetic: Path) -> None:
    command = [str(mimetic), "view", "out", "--character", "hero.glb", "--no-browser"]
    with subprocess.Popen(command, cwd=WORK, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1440, "height": 860})
                page.goto(f"{server.stdout.readline().strip()}#frame={SMILE}&tab=pose&search=mouth")
                page.locator(f'.pane[data-frame="{SMILE}"]').nth(2).wait_for()
                page.wait_for_timeout(1000)
                page.screenshot(path=DOCS / "viewer.jpg", quality=88)
        finally:
            server.kill()


def blender(mimetic: Path) -> None:
    run(mimetic, "export", "out/me", "--character", "hero.glb", "-o", "me.fbx")
    scene = "import bpy; bpy.ops.wm.read_homefile(use_empty=True); bpy.ops.import_scene.fbx(filepath='me.fbx')"
    run("blender", "-b", "--python-expr", f"{scene}; bpy.ops.wm.save_as_mainfile(filepath='{WORK}/me.blend')")
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1440x860x24"]
    window = ["--factory-startup", "--window-geometry", 0, 0, 1440, 860]
    run(*screen, "blender", *window, "me.blend", "-P", HERE / "window.py", "--", WORK / "window.png", SMILE + 1)
    save("blender.jpg", read("window.png"))


def main(mimetic: Path, demo: Path, names: list[str]) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    shutil.copy2(demo / "capture/video.mp4", WORK / "me.mp4")
    shutil.copy2(demo / "capture/character.glb", WORK / "hero.glb")
    run(mimetic, "solve", "me.mp4", "-o", "out")
    for picture in (hero, report, viewer, blender):
        if picture.__name__ in names or not names:
            picture(mimetic)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:])
