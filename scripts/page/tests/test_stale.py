"""Nothing is shown as current that belongs to an older commit, an older attempt or an older task of the same name."""

from playwright.sync_api import expect

from page.shop import hand_out
from page.tests.case import CHANGES, CONVERSATION, TITLE, Case, cart

CHECK = '[[check]]\nname = "tests"\nrun = "{}"\n'


class SameName(Case):
    def replace_task(self) -> None:
        self.owner.postern("task", "close", "fix", "--delete")
        self.agent = hand_out(self.owner, "fix", "Quite another thing")
        self.push({"b": "1\n"})

    def test_draft_of_a_merge_message_stays_with_its_task(self) -> None:
        self.push({"a": "1\n"})
        self.open(CONVERSATION)
        self.page.get_by_label("Write to the agent").fill("For the old one")
        self.button("Merge").click()
        self.dialog().get_by_role("radio", name="Squash").check()
        self.page.get_by_label("Message of the squash").fill("The old task's message")
        self.replace_task()
        self.open(CONVERSATION)
        expect(self.page.get_by_label("Write to the agent")).to_have_value("")
        self.button("Merge").click()
        self.button("Squash", self.dialog()).click()
        expect(self.page.locator(".state")).to_have_text("Merged")
        self.assertEqual(self.owner.git("log", "-1", "--format=%s"), "Quite another thing")

    def test_dialog_that_was_left_open_cannot_close_the_new_task(self) -> None:
        self.open(CONVERSATION)
        self.button("Drop the task").click()
        self.replace_task()
        self.button("Only close it").click()
        expect(self.dialog().get_by_role("alert")).to_contain_text("that task is gone")
        self.assertEqual(self.owner.task("fix")["state"], "open")

    def test_open_page_goes_on_showing_the_old_task_and_leads_to_the_new(self) -> None:
        self.open(CONVERSATION)
        self.replace_task()
        expect(self.link("a later one")).to_be_visible()
        expect(self.page.get_by_role("heading", level=1)).to_have_text(TITLE)
        expect(self.page.get_by_label("Write to the agent")).to_have_count(0)
        self.link("a later one").click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text("Quite another thing")

    def test_old_submission_is_shown_with_its_own_task_and_cannot_be_undone(self) -> None:
        self.push({"a": "1\n"})
        self.replace_task()
        self.open("activity")
        expect(self.button("Undo submission")).to_have_count(1)
        expect(self.button("Undo submission 2")).to_be_visible()
        self.open("changes?number=1")
        expect(self.page.get_by_role("heading", level=1)).to_have_text(TITLE)


class OlderAttempt(Case):
    def test_error_of_a_check_goes_once_its_cause_has(self) -> None:
        self.configure(CHECK.format("true"))
        self.push({"cart.txt": cart({5: "five"})})
        start = self.owner.id()
        self.owner.commit("Go on", {"cart.txt": cart({5: "cinq"})})
        self.open(CONVERSATION)
        self.button("Run checks").click()
        expect(self.page.locator("#setback")).to_contain_text("conflicts")
        self.owner.git("reset", "-q", "--hard", start)
        expect(self.page.locator("#standing")).to_contain_text("It merges cleanly")
        expect(self.page.locator("#setback")).to_have_count(0)

    def test_failure_says_how_it_ended_and_keeps_its_output_when_the_base_moves(self) -> None:
        self.configure(CHECK.format("echo begun; sleep 60") + 'timeout = "1s"\n')
        self.push({"a": "1\n"})
        self.owner.try_postern("check", "fix")
        self.open(CONVERSATION)
        expect(self.page.locator("#checks summary")).to_contain_text("failed (stopped at its time limit of 1s)")
        self.owner.commit("Go on", {"c": "1\n"})
        expect(self.page.locator("#checks summary")).to_contain_text("failed before the base moved")
        expect(self.page.get_by_role("log")).to_have_text("begun")

    def test_override_is_not_ticked_again_after_cancel(self) -> None:
        self.configure(CHECK.format("false"))
        self.push({"a": "1\n"})
        self.open(CHANGES)
        self.button("Merge").click()
        self.page.get_by_label("Merge although").check()
        self.button("Cancel").click()
        self.button("Merge").click()
        expect(self.page.get_by_label("Merge although")).not_to_be_checked()

    def test_rebase_is_not_offered_where_it_must_fail(self) -> None:
        self.push({"cart.txt": cart({5: "five"})})
        self.owner.commit("Go on", {"cart.txt": cart({5: "cinq"})})
        self.agent.git("pull", "-q", "--no-rebase", "-X", "ours", "origin", "main")
        self.agent.git("push")
        self.open(CHANGES)
        self.button("Merge").click()
        expect(self.dialog().get_by_role("radio", name="Rebase")).to_be_disabled()
        expect(self.dialog()).to_contain_text("conflicts by itself")
        expect(self.dialog().get_by_role("radio", name="Squash")).to_be_enabled()

    def test_edit_that_was_left_says_so_if_the_task_has_changed_since(self) -> None:
        self.open(CONVERSATION)
        description = self.dialog().get_by_role("textbox", name="Description")
        self.button("Edit the task").click()
        description.fill("Left")
        self.page.keyboard.press("Escape")
        self.owner.postern("task", "edit", "fix", "--body", "Newer")
        self.page.reload()
        self.button("Edit the task").click()
        expect(description).to_have_value("Left")
        self.button("Show the new text instead").click()
        expect(description).to_have_value("Newer")
        description.fill("Abandoned")
        self.button("Discard").click()
        self.button("Edit the task").click()
        expect(description).to_have_value("Newer")

    def test_open_edit_follows_the_task_until_it_is_typed_in_and_then_warns(self) -> None:
        self.open(CONVERSATION)
        description = self.dialog().get_by_role("textbox", name="Description")
        self.button("Edit the task").click()
        description.press("x")
        description.press("Backspace")
        self.owner.postern("task", "edit", "fix", "--body", "Newer")
        expect(description).to_have_value("Newer")
        description.fill("Mine")
        self.owner.postern("task", "edit", "fix", "--body", "Newest")
        expect(self.button("Show the new text instead")).to_be_visible()
        description.press("x")
        self.page.keyboard.press("Escape")
        self.button("Edit the task").click()
        expect(self.button("Show the new text instead")).to_be_visible()
