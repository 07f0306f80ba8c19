"""What each test starts with: a running share, an agent's clone of the task `fix`, and a signed-in tab."""

import atexit
import json
import re
import unittest
from collections.abc import Mapping
from urllib.parse import urljoin

from playwright.sync_api import BrowserContext, Locator, Page, expect

from harness import Json, scratch
from page.browser import Browsers, Device, review
from page.shop import hand_out

TITLE = "Round prices half up"
CONVERSATION, CHANGES = "task?branch=agent/fix", "changes?branch=agent/fix"
# Each way out of text, an attribute or a field makes an element of the class `injected`.
HOSTILE = "\"'></textarea></title><img class=injected src=x onerror=alert(1)><b class=injected>{{7*7}}\u202egnp.exe"
# Only there so that a broken test ends.
expect.set_options(timeout=30_000)
BROWSERS = Browsers()
atexit.register(BROWSERS.close)


def cart(changes: Mapping[int, str] | None = None) -> str:
    """A hundred lines, with some replaced."""
    return "".join((changes or {}).get(number, f"line {number}") + "\n" for number in range(1, 101))


class Case(unittest.TestCase):
    device = Device(1280, 900)

    def setUp(self) -> None:
        self.world = self.enterContext(scratch())
        self.owner = self.world.repository({"cart.txt": cart()})
        self.share = self.owner.share("--read", "main")
        self.agent = hand_out(self.owner, "fix", TITLE, "Keep the **cents**.")
        self.server = review(self.owner)
        self.errors: list[str] = []
        self.context = self.new_context(self.device)
        self.page = self.context.new_page()
        self.page.goto(self.server.url)
        self.inbox = self.page.url

    def tearDown(self) -> None:
        self.assertEqual(self.errors, [])

    def new_context(self, device: Device) -> BrowserContext:
        """It isn't signed in. Its errors fail the test."""
        context = self.enterContext(BROWSERS.new_context(device))
        context.on("console", lambda message: self.errors.append(message.text) if message.type == "error" else None)
        context.on("weberror", lambda thrown: self.errors.append(str(thrown.error)))
        return context

    def open(self, address: str, page: Page | None = None) -> None:
        """Opens a screen, and waits until Postern has been told that it was seen."""
        page = page or self.page
        page.goto(urljoin(self.inbox, address))
        expect(page.locator("#page[data-seen]")).to_have_count(0)

    def clipboard(self) -> str:
        """Pastes in another tab, since Firefox has no permission that lets a script read it."""
        with self.context.new_page() as tab:
            tab.set_content("<textarea></textarea>")
            field = tab.get_by_role("textbox")
            field.press("ControlOrMeta+v")
            expect(field).not_to_be_empty()
            return field.input_value()

    def configure(self, settings: str) -> None:
        self.owner.write({".git/postern/config.toml": settings})

    def push(self, files: Mapping[str, str | bytes], *options: str, message: str = "Work") -> str:
        commit = self.agent.commit(message, files)
        self.agent.git("push", *(word for option in options for word in ("-o", option)))
        return commit

    def push_held(self, files: Mapping[str, str | bytes]) -> str:
        commit = self.agent.commit("Guarded work", files)
        self.assertIn(b"is held", self.agent.attempt("push").stderr)
        return commit

    def told(self) -> Json:
        """The task, as an agent is given it."""
        return self.share.call("get_task", {"branch": "agent/fix"})

    def write(self, comment: str, **more: object) -> None:
        self.share.call("update_task", {"branch": "agent/fix", "comment": comment, **more})

    def states(self) -> list[str]:
        return [it["state"] for it in reversed(json.loads(self.owner.postern("log", "--json")))]

    def button(self, name: str, within: Locator | None = None) -> Locator:
        return (within or self.page).get_by_role("button", name=re.compile(f"^{re.escape(name)}( |$)"))

    def file(self, path: str) -> Locator:
        return self.page.get_by_role("region", name=path, exact=True)

    def dialog(self) -> Locator:
        return self.page.get_by_role("dialog")

    def link(self, name: str) -> Locator:
        return self.page.get_by_role("link", name=name)

    def group(self, name: str) -> Locator:
        """A group of the inbox, by its id."""
        return self.page.locator(f"#group-{name}")

    def tap(self, target: Locator) -> None:
        if self.device.touch:
            target.tap()
        else:
            target.click()

    def start_from(self, files: Mapping[str, str | bytes]) -> None:
        """Puts these files on the base, and brings the agent up to date."""
        self.owner.commit("Add more", files)
        self.agent.git("pull", "-q", "origin", "main")

    def rebase(self) -> None:
        self.agent.git("pull", "-q", "--rebase", "origin", "main")
        self.agent.git("push", "-qf")

    def comment(self, lines: str, text: str, button: str = "Send now") -> None:
        """`lines` is as in "added line 5"."""
        self.button(f"Comment on {lines}").click()
        self.page.keyboard.type(text)
        self.button(button, self.page.locator(".composer")).click()
        expect(self.page.locator(".thread", has_text=text)).to_be_visible()


class PhoneCase(Case):
    """A narrow screen with touch, a coarse pointer and no hovering."""

    device = Device(390, 844, touch=True)
