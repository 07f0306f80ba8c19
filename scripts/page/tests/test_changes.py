"""Reading a task's change."""

import re

from playwright.sync_api import expect

from page.shop import PRICES, ROUNDED, picture
from page.tests.case import CHANGES, Case, cart


class Changes(Case):
    def test_lines_have_colours_and_changed_words_in_both_layouts(self) -> None:
        self.start_from({"prices.rs": PRICES})
        self.push({"prices.rs": ROUNDED})
        self.open(CHANGES)
        removed, added = self.page.locator(".line.removed").first, self.page.locator(".line.added").nth(1)
        expect(added.locator("mark").first).to_have_text("half_up(")
        expect(self.page.locator(".line.added .s-keyword").first).to_have_text("use")
        top = "line => line.getBoundingClientRect().top"
        self.assertLess(removed.evaluate(top), added.evaluate(top))
        self.button("Side by side").click()
        self.page.reload()
        expect(self.button("Side by side")).to_have_attribute("aria-pressed", "true")
        self.assertEqual(removed.evaluate(top), added.evaluate(top))

    def test_more_context_comes_on_demand(self) -> None:
        self.push({"cart.txt": cart({50: "fifty"})})
        self.open(CHANGES)
        lines = self.page.locator(".line[data-new] > code:not(.copy)")
        expect(lines).to_have_count(7)
        self.button("Show the 20 lines above").click()
        expect(lines.first).to_have_text("line 27")
        self.button("Show 26 unchanged lines").click()
        self.button("Show 47 unchanged lines").click()
        expect(lines).to_have_text(cart({50: "fifty"}).splitlines())

    def test_renames_modes_and_images_are_shown(self) -> None:
        self.start_from({"run.sh": "true\n", "logo.png": picture((1, 2, 3), 40)})
        self.agent.git("mv", "cart.txt", "basket.txt")
        (self.agent.path / "run.sh").chmod(0o755)
        self.push({"run.sh": "true\n", "logo.png": picture((3, 2, 1), 60), "basket.txt": cart({1: "one"}), "empty": ""})
        self.open(CHANGES)
        expect(self.file("cart.txt → basket.txt").locator(".tally")).to_have_text("+1−1")
        expect(self.file("run.sh")).to_contain_text("plain file → executable")
        expect(self.file("empty")).to_contain_text("The file is empty")
        expect(self.page.get_by_alt_text("before the change")).to_have_js_property("naturalWidth", 40)
        expect(self.page.get_by_alt_text("after the change")).to_have_js_property("naturalWidth", 60)

    def test_lock_files_and_large_changes_start_folded_and_a_huge_line_is_only_named(self) -> None:
        self.owner.git("switch", "-q", "agent/fix")
        self.owner.commit(
            "Work", {"Cargo.lock": "a\n", "big": "x\n" * 700, "huge": "x" * 50_000_000, "long": "y" * 9000}
        )
        self.open(CHANGES)
        expect(self.file("huge")).to_contain_text("too large to compare here")
        expect(self.file("long")).to_contain_text("4,003 more bytes")
        for path, count in [("Cargo.lock", 1), ("big", 700)]:
            expect(self.file(path)).to_contain_text("starts folded")
            self.button("Show", self.file(path)).click()
            expect(self.file(path).locator(".line")).to_have_count(count)

    def test_every_file_of_a_large_change_can_be_reached_and_filtered(self) -> None:
        self.push({f"src/{n // 50}/{n:03}.txt": f"file {n}\n" for n in range(400)})
        self.open(CHANGES)
        self.page.get_by_role("link", name="399.txt").click()
        expect(self.page.get_by_text("file 399")).to_be_in_viewport()
        self.page.get_by_label("Filter files").fill("2/12")
        expect(self.page.locator(".file:visible")).to_have_count(10)

    def test_all_of_it_one_commit_or_what_is_new(self) -> None:
        self.push({"one": "1\n"}, message="First")
        self.open(CHANGES)
        self.owner.commit("Go on", {"theirs": "main's\n"})
        self.rebase()
        self.push({"two": "2\n"}, message="Second")
        names = self.page.locator(".fold")
        self.page.get_by_role("link", name="Show what is new").click()
        expect(names).to_have_text(["two"])
        self.page.reload()
        expect(names).to_have_text(["two"])
        self.page.get_by_role("link", name="All changes").click()
        expect(names).to_have_text(["one", "two"])
        self.button("2 commits").click()
        self.page.get_by_role("link", name="First").click()
        expect(names).to_have_text(["one"])

    def test_viewed_mark_lasts_until_the_file_changes(self) -> None:
        self.push({"a": "1\n", "b": "1\n"})
        self.open(CHANGES)
        for path in "ab":
            with self.page.expect_response(re.compile("/viewed")):
                self.file(path).get_by_label("Viewed").check()
        self.push({"b": "2\n"})
        self.open(CHANGES)
        expect(self.page.locator(".progress")).to_have_text("1 of 2 files viewed")
        expect(self.page.locator(".line:visible code")).to_have_text(["2"])

    def test_merged_task_still_shows_what_it_changed(self) -> None:
        self.push({"a": "1\n"})
        self.push({"b": "1\n"})
        for flags in [(), ("--squash",)]:
            self.owner.git("reset", "-q", "--hard", "agent/work")
            self.owner.postern("diff", "fix")
            self.owner.postern("merge", "fix", *flags)
            self.open(CHANGES)
            expect(self.page.locator(".fold")).to_have_text(["a", "b"])

    def test_whole_review_by_keyboard(self) -> None:
        self.push({"a": "1\n2\n3\n", "b": "1\n"}, "ready")
        self.open("inbox")
        press = self.page.keyboard.press
        press("?")
        expect(self.dialog()).to_contain_text("Next or previous file")
        for key in ["Escape", "j", "Enter"]:
            press(key)
        expect(self.file("b").locator(".line")).to_have_count(1)
        for key in "njjJc":
            press(key)
        self.page.keyboard.type("Why these?")
        press("Control+Enter")
        expect(self.page.locator(".thread")).to_contain_text("lines 2–3")
        press("N")
        expect(self.page.locator(".thread")).to_be_focused()
        press("v")
        expect(self.file("a").get_by_label("Viewed")).to_be_checked()
        expect(self.button("b")).to_be_focused()
        press("r")
        press("Control+Enter")
        expect(self.page.locator("#toast")).to_contain_text("Sent")
        self.assertEqual([(it["line"], it["endLine"]) for it in self.told()["comments"]], [(2, 3)])
        press("t")
        expect(self.page).to_have_url(re.compile(r"/agent\?"))

    def test_last_file_stays_on_the_screen_while_those_above_it_load(self) -> None:
        self.push({f"{number:03}": cart() for number in range(200)})
        self.open(CHANGES)
        self.page.get_by_role("link", name="199").click()
        expect(self.file("198").locator(".line")).to_have_count(100)
        expect(self.file("199").locator(".line").first).to_be_in_viewport()

    def test_counts_of_the_files_add_up_to_the_heading_even_where_no_lines_are_loaded(self) -> None:
        self.push({"cart.txt": cart({5: "five"}), "a": "1\n2\n", "Cargo.lock": "x\n" * 4})
        self.open(CHANGES)
        with self.page.expect_response(re.compile("/viewed")):
            self.file("a").get_by_label("Viewed").check()
        self.page.reload()
        expect(self.page.locator(".tally")).to_have_text(["+4−0", "+2−0", "+1−1"])
        expect(self.page.locator("#total")).to_have_text("+7−1")
        expect(self.page.locator("#task-heading")).to_contain_text("+7 −1")
        self.push({"a": "1\n"})
        self.open(f"{CHANGES}&new=true")
        expect(self.page.locator("#total")).to_have_text("+0−1")
