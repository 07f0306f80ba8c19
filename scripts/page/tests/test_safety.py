"""Agents' words stay text, and nothing on another port can act as the owner (invariant 12)."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urljoin, urlsplit

from playwright.sync_api import expect

from page.tests.case import CHANGES, CONVERSATION, HOSTILE, Case


class Neighbour(ThreadingHTTPServer):
    """Another server on this machine, which keeps all that it is sent."""

    def __init__(self) -> None:
        heard: list[str] = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                heard.append(f"{self.path}\n{self.headers}")
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.send_header("Set-Cookie", "postern_review=planted; Path=/")
                self.end_headers()

            def log_message(self, format: str, *args: object) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.heard, self.url = heard, f"http://127.0.0.1:{self.server_port}/"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Safety(Case):
    def setUp(self) -> None:
        super().setUp()
        self.neighbour = self.enterContext(Neighbour())
        self.addCleanup(self.neighbour.shutdown)

    def test_hostile_text_in_every_field_stays_text(self) -> None:
        self.configure('[[check]]\nname = "tests"\nrun = "cat cart.txt; false"\n')
        url, name = self.neighbour.url, HOSTILE.replace("/", "")
        words = (
            f"{HOSTILE}\n\n![a]({url}image) [b](javascript:alert(1)) [c](merge) <script>alert(1)</script>\n\n|a|\n|:-:|"
        )
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"><image href="{url}svg"/></svg>'
        self.agent.git("config", "user.name", HOSTILE)
        files = {f"{name}/{name}": HOSTILE, "cart.txt": HOSTILE, "a.svg": svg, "b.png": svg}
        commit = self.push(files, message=f"{HOSTILE}\n\n{HOSTILE}")
        self.write(words)
        self.owner.postern("comment", "fix", "--at", f"{name}/{name}:1", words)
        self.owner.try_postern("check", "fix")
        self.push_held({f"{name}/.envrc": HOSTILE})
        self.owner.add_task("other", HOSTILE)
        branch = "agent/\"'><b/class=injected>&a=%2f#\u202e"
        self.owner.git("switch", "-qc", branch)
        self.owner.commit(HOSTILE, {name: HOSTILE})
        self.owner.git("switch", "-q", "main")

        screens = [
            "inbox",
            CONVERSATION,
            CHANGES,
            f"{CHANGES}&commit={commit}",
            "changes?number=2",
            "activity",
            "tasks",
        ]
        for address in [*screens, f"task?branch={quote(branch)}", f"changes?branch={quote(branch)}"]:
            with self.subTest(address):
                self.open(address)
                expect(self.page.locator(".body:empty")).to_have_count(0)
                expect(self.page.locator("main")).to_contain_text("<b class=injected>{{7*7}}U+202Egnp.exe")
                expect(
                    self.page.locator(".injected, main img, main script, .markdown a:not([href^='http://'])")
                ).to_have_count(0)
                self.assertNotIn("\u202e", self.page.locator("body").inner_text() + self.page.title())
        self.comment("added line 1", "Still works")
        self.assertEqual(self.owner.task(branch)["comments"][0]["path"], name)
        self.assertEqual(self.neighbour.heard, [])

    def test_server_on_another_port_learns_neither_the_key_nor_the_path(self) -> None:
        self.write(f"[Look]({self.neighbour.url}linked)")
        self.open(CONVERSATION)
        with self.context.expect_page() as opened:
            self.page.get_by_role("link", name="Look").click()
        opened.value.wait_for_load_state()
        self.assertIsNone(opened.value.evaluate("opener"))
        self.page.evaluate("url => location.assign(url)", self.neighbour.url)
        self.page.wait_for_url(self.neighbour.url)
        seen = "".join(self.neighbour.heard) + self.page.evaluate("document.cookie + document.referrer")
        self.assertIn("/linked", seen)
        self.assertNotIn(self.server.url.split("key=")[1], seen)
        self.assertNotIn(urlsplit(self.inbox).path.split("/")[1], seen)
        self.open(CONVERSATION)
        expect(self.page.get_by_role("link", name="Look")).to_be_visible()

    def test_page_on_another_port_can_do_nothing_even_if_it_knows_the_path(self) -> None:
        self.page.goto(self.neighbour.url)
        close = urljoin(self.inbox, "close?branch=agent/fix")
        self.page.evaluate(
            "url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'}).catch(() => 0)", close
        )
        read = "url => fetch(url, {credentials: 'include'}).then(it => it.text(), () => 'refused')"
        self.assertEqual(self.page.evaluate(read, self.inbox), "refused")
        self.page.set_content(
            f'<iframe src="{self.inbox}"></iframe><form method=post action="{close}"><button>Go</form>'
        )
        self.assertNotIn("Round prices", self.page.frames[1].content())
        self.button("Go").click()
        expect(self.page.locator("body")).to_contain_text("Only the review page itself")
        self.assertEqual(self.told()["state"], "open")
        self.errors.clear()
