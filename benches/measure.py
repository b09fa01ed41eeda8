"""Times a whole process, and watches the memory of it and its children."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Usage:
    seconds: float
    peak_mb: float


def resident_kb(pid: str) -> int:
    """The process's own peak so far, plus each living descendant's."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [child for listing in lists for child in listing.read_text().split()]
        # Until it has started its own program, a child shows its parent's memory.
        children = [child for child in children if Path(f"/proc/{child}/cmdline").read_bytes() not in (command, b"")]
    except OSError:
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) + sum(map(resident_kb, children))


def measure(*command: str | Path) -> Usage:
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_kb(str(process.pid)))
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Usage(time.perf_counter() - started, peak / 1024)
