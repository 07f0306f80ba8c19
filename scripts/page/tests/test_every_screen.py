"""What holds on every screen: failures, narrow windows, both colour schemes, and accessibility."""

import os
import re
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Page, expect

from page import shop
from page.browser import Scheme, review
from page.screenshots import SCHEMES, SCREENS, reach
from page.tests.case import CHANGES, CONVERSATION, Case, cart

AUDIT = """async () => {
    const { violations } = await axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], preload: false });
    return violations.flatMap((rule) => rule.nodes.map((it) => `${rule.id} ${it.target} ${it.failureSummary}`));
}"""


class EveryScreen(Case):
    def open_in_scheme(self, scheme: Scheme, url: str) -> Page:
        page = self.new_context(replace(self.device, scheme=scheme, reduced_motion=True)).new_page()
        page.goto(url)
        return page

    def test_failure_is_a_sentence_with_the_next_step(self) -> None:
        for address, words in [
            ("task?branch=agent/none", "no task on agent/none"),
            ("changes?number=9", "no submission 9"),
            ("task?branch=..", "not a branch name"),
            ("nothing/here", "no such page"),
        ]:
            self.open(address)
            expect(self.page.locator("main .failure")).to_contain_text(re.compile(f"{words}.*What now", re.DOTALL))
        self.errors[:] = [it for it in self.errors if "status of 40" not in it]

    def test_broken_settings_are_named_and_stop_a_merge_but_not_reading(self) -> None:
        self.push({"a": "a\n"})
        self.open(CHANGES)
        self.configure("[[chek]]\n")
        expect(self.page.locator("#page")).to_contain_text("config.toml, line 1")
        self.button("Merge").click()
        self.button("Merge", self.dialog()).click()
        expect(self.dialog().get_by_role("alert")).to_contain_text("config.toml, line 1")

    def test_stopped_server_is_reported_and_the_typed_text_stays(self) -> None:
        self.open(CONVERSATION)
        self.page.get_by_label("Write to the agent").fill("Unsent")
        self.server.process.terminate()
        self.assertEqual(self.server.process.wait(), 0)
        expect(self.page.locator("#trouble")).to_contain_text("postern review")
        self.button("Comment").click()
        expect(self.page.locator("#say-failure")).to_contain_text("isn't answering")
        expect(self.page.get_by_label("Write to the agent")).to_have_value("Unsent")
        self.errors[:] = [it for it in self.errors if "net::ERR_" not in it]

    def test_each_fits_a_phone_and_names_its_controls(self) -> None:
        self.configure('[[check]]\nname = "tests"\nrun = "true"\n')
        self.push({"cart.txt": cart({5: "wide " * 90}), f"{'deep/' * 30}{'x' * 99}": "y" * 900}, f"comment={'z' * 900}")
        self.owner.postern("comment", "fix", "--at", "cart.txt:5", "Too wide")
        self.push_held({".envrc": "x\n"})
        self.page.set_viewport_size({"width": 360, "height": 740})
        for address in [
            "inbox",
            CONVERSATION,
            CHANGES,
            "changes?number=2",
            "activity",
            "tasks",
            "agent?branch=agent/fix",
        ]:
            with self.subTest(address):
                self.open(address)
                # Firefox's scroll bar takes some of the width.
                self.assertEqual(self.page.locator("html").evaluate("html => html.scrollWidth - html.clientWidth"), 0)
                outline = self.page.locator("body").aria_snapshot()
                self.assertIn("heading", outline)
                self.assertEqual(
                    re.findall(r"- (?:button|link|textbox|checkbox|searchbox|img):?$", outline, re.MULTILINE), []
                )

    def test_dark_scheme_is_followed(self) -> None:
        page = self.open_in_scheme("dark", self.server.url)
        expect(page.locator("body")).to_have_css("background-color", "rgb(16, 18, 20)")

    def test_axe_finds_no_fault_against_wcag(self) -> None:
        axe = (Path(os.environ["INTEROP_TOOLS"]) / "axe/node_modules/axe-core/axe.min.js").read_text()
        url = review(shop.stock(self.world)).url
        for scheme in SCHEMES:
            page = self.open_in_scheme(scheme, url)
            for name, (address, keys) in SCREENS.items():
                with self.subTest(name, scheme=scheme):
                    page.evaluate("localStorage.clear()")
                    reach(page, address, keys)
                    page.evaluate(axe)
                    self.assertEqual(page.evaluate(AUDIT), [])
        self.errors[:] = [it for it in self.errors if "status of 404" not in it]
