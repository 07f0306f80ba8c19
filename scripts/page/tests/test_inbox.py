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
            ["Held", "Stuck", "Questions", "Ready", "Failed checks", "Agents at work", "In progress", "Stacks", "Done"]
        )
        expect(self.page.locator(".row-link")).to_contain_text(
            ["Cache", "thumbnails", "basket", "Round", "accents", "CSV", "wish list", "receipts"]
        )
        expect(self.page.locator(".row", has_text="Round")).to_contain_text(
            re.compile(r"rounding.*(now|ago).*7 files \+20 −3.*tests passed.*1 unread", re.DOTALL)
        )
        expect(self.page.locator(".chip.run")).to_have_text(
            ["scout is stuck", "scout is working", "scout has yet to begin"]
        )
        expect(self.page.locator(".stack li")).to_have_text(["main", "export working", "invoices open"])
        expect(self.page).to_have_title(re.compile(r"^\(5\) Inbox"))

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

    def test_empty_inbox_says_how_to_begin(self) -> None:
        self.page.goto(review(self.world.repository({"a": ""})).url)
        expect(self.page.locator(".welcome")).to_contain_text("Make a task")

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

    def test_chosen_base_stays_when_branches_come_and_go_and_after_a_reload(self) -> None:
        self.owner.git("branch", "release")
        self.button("New task").click()
        self.page.keyboard.type("Backport")
        start = self.page.get_by_label("Start from")
        start.select_option("release")
        self.owner.git("branch", "older")
        expect(start).to_contain_text("older")
        expect(start).to_have_value("release")
        self.page.reload()
        self.button("New task").click()
        expect(start).to_have_value("release")
        self.owner.git("branch", "-D", "release", "older")
        expect(start).not_to_contain_text("older")
        self.button("Make the task").click()
        expect(self.dialog().get_by_role("alert")).to_contain_text("release")
        self.owner.git("branch", "release")
        self.button("Make the task").click()
        expect(self.button("Done")).to_be_visible()
        self.assertEqual(self.owner.task("backport")["base"], "release")

    def test_new_task_can_come_after_another(self) -> None:
        self.push({"a": "1\n"})
        self.button("New task").click()
        self.page.keyboard.type("Next")
        self.page.get_by_label("Start from").select_option(label=f"after fix: {TITLE}")
        self.button("Make the task").click()
        self.button("Done").click()
        expect(self.page.locator(".stack li")).to_have_text(["main", "fix open", "next open"])
        self.assertEqual(self.owner.id("agent/next"), self.owner.id("agent/fix"))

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

    def test_share_that_is_killed_leaves_the_list(self) -> None:
        self.open("activity")
        sharing = self.page.get_by_role("region", name="Sharing")
        expect(sharing).to_contain_text(self.share.address)
        self.share.process.kill()
        expect(sharing).to_contain_text("Nothing is being shared")
