"""What holds on every screen: failures, narrow windows, both colour schemes, and accessibility."""

import re
from collections.abc import Callable
from dataclasses import replace

import pytest
from playwright.sync_api import BrowserContext, Page, expect

from postern_dev import real_agents, tools
from postern_dev.page import shop
from postern_dev.page.browser import Device, Scheme, review
from postern_dev.page.screenshots import SCHEMES, SCREENS, reach

from .actors import CHANGES, CONVERSATION, DESKTOP, cart

AUDIT = """async () => {
    const { violations } = await axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], preload: false });
    return violations.flatMap((rule) => rule.nodes.map((it) => `${rule.id} ${it.target} ${it.failureSummary}`));
}"""


def open_in_scheme(new_context: Callable[[Device], BrowserContext], scheme: Scheme, url: str) -> Page:
    page = new_context(replace(DESKTOP, scheme=scheme, reduced_motion=True)).new_page()
    page.goto(url)
    return page


def test_failure_is_a_sentence_with_the_next_step(tab, page, errors):
    for address, words in [
        ("task?branch=agent/none", "no task on agent/none"),
        ("changes?number=9", "no submission 9"),
        ("task?branch=..", "not a branch name"),
        ("nothing/here", "no such page"),
    ]:
        tab.open(address)
        expect(page.locator("main .failure")).to_contain_text(re.compile(f"{words}.*What now", re.DOTALL))
    errors[:] = [error for error in errors if "status of 40" not in error]


def test_broken_settings_are_named_and_stop_a_merge_but_not_reading(owner, agent, tab, page):
    agent.push({"a": "a\n"})
    tab.open(CHANGES)
    owner.configure("[[chek]]\n")
    expect(page.locator("#page")).to_contain_text("config.toml, line 1")
    tab.button("Merge").click()
    tab.button("Merge", tab.dialog()).click()
    expect(tab.dialog().get_by_role("alert")).to_contain_text("config.toml, line 1")


@pytest.mark.firefox_too
def test_stopped_server_is_reported_and_the_typed_text_stays(tab, page, errors):
    tab.open(CONVERSATION)
    page.get_by_label("Write to the agent").fill("Unsent")
    tab.server.process.terminate()
    assert tab.server.process.wait() == 0
    expect(page.locator("#trouble")).to_contain_text("postern review")
    tab.button("Comment").click()
    expect(page.locator("#say-failure")).to_contain_text("isn't answering")
    expect(page.get_by_label("Write to the agent")).to_have_value("Unsent")
    errors[:] = [error for error in errors if "net::ERR_" not in error]


@pytest.mark.firefox_too
def test_each_fits_a_phone_and_names_its_controls(owner, agent, tab, page, subtests):
    owner.configure('[[check]]\nname = "tests"\nrun = "true"\n')
    agent.push({"cart.txt": cart({5: "wide " * 90}), f"{'deep/' * 30}{'x' * 99}": "y" * 900}, f"comment={'z' * 900}")
    owner.postern("comment", "fix", "--at", "cart.txt:5", "Too wide")
    agent.push_held({".envrc": "x\n"})
    page.set_viewport_size({"width": 360, "height": 740})
    for address in [
        "inbox",
        CONVERSATION,
        CHANGES,
        "changes?number=2",
        "activity",
        "tasks",
        "agent?branch=agent/fix",
    ]:
        with subtests.test(address):
            tab.open(address)
            # Firefox's scroll bar takes some of the width.
            assert page.locator("html").evaluate("html => html.scrollWidth - html.clientWidth") == 0
            outline = page.locator("body").aria_snapshot()
            assert "heading" in outline
            assert re.findall(r"- (?:button|link|textbox|checkbox|searchbox|img):?$", outline, re.MULTILINE) == []


@pytest.mark.firefox_too
def test_dark_scheme_is_followed(owner, new_context):
    page = open_in_scheme(new_context, "dark", review(owner).url)
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 18, 20)")


def test_axe_finds_no_fault_against_wcag(world, new_context, errors, subtests):
    axe = (tools.node_packages() / "node_modules/axe-core/axe.min.js").read_text()
    real_agents.put_on_path(world)
    url = review(shop.stock(world)).url
    for scheme in SCHEMES:
        page = open_in_scheme(new_context, scheme, url)
        for name, (address, keys) in SCREENS.items():
            with subtests.test(name, scheme=scheme):
                page.evaluate("localStorage.clear()")
                reach(page, address, keys)
                page.evaluate(axe)
                assert page.evaluate(AUDIT) == []
    errors[:] = [error for error in errors if "status of 404" not in error]
