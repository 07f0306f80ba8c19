"""Nothing is shown as current that belongs to an older commit, an older attempt or an older task of the same name."""

import pytest
from playwright.sync_api import expect

from postern_dev.harness import Repo
from postern_dev.page.shop import hand_out

from .actors import CHANGES, CONVERSATION, TITLE, Agent, cart

CHECK = '[[check]]\nname = "tests"\nrun = "{}"\n'


def replace_task(owner: Repo, agent: Agent) -> None:
    owner.postern("task", "close", "fix", "--delete")
    agent.move_to(hand_out(owner, "fix", "Quite another thing"))
    agent.push({"b": "1\n"})


def test_draft_of_a_merge_message_stays_with_its_task(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    tab.open(CONVERSATION)
    page.get_by_label("Write to the agent").fill("For the old one")
    tab.button("Merge").click()
    tab.dialog().get_by_role("radio", name="Squash").check()
    page.get_by_label("Message of the squash").fill("The old task's message")
    replace_task(owner, agent)
    tab.open(CONVERSATION)
    expect(page.get_by_label("Write to the agent")).to_have_value("")
    tab.button("Merge").click()
    tab.button("Squash", tab.dialog()).click()
    expect(page.locator(".state")).to_have_text("Merged")
    assert owner.git("log", "-1", "--format=%s") == "Quite another thing"


def test_dialog_that_was_left_open_cannot_close_the_new_task(owner, agent, tab):
    tab.open(CONVERSATION)
    tab.button("Drop the task").click()
    replace_task(owner, agent)
    tab.button("Only close it").click()
    expect(tab.dialog().get_by_role("alert")).to_contain_text("that task is gone")
    assert owner.task("fix")["state"] == "open"


def test_open_page_goes_on_showing_the_old_task_and_leads_to_the_new(owner, agent, tab, page):
    tab.open(CONVERSATION)
    replace_task(owner, agent)
    expect(tab.link("a later one")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text(TITLE)
    expect(page.get_by_label("Write to the agent")).to_have_count(0)
    tab.link("a later one").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Quite another thing")


def test_old_submission_is_shown_with_its_own_task_and_cannot_be_undone(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    replace_task(owner, agent)
    tab.open("activity")
    expect(tab.button("Undo submission")).to_have_count(1)
    expect(tab.button("Undo submission 2")).to_be_visible()
    tab.open("changes?number=1")
    expect(page.get_by_role("heading", level=1)).to_have_text(TITLE)


def test_error_of_a_check_goes_once_its_cause_has(owner, agent, tab, page):
    owner.configure(CHECK.format("true"))
    agent.push({"cart.txt": cart({5: "five"})})
    start = owner.id()
    owner.commit("Go on", {"cart.txt": cart({5: "cinq"})})
    tab.open(CONVERSATION)
    tab.button("Run checks").click()
    expect(page.locator("#setback")).to_contain_text("conflicts")
    owner.git("reset", "-q", "--hard", start)
    expect(page.locator("#standing")).to_contain_text("It merges cleanly")
    expect(page.locator("#setback")).to_have_count(0)


def test_failure_says_how_it_ended_and_keeps_its_output_when_the_base_moves(owner, agent, tab, page):
    owner.configure(CHECK.format("echo begun; sleep 60") + 'timeout = "1s"\n')
    agent.push({"a": "1\n"})
    owner.try_postern("check", "fix")
    tab.open(CONVERSATION)
    expect(page.locator("#checks summary")).to_contain_text("failed (stopped at its time limit of 1s)")
    owner.commit("Go on", {"c": "1\n"})
    expect(page.locator("#checks summary")).to_contain_text("failed before the base moved")
    expect(page.get_by_role("log")).to_have_text("begun")


@pytest.mark.firefox_too
def test_override_is_not_ticked_again_after_cancel(owner, agent, tab, page):
    owner.configure(CHECK.format("false"))
    agent.push({"a": "1\n"})
    tab.open(CHANGES)
    tab.button("Merge").click()
    page.get_by_label("Merge although").check()
    tab.button("Cancel").click()
    tab.button("Merge").click()
    expect(page.get_by_label("Merge although")).not_to_be_checked()


def test_rebase_is_not_offered_where_it_must_fail(owner, agent, tab):
    agent.push({"cart.txt": cart({5: "five"})})
    owner.commit("Go on", {"cart.txt": cart({5: "cinq"})})
    agent.git("pull", "-q", "--no-rebase", "-X", "ours", "origin", "main")
    agent.git("push")
    tab.open(CHANGES)
    tab.button("Merge").click()
    expect(tab.dialog().get_by_role("radio", name="Rebase")).to_be_disabled()
    expect(tab.dialog()).to_contain_text("conflicts by itself")
    expect(tab.dialog().get_by_role("radio", name="Squash")).to_be_enabled()


def test_edit_that_was_left_says_so_if_the_task_has_changed_since(owner, tab, page):
    tab.open(CONVERSATION)
    description = tab.dialog().get_by_role("textbox", name="Description")
    tab.button("Edit the task").click()
    description.fill("Left")
    page.keyboard.press("Escape")
    owner.postern("task", "edit", "fix", "--body", "Newer")
    page.reload()
    tab.button("Edit the task").click()
    expect(description).to_have_value("Left")
    tab.button("Show the new text instead").click()
    expect(description).to_have_value("Newer")
    description.fill("Abandoned")
    tab.button("Discard").click()
    tab.button("Edit the task").click()
    expect(description).to_have_value("Newer")


def test_open_edit_follows_the_task_until_it_is_typed_in_and_then_warns(owner, tab, page):
    tab.open(CONVERSATION)
    description = tab.dialog().get_by_role("textbox", name="Description")
    tab.button("Edit the task").click()
    description.press("x")
    description.press("Backspace")
    owner.postern("task", "edit", "fix", "--body", "Newer")
    expect(description).to_have_value("Newer")
    description.fill("Mine")
    owner.postern("task", "edit", "fix", "--body", "Newest")
    expect(tab.button("Show the new text instead")).to_be_visible()
    description.press("x")
    page.keyboard.press("Escape")
    tab.button("Edit the task").click()
    expect(tab.button("Show the new text instead")).to_be_visible()
