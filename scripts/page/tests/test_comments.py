"""Comments, reviews and drafts."""

from playwright.sync_api import expect

from page.tests.case import CHANGES, CONVERSATION, Case, cart


class Comments(Case):
    def setUp(self) -> None:
        super().setUp()
        self.push({"cart.txt": cart({5: "five", 6: "six"})}, "ready")
        self.open(CHANGES)

    def test_review_reaches_the_agent_only_as_one_batch(self) -> None:
        self.comment("added line 5", "Frist", "Add to review")
        self.page.get_by_text("Edit", exact=True).click()
        self.page.get_by_label("Edit the comment").fill("First")
        self.button("Save").click()
        self.comment("added line 6", "Needless", "Add to review")
        self.button("Delete", self.page.locator(".thread", has_text="Needless")).click()
        self.comment("line 8", "Second", "Add to review")
        self.assertEqual((self.told()["comments"], self.told()["state"]), ([], "ready"))

        self.page.reload()
        self.button("Send review").click()
        self.page.keyboard.type("Nearly")
        self.button("Send 2 comments").click()
        expect(self.page.locator(".state")).to_have_text("Open")
        sent = [(it["text"], it.get("line")) for it in self.told()["comments"]]
        self.assertEqual(sent, [("First", 5), ("Second", 8), ("Nearly", None)])

    def test_draft_is_the_same_in_two_tabs(self) -> None:
        other = self.context.new_page()
        for page in (self.page, other):
            self.open(CONVERSATION, page)
        self.page.get_by_label("Write to the agent").fill("A long thought")
        expect(other.get_by_label("Write to the agent")).to_have_value("A long thought")
        self.button("Comment").click()
        expect(other.get_by_label("Write to the agent")).to_have_value("")

    def test_range_is_chosen_by_dragging_or_with_shift(self) -> None:
        self.button("Comment on line 3").drag_to(self.button("Comment on added line 6"))
        expect(self.page.locator(".composer")).to_contain_text("On lines 3–6")
        self.page.keyboard.type("All this")
        self.button("Comment on line 8").click(modifiers=["Shift"])
        self.button("Send now").click()
        expect(self.page.locator('.line[data-new="8"] .thread')).to_contain_text("All this")
        self.assertEqual(self.told()["comments"][0]["quote"], "line 3\nline 4\nfive\nsix\nline 7\nline 8")

    def test_comment_on_a_removed_line_quotes_it(self) -> None:
        self.comment("removed line 6", "Why drop this?")
        expect(self.page.locator('.removed[data-old="6"] .thread')).to_be_visible()
        self.push({"cart.txt": "new\n" + cart({5: "five", 6: "six"})})
        [it] = self.told()["comments"]
        self.assertEqual((it["quote"], it["line"], it["removed"], it["outdated"]), ("line 6", 6, True, False))
        self.open(f"{CHANGES}&new=true")
        expect(self.page.locator(".thread")).not_to_contain_text("outdated")

    def test_comment_is_on_the_line_that_was_shown_though_the_agent_has_pushed_since(self) -> None:
        self.push({"cart.txt": "new\nlines\n" + cart({5: "five", 6: "six"})})
        expect(self.page.get_by_role("link", name="Show what is new")).to_be_visible()
        self.comment("added line 5", "This one")
        expect(self.page.locator('.line[data-new="5"] .thread')).to_be_visible()
        self.assertEqual([(it["quote"], it["line"]) for it in self.told()["comments"]], [("five", 7)])
        self.push({"cart.txt": cart({5: "cinq"})})
        self.open(CHANGES)
        expect(self.page.locator('.added[data-new="5"] .thread')).to_contain_text("outdated")
        expect(self.page.locator(".thread .quote")).to_be_visible()

    def test_reply_arrives_by_itself_and_reopens_a_resolved_thread(self) -> None:
        self.comment("added line 5", "Why?")
        thread, first = self.page.locator(".thread"), self.told()["comments"][0]["id"]
        self.write("Because", replyTo=first)
        expect(thread).to_contain_text("Because")
        thread.get_by_text("Reply…").click()
        self.page.keyboard.type("Fine")
        self.button("Send now").click()
        expect(thread.locator(".markdown")).to_have_text(["Why?", "Because", "Fine"])
        self.button("Resolve").click()
        expect(thread.get_by_text("Because")).to_be_hidden()
        self.assertEqual([it["resolved"] for it in self.told()["comments"]], [True] * 3)
        self.write("One more thing", replyTo=first)
        expect(thread.get_by_text("One more thing")).to_be_visible()

    def test_draft_on_a_line_survives_an_update_a_reload_and_a_push(self) -> None:
        self.button("Comment on added line 5").click()
        self.page.keyboard.type("Half a")
        self.write("News")
        expect(self.page.get_by_label("1 unread")).to_be_visible()
        self.page.keyboard.type(" thought")
        self.page.reload()
        expect(self.page.locator('.line[data-new="5"] textarea')).to_have_value("Half a thought")
        self.push({"cart.txt": "new\n" + cart({5: "five"})})
        self.open(CHANGES)
        self.button("Send now").click()
        expect(self.page.locator('.line[data-new="6"] .thread')).to_contain_text("Half a thought")
        self.page.reload()
        expect(self.page.locator(".composer")).to_have_count(0)

    def test_drafts_in_the_conversation_survive_an_update_and_a_reload(self) -> None:
        self.write("Which way?")
        self.open(CONVERSATION)
        self.page.get_by_label("Write to the agent").fill("In general")
        self.page.get_by_text("Reply…").click()
        self.page.keyboard.type("This")
        self.push({"more": "x\n"}, "comment=Pushed")
        expect(self.page.locator(".timeline")).to_contain_text("Pushed")
        self.page.keyboard.type(" way")
        self.page.reload()
        expect(self.page.get_by_role("textbox", name="Reply")).to_have_value("This way")
        expect(self.page.get_by_label("Write to the agent")).to_have_value("In general")

    def test_conversation_is_in_order_with_markdown_and_is_read_once_shown(self) -> None:
        self.write("A *question*")
        self.assertEqual(self.owner.task("fix")["unread"], 1)
        self.open(CONVERSATION)
        expect(self.page.locator("#description strong")).to_have_text("cents")
        expect(self.page.locator(".timeline > li")).to_contain_text(["landed submission 1", "ready for review", "new"])
        expect(self.page.locator(".timeline em")).to_have_text("question")
        self.assertEqual(self.owner.task("fix")["unread"], 0)
