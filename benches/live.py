"""The live path's scores, delay and speed: live.py LIVE_BENCH SHARED REAL MEDIAPIPE_PYTHON"""

import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from measure import measure
from real_faces import FACE_MESH

OFFLINE_FACE_MM = 0.256
MOST_SLIDE_MM = 1.05
MOST_READY_SECONDS = 2
REPEATS = 3


def run(bench: Path, take: Path, rig: Path | str, pace: str, folder: Path) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(subprocess.check_output([bench, take, rig, pace, folder]))
    frames = report["sent"] + report["dropped"]
    print(
        f"{take.stem}, {pace}: ready in {report['ready_seconds']:.1f} s, {1000 * report['seconds'] / frames:.1f} ms a "
        f"frame, {report['dropped']} of {frames} dropped, delay {report['half_ms']} and {report['most_ms']} ms"
    )
    return report


def write_table(path: Path, names: list[str], rows: Any) -> Path:
    np.savetxt(path, rows, delimiter=",", header=",".join(names), comments="", fmt="%.5f")
    return path


def score_rendered(shared: Path, name: str, report: dict[str, Any], folder: Path) -> dict[str, float]:
    activations = np.fromfile(folder / "activations.f32", "<f4").reshape(-1, len(report["muscles"]))
    vertices, frames = (folder / "vertices.f32").read_bytes(), len(activations)
    header = struct.pack("<12siiffi", b"POINTCACHE2", 1, len(vertices) // 12 // frames, 0, 1, frames)
    (folder / "face.pc2").write_bytes(header + vertices)
    files = folder / "face.pc2", write_table(folder / "curves.csv", report["muscles"], activations)
    scorer = [sys.executable, "-B", shared / "tools/score.py", shared / f"captures/truth/{name}.npz"]
    scores: dict[str, float] = json.loads(subprocess.check_output([*map(str, [*scorer, *files]), "--json"]))
    print("   ", {key: round(value, 3) for key, value in scores.items()}, flush=True)
    return scores


def score_real(shared: Path, clip: Path, report: dict[str, Any], folder: Path) -> float:
    tracks = np.fromfile(folder / "tracks.f32", "<f4").reshape(-1, 136)
    numbers, values = zip(*report["arkit"], strict=True)
    shown = np.maximum(np.searchsorted(numbers, np.arange(len(tracks)), "right") - 1, 0)
    curves = write_table(folder / "curves.csv", report["shapes"], np.array(values)[shown])
    points = write_table(folder / "tracks.csv", [f"{axis}_{at}" for at in range(68) for axis in "xy"], tracks)
    scorer = [shared / "tools/score_real.py", clip, shared / "real/faces/labels.csv", curves, points]
    printed = subprocess.check_output([sys.executable, "-B", *scorer], text=True).strip()
    print("   ", printed, flush=True)
    return float(printed.split("slide_mm")[1].split()[0])


def main(bench: Path, shared: Path, real: Path, python: Path) -> None:
    actor, driving, missed = shared / "captures/actor-a", real / "LivePortrait/assets/examples/driving", []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("bare", "dots", "rough"):
            report = run(bench, actor / name, actor / "actor.glb", "every", folder)
            if score_rendered(shared, name, report, folder)["face_mm"] > 1.3 * OFFLINE_FACE_MM and name == "bare":
                missed.append("the face on bare")
        for name in ("bare", "rough"):
            run(bench, actor / name, actor / "actor.glb", "paced", folder)
        clips = [shared / f"real/faces/{name}.mp4" for name in ("still", "grin")]
        for clip in filter(Path.exists, clips + [driving / f"{name}.mp4" for name in ("d13", "d9", "d6")]):
            report = run(bench, clip, "-", "paced", folder)
            if score_real(shared, clip, report, folder) > MOST_SLIDE_MM and clip.stem == "d9":
                missed.append("the slide on d9")
            if clip.stem == "d9" and (report["ready_seconds"] > MOST_READY_SECONDS or report["most_ms"] > 2000 / 30):
                missed.append("the start or the delay on d9")
        if (clip := driving / "d9.mp4").exists():
            # Taking turns and keeping each one's best stops other load on the machine from favouring either.
            rounds = [
                (measure(python, "-c", FACE_MESH, clip), run(bench, clip, "-", "every", folder)) for _ in range(REPEATS)
            ]
            score_real(shared, clip, rounds[-1][1], folder)
            theirs = min(usage.seconds for usage, _ in rounds)
            share = theirs / min(report["seconds"] for _, report in rounds)
            print(f"MediaPipe's Face Mesh takes {theirs:.1f} s, so this has {share:.0%} of its speed; the aim is 50%")
    if missed:
        sys.exit(f"short of the targets: {', '.join(missed)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:5]))
