"""The solver alone beside Meta's Momentum, on the same points and linear shapes: against_momentum.py SOLVER_BINARY

Needs Python 3.12 and `pip install --no-deps pymomentum-core==0.1.114.post0 numpy==2.5.5 scipy==1.18.1`.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pymomentum import geometry, solver2  # type: ignore[import-not-found]
from scipy.spatial.transform import Rotation  # type: ignore[import-untyped]

LEAST_SPEED_UP = 20
SHAPE_COUNTS = (53, 180)
VERTICES = 6667
FRAMES = 30
NOISE_MM = 0.05
MOST_OVER_FLOOR = 1.02
MOST_ITERATIONS = 10
REPEATS = 3

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Problem:
    neutral: Floats
    shapes: Floats
    targets: Floats
    floor_mm: float


@dataclass(frozen=True)
class Run:
    ms_per_frame: float
    rms_mm: float


def rms(misses: NDArray[np.floating]) -> float:
    return float(np.sqrt(np.square(misses, dtype=np.float64).sum(axis=-1).mean()))


def half_ellipsoid() -> Floats:
    # A golden-angle spiral spreads the points evenly.
    index = np.arange(VERTICES)
    depth, angle = (index + 0.5) / VERTICES, index * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - depth**2)
    points = np.stack([70 * ring * np.cos(angle), 90 * ring * np.sin(angle), 90 * depth], axis=1)
    # Row by row, because neighbours in a modelled mesh mostly have nearby indices.
    return points[np.lexsort((points[:, 0], np.round(points[:, 1] / 2)))].astype(np.float32)


def local_shape(neutral: Floats, share: float, random: np.random.Generator) -> Floats:
    away = neutral - neutral[random.integers(VERTICES)]
    distance = np.linalg.norm(away, axis=1)
    falloff = np.maximum(1 - (distance / np.quantile(distance, share)) ** 2, 0) ** 2
    # The ripple keeps overlapping shapes from being near copies of each other.
    pull = random.normal(size=3) + 0.5 * np.sin(away @ random.normal(0, 0.05, (3, 3)) + random.uniform(0, 2 * np.pi, 3))
    offsets = falloff[:, None] * pull
    return (offsets * random.uniform(2, 5) / np.linalg.norm(offsets, axis=1).max()).astype(np.float32)


def generate(shape_count: int) -> Problem:
    random = np.random.default_rng(0)

    def waves(count: int) -> NDArray[np.float64]:
        speed, phase = random.uniform(0.05, 0.25, count), random.uniform(0, 2 * np.pi, count)
        return np.sin(np.arange(FRAMES)[:, None] * speed + phase)

    neutral = half_ellipsoid()
    shares = [0.5 if index % 20 == 0 else random.uniform(0.1, 0.35) for index in range(shape_count)]
    shapes = np.stack([local_shape(neutral, share, random) for share in shares])
    weights = np.maximum(waves(shape_count) - 0.2, 0) / 0.8 * random.uniform(0.3, 1, shape_count)
    turns = Rotation.from_rotvec(0.4 * waves(3), degrees=True).as_matrix()
    truth = (neutral + np.tensordot(weights, shapes, 1)) @ turns.transpose(0, 2, 1) + 0.8 * waves(3)[:, None]
    targets = (truth + random.normal(0, NOISE_MM, truth.shape)).astype(np.float32)
    return Problem(neutral, shapes, targets, rms(targets - truth))


def run_mimetic(binary: Path, folder: Path, iterations: int) -> Run:
    command = [str(binary), "linear", str(folder), str(iterations)]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return Run(float(report["ms_per_frame"]), float(report["rms_mm"]))


def momentum_head(problem: Problem) -> geometry.Character:
    origin, upright = np.zeros(3, np.float32), np.array([0, 0, 0, 1], np.float32)
    skeleton = geometry.Skeleton([geometry.Joint("head", -1, upright, origin)])
    # The joint's seventh parameter, scale, stays fixed.
    pose = geometry.ParameterTransform(["tx", "ty", "tz", "rx", "ry", "rz"], skeleton, np.eye(7, 6, dtype=np.float32))
    # No triangles, so Momentum spends nothing on normals.
    mesh = geometry.Mesh(problem.neutral, np.zeros((0, 3), np.int32))
    skin = geometry.SkinWeights(np.zeros((VERTICES, 1), np.int32), np.ones((VERTICES, 1), np.float32))
    head = geometry.Character("head", skeleton, pose).with_mesh_and_skin_weights(mesh, skin)
    return head.with_blend_shape(geometry.BlendShape.from_tensors(problem.neutral, problem.shapes))


def run_momentum(problem: Problem, iterations: int) -> Run:
    head = momentum_head(problem)
    error = solver2.VertexErrorFunction(head, constraint_type=solver2.VertexConstraintType.Position)
    function = solver2.SkeletonSolverFunction(head, [error])
    # The QR and sequence solvers are slower; the subset solver, block JtJ and more threads gain nothing.
    options = solver2.GaussNewtonSolverOptions()
    options.min_iterations = options.max_iterations = iterations
    options.regularization, options.do_line_search = 1e-6, False
    solver = solver2.GaussNewtonSolver(function, options)

    indices, ones = np.arange(VERTICES, dtype=np.int32), np.ones(VERTICES, np.float32)
    parameters, seconds, misses = np.zeros(head.parameter_transform.size, np.float32), 0.0, []
    for target in problem.targets:
        # Loading the targets goes through Python, so it is not counted against Momentum.
        error.clear_constraints()
        error.add_constraints(indices, target, np.zeros_like(target), ones)
        started = time.perf_counter()
        parameters = solver.solve(parameters)
        seconds += time.perf_counter() - started
        # einsum, because BLAS threads would still be spinning during the next timed solve.
        rest = problem.neutral + np.einsum("s,svk->vk", parameters[6:], problem.shapes)
        misses.append(head.skin_points(geometry.model_parameters_to_skeleton_state(head, parameters), rest) - target)
    return Run(1000 * seconds / FRAMES, rms(np.stack(misses)))


def fewest_iterations(name: str, solve: Callable[[int], Run], floor_mm: float) -> int:
    for iterations in range(1, MOST_ITERATIONS + 1):
        rms_mm = solve(iterations).rms_mm
        if rms_mm <= floor_mm * MOST_OVER_FLOOR:
            return iterations
    sys.exit(f"{name} is at {rms_mm:.4f} mm after {MOST_ITERATIONS} iterations; the noise floor is {floor_mm:.4f} mm")


def compare(binary: Path, shape_count: int) -> float:
    problem = generate(shape_count)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, values in (("neutral", problem.neutral), ("shapes", problem.shapes), ("targets", problem.targets)):
            values.astype("<f4").tofile(folder / f"{name}.f32")
        solvers = {"momentum": partial(run_momentum, problem), "mimetic": partial(run_mimetic, binary, folder)}
        iterations = {name: fewest_iterations(name, solve, problem.floor_mm) for name, solve in solvers.items()}
        # Taking turns and keeping each one's best stops other load on the machine from favouring either.
        rounds = [{name: solve(iterations[name]) for name, solve in solvers.items()} for _ in range(REPEATS)]
    best = {name: min((runs[name] for runs in rounds), key=lambda run: run.ms_per_frame) for name in solvers}
    speed_ups = {name: best["momentum"].ms_per_frame / run.ms_per_frame for name, run in best.items()}
    for name, run in best.items():
        print(
            f"{shape_count:6}  {name:8}  {iterations[name]:10}  {run.ms_per_frame:10.2f}  {run.rms_mm:6.4f}"
            f"  {problem.floor_mm:8.4f}  {speed_ups[name]:8.1f}",
            flush=True,
        )
    return speed_ups["mimetic"]


def main(binary: Path) -> None:
    print("shapes  solver    iterations  ms a frame  rms mm  floor mm  speed-up", flush=True)
    speed_ups = {count: compare(binary, count) for count in SHAPE_COUNTS}
    short = [f"{speed_up:.2f} at {count} shapes" for count, speed_up in speed_ups.items() if speed_up < LEAST_SPEED_UP]
    if short:
        sys.exit(f"short of the target of {LEAST_SPEED_UP} times Momentum: {', '.join(short)}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: against_momentum.py SOLVER_BINARY")
    main(Path(sys.argv[1]).absolute())
