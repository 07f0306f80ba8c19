"""The owner keeps their place: through a reload, Back, the filter and Escape."""

from playwright.sync_api import Locator, expect

from page.tests.case import CHANGES, CONVERSATION, TITLE, Case, PhoneCase, cart


class Place(Case):
    def open_large_change(self) -> None:
        self.push({f"{number:03}": cart() for number in range(200)})
        self.open(CHANGES)

    def scroll_to(self, line: Locator) -> float:
        """Returns how far the line then is from the top of the window."""
        line.evaluate("line => line.scrollIntoView({ block: 'center' })")
        expect(self.file("119").locator(".line")).to_have_count(100)
        expect(line).to_be_in_viewport()
        return float(line.evaluate("line => line.getBoundingClientRect().top"))

    def choose_file(self, name: str) -> None:
        if self.device.touch:
            self.tap(self.button("Files"))
        # Playwright's own click would scroll the window to the link first.
        self.link(name).evaluate("link => link.click()")

    def test_reload_and_back_return_to_the_same_line(self) -> None:
        self.open_large_change()
        self.choose_file("120")
        line = self.file("120").locator('.line[data-new="60"]')
        top = self.scroll_to(line)
        for detour in [None, lambda: self.open(CONVERSATION), lambda: self.choose_file("007")]:
            if detour:
                detour()
                expect(line).not_to_be_in_viewport()
                self.page.go_back()
            else:
                self.page.reload()
            expect(line).to_be_in_viewport()
            expect(self.file("119").locator(".line")).to_have_count(100)
            self.assertAlmostEqual(line.evaluate("line => line.getBoundingClientRect().top"), top, delta=30)


class PlaceOnAPhone(Place, PhoneCase):
    pass


class FilterAndFocus(Case):
    def test_filter_and_folds_outlast_a_reload_and_escape_shows_every_file_again(self) -> None:
        self.push({"apple": "1\n", "apricot": "1\n", "pear": "1\n"})
        self.open(CHANGES)
        self.page.get_by_label("Filter files").fill("ap")
        self.button("apple").click()
        self.page.reload()
        expect(self.page.locator(".fold:visible")).to_have_text(["apple", "apricot"])
        expect(self.button("apple")).to_have_attribute("aria-expanded", "false")
        self.page.get_by_label("Filter files").press("Escape")
        expect(self.page.locator(".fold:visible")).to_have_text(["apple", "apricot", "pear"])
        expect(self.button("apple")).to_be_focused()

    def test_lines_that_were_opened_are_there_after_a_reload(self) -> None:
        self.push({"cart.txt": cart({99: "nearly"})})
        self.open(CHANGES)
        self.button("Show 95 unchanged lines").click()
        line = self.page.locator('.line[data-new="50"]')
        line.evaluate("line => line.scrollIntoView({ block: 'center' })")
        self.page.reload()
        expect(self.page.locator(".line[data-new]")).to_have_count(100)
        expect(line).to_be_in_viewport()

    def test_escape_in_a_draft_keeps_it_and_leaves_the_focus_on_its_line(self) -> None:
        self.push({"a": "1\n2\n"})
        self.open(CHANGES)
        self.button("Comment on added line 2").click()
        self.page.keyboard.type("Half")
        self.page.keyboard.press("Escape")
        expect(self.button("Comment on added line 2")).to_be_focused()
        expect(self.page.get_by_label("Your comment on line 2")).to_have_value("Half")

    def test_row_keeps_the_focus_when_it_changes_group_and_after_back(self) -> None:
        self.page.keyboard.press("j")
        self.push({"a": "1\n"}, "ready")
        expect(self.group("ready").get_by_role("link", name=TITLE)).to_be_focused()
        self.page.keyboard.press("Enter")
        expect(self.file("a")).to_be_visible()
        self.page.go_back()
        expect(self.link(TITLE)).to_be_focused()
