"""Lines, threads and ticks, once the agent has sent more or has rebased."""

import re

import pytest
from playwright.sync_api import expect

from postern_dev.harness import Repo

from .actors import CHANGES, Agent, cart

NEW = f"{CHANGES}&new=true"
HEADER = "header\n" * 7


def rebase_onto_a_header(owner: Repo, agent: Agent) -> None:
    owner.commit("Add a header", {"cart.txt": HEADER + cart()})
    agent.rebase()


@pytest.fixture(autouse=True)
def open_change(agent, tab):
    agent.push({"cart.txt": cart({50: "fifty"})})
    tab.open(CHANGES)


def test_removed_line_has_the_number_that_it_was_read_with_and_takes_a_comment(owner, agent, tab, page):
    rebase_onto_a_header(owner, agent)
    agent.push({"cart.txt": HEADER + cart().replace("line 50\n", "")})
    tab.open(NEW)
    expect(page.locator(".line.added")).to_have_count(0)
    tab.comment("removed line 50", "Why drop this?")
    expect(page.locator('.removed[data-old="50"] .thread')).to_be_visible()
    [comment] = agent.told()["comments"]
    assert comment["quote"] == "fifty"
    assert comment["line"] == 50
    assert comment["removed"] is True


def test_removed_line_of_a_file_that_only_the_base_had_changed_takes_a_comment(owner, agent, tab, page):
    owner.commit("Add a list", {"list": "one\ntwo\nthree\n"})
    agent.rebase()
    agent.push({"list": "one\nthree\n"})
    tab.open(NEW)
    tab.comment("removed line 2", "Why drop this?")
    expect(page.locator('.removed[data-old="2"] .thread')).to_be_visible()
    assert agent.told()["comments"][0]["quote"] == "two"


def test_line_that_no_commit_has_is_quoted_in_a_comment_beside_it(owner, agent, tab):
    owner.commit("Add a header", {"cart.txt": "header\n" + cart()})
    agent.rebase()
    agent.push({"cart.txt": cart({50: "fifty"})})
    tab.open(NEW)
    tab.comment("removed line with no number", "Keep it")
    [comment] = agent.told()["comments"]
    assert comment["text"] == "> header\n\nKeep it"
    assert comment["line"] == 1


def test_thread_on_a_mended_line_is_at_the_line_that_replaced_it(agent, tab, page):
    tab.comment("added line 50", "In digits, please")
    agent.push({"cart.txt": "new\n" + cart({50: "50"})})
    tab.open(NEW)
    expect(page.locator('.added[data-new="51"] .thread .quote')).to_have_text("fifty")
    expect(page.locator(".thread .quote")).to_be_visible()


def test_thread_on_an_unchanged_line_brings_its_line_into_sight(owner, tab, page):
    owner.postern("comment", "fix", "--at", "cart.txt:20", "And this?")
    tab.open(CHANGES)
    expect(page.locator('.line[data-new="20"] .thread')).to_contain_text("And this?")
    expect(page.locator(".line[data-new]")).to_have_count(14)


def test_draft_follows_its_line_and_keeps_its_quote(agent, tab, page):
    tab.button("Comment on added line 50").click()
    page.keyboard.type("Half a thought")
    agent.push({"cart.txt": "new\n" + cart({50: "fifty"})})
    tab.open(CHANGES)
    expect(page.locator('.line[data-new="51"] textarea')).to_have_value("Half a thought")
    agent.push({"cart.txt": cart({50: "50"})})
    tab.open(CHANGES)
    expect(page.locator(".composer .quote")).to_be_visible()
    expect(page.locator(".composer .quote")).to_have_text("fifty")


@pytest.mark.firefox_too
def test_tick_outlasts_a_rebase_and_can_then_be_taken_off(owner, agent, tab, page):
    viewed = tab.file("cart.txt").get_by_label("Viewed")
    with page.expect_response(re.compile("/viewed")):
        viewed.check()
    rebase_onto_a_header(owner, agent)
    tab.open(CHANGES)
    expect(viewed).to_be_checked()
    with page.expect_response(re.compile("/viewed")):
        viewed.uncheck()
    page.reload()
    expect(viewed).not_to_be_checked()


def test_tick_goes_if_the_change_moves_to_a_place_that_looks_the_same(owner, agent, tab, page):
    block = "one\ntwo\nthree\n{}four\nfive\nsix\n"
    places = f"in tests\n{block}in production\n{block}"
    owner.commit("Add two blocks", {"code": places.format("", "")})
    agent.rebase()
    agent.push({"code": places.format("skip\n", "")})
    tab.open(CHANGES)
    viewed = tab.file("code").get_by_label("Viewed")
    with page.expect_response(re.compile("/viewed")):
        viewed.check()
    agent.push({"code": places.format("", "skip\n")})
    tab.open(CHANGES)
    expect(viewed).not_to_be_checked()


def test_thread_on_a_line_of_earlier_work_is_beside_its_place_in_all_changes(agent, tab, page):
    agent.push({"cart.txt": cart({50: "50"})})
    tab.open(NEW)
    tab.comment("removed line 50", "I liked this")
    tab.open(CHANGES)
    expect(page.locator('.removed[data-old="50"] .thread')).to_contain_text("removed from another version")
    expect(page.locator(".thread .quote")).to_be_visible()
