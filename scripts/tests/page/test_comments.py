"""Comments, reviews and drafts."""

import pytest
from playwright.sync_api import expect

from .actors import CHANGES, CONVERSATION, cart

pytestmark = pytest.mark.usefixtures("two_changed_lines")


@pytest.mark.firefox_too
def test_review_reaches_the_agent_only_as_one_batch(agent, tab, page):
    tab.comment("added line 5", "Frist", "Add to review")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Edit the comment").fill("First")
    tab.button("Save").click()
    tab.comment("added line 6", "Needless", "Add to review")
    tab.button("Delete", page.locator(".thread", has_text="Needless")).click()
    tab.comment("line 8", "Second", "Add to review")
    assert agent.told()["comments"] == []
    assert agent.told()["state"] == "ready"

    page.reload()
    tab.button("Send review").click()
    page.keyboard.type("Nearly")
    tab.button("Send 2 comments").click()
    expect(page.locator(".state")).to_have_text("Open")
    sent = [(comment["text"], comment.get("line")) for comment in agent.told()["comments"]]
    assert sent == [("First", 5), ("Second", 8), ("Nearly", None)]


@pytest.mark.firefox_too
def test_draft_is_the_same_in_two_tabs(tab, page):
    other = tab.context.new_page()
    tab.open(CONVERSATION)
    tab.open(CONVERSATION, other)
    page.get_by_label("Write to the agent").fill("A long thought")
    expect(other.get_by_label("Write to the agent")).to_have_value("A long thought")
    tab.button("Comment").click()
    expect(other.get_by_label("Write to the agent")).to_have_value("")


@pytest.mark.firefox_too
def test_range_is_chosen_by_dragging_or_with_shift(agent, tab, page):
    tab.button("Comment on line 3").drag_to(tab.button("Comment on added line 6"))
    expect(page.locator(".composer")).to_contain_text("On lines 3–6")
    page.keyboard.type("All this")
    tab.button("Comment on line 8").click(modifiers=["Shift"])
    tab.button("Send now").click()
    expect(page.locator('.line[data-new="8"] .thread')).to_contain_text("All this")
    assert agent.told()["comments"][0]["quote"] == "line 3\nline 4\nfive\nsix\nline 7\nline 8"


def test_comment_on_a_removed_line_quotes_it(agent, tab, page):
    tab.comment("removed line 6", "Why drop this?")
    expect(page.locator('.removed[data-old="6"] .thread')).to_be_visible()
    agent.push({"cart.txt": "new\n" + cart({5: "five", 6: "six"})})
    [comment] = agent.told()["comments"]
    assert comment["quote"] == "line 6"
    assert comment["line"] == 6
    assert comment["removed"] is True
    assert comment["outdated"] is False
    tab.open(f"{CHANGES}&new=true")
    expect(page.locator(".thread")).not_to_contain_text("outdated")


def test_comment_is_on_the_line_that_was_shown_though_the_agent_has_pushed_since(agent, tab, page):
    agent.push({"cart.txt": "new\nlines\n" + cart({5: "five", 6: "six"})})
    expect(page.get_by_role("link", name="Show what is new")).to_be_visible()
    tab.comment("added line 5", "This one")
    expect(page.locator('.line[data-new="5"] .thread')).to_be_visible()
    assert [(comment["quote"], comment["line"]) for comment in agent.told()["comments"]] == [("five", 7)]
    agent.push({"cart.txt": cart({5: "cinq"})})
    tab.open(CHANGES)
    expect(page.locator('.added[data-new="5"] .thread')).to_contain_text("outdated")
    expect(page.locator(".thread .quote")).to_be_visible()


def test_reply_arrives_by_itself_and_reopens_a_resolved_thread(agent, tab, page):
    tab.comment("added line 5", "Why?")
    thread = page.locator(".thread")
    first = agent.told()["comments"][0]["id"]
    agent.say("Because", replyTo=first)
    expect(thread).to_contain_text("Because")
    thread.get_by_text("Reply…").click()
    page.keyboard.type("Fine")
    tab.button("Send now").click()
    expect(thread.locator(".markdown")).to_have_text(["Why?", "Because", "Fine"])
    tab.button("Resolve").click()
    expect(thread.get_by_text("Because")).to_be_hidden()
    assert [comment["resolved"] for comment in agent.told()["comments"]] == [True] * 3
    agent.say("One more thing", replyTo=first)
    expect(thread.get_by_text("One more thing")).to_be_visible()


@pytest.mark.firefox_too
def test_draft_on_a_line_survives_an_update_a_reload_and_a_push(agent, tab, page):
    tab.button("Comment on added line 5").click()
    page.keyboard.type("Half a")
    agent.say("News")
    expect(page.get_by_label("1 unread")).to_be_visible()
    page.keyboard.type(" thought")
    page.reload()
    expect(page.locator('.line[data-new="5"] textarea')).to_have_value("Half a thought")
    agent.push({"cart.txt": "new\n" + cart({5: "five"})})
    tab.open(CHANGES)
    tab.button("Send now").click()
    expect(page.locator('.line[data-new="6"] .thread')).to_contain_text("Half a thought")
    page.reload()
    expect(page.locator(".composer")).to_have_count(0)


@pytest.mark.firefox_too
def test_drafts_in_the_conversation_survive_an_update_and_a_reload(agent, tab, page):
    agent.say("Which way?")
    tab.open(CONVERSATION)
    page.get_by_label("Write to the agent").fill("In general")
    page.get_by_text("Reply…").click()
    page.keyboard.type("This")
    agent.push({"more": "x\n"}, "comment=Pushed")
    expect(page.locator(".timeline")).to_contain_text("Pushed")
    page.keyboard.type(" way")
    page.reload()
    expect(page.get_by_role("textbox", name="Reply")).to_have_value("This way")
    expect(page.get_by_label("Write to the agent")).to_have_value("In general")


def test_conversation_is_in_order_with_markdown_and_is_read_once_shown(owner, agent, tab, page):
    agent.say("A *question*")
    assert owner.task("fix")["unread"] == 1
    tab.open(CONVERSATION)
    expect(page.locator("#description strong")).to_have_text("cents")
    expect(page.locator(".timeline > li")).to_contain_text(["landed submission 1", "ready for review", "new"])
    expect(page.locator(".timeline em")).to_have_text("question")
    assert owner.task("fix")["unread"] == 0
