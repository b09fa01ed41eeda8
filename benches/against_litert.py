"""The landmark networks beside LiteRT, each on one thread: against_litert.py LANDMARKS_BENCH MEDIAPIPE_FOLDER

LiteRT cannot run the mesh that Mimetic uses, whose attention has operators of MediaPipe's own. So the plain mesh, of
the same layers, stands in for it.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter  # type: ignore[import-not-found]

MOST_TIMES = 1.5
RUNS = 300
REPEATS = 3


def litert_ms(network: Interpreter) -> float:
    [given], times = network.get_input_details(), []
    picture = np.random.default_rng(0).random(given["shape"], np.float32)
    for _ in range(RUNS):
        began = time.perf_counter()
        network.set_tensor(given["index"], picture)
        network.invoke()
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def compare(bench: Path, file: Path) -> float:
    network = Interpreter(str(file), num_threads=1)
    network.allocate_tensors()
    outputs = [f"{output['name']}={output['shape'].prod()}" for output in network.get_output_details()]
    command = [str(bench), str(file), str(network.get_input_details()[0]["shape"][1]), *outputs]
    rounds = [(float(subprocess.check_output(command)), litert_ms(network)) for _ in range(REPEATS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    print(f"{file.stem:28} {ours:5.2f} ms against {theirs:5.2f}: {ours / theirs:.2f} times", flush=True)
    return float(ours / theirs)


def main(bench: Path, mediapipe: Path) -> None:
    files = [next(mediapipe.rglob(f"{name}.tflite")) for name in ("face_detection_short_range", "face_landmark")]
    if max([compare(bench, file) for file in files]) > MOST_TIMES:
        sys.exit(f"the target is {MOST_TIMES} times LiteRT's time")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
