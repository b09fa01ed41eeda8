"""The review video beside its solve, and the viewer on a short take and a long one: viewer.py MIMETIC SHARED"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from long_takes import loop_points, loop_take
from measure import measure, resident_kb
from playwright.sync_api import Page, sync_playwright

FRAMES, TIMES, POSES = 300, 120, 50


def seconds_until_shown(page: Page, frame: int, began: float) -> float:
    page.locator(f'.pane[data-frame="{frame}"]').nth(2).wait_for()
    return time.perf_counter() - began


def view(command: list[str | Path], frames: int) -> float:
    """Prints its times, and gives that of a jump."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, began = browser.new_page(viewport={"width": 1440, "height": 900}), time.perf_counter()
        with subprocess.Popen([*command, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout

            def go(frame: int) -> float:
                began = time.perf_counter()
                page.locator("#scrub").fill(str(frame))
                return seconds_until_shown(page, frame, began)

            try:
                page.goto(server.stdout.readline())
                opening = seconds_until_shown(page, 0, began)
                places = [(step * 7 % 11) * frames // 12 + step for step in range(1, 11)]
                jump = statistics.median(map(go, places))
                step = statistics.median(go(places[-1] + step) for step in range(1, 11))
                megabytes = resident_kb(str(server.pid)) / 1024
            finally:
                server.kill()
    print(f"{frames:6} frames: opens in {opening:.1f} s, a jump {jump:.2f} s, a step {step:.2f} s, {megabytes:.0f} MB")
    return jump


def main(mimetic: Path, shared: Path) -> None:
    take, rig = shared / "captures/actor-a/bare", shared / "captures/actor-a/actor.glb"
    character: list[str | Path] = ["--character", shared / "rigs/makehuman-arkit.glb"]
    with tempfile.TemporaryDirectory() as scratch:
        out, long, poses = (Path(scratch) / name for name in ("out", "long", "poses.toml"))
        solve: list[str | Path] = [mimetic, "solve", take, "--rig", rig, "-o", out]
        solving, reviewing = measure(*solve).seconds, measure(mimetic, "review", out).seconds
        print(f"solve {solving:.1f} s, review {reviewing:.1f} s")
        for number in range(POSES):
            pose = ["--frame", str(25 + 5 * number), "--set", f"mouthSmileLeft={number / POSES}"]
            measure(mimetic, "pose", "add", poses, "--take", out / take.name, *character, *pose)
        export: list[str | Path] = [mimetic, "export", out, *character, "-o", Path(scratch) / "take.csv"]
        plain, taught = measure(*export).seconds, measure(*export, "--poses", poses).seconds
        print(f"export {plain:.2f} s, with {POSES} poses {taught:.2f} s")
        short = view([mimetic, "view", out, *character], FRAMES)
        loop_take(take, long, TIMES)
        loop_points(out / take.name, TIMES)
        measure(*solve, "--set", "loss.sparsity.weight=0.001")
        longest = view([mimetic, "view", out, *character, "--footage", long], FRAMES * TIMES)
    if reviewing > solving or longest > 2 * short:
        sys.exit("the targets: a review no slower than its solve, and a long take's jump within twice a short one's")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
