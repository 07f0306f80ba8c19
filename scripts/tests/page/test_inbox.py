"""The inbox, the activity page, and what every screen does."""

import json
import re

import pytest
from playwright.sync_api import expect

from postern_dev.page import shop
from postern_dev.page.browser import review

from .actors import TITLE, cart


def test_what_needs_the_owner_comes_first(world, page):
    page.goto(review(shop.stock(world)).url)
    expect(page.locator(".group > h2")).to_contain_text(
        ["Held", "Stuck", "Questions", "Ready", "Failed checks", "Agents at work", "In progress", "Stacks", "Done"]
    )
    expect(page.locator(".row-link")).to_contain_text(
        ["Cache", "thumbnails", "basket", "Round", "accents", "CSV", "wish list", "receipts"]
    )
    expect(page.locator(".row", has_text="Round")).to_contain_text(
        re.compile(r"rounding.*(now|ago).*7 files \+20 −3.*tests passed.*1 unread", re.DOTALL)
    )
    expect(page.locator(".chip.run")).to_have_text(["scout is stuck", "scout is working", "scout has yet to begin"])
    expect(page.locator(".stack li")).to_have_text(["main", "export working", "invoices open"])
    expect(page).to_have_title(re.compile(r"^\(5\) Inbox"))


def test_it_follows_an_agent_and_the_owners_git_by_itself(owner, agent, page):
    expect(page.locator("#group-in_progress")).to_contain_text("no commits yet")
    agent.push({"cart.txt": cart({5: "five"})}, "ready")
    expect(page.locator("#group-ready")).to_contain_text(TITLE)
    expect(page).to_have_title(re.compile(r"^\(1\)"))
    owner.commit("Go on", {"cart.txt": cart({5: "cinq"})})
    expect(page.locator("#group-ready")).to_contain_text("conflicts")
    owner.git("merge", "-X", "theirs", "agent/fix")
    expect(page.locator("#group-done")).to_contain_text("merged")
    expect(page).to_have_title(re.compile("^Inbox"))


def test_empty_inbox_says_how_to_begin(world, page):
    page.goto(review(world.repository({"a": ""})).url)
    expect(page.locator(".welcome")).to_contain_text("Make a task")


@pytest.mark.firefox_too
def test_new_task_gives_a_command_that_clones_it(world, owner, tab, page):
    tab.button("New task").click()
    page.keyboard.type("Café prices, again")
    page.get_by_role("textbox", name="Description").fill("One\nTwo")
    tab.button("Make the task").click()
    tab.button("Copy: Clone").click()
    expect(tab.button("Copy: Clone")).to_have_text("Copied")
    clone = world.clone(tab.clipboard().split()[2])
    assert clone.git("branch", "--show-current") == "agent/cafe-prices-again"
    assert owner.task("cafe-prices-again")["body"] == "One\nTwo"


def test_refused_form_says_why_and_keeps_what_was_typed(tab, page):
    tab.button("New task").click()
    page.keyboard.type("Fix")
    tab.button("Make the task").click()
    expect(tab.dialog().get_by_role("alert")).to_contain_text("agent/fix exists already")
    expect(page.get_by_label("Title")).to_have_value("Fix")


@pytest.mark.firefox_too
def test_chosen_base_stays_when_branches_come_and_go_and_after_a_reload(owner, tab, page):
    owner.git("branch", "release")
    tab.button("New task").click()
    page.keyboard.type("Backport")
    start = page.get_by_label("Start from")
    start.select_option("release")
    owner.git("branch", "older")
    expect(start).to_contain_text("older")
    expect(start).to_have_value("release")
    page.reload()
    tab.button("New task").click()
    expect(start).to_have_value("release")
    owner.git("branch", "-D", "release", "older")
    expect(start).not_to_contain_text("older")
    tab.button("Make the task").click()
    expect(tab.dialog().get_by_role("alert")).to_contain_text("release")
    owner.git("branch", "release")
    tab.button("Make the task").click()
    expect(tab.button("Done")).to_be_visible()
    assert owner.task("backport")["base"] == "release"


def test_new_task_can_come_after_another(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    tab.button("New task").click()
    page.keyboard.type("Next")
    page.get_by_label("Start from").select_option(label=f"after fix: {TITLE}")
    tab.button("Make the task").click()
    tab.button("Done").click()
    expect(page.locator(".stack li")).to_have_text(["main", "fix open", "next open"])
    assert owner.id("agent/next") == owner.id("agent/fix")


@pytest.mark.firefox_too
def test_many_tabs_all_stay_up_to_date_when_the_first_is_closed(agent, tab, page):
    others = [tab.context.new_page() for _ in range(8)]
    for other in others:
        tab.open("inbox", other)
    page.close()
    agent.say("Which way?")
    for other in others:
        expect(other).to_have_title(re.compile(r"^\(1\)"))


def test_undo_adds_a_revert_and_tells_the_agent_why(owner, agent, tab, page):
    tab.open("activity")
    agent.push({"new.txt": "x\n"})
    tab.button("Undo submission 1").click()
    page.keyboard.type("Not yet")
    tab.button("Add the revert").click()
    expect(page.locator("#submission-1")).to_contain_text("undone")
    assert owner.git("diff", "main", "agent/fix") == ""
    assert agent.told()["events"][-1]["text"] == "Not yet"


def test_revoked_token_is_cut_off(owner, agent, tab):
    tab.open("activity")
    tab.button("Revoke fix").click()
    tab.button("Revoke it").click()
    expect(tab.button("Revoke fix")).to_have_count(0)
    assert agent.attempt("fetch").returncode != 0
    assert [token["name"] for token in json.loads(owner.postern("token", "list", "--json"))] == ["default"]


def test_share_that_is_killed_leaves_the_list(share, tab, page):
    tab.open("activity")
    sharing = page.get_by_role("region", name="Sharing")
    expect(sharing).to_contain_text(share.address)
    share.process.kill()
    expect(sharing).to_contain_text("Nothing is being shared")
