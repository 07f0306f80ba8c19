"""The owner keeps their place: through a reload, Back, the filter and Escape."""

import pytest
from playwright.sync_api import Locator, expect

from .actors import CHANGES, CONVERSATION, DESKTOP, PHONE, TITLE, Agent, Tab, cart

pytestmark = pytest.mark.firefox_too


def open_large_change(agent: Agent, tab: Tab) -> None:
    agent.push({f"{number:03}": cart() for number in range(200)})
    tab.open(CHANGES)


def scroll_to(tab: Tab, line: Locator) -> float:
    """Returns how far the line then is from the top of the window."""
    line.evaluate("line => line.scrollIntoView({ block: 'center' })")
    expect(tab.file("119").locator(".line")).to_have_count(100)
    expect(line).to_be_in_viewport()
    return float(line.evaluate("line => line.getBoundingClientRect().top"))


def choose_file(tab: Tab, name: str) -> None:
    if tab.device.touch:
        tab.tap(tab.button("Files"))
    # Playwright's own click would scroll the window to the link first.
    tab.link(name).evaluate("link => link.click()")


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_reload_and_back_return_to_the_same_line(agent, tab, page):
    open_large_change(agent, tab)
    choose_file(tab, "120")
    line = tab.file("120").locator('.line[data-new="60"]')
    top = scroll_to(tab, line)
    for detour in [None, lambda: tab.open(CONVERSATION), lambda: choose_file(tab, "007")]:
        if detour:
            detour()
            expect(line).not_to_be_in_viewport()
            page.go_back()
        else:
            page.reload()
        expect(line).to_be_in_viewport()
        expect(tab.file("119").locator(".line")).to_have_count(100)
        assert line.evaluate("line => line.getBoundingClientRect().top") == pytest.approx(top, abs=30)


def test_filter_and_folds_outlast_a_reload_and_escape_shows_every_file_again(agent, tab, page):
    agent.push({"apple": "1\n", "apricot": "1\n", "pear": "1\n"})
    tab.open(CHANGES)
    page.get_by_label("Filter files").fill("ap")
    tab.button("apple").click()
    page.reload()
    expect(page.locator(".fold:visible")).to_have_text(["apple", "apricot"])
    expect(tab.button("apple")).to_have_attribute("aria-expanded", "false")
    page.get_by_label("Filter files").press("Escape")
    expect(page.locator(".fold:visible")).to_have_text(["apple", "apricot", "pear"])
    expect(tab.button("apple")).to_be_focused()


def test_lines_that_were_opened_are_there_after_a_reload(agent, tab, page):
    agent.push({"cart.txt": cart({99: "nearly"})})
    tab.open(CHANGES)
    tab.button("Show 95 unchanged lines").click()
    line = page.locator('.line[data-new="50"]')
    line.evaluate("line => line.scrollIntoView({ block: 'center' })")
    page.reload()
    expect(page.locator(".line[data-new]")).to_have_count(100)
    expect(line).to_be_in_viewport()


def test_escape_in_a_draft_keeps_it_and_leaves_the_focus_on_its_line(agent, tab, page):
    agent.push({"a": "1\n2\n"})
    tab.open(CHANGES)
    tab.button("Comment on added line 2").click()
    page.keyboard.type("Half")
    page.keyboard.press("Escape")
    expect(tab.button("Comment on added line 2")).to_be_focused()
    expect(page.get_by_label("Your comment on line 2")).to_have_value("Half")


def test_row_keeps_the_focus_when_it_changes_group_and_after_back(agent, tab, page):
    page.keyboard.press("j")
    agent.push({"a": "1\n"}, "ready")
    expect(tab.group("ready").get_by_role("link", name=TITLE)).to_be_focused()
    page.keyboard.press("Enter")
    expect(tab.file("a")).to_be_visible()
    page.go_back()
    expect(tab.link(TITLE)).to_be_focused()
