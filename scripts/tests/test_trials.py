"""Short runs of the trials. Each has a process of its own, since some adopt orphans or measure their children."""

import sys

import pytest

from postern_dev.harness import PROJECT, postern


@pytest.fixture
def trial(world):
    """Runs a trial, which fails with the first thing that doesn't hold, and returns what it has printed."""

    def run(name, *arguments):
        module = f"postern_dev.trials.{name}"
        return world.run("env", f"POSTERN={postern()}", sys.executable, "-m", module, *arguments).decode()

    return run


@pytest.mark.parametrize(
    "operation", ["landings", "merges", "comments", "new_tasks", pytest.param("runs", marks=pytest.mark.needs("bwrap"))]
)
def test_random_kills_leave_nothing_half_done_or_lost(trial, operation):
    assert f"20 kills of {operation}" in trial("kills", "--kills=20", f"--only={operation}")


def test_soak_loses_nothing(trial):
    assert "no landed commit is lost" in trial("soak", "--submissions=150", "--minutes=8")


def test_posterns_own_history_lands_unchanged_as_patches(trial):
    assert "30 same tree" in trial("replay", PROJECT, "--commits=30")


def test_large_report_stays_within_its_memory(trial):
    assert trial("report_memory").count(" MB") == 3


@pytest.mark.needs("bwrap")
def test_round_trip_needs_only_the_standard_library(world):
    without_packages = [sys.executable, "-S", "-m", "postern_dev.trials.round_trip"]
    assert b"ok" in world.run("env", f"POSTERN={postern()}", *without_packages, cwd=PROJECT / "scripts")
