"""Files for the tests, in the current folder. Blender imports this too, so it cannot use pytest."""

import csv
import json
from fractions import Fraction

ODD_NAMES = ['say "ah"', "lip, upper", "it's", "微笑", "=SUM(A1)", "back\\slash]"]


def curve(name, values, kind="shape", **more):
    return {"name": name, "source": name, "kind": kind, "values": values, **more}


def joint(name, **channels):
    return [
        curve(f"{name}.{channel}", values, "rotation" if channel.startswith("rotate") else "translation")
        for channel, values in channels.items()
    ]


def take(*curves, rate="24", **more):
    first = curves[0]
    document = {
        "format": "mimetic-curves",
        "version": 1,
        "name": "take",
        "rate": rate,
        "fps": float(Fraction(rate)),
        "start_timecode": "00:00:00:00",
        "frames": first["keys"][-1] + 1 if "keys" in first else len(first["values"]),
        "curves": curves,
        "in_betweens": [],
        **more,
    }
    with open("take.json", "w", encoding="utf-8") as file:
        json.dump(document, file, ensure_ascii=False)
    return "take.json"


def rows(path="examples.csv"):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
