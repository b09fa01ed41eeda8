"""Times each way of making a rig. Arguments: the binary, and the reference data's folder."""

import sys
import tempfile
from pathlib import Path

from measure import measure


def main(mimetic: str, shared: Path, scratch: Path) -> None:
    rigs, session = shared / "rigs", shared / "captures/actor-a"
    actor, model = session / "actor.glb", rigs / "ict-identities.glb"
    jobs: dict[str, list[str | Path]] = {
        "fit": ["fit", session / "bare", "--generic", rigs / "ict-generic.glb", "--identities", model],
        "transfer to the creature": ["transfer", actor, "--to", rigs / "creature-neutral.obj"],
        "transfer to the actor": ["transfer", rigs / "makehuman-arkit.glb", "--to", actor],
        "build": ["build", actor],
    }
    for name, arguments in jobs.items():
        usage = measure(mimetic, "rig", *arguments, "-o", scratch / "rig.glb")
        print(f"{name}: {usage.seconds:.0f} s, {usage.peak_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), Path(folder))
