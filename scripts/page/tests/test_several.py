"""`review --all`: one inbox for every saved repository."""

import shutil

from playwright.sync_api import expect

from harness import Repo
from page.browser import review
from page.tests.case import TITLE, Case


class Several(Case):
    def save(self, name: str) -> Repo:
        owner = self.world.repository({"post.md": "Hello\n"}, self.world.top / name)
        owner.share("--save")
        return owner

    def open_all(self) -> None:
        self.owner.share("--save", "--read", "main")
        self.page.goto(review(self.owner, "--all").url)

    def test_task_is_found_read_and_merged_from_the_one_inbox(self) -> None:
        self.save("blog").add_task("fix", "Mend the feed")
        shutil.rmtree(self.save("gone").path)
        self.open_all()
        expect(self.page.get_by_role("region", name="In progress").get_by_role("listitem")).to_have_count(2)
        expect(self.page.locator(".failure")).to_contain_text("gone can't be shown")
        commit = self.push({"a": "a\n"}, "ready")
        expect(self.page).to_have_title("(1) Inbox · All repositories")
        self.page.get_by_role("region", name="Ready for review").get_by_role("link", name=TITLE).click()
        expect(self.file("a")).to_be_visible()
        self.button("Merge").click()
        self.button("Merge", self.dialog()).click()
        expect(self.dialog()).to_be_hidden()
        self.assertEqual(self.owner.id("main"), commit)
        self.page.get_by_role("link", name="All repositories").click()
        expect(self.page.get_by_role("link", name="Mend the feed")).to_be_visible()
        expect(self.page.get_by_role("link", name=TITLE)).to_have_count(0)

    def test_tabs_of_more_repositories_than_a_browser_has_connections_all_get_news(self) -> None:
        owners = [self.save(f"blog-{n}") for n in range(7)]
        self.open_all()
        top = self.page.url.removesuffix("inbox")
        for owner in owners:
            tab = self.context.new_page()
            tab.goto(f"{top}in/{owner.path.name}/inbox")
        owners[-1].add_task("fix", "Mend the feed")
        expect(tab.get_by_role("link", name="Mend the feed")).to_be_visible()

    def test_invitation_names_the_saved_port_and_the_repository(self) -> None:
        blog = self.save("blog")
        self.world.close_servers()
        saved = self.world.top / ".config/postern/repositories.toml"
        saved.write_text(f'{saved.read_text()}\n[share]\nlisten = "127.0.0.1:7979"\n')
        self.page.goto(review(blog, "--all").url)
        self.link("blog").click()
        self.button("New task").click()
        self.page.keyboard.type("Feed")
        self.button("Make the task").click()
        expect(self.dialog()).to_contain_text("@127.0.0.1:7979/blog.git")
        expect(self.dialog()).to_contain_text(f"postern --repo {blog.path} connect feed")
        expect(self.dialog()).to_contain_text("postern share --all")
        self.errors[:] = [error for error in self.errors if "net::ERR_" not in error]
