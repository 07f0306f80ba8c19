"""Checks, merging, closing, and held work."""

import re

import pytest
from playwright.sync_api import Route, expect

from .actors import CHANGES, CONVERSATION, TITLE, Tab, cart, submission_states

SECRET = "ghp_" + "q7Zk2LmX9vTb4RcW8nHy3JdF6sGp1AeU5oKi"


def merge(tab: Tab, method: str = "Merge") -> None:
    tab.button("Merge").click()
    tab.dialog().get_by_role("radio", name=re.compile(f"^{method}")).check()
    tab.button(method, tab.dialog()).click()


def test_merge_squash_and_rebase_keep_the_owners_uncommitted_work(owner, agent, tab, page):
    agent.push({"a": "1\n"}, message="First")
    agent.push({"b": "1\n"}, message="Second")
    start = owner.commit("Go on", {"c": "1\n"})
    for method, subjects in [
        ("Merge", [f"Merge agent/fix: {TITLE}"]),
        ("Squash", [TITLE]),
        ("Rebase", ["Second", "First"]),
    ]:
        owner.git("reset", "-q", "--hard", start)
        owner.write({"cart.txt": "mine\n"})
        tab.open(CHANGES)
        merge(tab, method)
        expect(page.locator(".state")).to_have_text("Merged")
        assert owner.git("log", "--first-parent", "--format=%s", f"{start}..").splitlines() == subjects
        assert owner.git("status", "--short") == " M cart.txt"


@pytest.mark.firefox_too
def test_squash_takes_the_edited_message_and_the_task_is_cleared_away(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    tab.open(CONVERSATION)
    tab.button("Merge").click()
    tab.dialog().get_by_role("radio", name="Squash").check()
    page.get_by_label("Message of the squash").fill("Mine\n\nWith a body")
    agent.push({"b": "1\n"})
    tab.dialog().get_by_role("link", name="Show what is new").click()
    merge(tab, "Squash")
    expect(page.locator(".state")).to_have_text("Merged")
    tab.open(CONVERSATION)
    tab.button("Clear it away").click()
    tab.button("Delete the branch").click()
    expect(page).to_have_url(tab.inbox)
    assert owner.git("log", "-1", "--format=%B") == "Mine\n\nWith a body"
    assert owner.git("branch", "--list", "agent/fix") == ""


def test_push_that_crosses_the_click_is_not_merged_and_is_shown(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    tab.open(CHANGES)

    def push_first(route: Route) -> None:
        agent.push({"late": "1\n"})
        route.continue_()

    page.route(re.compile(r"/merge\?"), push_first, times=1)
    merge(tab)
    expect(page.get_by_text("Nothing was merged")).to_be_visible()
    expect(page.locator(".fold")).to_have_text(["late"])
    assert owner.id("main") == owner.id("agent/work")
    merge(tab)
    expect(page.locator(".state")).to_have_text("Merged")
    expect(page.get_by_text("Nothing was merged")).to_have_count(0)


def test_update_never_gives_the_button_a_commit_that_was_not_shown(agent, tab):
    agent.push({"a": "1\n"})
    tab.open(CONVERSATION)
    tab.button("Merge").click()
    agent.push({"late": "1\n"})
    expect(tab.dialog()).to_contain_text("has changed since")
    expect(tab.button("Merge")).to_have_count(0)


def test_look_on_the_page_counts_for_the_command_and_one_commit_is_not_enough(owner, agent, tab):
    agent.push({"a": "1\n"})
    tab.open(CHANGES)
    agent.commit("Unread", {"b": "1\n"})
    last = agent.push({"c": "1\n"})
    tab.open(f"{CHANGES}&commit={last}")
    assert b"since you last looked" in owner.try_postern("merge", "fix").stderr
    tab.open(f"{CHANGES}&new=true")
    owner.postern("merge", "fix")


def test_tab_in_the_background_is_no_look(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    tab.open(CHANGES)
    agent.push({"b": "1\n"})
    page.add_init_script("Object.defineProperty(document, 'hidden', {get: () => true})")
    with page.expect_response(re.compile("/news$")):
        page.reload()
    assert b"since you last looked" in owner.try_postern("merge", "fix").stderr


def test_conflict_is_named_and_offers_no_merge(owner, agent, tab):
    agent.push({"cart.txt": cart({5: "five"})})
    owner.commit("Go on", {"cart.txt": cart({5: "cinq"})})
    tab.open(CHANGES)
    tab.button("Merge").click()
    expect(tab.dialog()).to_contain_text("conflicts with main in cart.txt")
    expect(tab.button("Merge", tab.dialog())).to_have_count(0)


def test_failed_check_says_what_its_sandbox_lacked(owner, agent, tab, page):
    owner.configure('[[check]]\nname = "tests"\nrun = "node_modules/test"\n')
    owner.write({"node_modules/test": ""})
    agent.push({"a": "1\n"})
    tab.open(CHANGES)
    tab.button("Run checks").click()
    expect(page.locator("#checks")).to_contain_text('copy = ["node_modules"]')
    expect(page.locator("#checks")).to_contain_text("They run in a sandbox.")


@pytest.mark.firefox_too
def test_check_shows_its_output_as_it_comes_and_a_failure_must_be_overridden(world, owner, agent, tab, page):
    gate = world.top / "go"
    run = f"echo begun; until [ -e {gate} ]; do sleep 0.1; done; echo ended; false"
    owner.configure(f'[[check]]\nname = "tests"\nrun = "{run}"\nsandbox = false\n')
    agent.push({"a": "1\n"})
    tab.open(CHANGES)
    output = page.get_by_role("log")
    tab.button("Run checks").click()
    expect(output).to_have_text("begun")
    tab.button("Stop").click()
    expect(page.locator("#setback")).to_contain_text("the command was interrupted")
    tab.button("Run checks").click()
    expect(output).to_have_text("begun")
    gate.touch()
    expect(page.locator("#checks summary")).to_contain_text("tests failed")
    expect(output).to_have_text("begun ended")
    merge(tab)
    assert agent.told()["state"] == "open"
    page.get_by_label("Merge although").check()
    tab.button("Merge", tab.dialog()).click()
    expect(page.locator(".state")).to_have_text("Merged")


def test_closed_task_refuses_pushes_until_it_is_reopened(agent, tab, page):
    tab.open(CONVERSATION)
    tab.button("Drop the task").click()
    page.keyboard.type("Not needed")
    tab.button("Only close it").click()
    expect(page.locator(".state")).to_have_text("Closed")
    assert agent.told()["events"][-1]["text"] == "Not needed"
    agent.commit("Work", {"a": "1\n"})
    assert agent.attempt("push").returncode != 0
    tab.button("Reopen").click()
    expect(page.locator(".state")).to_have_text("Open")
    agent.git("push")


def test_finding_is_beside_its_file_and_accepting_lands_what_was_shown(world, owner, agent, tab, page):
    owner.configure(f"on_submission = 'cat >> {world.top}/notices'")
    tip = agent.push_held({"a": "1\n", "z/.envrc": "export X=1\n"})
    page.locator("#group-held").get_by_role("link", name=TITLE).click()
    expect(page.locator(".fold")).to_have_text(["z/.envrc", "a"])
    expect(tab.file("z/.envrc").locator(".finding")).to_contain_text("environment")
    tab.button(f"Accept {tip[:7]}").click()
    expect(page.locator(".timeline")).to_contain_text("accepted submission 1")
    assert owner.id("agent/fix") == tip
    assert '"state":"landed"' in (world.top / "notices").read_text()


def test_asking_for_changes_leaves_it_held_and_later_work_is_not_accepted_in_its_place(owner, agent, tab, page):
    agent.push_held({".envrc": "one\n"})
    tab.open("changes?number=1")
    tab.comment("added line 1", "Not this", "Add to review")
    tab.button("Ask for changes").click()
    tab.button("Send 1 comment").click()
    expect(page.locator("#toast")).to_contain_text("Sent")
    assert agent.told()["comments"][0]["quote"] == "one"
    assert submission_states(owner) == ["held"]
    tab.button("Reject").click()
    page.keyboard.type("Leave it")
    agent.push_held({".envrc": "two\n"})
    expect(page.locator("#decision")).to_contain_text("was superseded")
    page.keyboard.type(" alone")
    page.keyboard.press("Escape")
    expect(tab.button("Accept")).to_have_count(0)
    page.get_by_role("link", name="Show submission 2").click()
    tab.button("Reject").click()
    tab.button("Reject it").click()
    expect(page.locator("#decision")).to_contain_text("Submission 2 was rejected")
    assert agent.told()["events"][-1]["text"] == "Leave it alone"


def test_nothing_that_it_is_held_for_stays_out_of_sight(agent, tab, page):
    agent.commit("Add a key", {"key": SECRET})
    agent.git("rm", "-q", "key")
    agent.git("mv", "cart.txt", ".envrc")
    workflows: dict[str, str | bytes] = {f".github/workflows/{n}.yml": f"on: {n}\n" for n in range(7)}
    agent.push_held({**workflows, ".gitattributes": "* -diff\n", ".github/workflows/x.png": b"\0\xff" * 99 + b"\nrun"})
    tab.open("changes?number=1")
    expect(tab.file(".envrc").locator(".line.added")).to_have_count(100)
    expect(tab.file(".github/workflows/6.yml").locator(".finding")).to_have_count(1)
    expect(tab.file(".github/workflows/x.png").locator(".line").last).to_contain_text("run")
    page.locator(".notice", has_text="end as they began").get_by_role("link").click()
    expect(tab.file("key")).to_contain_text(SECRET)
    expect(tab.button("Accept")).to_have_count(0)


def test_it_is_compared_with_the_branch_as_it_is_now(agent, tab, page):
    first = agent.commit("Ask for a password", {"auth": "check\n"})
    agent.git("rm", "-q", "auth")
    agent.push_held({".envrc": "one\n"})
    tab.open("changes?number=1")
    expect(page.locator(".fold")).to_have_text([".envrc"])
    agent.git("push", "origin", f"{first}:agent/fix")
    expect(tab.button("Accept")).to_have_count(0)
    page.get_by_role("link", name="Compare again").click()
    expect(tab.file("auth")).to_contain_text("deleted")
    expect(tab.button("Accept")).to_be_visible()


def test_rewrite_names_the_commits_that_it_drops(owner, agent, tab, page):
    owner.git("switch", "-q", "agent/fix")
    owner.commit("The owner's own", {"mine": "mine\n"})
    owner.git("switch", "-q", "main")
    agent.commit("Work", {"a": "1\n"})
    agent.attempt("push", "--force")
    tab.open("changes?number=1")
    expect(page.locator(".notice")).to_contain_text(re.compile("takes 1 commit off.*The owner's own", re.DOTALL))
    expect(tab.file("mine")).to_contain_text("deleted")
