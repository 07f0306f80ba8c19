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
