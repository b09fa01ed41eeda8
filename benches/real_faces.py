"""A real clip's speed beside a helmet take's and MediaPipe's: real_faces.py MIMETIC SHARED REAL MEDIAPIPE_PYTHON"""

import subprocess
import sys
import tempfile
from pathlib import Path

from long_takes import MOST_MB, loop_points
from measure import Usage, measure

FACE_MESH = """
import sys, cv2, mediapipe
video = cv2.VideoCapture(sys.argv[1])
with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh:
    while (read := video.read())[0]:
        mesh.process(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB))
"""


def report(what: str, usage: Usage, result: Path) -> float:
    frames = len((result / "curves.csv").read_text().splitlines()) - 1
    each = 1000 * usage.seconds / frames
    print(
        f"{what:32} {frames:6} frames {usage.seconds:6.1f} s {each:6.1f} ms a frame {usage.peak_mb:5.0f} MB", flush=True
    )
    if usage.peak_mb > MOST_MB:
        sys.exit(f"the target is {MOST_MB} MB")
    return each


def main(mimetic: Path, shared: Path, real: Path, python: Path) -> None:
    clip, actor = real / "LivePortrait/assets/examples/driving/d9.mp4", shared / "captures/actor-a"
    if not clip.exists():
        print(f"skipped, since {clip} is absent")
        return
    subprocess.run([mimetic, "models", "install"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        report("d9, making its rig", measure(mimetic, "solve", clip, "-o", out), out / "d9")
        solve = (mimetic, "solve", clip, "--rig", out / "d9.rig.glb", "-o", out / "rigged")
        ours = report("d9, with that rig", measure(*solve), out / "rigged/d9")
        helmet = measure(mimetic, "solve", actor / "bare", "--rig", actor / "actor.glb", "-o", out)
        limit = report("bare", helmet, out / "bare")
        report("d9, MediaPipe's Face Mesh", measure(python, "-c", FACE_MESH, clip), out / "d9")
        loop_points(out / "rigged/d9", 62)
        report("d9's stored points, 62 times", measure(*solve, "--set", "loss.rest.weight=0.0002"), out / "rigged/d9")
    if ours > limit:
        sys.exit("the target is no more time a frame than bare's")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:5]))
