"""Reviewing by touch, on a narrow screen."""

import pytest
from playwright.sync_api import expect

from .actors import CHANGES, PHONE, cart

pytestmark = pytest.mark.firefox_too


@pytest.fixture
def device():
    return PHONE


def test_tap_on_a_line_number_opens_a_form_and_the_comment_is_sent(agent, tab, page):
    agent.push({"cart.txt": cart({5: "five"})})
    tab.open(CHANGES)
    assert page.evaluate("matchMedia('(pointer: coarse) and (hover: none)').matches")
    tab.tap(tab.button("Comment on added line 5"))
    expect(page.get_by_label("Your comment on line 5")).to_be_focused()
    page.keyboard.type("Why five?")
    tab.tap(tab.button("Send now"))
    expect(page.locator('.line[data-new="5"] .thread')).to_contain_text("Why five?")
    sent = [(comment["text"], comment["line"]) for comment in agent.told()["comments"]]
    assert sent == [("Why five?", 5)]


def test_second_tap_makes_a_range_unless_something_has_been_typed(agent, tab, page):
    agent.push({"cart.txt": cart({5: "five"})})
    tab.open(CHANGES)
    tab.tap(tab.button("Comment on line 3"))
    tab.tap(tab.button("Comment on line 7"))
    expect(page.locator(".composer .place")).to_contain_text(["On lines 3–7"])
    page.keyboard.type("These")
    tab.tap(tab.button("Comment on line 2"))
    expect(page.locator(".composer .place")).to_contain_text(["On line 2", "On lines 3–7"])


def test_files_and_the_review_are_in_reach_at_the_end_of_a_long_change(agent, tab):
    agent.push({name: cart() for name in ["apple", "pear", "quince"]})
    tab.open(CHANGES)
    tab.file("quince").locator(".line").last.scroll_into_view_if_needed()
    expect(tab.button("Send review")).to_be_in_viewport()
    expect(tab.button("Files")).to_be_in_viewport()
    tab.tap(tab.button("Files"))
    tab.tap(tab.link("pear"))
    expect(tab.file("pear").locator(".line").first).to_be_in_viewport()
    expect(tab.link("pear")).to_be_hidden()
