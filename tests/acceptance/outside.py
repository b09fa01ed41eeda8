"""Other people's readers, and the means to compare what they see. Lengths are millimetres, with Y up."""

import csv
import json
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

HERE = Path(__file__).parent
NODE_MODULES = HERE.parents[1] / "target/node/node_modules"
sys.path.insert(0, str(HERE.parent / "integrations"))

from headless import blender  # noqa: E402


def in_blender(job, *arguments):
    """Calls a function of blender_jobs.py."""
    with tempfile.NamedTemporaryFile() as message:
        Path(message.name).write_text(json.dumps([job, arguments], default=str))
        result = blender("--python-exit-code", "1", "-P", HERE / "blender_jobs.py", "--", message.name)
        assert result.returncode == 0, result.stdout[-2000:] + result.stderr
        return pickle.loads(Path(message.name).read_bytes())


def gltf_errors(path):
    script = """require(process.argv[1]).validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[2])))
        .then(report => console.log(JSON.stringify(report.issues.messages.filter(issue => issue.severity == 0))))"""
    return json.loads(subprocess.check_output(["node", "-e", script, NODE_MODULES / "gltf-validator", path]))


def gltfpack(source, packed, *flags):
    subprocess.run(["node", NODE_MODULES / "gltfpack/cli.js", "-i", source, "-o", packed, *flags], check=True)


def glb_json(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


def pc2(path, frames=slice(None)):
    """Those frames, in the file's own units. The file is large, and is removed."""
    with path.open("rb") as file:
        header = np.fromfile(file, "S12, i4, i4, f4, f4, i4", 1)[0]
        points = np.fromfile(file, "f4").reshape(header[5], header[2], 3)
    path.unlink()
    return points[frames].astype(float)


def apart(one, other):
    """The furthest that a vertex is from its twin in any frame, however the two number or split them."""
    paths = [frames.transpose(1, 0, 2).reshape(frames.shape[1], -1) for frames in (one, other)]
    gaps = [mine - theirs[KDTree(theirs).query(mine)[1]] for mine, theirs in (paths, paths[::-1])]
    return np.linalg.norm(np.concatenate(gaps).reshape(-1, one.shape[2]), axis=1).max()


def read_table(path):
    """The first two columns as text, and the others as numbers by their headings."""
    header, *rows = csv.reader(path.read_text("utf-8").splitlines())
    return [row[:2] for row in rows], dict(zip(header[2:], np.array([row[2:] for row in rows], float).T, strict=True))


def write_table(path, curves, fps=25):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = ([frame / fps, *row] for frame, row in enumerate(zip(*curves.values(), strict=True)))
        csv.writer(file).writerows([["time", *curves], *rows])
    return path
