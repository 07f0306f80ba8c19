"""What each test starts with: a running share, an agent's clone of the task `fix`, and a signed-in tab.

One test has a real agent, and browsers call home, so all of them run where there is only loopback.
"""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from postern_dev import real_agents, tools
from postern_dev.network import only_loopback
from postern_dev.page.browser import Browsers, review
from postern_dev.page.shop import hand_out

from ..skipping import skip_without
from .actors import CHANGES, DESKTOP, TITLE, Agent, Tab, cart

# Only there so that a broken test ends.
expect.set_options(timeout=30_000)


def pytest_generate_tests(metafunc):
    names = [pytest.param("chromium", marks=pytest.mark.needs("chromium"))]
    if metafunc.definition.get_closest_marker("firefox_too") or metafunc.config.getoption("all_in_firefox"):
        names.append(pytest.param("firefox", marks=pytest.mark.needs("firefox-esr")))
    metafunc.parametrize("browser_name", names)


@pytest.fixture(scope="package")
def browsers():
    skip_without("bwrap", "ip", "micromamba", "patch", root=True)
    real_agents.install()
    tools.node_packages()
    tools.patch_playwright()
    with only_loopback(), Browsers() as browsers:
        yield browsers


@pytest.fixture
def owner(world):
    real_agents.put_on_path(world)
    return world.repository({"cart.txt": cart()})


@pytest.fixture
def share(owner):
    return owner.share("--read", "main")


@pytest.fixture
def agent(world, owner, share):
    clone = hand_out(owner, "fix", TITLE, "Keep the **cents**.")
    return Agent(world, clone.path, share)


@pytest.fixture
def device():
    return DESKTOP


@pytest.fixture
def errors():
    """What has been thrown, or logged as an error, in any tab. Whatever a test leaves here fails it."""
    return []


@pytest.fixture
def new_context(browsers, browser_name, world, errors):
    """Opens a browser context that isn't signed in. It is closed before the world's servers end."""

    def note(message):
        if message.type == "error":
            errors.append(message.text)

    def open_context(device):
        context = contexts.enter_context(browsers.new_context(browser_name, device))
        context.on("console", note)
        context.on("weberror", lambda thrown: errors.append(str(thrown.error)))
        return context

    with ExitStack() as contexts:
        yield open_context
        assert errors == []


@pytest.fixture
def tab(owner, agent, new_context, device):
    """It opens on the inbox, once the agent has its task."""
    return Tab(new_context(device), device, review(owner))


@pytest.fixture
def page(tab):
    return tab.page


@pytest.fixture
def two_changed_lines(agent, tab):
    """The tab shows the changes of a task that is ready, in which lines 5 and 6 of the cart differ."""
    agent.push({"cart.txt": cart({5: "five", 6: "six"})}, "ready")
    tab.open(CHANGES)
