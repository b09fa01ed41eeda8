"""Runs the `blender` on the PATH."""

import os
import shutil
import subprocess

import pytest


def blender(*arguments, folder=None):
    # Blender ignores Python's own variables, and would leave bytecode in the repository.
    quiet = ["--python-expr", "import sys; sys.dont_write_bytecode = True"]
    # Debian's build takes the first Python on the PATH for its own.
    environment = {**os.environ, "PATH": os.defpath}
    command = [shutil.which("blender") or pytest.fail("Blender is not on the PATH"), "-b", "--factory-startup"]
    return subprocess.run([*command, *quiet, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
