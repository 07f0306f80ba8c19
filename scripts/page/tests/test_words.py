"""The owner's words are never lost, or left unsent without a word."""

import re

from playwright.sync_api import Route, expect

from page.tests.case import CHANGES, CONVERSATION, Case, cart


class Words(Case):
    def setUp(self) -> None:
        super().setUp()
        self.push({"cart.txt": cart({5: "five", 6: "six"})}, "ready")
        self.open(CHANGES)

    def sent(self) -> list[str]:
        return [comment["text"] for comment in self.told()["comments"] if comment["author"] == "owner"]

    def test_ctrl_enter_sends_a_reply_at_once(self) -> None:
        self.write("Which way?")
        self.open(CONVERSATION)
        self.page.get_by_text("Reply…").click()
        self.page.keyboard.type("Up")
        self.page.keyboard.press("Control+Enter")
        expect(self.page.locator(".thread .markdown")).to_have_text(["Which way?", "Up"])
        self.assertEqual(self.sent(), ["Up"])

    def test_review_includes_a_draft_in_a_folded_file_even_from_another_tab(self) -> None:
        self.comment("added line 5", "Frist", "Add to review")
        self.page.get_by_text("Edit", exact=True).click()
        self.page.get_by_label("Edit the comment").fill("First")
        self.button("Comment on added line 6").click()
        self.page.keyboard.type("Second")
        self.file("cart.txt").get_by_label("Viewed").check()
        self.open(CONVERSATION)
        self.page.get_by_label("Write to the agent").fill("Not yet")
        self.button("Send review").click()
        expect(self.dialog().get_by_role("listitem")).to_contain_text(["First", "line 6 of cart.txtSecond", "Not yet"])
        self.dialog().get_by_role("checkbox", name="Not yet").uncheck()
        self.button("Send 1 comment").click()
        expect(self.page.locator("#toast")).to_contain_text("Sent")
        self.assertEqual(self.sent(), ["First", "Second"])
        expect(self.page.get_by_label("Write to the agent")).to_have_value("Not yet")
        self.open(CHANGES)
        expect(self.page.locator(".composer")).to_have_count(0)

    def test_merge_warns_of_pending_comments_and_of_drafts(self) -> None:
        self.comment("added line 5", "Pending", "Add to review")
        self.button("Comment on added line 6").click()
        self.page.keyboard.type("Begun")
        self.button("Merge").click()
        expect(self.dialog()).to_contain_text("1 pending comment")
        expect(self.dialog()).to_contain_text("You have begun a comment")

    def test_refused_merge_keeps_its_message(self) -> None:
        def push_first(route: Route) -> None:
            self.push({"late": "1\n"})
            route.continue_()

        self.button("Merge").click()
        self.dialog().get_by_role("radio", name="Squash").check()
        self.page.get_by_label("Message of the squash").fill("Mine")
        self.page.route(re.compile(r"/merge\?"), push_first, times=1)
        self.button("Squash", self.dialog()).click()
        expect(self.page.locator(".fold")).to_have_text(["late"])
        self.button("Merge").click()
        self.button("Squash", self.dialog()).click()
        expect(self.page.locator(".state")).to_have_text("Merged")
        self.assertEqual(self.owner.git("log", "-1", "--format=%B"), "Mine")

    def test_resolve_shows_while_a_reply_is_pending_and_the_reply_stays_in_sight(self) -> None:
        self.comment("added line 5", "Why?")
        self.page.get_by_text("Reply…").click()
        self.page.keyboard.type("Never mind")
        self.button("Add to review").click()
        self.button("Resolve").click()
        expect(self.button("Unresolve")).to_be_visible()
        expect(self.page.locator(".markdown", has_text="Never mind")).to_be_visible()

    def test_range_that_is_too_long_is_refused_before_anything_is_written(self) -> None:
        self.push({"long": "x\n" * 120})
        self.open(CHANGES)
        self.button("Comment on added line 1", self.file("long")).click()
        self.button("Comment on added line 101", self.file("long")).click(modifiers=["Shift"])
        expect(self.page.locator("#toast")).to_contain_text("100 lines at most")
        self.button("Comment on added line 100", self.file("long")).click(modifiers=["Shift"])
        self.page.keyboard.type("All this")
        self.button("Send now").click()
        expect(self.page.locator(".thread")).to_contain_text("lines 1–100")

    def test_edit_whose_comment_has_been_sent_goes_as_a_comment_of_its_own(self) -> None:
        self.comment("added line 5", "Frist", "Add to review")
        self.page.get_by_text("Edit", exact=True).click()
        self.page.get_by_label("Edit the comment").fill("First")
        self.button("Send review").click()
        self.dialog().get_by_role("checkbox").uncheck()
        self.button("Send 1 comment").click()
        expect(self.page.locator(".chip.pending")).to_have_count(0)
        self.button("Send review").click()
        self.button("Send what is ticked").click()
        expect(self.dialog()).to_be_hidden()
        self.assertEqual(self.sent(), ["Frist", "First"])

    def test_draft_stays_in_sight_when_its_task_is_cleared_away(self) -> None:
        self.open(CONVERSATION)
        self.page.get_by_label("Write to the agent").fill("A long thought")
        self.owner.postern("task", "close", "fix", "--delete")
        expect(self.page.locator("#left-unsent")).to_contain_text("A long thought")
