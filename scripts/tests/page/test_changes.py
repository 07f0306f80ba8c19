"""Reading a task's change."""

import re

import pytest
from playwright.sync_api import expect

from postern_dev.page.shop import PRICES, ROUNDED, picture

from .actors import CHANGES, cart, start_from


@pytest.mark.firefox_too
def test_lines_have_colours_and_changed_words_in_both_layouts(owner, agent, tab, page):
    start_from(owner, agent, {"prices.rs": PRICES})
    agent.push({"prices.rs": ROUNDED})
    tab.open(CHANGES)
    removed = page.locator(".line.removed").first
    added = page.locator(".line.added").nth(1)
    expect(added.locator("mark").first).to_have_text("half_up(")
    expect(page.locator(".line.added .s-keyword").first).to_have_text("use")
    top = "line => line.getBoundingClientRect().top"
    assert removed.evaluate(top) < added.evaluate(top)
    tab.button("Side by side").click()
    page.reload()
    expect(tab.button("Side by side")).to_have_attribute("aria-pressed", "true")
    assert removed.evaluate(top) == added.evaluate(top)


def test_more_context_comes_on_demand(agent, tab, page):
    agent.push({"cart.txt": cart({50: "fifty"})})
    tab.open(CHANGES)
    lines = page.locator(".line[data-new] > code:not(.copy)")
    expect(lines).to_have_count(7)
    tab.button("Show the 20 lines above").click()
    expect(lines.first).to_have_text("line 27")
    tab.button("Show 26 unchanged lines").click()
    tab.button("Show 47 unchanged lines").click()
    expect(lines).to_have_text(cart({50: "fifty"}).splitlines())


@pytest.mark.firefox_too
def test_renames_modes_and_images_are_shown(owner, agent, tab, page):
    start_from(owner, agent, {"run.sh": "true\n", "logo.png": picture((1, 2, 3), 40)})
    agent.git("mv", "cart.txt", "basket.txt")
    (agent.path / "run.sh").chmod(0o755)
    agent.push({"run.sh": "true\n", "logo.png": picture((3, 2, 1), 60), "basket.txt": cart({1: "one"}), "empty": ""})
    tab.open(CHANGES)
    expect(tab.file("cart.txt → basket.txt").locator(".tally")).to_have_text("+1−1")
    expect(tab.file("run.sh")).to_contain_text("plain file → executable")
    expect(tab.file("empty")).to_contain_text("The file is empty")
    expect(page.get_by_alt_text("before the change")).to_have_js_property("naturalWidth", 40)
    expect(page.get_by_alt_text("after the change")).to_have_js_property("naturalWidth", 60)


def test_lock_files_and_large_changes_start_folded_and_a_huge_line_is_only_named(owner, tab):
    owner.git("switch", "-q", "agent/fix")
    owner.commit("Work", {"Cargo.lock": "a\n", "big": "x\n" * 700, "huge": "x" * 50_000_000, "long": "y" * 9000})
    tab.open(CHANGES)
    expect(tab.file("huge")).to_contain_text("too large to compare here")
    expect(tab.file("long")).to_contain_text("4,003 more bytes")
    for path, count in [("Cargo.lock", 1), ("big", 700)]:
        expect(tab.file(path)).to_contain_text("starts folded")
        tab.button("Show", tab.file(path)).click()
        expect(tab.file(path).locator(".line")).to_have_count(count)


def test_every_file_of_a_large_change_can_be_reached_and_filtered(agent, tab, page):
    agent.push({f"src/{n // 50}/{n:03}.txt": f"file {n}\n" for n in range(400)})
    tab.open(CHANGES)
    page.get_by_role("link", name="399.txt").click()
    expect(page.get_by_text("file 399")).to_be_in_viewport()
    page.get_by_label("Filter files").fill("2/12")
    expect(page.locator(".file:visible")).to_have_count(10)


def test_all_of_it_one_commit_or_what_is_new(owner, agent, tab, page):
    agent.push({"one": "1\n"}, message="First")
    tab.open(CHANGES)
    owner.commit("Go on", {"theirs": "main's\n"})
    agent.rebase()
    agent.push({"two": "2\n"}, message="Second")
    names = page.locator(".fold")
    page.get_by_role("link", name="Show what is new").click()
    expect(names).to_have_text(["two"])
    page.reload()
    expect(names).to_have_text(["two"])
    page.get_by_role("link", name="All changes").click()
    expect(names).to_have_text(["one", "two"])
    tab.button("2 commits").click()
    page.get_by_role("link", name="First").click()
    expect(names).to_have_text(["one"])


def test_viewed_mark_lasts_until_the_file_changes(agent, tab, page):
    agent.push({"a": "1\n", "b": "1\n"})
    tab.open(CHANGES)
    for path in "ab":
        with page.expect_response(re.compile("/viewed")):
            tab.file(path).get_by_label("Viewed").check()
    agent.push({"b": "2\n"})
    tab.open(CHANGES)
    expect(page.locator(".progress")).to_have_text("1 of 2 files viewed")
    expect(page.locator(".line:visible code")).to_have_text(["2"])


def test_merged_task_still_shows_what_it_changed(owner, agent, tab, page):
    agent.push({"a": "1\n"})
    agent.push({"b": "1\n"})
    for flags in [(), ("--squash",)]:
        owner.git("reset", "-q", "--hard", "agent/work")
        owner.postern("diff", "fix")
        owner.postern("merge", "fix", *flags)
        tab.open(CHANGES)
        expect(page.locator(".fold")).to_have_text(["a", "b"])


@pytest.mark.firefox_too
def test_whole_review_by_keyboard(agent, tab, page):
    agent.push({"a": "1\n2\n3\n", "b": "1\n"}, "ready")
    tab.open("inbox")
    press = page.keyboard.press
    press("?")
    expect(tab.dialog()).to_contain_text("Next or previous file")
    for key in ["Escape", "j", "Enter"]:
        press(key)
    expect(tab.file("b").locator(".line")).to_have_count(1)
    for key in "njjJc":
        press(key)
    page.keyboard.type("Why these?")
    press("Control+Enter")
    expect(page.locator(".thread")).to_contain_text("lines 2–3")
    press("N")
    expect(page.locator(".thread")).to_be_focused()
    press("v")
    expect(tab.file("a").get_by_label("Viewed")).to_be_checked()
    expect(tab.button("b")).to_be_focused()
    press("r")
    press("Control+Enter")
    expect(page.locator("#toast")).to_contain_text("Sent")
    assert [(comment["line"], comment["endLine"]) for comment in agent.told()["comments"]] == [(2, 3)]
    press("t")
    expect(page).to_have_url(re.compile(r"/agent\?"))


@pytest.mark.firefox_too
def test_last_file_stays_on_the_screen_while_those_above_it_load(agent, tab, page):
    agent.push({f"{number:03}": cart() for number in range(200)})
    tab.open(CHANGES)
    page.get_by_role("link", name="199").click()
    expect(tab.file("198").locator(".line")).to_have_count(100)
    expect(tab.file("199").locator(".line").first).to_be_in_viewport()


def test_counts_of_the_files_add_up_to_the_heading_even_where_no_lines_are_loaded(agent, tab, page):
    agent.push({"cart.txt": cart({5: "five"}), "a": "1\n2\n", "Cargo.lock": "x\n" * 4})
    tab.open(CHANGES)
    with page.expect_response(re.compile("/viewed")):
        tab.file("a").get_by_label("Viewed").check()
    page.reload()
    expect(page.locator(".tally")).to_have_text(["+4−0", "+2−0", "+1−1"])
    expect(page.locator("#total")).to_have_text("+7−1")
    expect(page.locator("#task-heading")).to_contain_text("+7 −1")
    agent.push({"a": "1\n"})
    tab.open(f"{CHANGES}&new=true")
    expect(page.locator("#total")).to_have_text("+0−1")
