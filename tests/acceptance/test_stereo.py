"""`mimetic points` against OpenCV's SGBM. Clouds are rows of x, y, z in the first camera's space, then any more."""

import cv2
import numpy as np
import pytest
from meshes import aligned, nearest, normals, read_glb
from outside import in_blender
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay, KDTree

KEYS = "M1", "D1", "M2", "D2", "R", "T"
# Block size, the two penalties for each of its pixels, and the uniqueness ratio. All but `USUAL` won a grid search.
USUAL, FOR_MOTORCYCLE = (5, 8, 32, 10), [(1, 16, 32, 10), (1, 4, 8, 0)]
# Then the blur that counts as shading, in pixels.
FOR_PORTRAIT, FOR_BARE = (13, 4, 32, 5, 4), (5, 8, 64, 5, 8)


def sgbm(pictures, least, most, settings):
    block, step, jump, uniqueness = settings
    least, count = int(np.floor(least)), 16 * int((most - least) / 16 + 1)
    penalties = int(step * block**2), int(jump * block**2)
    matcher = cv2.StereoSGBM_create(least, count, block, *penalties, 1, 63, uniqueness, 100, 2, cv2.STEREO_SGBM_MODE_HH)
    disparity = matcher.compute(*pictures) / 16
    return np.where(disparity >= least, disparity, np.nan)


def sgbm_cloud(pictures, calibration, depths, settings):
    """SGBM is told the range of depths, and its pictures lose their shading, which would mislead it on skin."""
    size, (m1, d1, m2, d2, turn, shift) = pictures[0].shape[::-1], (calibration[key] for key in KEYS)
    r1, r2, p1, p2, to_space = cv2.stereoRectify(m1, d1, m2, d2, size, turn, shift, flags=0)[:5]
    maps = [cv2.initUndistortRectifyMap(*lens, size, cv2.CV_32F) for lens in ((m1, d1, r1, p1), (m2, d2, r2, p2))]
    floats = [picture.astype("f4") + 8 for picture in pictures]
    details = [128 + 400 * np.log(each / cv2.GaussianBlur(each, (0, 0), settings[4])) for each in floats]
    views = [cv2.remap(detail, *at, cv2.INTER_LINEAR) for detail, at in zip(details, maps, strict=True)]
    axis = int(abs(p2[1, 3]) > abs(p2[0, 3]))
    views = [np.ascontiguousarray(view.T if axis else view).round().clip(0, 255).astype("u1") for view in views]
    disparity = sgbm(views, *np.sort(p1[axis, 2] - p2[axis, 2] - p2[axis, 3] / np.array(depths)), settings[:4])
    cloud = cv2.reprojectImageTo3D((disparity.T if axis else disparity).astype("f4"), to_space).reshape(-1, 3)
    return cloud[np.isfinite(cloud).all(axis=1)] @ r1


def read_cloud(path):
    return np.frombuffer(path.read_bytes().split(b"end_header\n", 1)[1], "<f4").reshape(-1, 5).astype(float)


@pytest.fixture
def points(mimetic, tmp_path):
    def run(pictures, calibration):
        file = cv2.FileStorage(str(tmp_path / "calibration.yml"), cv2.FILE_STORAGE_WRITE)
        for key in KEYS:
            file.write(key, calibration[key])
        file.release()
        take = tmp_path / "take"
        for name, picture in zip("ab", pictures, strict=True):
            (take / name).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(take / name / "0.png"), picture)
        cameras = '[[camera]]\nmedia = "a"\n[[camera]]\nmedia = "b"\n'
        (take / "take.toml").write_text(f'calibration = "../calibration.yml"\nfps = 1\n{cameras}')
        mimetic("points", take, "-o", tmp_path / "clouds")
        return read_cloud(tmp_path / "clouds/000000.ply")

    return run


def grey(pictures):
    return [cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in pictures]


def rectified_pair(focal, centre, apart, baseline):
    m1, m2 = (np.array([[focal, 0, centre[0] + more], [0, focal, centre[1]], [0, 0, 1.0]]) for more in (0, apart))
    plain = np.zeros((1, 5))
    return dict(zip(KEYS, (m1, plain, m2, plain, np.eye(3), np.array([[-baseline], [0.0], [0.0]])), strict=True))


def motorcycle(shared):
    folder = shared / "real/motorcycle"
    pictures = [cv2.imread(str(folder / f"motorcycle_{side}.png")) for side in ("left", "right")]
    truth = np.load(folder / "motorcycle_disp.npz")["arr_0"]
    return pictures, rectified_pair(994.978, (311.193, 254.877), 31.086, 193.001), truth


def as_disparity(cloud, calibration, shape):
    """A rectified pair's cloud as pictures of disparity and of confidence."""
    lens, found = calibration["M1"], np.full((2, *shape), np.nan)
    x, y = ((cloud[:, :3] / cloud[:, 2:3]) @ lens[:2].T).round().astype(int).T
    disparity = -lens[0, 0] * calibration["T"][0, 0] / cloud[:, 2] + lens[0, 2] - calibration["M2"][0, 2]
    inside = (x >= 0) & (y >= 0) & (x < shape[1]) & (y < shape[0])
    found[:, y[inside], x[inside]] = disparity[inside], cloud[inside, 3]
    return found


def summary(errors, limits):
    """The percentage covered, the mean and the median error, and the percentage beyond each limit."""
    known = np.abs(errors[np.isfinite(errors)])
    beyond = [100 * (known > limit).mean() for limit in limits]
    return np.array([100 * known.size / errors.size, known.mean(), np.median(known), *beyond]).round(3)


def surest(errors, confidence, like):
    """Without the least confident, so that no more are left than `like` has."""
    order = np.argsort(-np.where(np.isfinite(errors), confidence, -1), kind="stable")
    return np.where(np.argsort(order) < np.isfinite(like).sum(), errors, np.nan)


def test_a_real_photograph_is_measured_better_than_by_sgbm(shared, points):
    pictures, calibration, truth = motorcycle(shared)
    known = np.isfinite(truth)
    disparity, confidence = as_disparity(points(pictures, calibration), calibration, truth.shape)
    errors = (disparity - truth)[known]
    whole = summary(errors, (1, 2))
    print("motorcycle: % covered, mean px, median px, % over 1 px, % over 2 px\nours", whole)
    for settings in (USUAL, *FOR_MOTORCYCLE):
        other = (sgbm(grey(pictures), 0, 63, settings) - truth)[known]
        theirs, cut = summary(other, (1, 2)), summary(surest(errors, confidence[known], other), (1, 2))
        print("SGBM", settings, theirs, "ours, cut to that", cut)
        assert whole[0] >= theirs[0] and (cut[1:] < theirs[1:]).all()
        assert settings != USUAL or (whole[1:] < theirs[1:]).all()


def along(cloud, rays, focal):
    """The cloud's columns from z on, where each ray meets it. NaN if no point is within a pixel of the ray."""
    places, wanted = (focal * each[:, :2] / each[:, 2:3] for each in (cloud, rays))
    distances, near = KDTree(places).query(wanted, 6)
    near = np.unique(near)
    return np.where(distances[:, :1] < 1, LinearNDInterpolator(places[near], cloud[near, 2:])(wanted), np.nan)


def degraded(folder, calibrations, noise=1.2, blur=0.7):
    """The renders as three cheap cameras would give them, each side's about a pixel out of line with the middle."""
    random, pictures = np.random.default_rng(1), {}
    flaws = {"middle": (1.0, 0, 0), "left": (0.8, 0.8, 0.08), "right": (1.15, -0.7, -0.1)}
    for name, (exposure, drop, degrees) in flaws.items():
        picture = cv2.imread(str(folder / name / "0.png")).astype("f4")
        slip = cv2.getRotationMatrix2D((383.5, 383.5), degrees, 1) + [[0, 0, 0], [0, 0, drop]]
        picture = cv2.warpAffine(picture, slip, (768, 768), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        picture = exposure * cv2.GaussianBlur(picture, (0, 0), blur) + random.normal(0, noise, picture.shape)
        pictures[name] = picture.round().clip(0, 255).astype("u1")
    return [
        ([pictures["middle"], pictures[side]], {key: np.array(value, float) for key, value in calibration.items()})
        for side, calibration in calibrations.items()
    ]


def face_rays(actor, seen):
    """Every third pixel from the brows to the chin, and from one cheek to the other."""
    face = seen[(actor.vertices[:, 2] > 70) & (np.abs(actor.vertices[:, 1]) < 72)]
    grid = np.mgrid[-384:384:3, -384:384:3].reshape(2, -1).T / 1000
    grid = grid[Delaunay(face[:, :2] / face[:, 2:]).find_simplex(grid) >= 0]
    return np.c_[grid, np.ones(len(grid))]


def agreement(clouds, rays, actor, seen):
    """A summary of the gap in depth between two clouds, and their median distance from the true surface."""
    depths = np.array([along(cloud, rays, 1000)[:, 0] for cloud in clouds])
    found = (depths[..., None] * rays)[np.isfinite(depths)][::25]
    distances = np.linalg.norm(nearest(found, seen, actor.triangles)[0] - found, axis=1)
    return np.r_[summary(depths[0] - depths[1], [2]), np.median(distances).round(3)]


@pytest.mark.long
def test_two_dim_rendered_pairs_that_share_a_camera_agree(shared, points, tmp_path):
    rig = shared / "captures/actor-a/actor.glb"
    actor, (calibrations, seen) = read_glb(rig), in_blender("photograph_thrice", rig, tmp_path)
    pairs, rays = degraded(tmp_path, calibrations), face_rays(actor, seen)
    ours = agreement([points(*pair) for pair in pairs], rays, actor, seen)
    others = [sgbm_cloud(grey(pictures), calibration, (440, 620), FOR_PORTRAIT) for pictures, calibration in pairs]
    theirs = agreement(others, rays, actor, seen)
    print("portrait: % covered, mean mm, median mm, % over 2 mm, median mm from the truth")
    print("ours", ours.tolist(), "SGBM", theirs.tolist())
    assert 0.9 <= theirs[2] <= 1.3, "the pictures are not as hard as the photographs that they stand for"
    assert ours[0] >= theirs[0] and ours[2] <= 0.55 and ours[4] < theirs[4]


def in_view(vertices, triangles, ids, eye):
    """Which of those vertices face an eye within 75 degrees, with nothing in front of them."""
    facing, ranges = np.zeros_like(vertices), np.linalg.norm(vertices - eye, axis=1)
    np.add.at(facing, triangles, normals(vertices, triangles)[:, None])
    rays = (vertices - eye) / ranges[:, None]
    nearest_range = np.array([ranges[near].min() for near in KDTree(rays).query_ball_point(rays[ids], 0.006)])
    cosines = -(facing * rays)[ids].sum(axis=1) / np.linalg.norm(facing[ids], axis=1)
    return (cosines > np.cos(np.radians(75))) & (ranges[ids] < nearest_range + 8)


def bare(shared, frame):
    """The pictures, the calibration, and the true points of the face that both cameras see when it is at rest."""
    take, pictures = shared / "captures/actor-a/bare", []
    for name in ("top", "bottom"):
        video = cv2.VideoCapture(str(take / f"{name}.mp4"))
        video.set(cv2.CAP_PROP_POS_FRAMES, frame)
        pictures.append(video.read()[1])
    file = cv2.FileStorage(str(take / "calibration.yml"), cv2.FILE_STORAGE_READ)
    truth = np.load(shared / "captures/truth/bare.npz")
    face = truth["steps"][truth["face"], :, : frame + 1].sum(axis=2) / 200
    calibration, actor = {key: file.getNode(key).mat() for key in KEYS}, read_glb(take.parent / "actor.glb")
    ids = truth["ids"][truth["face"]]
    rest, eyes = aligned(actor.vertices, actor.vertices[ids], face), (0, -calibration["T"].T @ calibration["R"])
    seen = np.all([in_view(rest, actor.triangles, ids, eye) for eye in eyes], axis=0)
    return grey(pictures), calibration, face[seen]


@pytest.mark.long
def test_bare_skin_is_measured_better_than_by_sgbm(shared, mimetic, tmp_path):
    found = []
    for frame in (0, 100, 200):
        pictures, calibration, face = bare(shared, frame)
        mimetic("points", shared / "captures/actor-a/bare", "-o", tmp_path, "--frames", f"{frame}..{frame}")
        other = sgbm_cloud(pictures, calibration, (face[:, 2].min() - 15, face[:, 2].max() + 15), FOR_BARE)
        clouds = read_cloud(tmp_path / f"{frame:06}.ply"), other
        ours, theirs = (along(cloud, face, calibration["M1"][0, 0]) for cloud in clouds)
        found.append([ours[:, 0] - face[:, 2], ours[:, 1], theirs[:, 0] - face[:, 2]])
    errors, confidence, other = np.hstack(found)
    whole, cut, theirs = (summary(each, (0.5, 1)) for each in (errors, surest(errors, confidence, other), other))
    print("bare: % covered, mean mm, median mm, % over 0.5 mm, % over 1 mm")
    print("ours", whole, "SGBM", theirs, "ours, cut to that", cut)
    assert whole[0] >= theirs[0] and (cut[1:] < theirs[1:]).all()
