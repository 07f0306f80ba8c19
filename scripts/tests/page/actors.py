"""The two sides of each test: the owner's tab, and the agent that works on the task `fix`."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urljoin

from playwright.sync_api import BrowserContext, Locator, Page, expect

from postern_dev.harness import Json, Repo, Share
from postern_dev.page.browser import Device, Review

TITLE = "Round prices half up"
CONVERSATION = "task?branch=agent/fix"
CHANGES = "changes?branch=agent/fix"
# Each way out of text, an attribute or a field makes an element of the class `injected`.
HOSTILE = "\"'></textarea></title><img class=injected src=x onerror=alert(1)><b class=injected>{{7*7}}\u202egnp.exe"
DESKTOP = Device(1280, 900)
PHONE = Device(390, 844, touch=True)


def cart(changes: Mapping[int, str] | None = None) -> str:
    """A hundred lines, with some replaced."""
    return "".join((changes or {}).get(number, f"line {number}") + "\n" for number in range(1, 101))


def submission_states(owner: Repo) -> list[str]:
    """The oldest comes first."""
    return [submission["state"] for submission in reversed(json.loads(owner.postern("log", "--json")))]


@dataclass
class Agent(Repo):
    """The agent's clone, and the share whose tools it calls."""

    relay_share: Share

    def push(self, files: Mapping[str, str | bytes], *options: str, message: str = "Work") -> str:
        commit = self.commit(message, files)
        self.git("push", *(f"--push-option={option}" for option in options))
        return commit

    def push_held(self, files: Mapping[str, str | bytes]) -> str:
        commit = self.commit("Guarded work", files)
        assert b"is held" in self.attempt("push").stderr
        return commit

    def rebase(self) -> None:
        self.git("pull", "-q", "--rebase", "origin", "main")
        self.git("push", "-qf")

    def move_to(self, clone: Repo) -> None:
        self.path = clone.path

    def told(self) -> Json:
        """The task, as an agent is given it."""
        return self.relay_share.call("get_task", {"branch": "agent/fix"})

    def say(self, comment: str, **more: object) -> None:
        self.relay_share.call("update_task", {"branch": "agent/fix", "comment": comment, **more})


def start_from(owner: Repo, agent: Agent, files: Mapping[str, str | bytes]) -> None:
    """Puts these files on the base, and brings the agent up to date."""
    owner.commit("Add more", files)
    agent.git("pull", "-q", "origin", "main")


class Tab:
    """A tab of the review page, and the ways in which an owner finds things in it."""

    def __init__(self, context: BrowserContext, device: Device, server: Review) -> None:
        self.context = context
        self.device = device
        self.page = context.new_page()
        self.sign_in(server)

    def sign_in(self, server: Review) -> None:
        self.server = server
        self.page.goto(server.url)
        self.inbox = self.page.url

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

    def comment(self, lines: str, text: str, button: str = "Send now") -> None:
        """`lines` is as in "added line 5"."""
        self.button(f"Comment on {lines}").click()
        self.page.keyboard.type(text)
        self.button(button, self.page.locator(".composer")).click()
        expect(self.page.locator(".thread", has_text=text)).to_be_visible()
