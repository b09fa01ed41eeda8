"""Measures rigs from outside: plain glTF in, millimetres out."""

from dataclasses import dataclass, replace

import numpy as np
from outside import glb_json
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

TYPES = {5126: "<f4", 5125: "<u4", 5123: "<u2", 5121: "u1"}


@dataclass
class Mesh:
    vertices: np.ndarray
    triangles: np.ndarray
    shapes: dict

    def pieces(self):
        """Each connected piece's vertices, the largest first."""
        ends = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        labels = connected_components(coo_matrix((np.ones(len(ends[0])), ends), (len(self.vertices),) * 2))[1]
        return [np.flatnonzero(labels == label) for label in np.argsort(-np.bincount(labels), kind="stable")]

    def welded(self, count):
        """Without the copies that seams need, which follow the first `count` vertices."""
        copies = KDTree(self.vertices[:count]).query(self.vertices[count:])
        assert copies[0].max() == 0
        triangles = np.r_[np.arange(count), copies[1]][self.triangles]
        shapes = {name: moves[:count] for name, moves in self.shapes.items()}
        return replace(self, vertices=self.vertices[:count], triangles=triangles, shapes=shapes)

    def within(self, vertices):
        return self.triangles[np.isin(self.triangles, vertices).all(axis=1)]

    def flipped(self, shape):
        """The share of the skin's area that a shape turns over."""
        skin = self.within(self.pieces()[0])
        rest, posed = normals(self.vertices, skin), normals(self.vertices + self.shapes[shape], skin)
        areas = np.linalg.norm(rest, axis=1)
        return areas[(rest * posed).sum(axis=1) < 0].sum() / areas.sum()


def read_glb(path):
    """For files whose nodes do not move their meshes."""
    document, data = glb_json(path), path.read_bytes()
    data = data[28 + int.from_bytes(data[12:16], "little") :]

    def numbers(source, kind, count):
        start = document["bufferViews"][source["bufferView"]].get("byteOffset", 0) + source.get("byteOffset", 0)
        return np.frombuffer(data, TYPES[kind], count, start)

    def accessor(index):
        own = document["accessors"][index]
        values = np.zeros((own["count"], 3 if own["type"] == "VEC3" else 1))
        if "bufferView" in own:
            values += numbers(own, own["componentType"], values.size).reshape(values.shape)
        if sparse := own.get("sparse"):
            places = numbers(sparse["indices"], sparse["indices"]["componentType"], sparse["count"])
            values[places] = numbers(sparse["values"], 5126, 3 * sparse["count"]).reshape(-1, 3)
        return values

    meshes = [document["meshes"][node["mesh"]] for node in document["nodes"] if "mesh" in node]
    parts = [(mesh["extras"]["targetNames"], primitive) for mesh in meshes for primitive in mesh["primitives"]]
    vertices = [1000 * accessor(primitive["attributes"]["POSITION"]) for _, primitive in parts]
    starts, triangles, shapes = np.cumsum([0, *map(len, vertices)]), [], {}
    for (names, primitive), start, end in zip(parts, starts, starts[1:], strict=False):
        triangles.append(accessor(primitive["indices"]).reshape(-1, 3).astype(int) + start)
        for name, target in zip(names, primitive.get("targets", []), strict=True):
            shapes.setdefault(name, np.zeros((starts[-1], 3)))[start:end] = 1000 * accessor(target["POSITION"])
    return Mesh(np.concatenate(vertices), np.concatenate(triangles), shapes)


def normals(vertices, triangles):
    a, b, c = vertices[triangles].transpose(1, 0, 2)
    return np.cross(b - a, c - a)


def aligned(points, own, wanted):
    """`points` after the rigid motion that best takes `own` to `wanted`."""
    turn = Rotation.align_vectors(wanted - wanted.mean(axis=0), own - own.mean(axis=0))[0]
    return turn.apply(points - own.mean(axis=0)) + wanted.mean(axis=0)


def nearest(points, vertices, triangles):
    """The nearest point of a surface to each point, and the normal there."""
    near = triangles[KDTree(vertices[triangles].mean(axis=1)).query(points, 24)[1]]
    corners, at = vertices[near].transpose(2, 0, 1, 3), points[:, None]
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    normal /= np.linalg.norm(normal, axis=2, keepdims=True) + 1e-12
    tries, inside = [], True
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        edge = end - start
        inside &= (np.cross(edge, at - start) * normal).sum(axis=2) > 0
        tries.append(
            start + edge * (((at - start) * edge).sum(2) / ((edge * edge).sum(2) + 1e-12)).clip(0, 1)[..., None]
        )
    tries.append(np.where(inside[..., None], at - normal * ((at - corners[0]) * normal).sum(2, keepdims=True), np.inf))
    tries = np.concatenate(tries, axis=1)
    best, rows = np.linalg.norm(tries - at, axis=2).argmin(axis=1), np.arange(len(points))
    return tries[rows, best], normal[rows, best % 24]


def surface_distance(points, mesh, own):
    """The mean distance to the skin: once `points` are aligned to the vertices `own`, and then to the surface."""
    points, skin, means = aligned(points, points, mesh.vertices[own]), mesh.within(mesh.pieces()[0]), []
    for _ in range(10):
        found, normal = nearest(points, mesh.vertices, skin)
        means.append(np.linalg.norm(found - points, axis=1).mean())
        step = np.linalg.lstsq(np.c_[np.cross(points, normal), normal], ((found - points) * normal).sum(axis=1))[0]
        points = Rotation.from_rotvec(step[:3]).apply(points) + step[3:]
    return means[0], means[-1]


def front(vertices, triangles, x, ys):
    """How far forward the surface is, along one upright line."""
    corners = vertices[triangles]
    corners = corners[(corners[..., 0].min(axis=1) < x) & (corners[..., 0].max(axis=1) > x)]
    frames = np.concatenate([corners[..., :2], np.ones((len(corners), 3, 1))], axis=2).transpose(0, 2, 1)
    weights = np.linalg.pinv(frames) @ np.stack([np.full(len(ys), x), ys, np.ones(len(ys))])
    heights = np.where((weights > -1e-9).all(axis=1), (weights * corners[..., 2:]).sum(axis=1), -np.inf)
    return heights.max(axis=0, initial=-np.inf)


def eyeballs(mesh):
    """The vertices of the right eye's pieces, and of the left's."""
    sizes = [(piece, np.ptp(mesh.vertices[piece], axis=0)) for piece in mesh.pieces()[1:]]
    balls = np.concatenate([piece for piece, size in sizes if size.min() > 22 and size.max() < 1.25 * size.min()])
    return balls[mesh.vertices[balls, 0] < 0], balls[mesh.vertices[balls, 0] > 0]


def eye_showing(mesh, eyeball, moves):
    """The tallest strip of an eyeball that shows from the front."""
    (left, low, _), (right, high, _) = mesh.vertices[eyeball].min(axis=0), mesh.vertices[eyeball].max(axis=0)
    posed, ys = mesh.vertices + moves, np.arange(low, high, 0.05)
    ball, skin = mesh.within(eyeball), mesh.within(mesh.pieces()[0])
    return max(
        0.05 * (front(posed, ball, x, ys) > front(posed, skin, x, ys)).sum() for x in np.linspace(left, right, 30)
    )


def bending(mesh, piece, shape):
    """How far a shape takes any vertex of a piece from a rigid motion."""
    rest, posed = mesh.vertices[piece], mesh.vertices[piece] + mesh.shapes[shape][piece]
    return np.linalg.norm(aligned(rest, rest, posed) - posed, axis=1).max()
