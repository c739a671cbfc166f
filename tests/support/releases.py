"""Finds a terminal editor that is new enough. A distribution's own, on PATH, often is not."""

import functools
import re
import subprocess

from support.programs import missing, program

# By the folder in `.tools`: the program, and its oldest release that the tests suit.
_EDITORS = {
    "nvim": ("nvim", (0, 12)),
    "nvim-0.11": ("nvim", (0, 11)),
    "hx": ("hx", (25, 7)),
    "emacs": ("emacs", (30, 1)),
}


@functools.cache
def editor_program(folder):
    name, oldest = _EDITORS[folder]
    found = program(name, folder)
    release = re.search(r"(\d+)\.(\d+)", subprocess.check_output([found, "--version"], text=True))
    if tuple(map(int, release.groups())) < oldest:
        missing(f"{name} {oldest[0]}.{oldest[1]} or later")
    return found
