"""Reviewing by touch, on a narrow screen."""

from playwright.sync_api import expect

from page.tests.case import CHANGES, PhoneCase, cart


class Phone(PhoneCase):
    def test_tap_on_a_line_number_opens_a_form_and_the_comment_is_sent(self) -> None:
        self.push({"cart.txt": cart({5: "five"})})
        self.open(CHANGES)
        self.assertTrue(self.page.evaluate("matchMedia('(pointer: coarse) and (hover: none)').matches"))
        self.tap(self.button("Comment on added line 5"))
        expect(self.page.get_by_label("Your comment on line 5")).to_be_focused()
        self.page.keyboard.type("Why five?")
        self.tap(self.button("Send now"))
        expect(self.page.locator('.line[data-new="5"] .thread')).to_contain_text("Why five?")
        sent = [(comment["text"], comment["line"]) for comment in self.told()["comments"]]
        self.assertEqual(sent, [("Why five?", 5)])

    def test_second_tap_makes_a_range_unless_something_has_been_typed(self) -> None:
        self.push({"cart.txt": cart({5: "five"})})
        self.open(CHANGES)
        self.tap(self.button("Comment on line 3"))
        self.tap(self.button("Comment on line 7"))
        expect(self.page.locator(".composer .place")).to_contain_text(["On lines 3–7"])
        self.page.keyboard.type("These")
        self.tap(self.button("Comment on line 2"))
        expect(self.page.locator(".composer .place")).to_contain_text(["On line 2", "On lines 3–7"])

    def test_files_and_the_review_are_in_reach_at_the_end_of_a_long_change(self) -> None:
        self.push({name: cart() for name in ["apple", "pear", "quince"]})
        self.open(CHANGES)
        self.file("quince").locator(".line").last.scroll_into_view_if_needed()
        expect(self.button("Send review")).to_be_in_viewport()
        expect(self.button("Files")).to_be_in_viewport()
        self.tap(self.button("Files"))
        self.tap(self.link("pear"))
        expect(self.file("pear").locator(".line").first).to_be_in_viewport()
        expect(self.link("pear")).to_be_hidden()
