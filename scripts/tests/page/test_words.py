"""The owner's words are never lost, or left unsent without a word."""

import re

import pytest
from playwright.sync_api import Route, expect

from .actors import CHANGES, CONVERSATION, Agent

pytestmark = pytest.mark.usefixtures("two_changed_lines")


def sent(agent: Agent) -> list[str]:
    return [comment["text"] for comment in agent.told()["comments"] if comment["author"] == "owner"]


@pytest.mark.firefox_too
def test_ctrl_enter_sends_a_reply_at_once(agent, tab, page):
    agent.say("Which way?")
    tab.open(CONVERSATION)
    page.get_by_text("Reply…").click()
    page.keyboard.type("Up")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".thread .markdown")).to_have_text(["Which way?", "Up"])
    assert sent(agent) == ["Up"]


def test_review_includes_a_draft_in_a_folded_file_even_from_another_tab(agent, tab, page):
    tab.comment("added line 5", "Frist", "Add to review")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Edit the comment").fill("First")
    tab.button("Comment on added line 6").click()
    page.keyboard.type("Second")
    tab.file("cart.txt").get_by_label("Viewed").check()
    tab.open(CONVERSATION)
    page.get_by_label("Write to the agent").fill("Not yet")
    tab.button("Send review").click()
    expect(tab.dialog().get_by_role("listitem")).to_contain_text(["First", "line 6 of cart.txtSecond", "Not yet"])
    tab.dialog().get_by_role("checkbox", name="Not yet").uncheck()
    tab.button("Send 1 comment").click()
    expect(page.locator("#toast")).to_contain_text("Sent")
    assert sent(agent) == ["First", "Second"]
    expect(page.get_by_label("Write to the agent")).to_have_value("Not yet")
    tab.open(CHANGES)
    expect(page.locator(".composer")).to_have_count(0)


def test_merge_warns_of_pending_comments_and_of_drafts(tab, page):
    tab.comment("added line 5", "Pending", "Add to review")
    tab.button("Comment on added line 6").click()
    page.keyboard.type("Begun")
    tab.button("Merge").click()
    expect(tab.dialog()).to_contain_text("1 pending comment")
    expect(tab.dialog()).to_contain_text("You have begun a comment")


def test_refused_merge_keeps_its_message(owner, agent, tab, page):
    def push_first(route: Route) -> None:
        agent.push({"late": "1\n"})
        route.continue_()

    tab.button("Merge").click()
    tab.dialog().get_by_role("radio", name="Squash").check()
    page.get_by_label("Message of the squash").fill("Mine")
    page.route(re.compile(r"/merge\?"), push_first, times=1)
    tab.button("Squash", tab.dialog()).click()
    expect(page.locator(".fold")).to_have_text(["late"])
    tab.button("Merge").click()
    tab.button("Squash", tab.dialog()).click()
    expect(page.locator(".state")).to_have_text("Merged")
    assert owner.git("log", "-1", "--format=%B") == "Mine"


def test_resolve_shows_while_a_reply_is_pending_and_the_reply_stays_in_sight(tab, page):
    tab.comment("added line 5", "Why?")
    page.get_by_text("Reply…").click()
    page.keyboard.type("Never mind")
    tab.button("Add to review").click()
    tab.button("Resolve").click()
    expect(tab.button("Unresolve")).to_be_visible()
    expect(page.locator(".markdown", has_text="Never mind")).to_be_visible()


def test_range_that_is_too_long_is_refused_before_anything_is_written(agent, tab, page):
    agent.push({"long": "x\n" * 120})
    tab.open(CHANGES)
    tab.button("Comment on added line 1", tab.file("long")).click()
    tab.button("Comment on added line 101", tab.file("long")).click(modifiers=["Shift"])
    expect(page.locator("#toast")).to_contain_text("100 lines at most")
    tab.button("Comment on added line 100", tab.file("long")).click(modifiers=["Shift"])
    page.keyboard.type("All this")
    tab.button("Send now").click()
    expect(page.locator(".thread")).to_contain_text("lines 1–100")


def test_edit_whose_comment_has_been_sent_goes_as_a_comment_of_its_own(agent, tab, page):
    tab.comment("added line 5", "Frist", "Add to review")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Edit the comment").fill("First")
    tab.button("Send review").click()
    tab.dialog().get_by_role("checkbox").uncheck()
    tab.button("Send 1 comment").click()
    expect(page.locator(".chip.pending")).to_have_count(0)
    tab.button("Send review").click()
    tab.button("Send what is ticked").click()
    expect(tab.dialog()).to_be_hidden()
    assert sent(agent) == ["Frist", "First"]


def test_draft_stays_in_sight_when_its_task_is_cleared_away(owner, tab, page):
    tab.open(CONVERSATION)
    page.get_by_label("Write to the agent").fill("A long thought")
    owner.postern("task", "close", "fix", "--delete")
    expect(page.locator("#left-unsent")).to_contain_text("A long thought")
