"""The inbox, the activity page, and what every screen does."""

import json
import re

from playwright.sync_api import expect

from page import shop
from page.browser import review
from page.tests.case import TITLE, Case, cart


class Inbox(Case):
    def test_what_needs_the_owner_comes_first(self) -> None:
        self.page.goto(review(shop.stock(self.world)).url)
        expect(self.page.locator(".group > h2")).to_contain_text(
            ["Held", "Questions", "Ready", "Failed checks", "In progress", "Done"]
        )
        expect(self.page.locator(".row-link")).to_contain_text(
            ["Cache", "basket", "Round", "accents", "CSV", "receipts"]
        )
        expect(self.page.locator(".row", has_text="Round")).to_contain_text(
            re.compile(r"agent rounding.*(now|ago).*7 files \+20 −3.*tests passed.*1 unread", re.DOTALL)
        )
        expect(self.page).to_have_title(re.compile(r"^\(4\) Inbox"))

    def test_it_follows_an_agent_and_the_owners_git_by_itself(self) -> None:
        expect(self.page.locator("#group-in_progress")).to_contain_text("no commits yet")
        self.push({"cart.txt": cart({5: "five"})}, "ready")
        expect(self.page.locator("#group-ready")).to_contain_text(TITLE)
        expect(self.page).to_have_title(re.compile(r"^\(1\)"))
        self.owner.commit("Go on", {"cart.txt": cart({5: "cinq"})})
        expect(self.page.locator("#group-ready")).to_contain_text("conflicts")
        self.owner.git("merge", "-X", "theirs", "agent/fix")
        expect(self.page.locator("#group-done")).to_contain_text("merged")
        expect(self.page).to_have_title(re.compile("^Inbox"))

    def test_empty_inbox_says_how_to_begin_with_no_share_running(self) -> None:
        self.page.goto(review(self.world.repository({"a": ""})).url)
        expect(self.page.locator(".welcome")).to_contain_text("postern share --read main")

    def test_new_task_gives_a_command_that_clones_it(self) -> None:
        self.button("New task").click()
        self.page.keyboard.type("Café prices, again")
        self.page.get_by_role("textbox", name="Description").fill("One\nTwo")
        self.button("Make the task").click()
        self.button("Copy: Clone").click()
        expect(self.button("Copy: Clone")).to_have_text("Copied")
        clone = self.world.clone(self.clipboard().split()[2])
        self.assertEqual(clone.git("branch", "--show-current"), "agent/cafe-prices-again")
        self.assertEqual(self.owner.task("cafe-prices-again")["body"], "One\nTwo")

    def test_refused_form_says_why_and_keeps_what_was_typed(self) -> None:
        self.button("New task").click()
        self.page.keyboard.type("Fix")
        self.button("Make the task").click()
        expect(self.dialog().get_by_role("alert")).to_contain_text("agent/fix exists already")
        expect(self.page.get_by_label("Title")).to_have_value("Fix")

    def test_many_tabs_all_stay_up_to_date_when_the_first_is_closed(self) -> None:
        tabs = [self.context.new_page() for _ in range(8)]
        for tab in tabs:
            self.open("inbox", tab)
        self.page.close()
        self.write("Which way?")
        for tab in tabs:
            expect(tab).to_have_title(re.compile(r"^\(1\)"))


class Activity(Case):
    def test_undo_adds_a_revert_and_tells_the_agent_why(self) -> None:
        self.open("activity")
        self.push({"new.txt": "x\n"})
        self.button("Undo submission 1").click()
        self.page.keyboard.type("Not yet")
        self.button("Add the revert").click()
        expect(self.page.locator("#submission-1")).to_contain_text("undone")
        self.assertEqual(self.owner.git("diff", "main", "agent/fix"), "")
        self.assertEqual(self.told()["events"][-1]["text"], "Not yet")

    def test_revoked_token_is_cut_off(self) -> None:
        self.open("activity")
        self.button("Revoke fix").click()
        self.button("Revoke it").click()
        expect(self.button("Revoke fix")).to_have_count(0)
        self.assertNotEqual(self.agent.attempt("fetch").returncode, 0)
        self.assertEqual([it["name"] for it in json.loads(self.owner.postern("token", "list", "--json"))], ["default"])
