"""Skipping a test that this machine can't run. conftest.py has the rule by which a skip can fail."""

import os
import shutil

import pytest


def skip_without(*programs: str, root: bool = False) -> None:
    if root and os.geteuid() != 0:
        pytest.skip("it needs root")
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not on the PATH")
