"""Whatever still needs the owner stays in the inbox, and can call them."""

import re

from playwright.sync_api import expect

from page.shop import hand_out
from page.tests.case import CHANGES, CONVERSATION, TITLE, Case

RECORD_NOTIFICATIONS = """
window.notices = [];
window.Notification = class extends Notification {
    constructor(...args) { super(...args); notices.push(`${this.title}: ${this.body}`) }
};
"""


class Needs(Case):
    def test_question_stays_until_it_is_answered_or_resolved(self) -> None:
        for settle in ["Comment", "Resolve"]:
            self.write(f"Will you {settle}?")
            self.open(CONVERSATION)
            self.open("inbox")
            expect(self.group("questions")).to_contain_text("unanswered")
            self.link(TITLE).click()
            self.page.get_by_label("Write to the agent").fill("Yes")
            self.button(settle).last.click()
            expect(self.page).to_have_title(re.compile(f"^{TITLE}"))

    def test_pending_comments_wait_in_the_inbox(self) -> None:
        self.push({"a": "1\n"})
        self.open(CHANGES)
        self.comment("added line 1", "Later", "Add to review")
        self.open("inbox")
        expect(self.group("unsent")).to_contain_text("1 pending")

    def test_task_whose_token_is_revoked_is_stuck_until_an_agent_is_invited(self) -> None:
        self.owner.postern("token", "revoke", "fix")
        expect(self.group("stuck")).to_contain_text("token revoked")
        self.link(TITLE).click()
        self.button("Invite an agent").click()
        clone_command = self.dialog().locator(".copyable", has_text="git clone").locator("pre").inner_text()
        self.agent = self.world.clone(clone_command.split()[2])
        self.push({"a": "1\n"})
        self.open("inbox")
        expect(self.group("in_progress")).to_contain_text(TITLE)

    def test_held_row_says_that_changes_were_asked_for_and_goes_once_the_mend_is_accepted(self) -> None:
        self.push_held({".envrc": "one\n"})
        self.owner.postern("comment", "fix", "Make it two")
        expect(self.group("held")).to_contain_text("changes asked for")
        self.agent.write({".envrc": "two\n"})
        self.agent.git("commit", "-qa", "--amend", "--no-edit")
        self.agent.attempt("push")
        expect(self.group("held")).not_to_contain_text("changes asked for")
        self.link(TITLE).click()
        self.button("Accept").click()
        expect(self.page.locator(".timeline")).to_contain_text("accepted submission 2")
        self.open("inbox")
        expect(self.page.locator("#inbox")).to_contain_text("Nothing needs you")

    def test_broken_task_spoils_only_its_own_row(self) -> None:
        self.push({"a": "1\n"}, "ready")
        hand_out(self.owner, "lost", "Lose a commit")
        self.owner.write({".git/refs/heads/agent/lost": "1" * 40 + "\n"})
        self.page.reload()
        expect(self.group("stuck")).to_contain_text("agent/lost can't be read")
        self.link(TITLE).click()
        expect(self.file("a").locator(".line")).to_have_count(1)

    def test_notification_comes_only_once_turned_on_and_only_for_what_is_new(self) -> None:
        self.context.grant_permissions(["notifications"])
        self.context.add_init_script(RECORD_NOTIFICATIONS)
        other = hand_out(self.owner, "other", "Another <b>task</b>")
        self.page.reload()
        self.write("Which way?")
        expect(self.page).to_have_title(re.compile(r"^\(1\)"))
        self.button("Desktop notifications").click()
        expect(self.button("Desktop notifications")).to_have_attribute("aria-pressed", "true")
        other.commit("Work", {"b": "1\n"})
        other.git("push", "-o", "ready")
        self.page.wait_for_function("() => notices.length > 0")
        self.assertEqual(self.page.evaluate("notices"), ["Ready for review · shop: Another <b>task</b>"])
