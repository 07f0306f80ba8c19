"""Starting an agent, watching it and stopping it."""

import re
import socket

from model_apis import Responses
from playwright.sync_api import expect
from scripted_model import ScriptedModel, Step

from page import puppet
from page.browser import review
from page.puppet import Puppet, command, plan, words
from page.tests.case import HOSTILE, TITLE, Case, PhoneCase

AGENT = "agent?branch=agent/fix"


class RealAgent(Case):
    def test_task_goes_from_the_form_to_the_merge_with_codex(self) -> None:
        self.assertEqual([name for _, name in socket.if_nameindex()], ["lo"])
        steps = [
            Step("Add a tax", "echo 19 >tax.txt && git add tax.txt && git commit -qm Tax", "The tax is in."),
            Step("It is twenty", "echo 20 >tax.txt && git commit -qam Twenty", "It is mended."),
        ]
        self.world.env |= ScriptedModel(Responses(), steps).variables()
        self.world.run_owners.append(self.owner)
        self.configure('[[check]]\nname = "tests"\nrun = "test -s tax.txt"\n[run]\nagent = "codex"\n')
        self.page.goto(review(self.owner).url)

        self.tap(self.button("New task"))
        self.page.keyboard.type("Add a tax")
        self.tap(self.button("Make the task and start it"))
        expect(self.page.locator(".action.ran")).to_contain_text("echo 19 >tax.txt")
        expect(self.page.locator(".action.said")).to_have_text(re.compile("The tax is in"))
        expect(self.page.locator("#standing")).to_contain_text(re.compile(r"\d{4} of 50"))
        self.tap(self.link("Show what is new"))
        self.tap(self.button("Comment on added line 1"))
        self.page.keyboard.type("It is twenty")
        self.tap(self.button("Send now"))
        self.tap(self.link("Show what is new"))
        expect(self.page.locator(".line.added > code")).to_have_text("20")
        expect(self.page.locator(".chip.run")).to_have_text("codex waits for you")

        self.owner.commit("Go on", {"c": "1\n"})
        expect(self.page.locator("#task-heading")).to_contain_text("tests not run")
        self.tap(self.button("Merge"))
        self.tap(self.button("Merge", self.dialog()))
        expect(self.page.locator(".state")).to_have_text("Merged")
        self.assertEqual((self.owner.path / "tax.txt").read_text(), "20\n")
        self.tap(self.page.get_by_role("link", name="Agent", exact=True))
        expect(self.page.locator("#record")).to_contain_text("the run has ended")


class RealAgentOnAPhone(RealAgent, PhoneCase):
    pass


class Watching(Case):
    def setUp(self) -> None:
        super().setUp()
        self.configure(f'{puppet.SETTINGS}[run]\nagent = "{puppet.NAME}"\nmax_tokens = 10_000\n')
        self.puppet = Puppet(self.owner)
        self.serve_again()
        self.open(AGENT)
        self.button("Start").click()
        expect(self.page.locator(".turn").first).to_contain_text("Turn 1")

    def serve_again(self) -> None:
        self.page.goto("about:blank")
        self.server.process.terminate()
        self.server.process.wait()
        self.server = review(self.owner)
        self.page.goto(self.server.url)
        self.inbox = self.page.url

    def test_words_plan_commands_and_tokens_come_as_they_happen_and_a_past_turn_folds(self) -> None:
        self.puppet.report(words("I *will* look."), plan(["Look"], ["Mend"]), command("ls src"))
        expect(self.page.locator(".action em")).to_have_text("will")
        expect(self.page.locator("#standing .plan li")).to_have_text(["Done: Look", "To do: Mend"])
        expect(self.page.get_by_text("ls src")).to_be_visible()
        expect(self.page.get_by_label("Tokens used")).to_have_attribute("value", "1000")
        self.puppet.end_turn("Which way?")
        expect(self.page.locator(".chip.run")).to_have_text("scout waits for you")
        self.owner.postern("comment", "fix", "Up")
        self.puppet.report(command("make up"))
        expect(self.page.get_by_text("make up")).to_be_visible()
        expect(self.page.get_by_text("ls src")).to_be_hidden()
        self.page.reload()
        self.page.get_by_text("Turn 1", exact=True).click()
        expect(self.page.get_by_text("ls src")).to_be_visible()

    def test_long_turn_shows_each_step_once_and_follows_its_end(self) -> None:
        self.puppet.report(*(command(f"step {number}") for number in range(500)))
        expect(self.page.get_by_text("step 499")).to_be_in_viewport()
        self.page.reload()
        expect(self.page.locator(".action")).to_have_count(40)
        self.puppet.report(command("step 500"))
        expect(self.page.get_by_text("step 500")).to_be_in_viewport()
        for count in (241, 441, 501):
            self.button("Show earlier steps").click()
            expect(self.page.locator(".action")).to_have_count(count)
        self.assertEqual(self.page.locator(".action pre").all_text_contents(), [f"step {n}" for n in range(501)])

    def test_turn_that_is_being_read_is_not_folded(self) -> None:
        self.puppet.report(*(command(f"step {number}") for number in range(60)))
        self.puppet.end_turn("Which way?")
        expect(self.page.locator(".chip.run")).to_have_text("scout waits for you")
        self.page.get_by_text("step 0", exact=True).scroll_into_view_if_needed()
        self.owner.postern("comment", "fix", "Up")
        expect(self.page.locator(".turn").first).to_contain_text("Turn 2")
        expect(self.page.get_by_text("step 0", exact=True)).to_be_in_viewport()

    def test_reload_returns_to_the_step_of_a_past_turn(self) -> None:
        self.puppet.report(*(command(f"step {number}") for number in range(300)))
        self.puppet.end_turn("Which way?")
        expect(self.page.locator(".chip.run")).to_have_text("scout waits for you")
        self.owner.postern("comment", "fix", "Up")
        expect(self.page.locator(".turn").first).to_contain_text("Turn 2")
        self.page.reload()
        self.page.get_by_text("Turn 1", exact=True).click()
        self.button("Show earlier steps").click()
        step = self.page.get_by_text("step 50", exact=True)
        step.scroll_into_view_if_needed()
        self.page.reload()
        expect(step).to_be_in_viewport()

    def test_run_outlives_the_page_and_can_be_stopped_and_started(self) -> None:
        self.serve_again()
        self.puppet.report(command("still here"))
        expect(self.group("working")).to_contain_text("$ still here")
        self.open("activity")
        expect(self.page.get_by_role("region", name="Sharing")).to_contain_text("agent/fix, to its sandbox")
        self.open(AGENT)
        self.button("Stop").click()
        expect(self.page.locator(".chip.run")).to_have_text("scout is stopped")
        self.assertEqual(self.owner.task("fix")["run"]["state"], "stopped")
        self.button("Start").click()
        expect(self.page.locator(".chip.run")).to_have_text("scout is working")

    def test_refused_host_is_shown_with_its_setting_until_that_is_set(self) -> None:
        self.puppet.run("curl https://crates.example.com")
        setting = self.page.locator("#refused pre")
        expect(setting).to_have_text('allow = ["crates.example.com"]')
        self.configure(f"{puppet.SETTINGS}[sandbox]\n{setting.inner_text()}\n")
        expect(setting).to_have_count(0)

    def test_spent_budget_is_stuck_until_the_owner_sees_to_it(self) -> None:
        for _ in range(10):
            self.puppet.report(command("spend"))
        self.open("inbox")
        expect(self.group("stuck")).to_contain_text("budget of 10,000 tokens")
        self.link(TITLE).click()
        expect(self.page.locator("#problem")).to_contain_text("max_tokens")
        self.button("Leave it stopped").click()
        expect(self.page).to_have_title(re.compile("^Agent"))

    def test_hostile_text_in_the_record_stays_text(self) -> None:
        markdown = f"{HOSTILE}\n\n![a](http://127.0.0.1:9/a) [b](javascript:alert(1))"
        self.puppet.report(words(markdown), plan([HOSTILE], []), command(f"{HOSTILE}\x1b[2J"))
        expect(self.page.locator(".action.ran")).to_be_visible()
        for address in [None, AGENT, "inbox", "task?branch=agent/fix"]:
            with self.subTest(address):
                if address:
                    self.open(address)
                expect(self.page.locator("main")).to_contain_text("<b class=injected>{{7*7}}U+202Egnp.exe")
                expect(self.page.locator(".injected, main img, main script, a[href^=javascript]")).to_have_count(0)
                self.assertNotRegex(self.page.locator("body").inner_text(), "[\u202e\x1b]")


class NotReady(Case):
    def test_agent_that_lacks_its_key_says_so_and_no_task_is_made(self) -> None:
        self.configure(puppet.SETTINGS)
        self.button("New task").click()
        self.page.keyboard.type("Later")
        self.page.get_by_role("combobox", name="Agent").select_option(puppet.NAME)
        self.button("Make the task").click()
        expect(self.dialog().get_by_role("alert")).to_contain_text("ANTHROPIC_API_KEY")
        self.assertEqual(self.owner.git("branch", "--list", "agent/later"), "")
