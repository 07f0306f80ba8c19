"""Editing a task, merging it after its checks, dropping it, and finding it afterwards."""

import re

import pytest
from playwright.sync_api import Page, expect

from postern_dev.page.shop import hand_out

from .actors import CHANGES, CONVERSATION, TITLE, Tab, submission_states


def test_edit_reaches_the_agent(agent, tab, page):
    tab.open(CONVERSATION)
    tab.button("Edit the task").click()
    page.get_by_label("Title").fill("Round half down")
    expect(tab.dialog().get_by_role("textbox", name="Description")).to_have_value("Keep the **cents**.")
    tab.dialog().get_by_role("textbox", name="Description").fill("One\nTwo")
    tab.button("Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Round half down")
    assert agent.told()["title"] == "Round half down"
    assert agent.told()["body"] == "One\nTwo"


def test_drop_takes_the_branch_the_token_and_the_held_work_in_one_step(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    agent.push_held({".envrc": "x\n"})
    owner.add_task("next", "Build on it", "--after", "fix")
    tab.open(CONVERSATION)
    tab.button("Drop the task").click()
    expect(tab.dialog()).to_contain_text("wait for you to decide: agent/next")
    tab.button("Drop it").click()
    expect(page.locator("#standing")).to_contain_text("It was dropped")
    assert submission_states(owner) == ["landed", "rejected"]
    assert owner.git("branch", "--list", "agent/fix") == ""
    assert agent.attempt("fetch").returncode != 0
    tab.open("task?branch=agent/next")
    tab.button("Go on without it").click()
    expect(page.locator("#standing")).to_contain_text("Wait for the agent")


def test_closed_task_whose_branch_is_gone_can_be_cleared_away(owner, tab, page):
    owner.postern("task", "close", "fix")
    owner.git("branch", "-D", "agent/fix")
    tab.open(CONVERSATION)
    tab.button("Clear it away").click()
    tab.button("Clear it away", tab.dialog()).click()
    expect(page.locator(".welcome")).to_be_visible()


@pytest.mark.firefox_too
def test_pruned_task_is_found_and_read_even_once_its_name_is_used_again(owner, agent, tab, page):
    agent.push({"a": "first work\n"}, "comment=It is done")
    owner.postern("merge", "fix", "--squash")
    owner.postern("prune")
    hand_out(owner, "fix", "Quite another thing")
    tab.link("Tasks").click()
    expect(page.locator(".row-link")).to_have_text(["Quite another thing", TITLE])
    page.get_by_role("searchbox").fill("HALF round")
    expect(page.locator(".row-link")).to_have_text([TITLE])
    tab.link(TITLE).click()
    expect(page.locator(".timeline")).to_contain_text("It is done")
    tab.link("Changes").click()
    expect(tab.file("a")).to_contain_text("first work")
    page.go_back()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("HALF round")


def squash(tab: Tab, page: Page) -> None:
    tab.open(CHANGES)
    tab.button("Merge").click()
    tab.dialog().get_by_role("radio", name="Squash").check()
    page.get_by_label("Message of the squash").fill("Mine")
    tab.dialog().get_by_role("button", name=re.compile("^Squash .* once the checks pass")).click()
    expect(page.get_by_role("log")).to_have_text("100% red")


@pytest.fixture
def gate(world, owner):
    """Sets up a check that goes on until this file exists."""
    gate = world.top / "go"
    wait = f"until [ -e {gate} ]; do sleep 0.1; done"
    progress = r"printf ' 10%%\r100%%\n\033[31mred\033[0m\n'"
    owner.configure(f"[[check]]\nname = 'tests'\nrun = '''{progress}; {wait}; test ! -e bad'''\nsandbox = false\n")
    return gate


def test_merge_shows_the_checks_in_colour_and_runs_them_again_if_the_base_moves(owner, agent, tab, page, gate):
    agent.push({"a": "1\n"})
    squash(tab, page)
    expect(page.get_by_role("log").get_by_text("red")).to_have_css("color", "rgb(255, 142, 142)")
    owner.commit("Go on", {"c": "1\n"})
    gate.touch()
    expect(page.locator(".state")).to_have_text("Merged")
    assert owner.git("log", "-2", "--format=%s").splitlines() == ["Mine", "Go on"]


def test_failed_check_merges_nothing_and_keeps_the_message(agent, tab, page, gate):
    agent.push({"bad": "1\n"})
    squash(tab, page)
    gate.touch()
    expect(page.locator("#failed-merge")).to_contain_text(re.compile("Nothing was merged.*a check of fix has failed"))
    tab.button("Merge").click()
    expect(page.get_by_label("Message of the squash")).to_have_value("Mine")


@pytest.mark.usefixtures("gate")
def test_work_that_comes_during_the_checks_is_not_merged_and_the_inbox_says_so(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    squash(tab, page)
    agent.push({"late": "1\n"})
    tab.open("inbox")
    expect(tab.group("stuck")).to_contain_text("its agent sent more work")
    expect(page).to_have_title(re.compile(r"^\(1\)"))
    assert owner.git("log", "--format=%s") == "Start"
    tab.link(TITLE).click()
    tab.button("Dismiss").click()
    expect(page).to_have_title(re.compile(f"^{TITLE}"))


@pytest.mark.usefixtures("gate")
def test_merge_can_be_called_off(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    squash(tab, page)
    tab.button("Don't merge").click()
    expect(tab.button("Merge")).to_be_visible()
    assert owner.git("log", "--format=%s") == "Start"
