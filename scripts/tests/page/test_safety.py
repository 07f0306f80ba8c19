"""Agents' words stay text, and nothing on another port can act as the owner (invariant 12)."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urljoin, urlsplit

import pytest
from playwright.sync_api import expect

from .actors import CHANGES, CONVERSATION, HOSTILE

pytestmark = pytest.mark.firefox_too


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
        self.heard = heard
        self.url = f"http://127.0.0.1:{self.server_port}/"
        threading.Thread(target=self.serve_forever, daemon=True).start()


@pytest.fixture
def neighbour():
    with Neighbour() as neighbour:
        yield neighbour
        neighbour.shutdown()


def test_hostile_text_in_every_field_stays_text(owner, agent, tab, page, neighbour, subtests):
    owner.configure('[[check]]\nname = "tests"\nrun = "cat cart.txt; false"\n')
    url = neighbour.url
    name = HOSTILE.replace("/", "")
    words = f"{HOSTILE}\n\n![a]({url}image) [b](javascript:alert(1)) [c](merge) <script>alert(1)</script>\n\n|a|\n|:-:|"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"><image href="{url}svg"/></svg>'
    agent.git("config", "user.name", HOSTILE)
    files = {f"{name}/{name}": HOSTILE, "cart.txt": HOSTILE, "a.svg": svg, "b.png": svg}
    commit = agent.push(files, message=f"{HOSTILE}\n\n{HOSTILE}")
    agent.say(words)
    owner.postern("comment", "fix", "--at", f"{name}/{name}:1", words)
    owner.try_postern("check", "fix")
    agent.push_held({f"{name}/.envrc": HOSTILE})
    owner.add_task("other", HOSTILE)
    branch = "agent/\"'><b/class=injected>&a=%2f#\u202e"
    owner.git("switch", "-qc", branch)
    owner.commit(HOSTILE, {name: HOSTILE})
    owner.git("switch", "-q", "main")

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
        with subtests.test(address):
            tab.open(address)
            expect(page.locator(".body:empty")).to_have_count(0)
            expect(page.locator("main")).to_contain_text("<b class=injected>{{7*7}}U+202Egnp.exe")
            expect(page.locator(".injected, main img, main script, .markdown a:not([href^='http://'])")).to_have_count(
                0
            )
            assert "\u202e" not in page.locator("body").inner_text() + page.title()
    tab.comment("added line 1", "Still works")
    assert owner.task(branch)["comments"][0]["path"] == name
    assert neighbour.heard == []


def test_server_on_another_port_learns_neither_the_key_nor_the_path(agent, tab, page, neighbour):
    agent.say(f"[Look]({neighbour.url}linked)")
    tab.open(CONVERSATION)
    with tab.context.expect_page() as opened:
        page.get_by_role("link", name="Look").click()
    opened.value.wait_for_load_state()
    assert opened.value.evaluate("opener") is None
    page.evaluate("url => location.assign(url)", neighbour.url)
    page.wait_for_url(neighbour.url)
    seen = "".join(neighbour.heard) + page.evaluate("document.cookie + document.referrer")
    assert "/linked" in seen
    assert tab.server.url.split("key=")[1] not in seen
    assert urlsplit(tab.inbox).path.split("/")[1] not in seen
    tab.open(CONVERSATION)
    expect(page.get_by_role("link", name="Look")).to_be_visible()


def test_page_on_another_port_can_do_nothing_even_if_it_knows_the_path(agent, tab, page, neighbour, errors):
    page.goto(neighbour.url)
    close = urljoin(tab.inbox, "close?branch=agent/fix")
    page.evaluate("url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'}).catch(() => 0)", close)
    read = "url => fetch(url, {credentials: 'include'}).then(it => it.text(), () => 'refused')"
    assert page.evaluate(read, tab.inbox) == "refused"
    page.set_content(f'<iframe src="{tab.inbox}"></iframe><form method=post action="{close}"><button>Go</form>')
    assert "Round prices" not in page.frames[1].content()
    tab.button("Go").click()
    expect(page.locator("body")).to_contain_text("Only the review page itself")
    assert agent.told()["state"] == "open"
    errors.clear()
