"""`review --all`: one inbox for every saved repository."""

import shutil

import pytest
from playwright.sync_api import Page, expect

from postern_dev.harness import Repo, World
from postern_dev.page.browser import review

from .actors import TITLE


def save(world: World, name: str) -> Repo:
    owner = world.repository({"post.md": "Hello\n"}, world.top / name)
    owner.share("--save")
    return owner


def open_all(owner: Repo, page: Page) -> None:
    owner.share("--save", "--read", "main")
    page.goto(review(owner, "--all").url)


def test_task_is_found_read_and_merged_from_the_one_inbox(world, owner, agent, tab, page):
    save(world, "blog").add_task("fix", "Mend the feed")
    shutil.rmtree(save(world, "gone").path)
    open_all(owner, page)
    expect(page.get_by_role("region", name="In progress").get_by_role("listitem")).to_have_count(2)
    expect(page.locator(".failure")).to_contain_text("gone can't be shown")
    commit = agent.push({"a": "a\n"}, "ready")
    expect(page).to_have_title("(1) Inbox · All repositories")
    page.get_by_role("region", name="Ready for review").get_by_role("link", name=TITLE).click()
    expect(tab.file("a")).to_be_visible()
    tab.button("Merge").click()
    tab.button("Merge", tab.dialog()).click()
    expect(tab.dialog()).to_be_hidden()
    assert owner.id("main") == commit
    page.get_by_role("link", name="All repositories").click()
    expect(page.get_by_role("link", name="Mend the feed")).to_be_visible()
    expect(page.get_by_role("link", name=TITLE)).to_have_count(0)


@pytest.mark.firefox_too
def test_tabs_of_more_repositories_than_a_browser_has_connections_all_get_news(world, owner, tab, page):
    blogs = [save(world, f"blog-{n}") for n in range(7)]
    open_all(owner, page)
    top = page.url.removesuffix("inbox")
    for blog in blogs:
        last = tab.context.new_page()
        last.goto(f"{top}in/{blog.path.name}/inbox")
    blogs[-1].add_task("fix", "Mend the feed")
    expect(last.get_by_role("link", name="Mend the feed")).to_be_visible()


def test_invitation_names_the_saved_port_and_the_repository(world, tab, page, errors):
    blog = save(world, "blog")
    world.close_servers()
    saved = world.top / ".config/postern/repositories.toml"
    saved.write_text(f'{saved.read_text()}\n[share]\nlisten = "127.0.0.1:7979"\n')
    page.goto(review(blog, "--all").url)
    tab.link("blog").click()
    tab.button("New task").click()
    page.keyboard.type("Feed")
    tab.button("Make the task").click()
    expect(tab.dialog()).to_contain_text("@127.0.0.1:7979/blog.git")
    expect(tab.dialog()).to_contain_text(f"postern --repo {blog.path} connect feed")
    expect(tab.dialog()).to_contain_text("postern share --all")
    errors[:] = [error for error in errors if "net::ERR_" not in error]
