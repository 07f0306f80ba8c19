"""Lines, threads and ticks, once the agent has sent more or has rebased."""

import re

from playwright.sync_api import expect

from page.tests.case import CHANGES, Case, cart

NEW = f"{CHANGES}&new=true"
HEADER = "header\n" * 7


class NewSince(Case):
    def setUp(self) -> None:
        super().setUp()
        self.push({"cart.txt": cart({50: "fifty"})})
        self.open(CHANGES)

    def rebase_onto_a_header(self) -> None:
        self.owner.commit("Add a header", {"cart.txt": HEADER + cart()})
        self.rebase()

    def test_removed_line_has_the_number_that_it_was_read_with_and_takes_a_comment(self) -> None:
        self.rebase_onto_a_header()
        self.push({"cart.txt": HEADER + cart().replace("line 50\n", "")})
        self.open(NEW)
        expect(self.page.locator(".line.added")).to_have_count(0)
        self.comment("removed line 50", "Why drop this?")
        expect(self.page.locator('.removed[data-old="50"] .thread')).to_be_visible()
        [comment] = self.told()["comments"]
        self.assertEqual((comment["quote"], comment["line"], comment["removed"]), ("fifty", 50, True))

    def test_removed_line_of_a_file_that_only_the_base_had_changed_takes_a_comment(self) -> None:
        self.owner.commit("Add a list", {"list": "one\ntwo\nthree\n"})
        self.rebase()
        self.push({"list": "one\nthree\n"})
        self.open(NEW)
        self.comment("removed line 2", "Why drop this?")
        expect(self.page.locator('.removed[data-old="2"] .thread')).to_be_visible()
        self.assertEqual(self.told()["comments"][0]["quote"], "two")

    def test_line_that_no_commit_has_is_quoted_in_a_comment_beside_it(self) -> None:
        self.owner.commit("Add a header", {"cart.txt": "header\n" + cart()})
        self.rebase()
        self.push({"cart.txt": cart({50: "fifty"})})
        self.open(NEW)
        self.comment("removed line with no number", "Keep it")
        [comment] = self.told()["comments"]
        self.assertEqual((comment["text"], comment["line"]), ("> header\n\nKeep it", 1))

    def test_thread_on_a_mended_line_is_at_the_line_that_replaced_it(self) -> None:
        self.comment("added line 50", "In digits, please")
        self.push({"cart.txt": "new\n" + cart({50: "50"})})
        self.open(NEW)
        expect(self.page.locator('.added[data-new="51"] .thread .quote')).to_have_text("fifty")
        expect(self.page.locator(".thread .quote")).to_be_visible()

    def test_thread_on_an_unchanged_line_brings_its_line_into_sight(self) -> None:
        self.owner.postern("comment", "fix", "--at", "cart.txt:20", "And this?")
        self.open(CHANGES)
        expect(self.page.locator('.line[data-new="20"] .thread')).to_contain_text("And this?")
        expect(self.page.locator(".line[data-new]")).to_have_count(14)

    def test_draft_follows_its_line_and_keeps_its_quote(self) -> None:
        self.button("Comment on added line 50").click()
        self.page.keyboard.type("Half a thought")
        self.push({"cart.txt": "new\n" + cart({50: "fifty"})})
        self.open(CHANGES)
        expect(self.page.locator('.line[data-new="51"] textarea')).to_have_value("Half a thought")
        self.push({"cart.txt": cart({50: "50"})})
        self.open(CHANGES)
        expect(self.page.locator(".composer .quote")).to_be_visible()
        expect(self.page.locator(".composer .quote")).to_have_text("fifty")

    def test_tick_outlasts_a_rebase_and_can_then_be_taken_off(self) -> None:
        viewed = self.file("cart.txt").get_by_label("Viewed")
        with self.page.expect_response(re.compile("/viewed")):
            viewed.check()
        self.rebase_onto_a_header()
        self.open(CHANGES)
        expect(viewed).to_be_checked()
        with self.page.expect_response(re.compile("/viewed")):
            viewed.uncheck()
        self.page.reload()
        expect(viewed).not_to_be_checked()

    def test_tick_goes_if_the_change_moves_to_a_place_that_looks_the_same(self) -> None:
        block = "one\ntwo\nthree\n{}four\nfive\nsix\n"
        places = f"in tests\n{block}in production\n{block}"
        self.owner.commit("Add two blocks", {"code": places.format("", "")})
        self.rebase()
        self.push({"code": places.format("skip\n", "")})
        self.open(CHANGES)
        viewed = self.file("code").get_by_label("Viewed")
        with self.page.expect_response(re.compile("/viewed")):
            viewed.check()
        self.push({"code": places.format("", "skip\n")})
        self.open(CHANGES)
        expect(viewed).not_to_be_checked()

    def test_thread_on_a_line_of_earlier_work_is_beside_its_place_in_all_changes(self) -> None:
        self.push({"cart.txt": cart({50: "50"})})
        self.open(NEW)
        self.comment("removed line 50", "I liked this")
        self.open(CHANGES)
        expect(self.page.locator('.removed[data-old="50"] .thread')).to_contain_text("removed from another version")
        expect(self.page.locator(".thread .quote")).to_be_visible()
