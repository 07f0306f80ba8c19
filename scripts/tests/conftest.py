"""The fixtures and options that every part shares, and the rule about skipping."""

import os
from pathlib import Path

import pytest

from postern_dev import real_agents
from postern_dev.harness import PROJECT, postern, scratch
from postern_dev.network import only_loopback
from postern_dev.node import Node

from .skipping import skip_without

# Read now, since some tests clear the environment.
MUST_RUN = os.environ.get("POSTERN_TESTS_MUST_RUN") == "1"

# So that the helpers' assertions show their values too.
pytest.register_assert_rewrite("tests.agents", "tests.page", "tests.sandbox")


def pytest_addoption(parser):
    parser.addoption("--all-in-firefox", action="store_true", help="run every test of the page in Firefox too")
    parser.addoption("--recorded", type=Path, metavar="FOLDER", help="test the trackers' recorded responses in FOLDER")


def pytest_configure():
    os.environ.setdefault("POSTERN", str(PROJECT / "target/debug/postern"))
    # Debian keeps nginx and sshd here.
    os.environ["PATH"] += ":/usr/sbin"


def pytest_sessionstart():
    if not os.access(postern(), os.X_OK):
        raise pytest.UsageError(f"{postern()} is not a program. Run `cargo build`, or set POSTERN to the binary.")


def pytest_ignore_collect(collection_path, config):
    """Recorded responses are other people's data, so none is kept in this repository."""
    if collection_path.name == "test_recorded.py" and not config.getoption("recorded"):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        skip_without(*mark.args, **mark.kwargs)


def fail_if_skipped(report):
    if report.skipped and MUST_RUN:
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "Expected to fail"
        report.outcome = "failed"
        report.longrepr = f"{reason}, but POSTERN_TESTS_MUST_RUN=1 says that every test must run"
        vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


@pytest.fixture
def world():
    with scratch() as world:
        yield world
        # pytest shows it only beside a failure.
        print(world.log())


@pytest.fixture
def node(world):
    skip_without("micromamba")
    return Node(world)


@pytest.fixture
def agent_world():
    """A world with the real coding agents on its PATH. The test, and all that it starts, has only loopback."""
    skip_without("micromamba", "ip", root=True)
    real_agents.install()
    with only_loopback(), scratch() as world:
        real_agents.put_on_path(world)
        yield world
