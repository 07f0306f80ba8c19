"""Whatever still needs the owner stays in the inbox, and can call them."""

import re

import pytest
from playwright.sync_api import expect

from postern_dev.page.shop import hand_out

from .actors import CHANGES, CONVERSATION, TITLE

RECORD_NOTIFICATIONS = """
window.notices = [];
window.Notification = class extends Notification {
    constructor(...args) { super(...args); notices.push(`${this.title}: ${this.body}`) }
};
"""


def test_question_stays_until_it_is_answered_or_resolved(agent, tab, page):
    for settle in ["Comment", "Resolve"]:
        agent.say(f"Will you {settle}?")
        tab.open(CONVERSATION)
        tab.open("inbox")
        expect(tab.group("questions")).to_contain_text("unanswered")
        tab.link(TITLE).click()
        page.get_by_label("Write to the agent").fill("Yes")
        tab.button(settle).last.click()
        expect(page).to_have_title(re.compile(f"^{TITLE}"))


def test_pending_comments_wait_in_the_inbox(agent, tab):
    agent.push({"a": "1\n"})
    tab.open(CHANGES)
    tab.comment("added line 1", "Later", "Add to review")
    tab.open("inbox")
    expect(tab.group("unsent")).to_contain_text("1 pending")


def test_task_whose_token_is_revoked_is_stuck_until_an_agent_is_invited(world, owner, agent, tab):
    owner.postern("token", "revoke", "fix")
    expect(tab.group("stuck")).to_contain_text("token revoked")
    tab.link(TITLE).click()
    tab.button("Invite an agent").click()
    clone_command = tab.dialog().locator(".copyable", has_text="git clone").locator("pre").inner_text()
    agent.move_to(world.clone(clone_command.split()[2]))
    agent.push({"a": "1\n"})
    tab.open("inbox")
    expect(tab.group("in_progress")).to_contain_text(TITLE)


def test_held_row_says_that_changes_were_asked_for_and_goes_once_the_mend_is_accepted(owner, agent, tab, page):
    agent.push_held({".envrc": "one\n"})
    owner.postern("comment", "fix", "Make it two")
    expect(tab.group("held")).to_contain_text("changes asked for")
    agent.write({".envrc": "two\n"})
    agent.git("commit", "-qa", "--amend", "--no-edit")
    agent.attempt("push")
    expect(tab.group("held")).not_to_contain_text("changes asked for")
    tab.link(TITLE).click()
    tab.button("Accept").click()
    expect(page.locator(".timeline")).to_contain_text("accepted submission 2")
    tab.open("inbox")
    expect(page.locator("#inbox")).to_contain_text("Nothing needs you")


def test_broken_task_spoils_only_its_own_row(owner, agent, tab, page):
    agent.push({"a": "1\n"}, "ready")
    hand_out(owner, "lost", "Lose a commit")
    owner.write({".git/refs/heads/agent/lost": "1" * 40 + "\n"})
    page.reload()
    expect(tab.group("stuck")).to_contain_text("agent/lost can't be read")
    tab.link(TITLE).click()
    expect(tab.file("a").locator(".line")).to_have_count(1)


@pytest.mark.firefox_too
def test_notification_comes_only_once_turned_on_and_only_for_what_is_new(owner, agent, tab, page):
    tab.context.grant_permissions(["notifications"])
    tab.context.add_init_script(RECORD_NOTIFICATIONS)
    other = hand_out(owner, "other", "Another <b>task</b>")
    page.reload()
    agent.say("Which way?")
    expect(page).to_have_title(re.compile(r"^\(1\)"))
    tab.button("Desktop notifications").click()
    expect(tab.button("Desktop notifications")).to_have_attribute("aria-pressed", "true")
    other.commit("Work", {"b": "1\n"})
    other.git("push", "-o", "ready")
    page.wait_for_function("() => notices.length > 0")
    assert page.evaluate("notices") == ["Ready for review · shop: Another <b>task</b>"]
