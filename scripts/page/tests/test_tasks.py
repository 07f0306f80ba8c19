"""Editing a task, merging it after its checks, dropping it, and finding it afterwards."""

import re

from playwright.sync_api import expect

from page.shop import hand_out
from page.tests.case import CHANGES, CONVERSATION, TITLE, Case


class Tasks(Case):
    def test_edit_reaches_the_agent(self) -> None:
        self.open(CONVERSATION)
        self.button("Edit the task").click()
        self.page.get_by_label("Title").fill("Round half down")
        expect(self.dialog().get_by_role("textbox", name="Description")).to_have_value("Keep the **cents**.")
        self.dialog().get_by_role("textbox", name="Description").fill("One\nTwo")
        self.button("Save").click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text("Round half down")
        self.assertEqual((self.told()["title"], self.told()["body"]), ("Round half down", "One\nTwo"))

    def test_drop_takes_the_branch_the_token_and_the_held_work_in_one_step(self) -> None:
        self.push({"a": "1\n"})
        self.push_held({".envrc": "x\n"})
        self.owner.add_task("next", "Build on it", "--after", "fix")
        self.open(CONVERSATION)
        self.button("Drop the task").click()
        expect(self.dialog()).to_contain_text("wait for you to decide: agent/next")
        self.button("Drop it").click()
        expect(self.page.locator("#standing")).to_contain_text("It was dropped")
        self.assertEqual(self.states(), ["landed", "rejected"])
        self.assertEqual(self.owner.git("branch", "--list", "agent/fix"), "")
        self.assertNotEqual(self.agent.attempt("fetch").returncode, 0)
        self.open("task?branch=agent/next")
        self.button("Go on without it").click()
        expect(self.page.locator("#standing")).to_contain_text("Wait for the agent")

    def test_closed_task_whose_branch_is_gone_can_be_cleared_away(self) -> None:
        self.owner.postern("task", "close", "fix")
        self.owner.git("branch", "-D", "agent/fix")
        self.open(CONVERSATION)
        self.button("Clear it away").click()
        self.button("Clear it away", self.dialog()).click()
        expect(self.page.locator(".welcome")).to_be_visible()

    def test_pruned_task_is_found_and_read_even_once_its_name_is_used_again(self) -> None:
        self.push({"a": "first work\n"}, "comment=It is done")
        self.owner.postern("merge", "fix", "--squash")
        self.owner.postern("prune")
        hand_out(self.owner, "fix", "Quite another thing")
        self.link("Tasks").click()
        expect(self.page.locator(".row-link")).to_have_text(["Quite another thing", TITLE])
        self.page.get_by_role("searchbox").fill("HALF round")
        expect(self.page.locator(".row-link")).to_have_text([TITLE])
        self.link(TITLE).click()
        expect(self.page.locator(".timeline")).to_contain_text("It is done")
        self.link("Changes").click()
        expect(self.file("a")).to_contain_text("first work")
        self.page.go_back()
        self.page.go_back()
        expect(self.page.get_by_role("searchbox")).to_have_value("HALF round")


class MergingAfterChecks(Case):
    def setUp(self) -> None:
        super().setUp()
        self.gate = self.world.top / "go"
        wait = f"until [ -e {self.gate} ]; do sleep 0.1; done"
        progress = r"printf ' 10%%\r100%%\n\033[31mred\033[0m\n'"
        self.configure(f"[[check]]\nname = 'tests'\nrun = '''{progress}; {wait}; test ! -e bad'''\nsandbox = false\n")

    def squash(self) -> None:
        self.open(CHANGES)
        self.button("Merge").click()
        self.dialog().get_by_role("radio", name="Squash").check()
        self.page.get_by_label("Message of the squash").fill("Mine")
        self.dialog().get_by_role("button", name=re.compile("^Squash .* once the checks pass")).click()
        expect(self.page.get_by_role("log")).to_have_text("100% red")

    def test_merge_shows_the_checks_in_colour_and_runs_them_again_if_the_base_moves(self) -> None:
        self.push({"a": "1\n"})
        self.squash()
        expect(self.page.get_by_role("log").get_by_text("red")).to_have_css("color", "rgb(255, 142, 142)")
        self.owner.commit("Go on", {"c": "1\n"})
        self.gate.touch()
        expect(self.page.locator(".state")).to_have_text("Merged")
        self.assertEqual(self.owner.git("log", "-2", "--format=%s").splitlines(), ["Mine", "Go on"])

    def test_failed_check_merges_nothing_and_keeps_the_message(self) -> None:
        self.push({"bad": "1\n"})
        self.squash()
        self.gate.touch()
        expect(self.page.locator("#failed-merge")).to_contain_text(
            re.compile("Nothing was merged.*a check of fix has failed")
        )
        self.button("Merge").click()
        expect(self.page.get_by_label("Message of the squash")).to_have_value("Mine")

    def test_work_that_comes_during_the_checks_is_not_merged_and_the_inbox_says_so(self) -> None:
        self.push({"a": "1\n"})
        self.squash()
        self.push({"late": "1\n"})
        self.open("inbox")
        expect(self.group("stuck")).to_contain_text("its agent sent more work")
        expect(self.page).to_have_title(re.compile(r"^\(1\)"))
        self.assertEqual(self.owner.git("log", "--format=%s"), "Start")
        self.link(TITLE).click()
        self.button("Dismiss").click()
        expect(self.page).to_have_title(re.compile(f"^{TITLE}"))

    def test_merge_can_be_called_off(self) -> None:
        self.push({"a": "1\n"})
        self.squash()
        self.button("Don't merge").click()
        expect(self.button("Merge")).to_be_visible()
        self.assertEqual(self.owner.git("log", "--format=%s"), "Start")
