"""Starting an agent, watching it and stopping it."""

import re

import pytest
from playwright.sync_api import expect

from postern_dev.harness import Repo
from postern_dev.model_apis import Responses
from postern_dev.page import puppet
from postern_dev.page.browser import review
from postern_dev.page.puppet import Puppet, command, plan, words
from postern_dev.scripted_model import ScriptedModel, Step

from .actors import DESKTOP, HOSTILE, PHONE, TITLE, Tab

AGENT = "agent?branch=agent/fix"


@pytest.mark.firefox_too
@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_task_goes_from_the_form_to_the_merge_with_codex(world, owner, tab, page):
    steps = [
        Step("Add a tax", "echo 19 >tax.txt && git add tax.txt && git commit -qm Tax", "The tax is in."),
        Step("It is twenty", "echo 20 >tax.txt && git commit -qam Twenty", "It is mended."),
    ]
    world.env |= ScriptedModel(Responses(), steps).variables()
    world.run_owners.append(owner)
    owner.configure('[[check]]\nname = "tests"\nrun = "test -s tax.txt"\n[run]\nagent = "codex"\n')
    page.goto(review(owner).url)

    tab.tap(tab.button("New task"))
    page.keyboard.type("Add a tax")
    tab.tap(tab.button("Make the task and start it"))
    expect(page.locator(".action.ran")).to_contain_text("echo 19 >tax.txt")
    expect(page.locator(".action.said")).to_have_text(re.compile("The tax is in"))
    expect(page.locator("#standing")).to_contain_text(re.compile(r"\d{4} of 50"))
    tab.tap(tab.link("Show what is new"))
    tab.tap(tab.button("Comment on added line 1"))
    page.keyboard.type("It is twenty")
    tab.tap(tab.button("Send now"))
    tab.tap(tab.link("Show what is new"))
    expect(page.locator(".line.added > code")).to_have_text("20")
    expect(page.locator(".chip.run")).to_have_text("codex waits for you")

    owner.commit("Go on", {"c": "1\n"})
    expect(page.locator("#task-heading")).to_contain_text("tests not run")
    tab.tap(tab.button("Merge"))
    tab.tap(tab.button("Merge", tab.dialog()))
    expect(page.locator(".state")).to_have_text("Merged")
    assert (owner.path / "tax.txt").read_text() == "20\n"
    tab.tap(page.get_by_role("link", name="Agent", exact=True))
    expect(page.locator("#record")).to_contain_text("the run has ended")


def serve_again(owner: Repo, tab: Tab) -> None:
    tab.page.goto("about:blank")
    tab.server.process.terminate()
    tab.server.process.wait()
    tab.sign_in(review(owner))


@pytest.fixture
def scout(owner, tab, page):
    """An agent that has been started from the page, and is in its first turn."""
    owner.configure(f'{puppet.SETTINGS}[run]\nagent = "{puppet.NAME}"\nmax_tokens = 10_000\n')
    scout = Puppet(owner)
    serve_again(owner, tab)
    tab.open(AGENT)
    tab.button("Start").click()
    expect(page.locator(".turn").first).to_contain_text("Turn 1")
    return scout


def test_words_plan_commands_and_tokens_come_as_they_happen_and_a_past_turn_folds(owner, page, scout):
    scout.report(words("I *will* look."), plan(["Look"], ["Mend"]), command("ls src"))
    expect(page.locator(".action em")).to_have_text("will")
    expect(page.locator("#standing .plan li")).to_have_text(["Done: Look", "To do: Mend"])
    expect(page.get_by_text("ls src")).to_be_visible()
    expect(page.get_by_label("Tokens used")).to_have_attribute("value", "1000")
    scout.end_turn("Which way?")
    expect(page.locator(".chip.run")).to_have_text("scout waits for you")
    owner.postern("comment", "fix", "Up")
    scout.report(command("make up"))
    expect(page.get_by_text("make up")).to_be_visible()
    expect(page.get_by_text("ls src")).to_be_hidden()
    page.reload()
    page.get_by_text("Turn 1", exact=True).click()
    expect(page.get_by_text("ls src")).to_be_visible()


@pytest.mark.firefox_too
def test_long_turn_shows_each_step_once_and_follows_its_end(tab, page, scout):
    scout.report(*(command(f"step {number}") for number in range(500)))
    expect(page.get_by_text("step 499")).to_be_in_viewport()
    page.reload()
    expect(page.locator(".action")).to_have_count(40)
    scout.report(command("step 500"))
    expect(page.get_by_text("step 500")).to_be_in_viewport()
    for count in (241, 441, 501):
        tab.button("Show earlier steps").click()
        expect(page.locator(".action")).to_have_count(count)
    assert page.locator(".action pre").all_text_contents() == [f"step {n}" for n in range(501)]


@pytest.mark.firefox_too
def test_turn_that_is_being_read_is_not_folded(owner, page, scout):
    scout.report(*(command(f"step {number}") for number in range(60)))
    scout.end_turn("Which way?")
    expect(page.locator(".chip.run")).to_have_text("scout waits for you")
    page.get_by_text("step 0", exact=True).scroll_into_view_if_needed()
    owner.postern("comment", "fix", "Up")
    expect(page.locator(".turn").first).to_contain_text("Turn 2")
    expect(page.get_by_text("step 0", exact=True)).to_be_in_viewport()


@pytest.mark.firefox_too
def test_reload_returns_to_the_step_of_a_past_turn(owner, tab, page, scout):
    scout.report(*(command(f"step {number}") for number in range(300)))
    scout.end_turn("Which way?")
    expect(page.locator(".chip.run")).to_have_text("scout waits for you")
    owner.postern("comment", "fix", "Up")
    expect(page.locator(".turn").first).to_contain_text("Turn 2")
    page.reload()
    page.get_by_text("Turn 1", exact=True).click()
    tab.button("Show earlier steps").click()
    step = page.get_by_text("step 50", exact=True)
    step.scroll_into_view_if_needed()
    page.reload()
    expect(step).to_be_in_viewport()


def test_run_outlives_the_page_and_can_be_stopped_and_started(owner, tab, page, scout):
    serve_again(owner, tab)
    scout.report(command("still here"))
    expect(tab.group("working")).to_contain_text("$ still here")
    tab.open("activity")
    expect(page.get_by_role("region", name="Sharing")).to_contain_text("agent/fix, to its sandbox")
    tab.open(AGENT)
    tab.button("Stop").click()
    expect(page.locator(".chip.run")).to_have_text("scout is stopped")
    assert owner.task("fix")["run"]["state"] == "stopped"
    tab.button("Start").click()
    expect(page.locator(".chip.run")).to_have_text("scout is working")


def test_refused_host_is_shown_with_its_setting_until_that_is_set(owner, page, scout):
    scout.run("curl https://crates.example.com")
    setting = page.locator("#refused pre")
    expect(setting).to_have_text('allow = ["crates.example.com"]')
    owner.configure(f"{puppet.SETTINGS}[sandbox]\n{setting.inner_text()}\n")
    expect(setting).to_have_count(0)


def test_spent_budget_is_stuck_until_the_owner_sees_to_it(tab, page, scout):
    for _ in range(10):
        scout.report(command("spend"))
    tab.open("inbox")
    expect(tab.group("stuck")).to_contain_text("budget of 10,000 tokens")
    tab.link(TITLE).click()
    expect(page.locator("#problem")).to_contain_text("max_tokens")
    tab.button("Leave it stopped").click()
    expect(page).to_have_title(re.compile("^Agent"))


@pytest.mark.firefox_too
def test_hostile_text_in_the_record_stays_text(tab, page, scout, subtests):
    markdown = f"{HOSTILE}\n\n![a](http://127.0.0.1:9/a) [b](javascript:alert(1))"
    scout.report(words(markdown), plan([HOSTILE], []), command(f"{HOSTILE}\x1b[2J"))
    expect(page.locator(".action.ran")).to_be_visible()
    for address in [None, AGENT, "inbox", "task?branch=agent/fix"]:
        with subtests.test(address):
            if address:
                tab.open(address)
            expect(page.locator("main")).to_contain_text("<b class=injected>{{7*7}}U+202Egnp.exe")
            expect(page.locator(".injected, main img, main script, a[href^=javascript]")).to_have_count(0)
            assert not re.search("[\u202e\x1b]", page.locator("body").inner_text())


def test_agent_that_lacks_its_key_says_so_and_no_task_is_made(owner, tab, page):
    owner.configure(puppet.SETTINGS)
    tab.button("New task").click()
    page.keyboard.type("Later")
    page.get_by_role("combobox", name="Agent").select_option(puppet.NAME)
    tab.button("Make the task").click()
    expect(tab.dialog().get_by_role("alert")).to_contain_text("ANTHROPIC_API_KEY")
    assert owner.git("branch", "--list", "agent/later") == ""
