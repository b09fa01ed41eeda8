"""Mimetic's scripts as a command:

blender -b scene.blend -P mimetic_blender.py -- import take.json --save scene.blend
"""

import argparse
import os
import sys
import traceback
from typing import Sequence

import bpy  # type: ignore[import-not-found]

# Blender does not look for modules beside a script.
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

from mimetic_dcc.blender.api import add_pose, import_curves, save_example
from mimetic_dcc.report import Refusal


def main(arguments: Sequence[str]) -> int:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("curves", help="the file from `mimetic export`")
    common.add_argument("--start", type=float, help="the scene frame at which the take starts")
    common.add_argument("--timecode", help="the timecode of the start frame, to place the take by its own")
    common.add_argument("--namespace", help="the character's namespace")
    common.add_argument("--object", action="append", default=[], help="an object of the character; may be repeated")
    parser = argparse.ArgumentParser(prog="blender -b SCENE -P mimetic_blender.py --")
    commands = parser.add_subparsers(dest="command", required=True)
    importing = commands.add_parser("import", parents=[common], help="put curves on the character")
    importing.add_argument("--save", help="the .blend file to write")
    importing.add_argument("--own-axes", action="store_true", help="objects have the same axes as in the rig's file")
    for name, purpose, file in (("example", "save a pose as an example", ".csv"), ("pose", "teach a pose", ".toml")):
        saving = commands.add_parser(name, parents=[common], help=purpose)
        saving.add_argument("file", help=f"the {file} file to add to")
        saving.add_argument("--control", action="append", default=[], help="like shape:smile; may be repeated")
        saving.add_argument("--frame", type=int, help="the scene frame of the pose")
    given = parser.parse_args(arguments)
    placing = given.start, given.timecode, given.namespace, given.object
    try:
        if given.command == "import":
            print(import_curves(given.curves, *placing, y_up=not given.own_axes))
            if given.save:
                bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(given.save))
        else:
            if given.frame is not None:
                bpy.context.scene.frame_set(given.frame)
            write = add_pose if given.command == "pose" else save_example
            frame = write(given.curves, given.file, given.control, *placing)
            print(f"Saved the pose for frame {frame} of the take.")
    except Refusal as refusal:
        print(f"error: {refusal}", file=sys.stderr)
        return 2
    except Exception:
        # Blender would print it and exit with 0.
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    status = main(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])
    # On success Blender goes on to its next argument, or stays open.
    if status:
        sys.exit(status)
