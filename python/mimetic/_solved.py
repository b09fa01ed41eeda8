"""A solved take, and what is made from it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import view
from ._options import ExportOptions, OnProgress, listener, prepared
from ._rig import Rig, StrPath
from .errors import MimeticError, refusal

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The columns of confidence.csv that come before its regions.
_STATUS_COLUMNS = 3


@dataclass(frozen=True, eq=False)
class Curves:
    """Named values over time. `curves["name"]` is one column."""

    names: list[str]
    values: NDArray[np.float64]
    """Frames × names."""
    fps: float
    frames: range
    """The frames' numbers."""
    timecode: str
    """Of the first frame."""
    notes: list[str]
    """What to know of how they were made, such as the muscles that found no control."""

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        if name not in self.names:
            raise KeyError(f"there is no curve {name!r} among {', '.join(self.names)}")
        return self.values[:, self.names.index(name)]


def _curves(table: _native.Table) -> Curves:
    names, data, fps, (first, end), timecode, notes = table
    return Curves(names, view(data, np.float64, end - first, len(names)), fps, range(first, end), timecode, notes)


@dataclass(frozen=True)
class Exported:
    """What an export did."""

    files: list[Path]
    notes: list[str]
    """What to know, such as the muscles that found no control."""
    failures: Mapping[str, MimeticError] = field(default_factory=dict)
    """The takes that could not be exported, when there were several."""


def _reopened(folder: Path) -> Solved:
    return Solved(_native.Solved(folder))


class Solved:
    """A solved take, in a folder or held in memory. `solve` and `open` make one. Its arrays are read-only."""

    def __init__(self, native: _native.Solved) -> None:
        self._native = native

    @property
    def name(self) -> str:
        """The take's name."""
        return self._native.name()

    @property
    def folder(self) -> Path | None:
        """Where it is, or None if it is held in memory."""
        return self._native.folder()

    @property
    def version(self) -> int:
        """Which of its take's solves it is, from 1."""
        return self._native.version()

    @property
    def locked(self) -> bool:
        """Whether its folder is locked, so that no solve replaces what is there."""
        return self._native.is_locked()

    @property
    def muscles(self) -> list[str]:
        """The names of the columns of `curves`."""
        return self._native.muscles()

    @property
    def fps(self) -> float:
        """The frames in a second."""
        return self._native.clock()[0]

    @property
    def frames(self) -> range:
        """The take's frames that it holds, one for each row of its arrays."""
        return range(*self._native.clock()[1])

    @property
    def timecode(self) -> str:
        """Of the first of those frames."""
        return self._native.clock()[2]

    @property
    def verdict(self) -> Literal["good", "check", "poor"]:
        """Whether it can be used as it is. `warnings` says why not."""
        return self._native.verdict()

    @property
    def warnings(self) -> list[str]:
        """What to check, in sentences."""
        return self._native.warnings()

    @property
    def fit_error(self) -> tuple[float, float]:
        """Millimetres from the solved skin to the tracked points: the mean over the frames, and the worst frame."""
        return self._native.fit_error()

    @property
    def convergence(self) -> dict[str, Any] | None:
        """Why the optimiser stopped (`termination`), and whether its answer `is_usable`, as `--json` gives them.

        None if the network solved it all, and for a result from a release that did not record this.
        """
        recorded: dict[str, Any] | None = json.loads(self._native.convergence())
        return recorded

    @cached_property
    def _activations(self) -> Curves:
        return _curves(self._native.curves())

    @property
    def curves(self) -> NDArray[np.float64]:
        """Activations from 0 to 1: frames × muscles. They equal those in `curves.csv`."""
        return self._activations.values

    def curve(self, muscle: str) -> NDArray[np.float64]:
        """One muscle's activation in each frame."""
        return self._activations[muscle]

    @cached_property
    def _confidence(self) -> Curves:
        return _curves(self._native.confidence())

    @property
    def regions(self) -> list[str]:
        """The parts of the face, which name the columns of `confidence`."""
        return self._confidence.names[_STATUS_COLUMNS:]

    @property
    def confidence(self) -> NDArray[np.float64]:
        """How well each part of the face was seen, from 0 to 1: frames × regions."""
        return self._confidence.values[:, _STATUS_COLUMNS:]

    @property
    def guessed(self) -> NDArray[np.bool_]:
        """For each frame, whether some of it was not seen, and was filled in."""
        return np.logical_or(self._confidence["guessed"], self._confidence["bridged"])

    @cached_property
    def head_pose(self) -> NDArray[np.float64]:
        """Frames × 4 × 4. Each matrix takes the posed rig to the calibration's space, where `points` are."""
        return view(self._native.head_poses(), np.float64, -1, 4, 4)

    def tracked(self, frames: range) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The `points` and their `point_confidence` in some of its `frames`, for a take too long to read at once."""
        if frames.step != 1 or not frames or frames[0] not in self.frames or frames[-1] not in self.frames:
            raise refusal("frames", f"{frames} is not a run of its frames", f"stay within {self.frames}")
        points = view(self._native.tracked_points(frames.start, frames.stop), np.float32, len(frames), -1, 4)
        return points[..., :3], points[..., 3]

    @cached_property
    def _tracked(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.tracked(self.frames)

    @property
    def points(self) -> NDArray[np.float32]:
        """The tracked points in the calibration's space: frames × points × 3. One that was not seen is NaN."""
        return self._tracked[0]

    @property
    def point_confidence(self) -> NDArray[np.float32]:
        """How well each of `points` was seen, from 0 to 1: frames × points."""
        return self._tracked[1]

    @cached_property
    def rig(self) -> Rig:
        """The rig that it was solved on."""
        return Rig(self._native.rig())

    def report(self) -> str:
        """Its report, as a page of HTML."""
        return self._native.report()

    def log(self) -> str | None:
        """What its solve decided and why, and where the time went. None from a release that kept no log."""
        return self._native.log()

    def retarget(self, **options: Unpack[ExportOptions]) -> Curves:
        """The curves that `export` would write, with no file. `names="source"` gives the character's own controls."""
        return _curves(self._native.retarget(prepared(options)))

    def export(
        self, output: StrPath, *, progress: OnProgress | None = None, **options: Unpack[ExportOptions]
    ) -> Exported:
        """Writes it for an animator, in the format that the extension of `output` names.

        The options are the flags of `mimetic export`, such as `character="hero.glb"` or `fps=24`.
        """
        return Exported(*self._native.export(output, prepared(options), listener(progress)))

    def save(self, folder: StrPath) -> Solved:
        """Writes one that is held in memory as a result's folder, which `open` and the command can read."""
        return Solved(self._native.save(folder))

    def __reduce__(self) -> tuple[object, ...]:
        if self.folder is None:
            raise TypeError("a result that is held in memory cannot be pickled; give `out`, or send its arrays")
        return _reopened, (self.folder,)

    def __repr__(self) -> str:
        return (
            f"<mimetic.Solved {self.name!r}: {len(self.frames)} frames of {len(self.muscles)} muscles, {self.verdict}>"
        )
