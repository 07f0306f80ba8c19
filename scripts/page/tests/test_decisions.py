"""Checks, merging, closing, and held work."""

import re

from playwright.sync_api import Route, expect

from page.tests.case import CHANGES, CONVERSATION, TITLE, Case, cart

SECRET = "ghp_" + "q7Zk2LmX9vTb4RcW8nHy3JdF6sGp1AeU5oKi"


class Merging(Case):
    def merge(self, method: str = "Merge") -> None:
        self.button("Merge").click()
        self.dialog().get_by_role("radio", name=re.compile(f"^{method}")).check()
        self.button(method, self.dialog()).click()

    def test_merge_squash_and_rebase_keep_the_owners_uncommitted_work(self) -> None:
        self.push({"a": "1\n"}, message="First")
        self.push({"b": "1\n"}, message="Second")
        start = self.owner.commit("Go on", {"c": "1\n"})
        for method, subjects in [
            ("Merge", [f"Merge agent/fix: {TITLE}"]),
            ("Squash", [TITLE]),
            ("Rebase", ["Second", "First"]),
        ]:
            self.owner.git("reset", "-q", "--hard", start)
            self.owner.write({"cart.txt": "mine\n"})
            self.open(CHANGES)
            self.merge(method)
            expect(self.page.locator(".state")).to_have_text("Merged")
            self.assertEqual(
                self.owner.git("log", "--first-parent", "--format=%s", f"{start}..").splitlines(), subjects
            )
            self.assertEqual(self.owner.git("status", "--short"), " M cart.txt")

    def test_squash_takes_the_edited_message_and_the_task_is_cleared_away(self) -> None:
        self.push({"a": "1\n"})
        self.open(CONVERSATION)
        self.button("Merge").click()
        self.dialog().get_by_role("radio", name="Squash").check()
        self.page.get_by_label("Message of the squash").fill("Mine\n\nWith a body")
        self.push({"b": "1\n"})
        self.dialog().get_by_role("link", name="Show what is new").click()
        self.merge("Squash")
        expect(self.page.locator(".state")).to_have_text("Merged")
        self.open(CONVERSATION)
        self.button("Clear it away").click()
        self.button("Delete the branch").click()
        expect(self.page).to_have_url(self.inbox)
        self.assertEqual(self.owner.git("log", "-1", "--format=%B"), "Mine\n\nWith a body")
        self.assertEqual(self.owner.git("branch", "--list", "agent/fix"), "")

    def test_push_that_crosses_the_click_is_not_merged_and_is_shown(self) -> None:
        self.push({"a": "1\n"})
        self.open(CHANGES)

        def push_first(route: Route) -> None:
            self.push({"late": "1\n"})
            route.continue_()

        self.page.route(re.compile(r"/merge\?"), push_first, times=1)
        self.merge()
        expect(self.page.get_by_text("Nothing was merged")).to_be_visible()
        expect(self.page.locator(".fold")).to_have_text(["late"])
        self.assertEqual(self.owner.id("main"), self.owner.id("agent/work"))
        self.merge()
        expect(self.page.locator(".state")).to_have_text("Merged")
        expect(self.page.get_by_text("Nothing was merged")).to_have_count(0)

    def test_update_never_gives_the_button_a_commit_that_was_not_shown(self) -> None:
        self.push({"a": "1\n"})
        self.open(CONVERSATION)
        self.button("Merge").click()
        self.push({"late": "1\n"})
        expect(self.dialog()).to_contain_text("has changed since")
        expect(self.button("Merge")).to_have_count(0)

    def test_look_on_the_page_counts_for_the_command_and_one_commit_is_not_enough(self) -> None:
        self.push({"a": "1\n"})
        self.open(CHANGES)
        self.agent.commit("Unread", {"b": "1\n"})
        last = self.push({"c": "1\n"})
        self.open(f"{CHANGES}&commit={last}")
        self.assertIn(b"since you last looked", self.owner.try_postern("merge", "fix").stderr)
        self.open(f"{CHANGES}&new=true")
        self.owner.postern("merge", "fix")

    def test_tab_in_the_background_is_no_look(self) -> None:
        self.push({"a": "1\n"})
        self.open(CHANGES)
        self.push({"b": "1\n"})
        self.page.add_init_script("Object.defineProperty(document, 'hidden', {get: () => true})")
        with self.page.expect_response(re.compile("/news$")):
            self.page.reload()
        self.assertIn(b"since you last looked", self.owner.try_postern("merge", "fix").stderr)

    def test_conflict_is_named_and_offers_no_merge(self) -> None:
        self.push({"cart.txt": cart({5: "five"})})
        self.owner.commit("Go on", {"cart.txt": cart({5: "cinq"})})
        self.open(CHANGES)
        self.button("Merge").click()
        expect(self.dialog()).to_contain_text("conflicts with main in cart.txt")
        expect(self.button("Merge", self.dialog())).to_have_count(0)

    def test_failed_check_says_what_its_sandbox_lacked(self) -> None:
        self.configure('[[check]]\nname = "tests"\nrun = "node_modules/test"\n')
        self.owner.write({"node_modules/test": ""})
        self.push({"a": "1\n"})
        self.open(CHANGES)
        self.button("Run checks").click()
        expect(self.page.locator("#checks")).to_contain_text('copy = ["node_modules"]')
        expect(self.page.locator("#checks")).to_contain_text("They run in a sandbox.")

    def test_check_shows_its_output_as_it_comes_and_a_failure_must_be_overridden(self) -> None:
        gate = self.world.top / "go"
        run = f"echo begun; until [ -e {gate} ]; do sleep 0.1; done; echo ended; false"
        self.configure(f'[[check]]\nname = "tests"\nrun = "{run}"\nsandbox = false\n')
        self.push({"a": "1\n"})
        self.open(CHANGES)
        output = self.page.get_by_role("log")
        self.button("Run checks").click()
        expect(output).to_have_text("begun")
        self.button("Stop").click()
        expect(self.page.locator("#setback")).to_contain_text("the command was interrupted")
        self.button("Run checks").click()
        expect(output).to_have_text("begun")
        gate.touch()
        expect(self.page.locator("#checks summary")).to_contain_text("tests failed")
        expect(output).to_have_text("begun ended")
        self.merge()
        self.assertEqual(self.told()["state"], "open")
        self.page.get_by_label("Merge although").check()
        self.button("Merge", self.dialog()).click()
        expect(self.page.locator(".state")).to_have_text("Merged")

    def test_closed_task_refuses_pushes_until_it_is_reopened(self) -> None:
        self.open(CONVERSATION)
        self.button("Drop the task").click()
        self.page.keyboard.type("Not needed")
        self.button("Only close it").click()
        expect(self.page.locator(".state")).to_have_text("Closed")
        self.assertEqual(self.told()["events"][-1]["text"], "Not needed")
        self.agent.commit("Work", {"a": "1\n"})
        self.assertNotEqual(self.agent.attempt("push").returncode, 0)
        self.button("Reopen").click()
        expect(self.page.locator(".state")).to_have_text("Open")
        self.agent.git("push")


class Held(Case):
    def test_finding_is_beside_its_file_and_accepting_lands_what_was_shown(self) -> None:
        self.configure(f"on_submission = 'cat >> {self.world.top}/notices'")
        tip = self.push_held({"a": "1\n", "z/.envrc": "export X=1\n"})
        self.page.locator("#group-held").get_by_role("link", name=TITLE).click()
        expect(self.page.locator(".fold")).to_have_text(["z/.envrc", "a"])
        expect(self.file("z/.envrc").locator(".finding")).to_contain_text("environment")
        self.button(f"Accept {tip[:7]}").click()
        expect(self.page.locator(".timeline")).to_contain_text("accepted submission 1")
        self.assertEqual(self.owner.id("agent/fix"), tip)
        self.assertIn('"state":"landed"', (self.world.top / "notices").read_text())

    def test_asking_for_changes_leaves_it_held_and_later_work_is_not_accepted_in_its_place(self) -> None:
        self.push_held({".envrc": "one\n"})
        self.open("changes?number=1")
        self.comment("added line 1", "Not this", "Add to review")
        self.button("Ask for changes").click()
        self.button("Send 1 comment").click()
        expect(self.page.locator("#toast")).to_contain_text("Sent")
        self.assertEqual((self.told()["comments"][0]["quote"], self.states()), ("one", ["held"]))
        self.button("Reject").click()
        self.page.keyboard.type("Leave it")
        self.push_held({".envrc": "two\n"})
        expect(self.page.locator("#decision")).to_contain_text("was superseded")
        self.page.keyboard.type(" alone")
        self.page.keyboard.press("Escape")
        expect(self.button("Accept")).to_have_count(0)
        self.page.get_by_role("link", name="Show submission 2").click()
        self.button("Reject").click()
        self.button("Reject it").click()
        expect(self.page.locator("#decision")).to_contain_text("Submission 2 was rejected")
        self.assertEqual(self.told()["events"][-1]["text"], "Leave it alone")

    def test_nothing_that_it_is_held_for_stays_out_of_sight(self) -> None:
        self.agent.commit("Add a key", {"key": SECRET})
        self.agent.git("rm", "-q", "key")
        self.agent.git("mv", "cart.txt", ".envrc")
        workflows: dict[str, str | bytes] = {f".github/workflows/{n}.yml": f"on: {n}\n" for n in range(7)}
        self.push_held(
            {**workflows, ".gitattributes": "* -diff\n", ".github/workflows/x.png": b"\0\xff" * 99 + b"\nrun"}
        )
        self.open("changes?number=1")
        expect(self.file(".envrc").locator(".line.added")).to_have_count(100)
        expect(self.file(".github/workflows/6.yml").locator(".finding")).to_have_count(1)
        expect(self.file(".github/workflows/x.png").locator(".line").last).to_contain_text("run")
        self.page.locator(".notice", has_text="end as they began").get_by_role("link").click()
        expect(self.file("key")).to_contain_text(SECRET)
        expect(self.button("Accept")).to_have_count(0)

    def test_it_is_compared_with_the_branch_as_it_is_now(self) -> None:
        first = self.agent.commit("Ask for a password", {"auth": "check\n"})
        self.agent.git("rm", "-q", "auth")
        self.push_held({".envrc": "one\n"})
        self.open("changes?number=1")
        expect(self.page.locator(".fold")).to_have_text([".envrc"])
        self.agent.git("push", "origin", f"{first}:agent/fix")
        expect(self.button("Accept")).to_have_count(0)
        self.page.get_by_role("link", name="Compare again").click()
        expect(self.file("auth")).to_contain_text("deleted")
        expect(self.button("Accept")).to_be_visible()

    def test_rewrite_names_the_commits_that_it_drops(self) -> None:
        self.owner.git("switch", "-q", "agent/fix")
        self.owner.commit("The owner's own", {"mine": "mine\n"})
        self.owner.git("switch", "-q", "main")
        self.agent.commit("Work", {"a": "1\n"})
        self.agent.attempt("push", "--force")
        self.open("changes?number=1")
        expect(self.page.locator(".notice")).to_contain_text(
            re.compile("takes 1 commit off.*The owner's own", re.DOTALL)
        )
        expect(self.file("mine")).to_contain_text("deleted")
