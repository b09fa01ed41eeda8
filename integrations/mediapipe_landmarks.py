#!/usr/bin/env python3
"""Finds the 68 Multi-PIE landmarks in one camera's recording with MediaPipe, as the CSV that a take names.

    pip install mediapipe==0.10.21
    python mediapipe_landmarks.py top.mp4 -o top.csv

That release of MediaPipe carries its own face model, so nothing is downloaded.
"""

from __future__ import annotations

import argparse
import csv
import re
import sys
from pathlib import Path
from typing import Any, Iterator

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh  # type: ignore

# The vertex of MediaPipe's face mesh at each landmark.
JAW = [127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356]
BROWS = [70, 63, 105, 66, 107, 336, 296, 334, 293, 300]
NOSE = [168, 197, 5, 4, 98, 97, 2, 326, 327]
EYES = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
LIPS = [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 78, 81, 13, 311, 308, 402, 14, 178]
VERTICES = JAW + BROWS + NOSE + EYES + LIPS

STILLS = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm"}


def stills(folder: Path) -> Iterator[tuple[int, Any]]:
    numbered = [(re.findall(r"\d+", path.stem), path) for path in folder.iterdir() if path.suffix.lower() in STILLS]
    files = sorted((int(digits[-1]) if digits else 0, path) for digits, path in numbered if path.name[0] != ".")
    for number, path in files:
        picture = cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        if picture is None:
            sys.exit(f"{path}: this picture cannot be read; export it again")
        yield number - files[0][0], picture


def video(path: Path) -> Iterator[tuple[int, Any]]:
    """Frames are counted by their timestamps, so a dropped one leaves a gap."""
    capture = cv2.VideoCapture(str(path))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
    frame, last = -1, 0.0
    while True:
        is_read, picture = capture.read()
        if not is_read:
            return
        seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        frame += max(1, round((seconds - last) * capture.get(cv2.CAP_PROP_FPS))) if frame >= 0 else 1
        last = seconds
        yield frame, picture


def find(mesh: Any, picture: Any, turns: int) -> Any:
    """The landmarks in the picture's own pixels, looked for after some quarter turns; or None."""
    turned = np.ascontiguousarray(np.rot90(picture[..., ::-1], turns))
    faces = mesh.process(turned).multi_face_landmarks
    if not faces:
        return None
    x, y = np.array([(faces[0].landmark[at].x, faces[0].landmark[at].y) for at in VERTICES]).T
    # The model sometimes finds a face lying on its side, and places its points badly.
    if y[8] - y[27] < abs(x[8] - x[27]):
        return None
    for _ in range(turns):
        x, y = 1 - y, x
    return np.stack([x * picture.shape[1], y * picture.shape[0]], axis=1) - 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("media", type=Path, help="a video, or a folder of numbered images")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the .csv to write")
    arguments = parser.parse_args()
    if arguments.output.suffix.lower() != ".csv":
        parser.error("the output's name must end with .csv")

    meshes, rows, turns, frames = [FaceMesh() for _ in range(4)], [], 0, 0
    for frame, picture in stills(arguments.media) if arguments.media.is_dir() else video(arguments.media):
        frames += 1
        # A helmet's cameras may be on their sides.
        for attempt in [(turns + more) % 4 for more in range(4)]:
            points = find(meshes[attempt], picture, attempt)
            if points is not None:
                turns = attempt
                rows.append([frame, *points.round(2).ravel()])
                break
    if not rows:
        sys.exit(f"{arguments.media}: no face was found in its {frames} frames; check the path and the picture")
    with arguments.output.open("w", newline="") as file:
        csv.writer(file).writerows([["frame", *(f"{axis}_{at}" for at in range(68) for axis in "xy")], *rows])
    print(f"{arguments.output}: a face in {len(rows)} of {frames} frames")


if __name__ == "__main__":
    main()
