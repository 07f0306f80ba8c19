"""The review page's first screen in Chromium, for a large change against a small one. It needs Playwright."""

import sys
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from playwright.sync_api import Browser, Page

from bench.measure import HEADING, Race
from harness import World, peak_megabytes, scratch
from page.browser import chromium, review
from page.shop import PRICES, ROUNDED

FEW, MANY, RUNS = 20, 2000, 15
# True once every file that is on the screen shows its lines, or says why it doesn't.
IS_DRAWN = """() => {
    const isOnScreen = (file) => file.getBoundingClientRect().top < innerHeight;
    const files = [...document.querySelectorAll(".file:nth-child(-n+20)")].filter(isOnScreen);
    return files.length > 0 && files.every((file) => file.querySelector(".body > *"));
}"""


class Change:
    """A task that turns `before` into `after`, with a server and a browser window of its own."""

    def __init__(self, world: World, browser: Browser, before: dict[str, str], after: dict[str, str]) -> None:
        owner = world.repository(before)
        owner.git("switch", "-qc", "agent/fix")
        owner.commit("Work", after)
        owner.git("switch", "-q", "main")
        self.server = review(owner)
        self.page: Page = browser.new_page(viewport={"width": 1440, "height": 900})
        self.page.goto(self.server.url)
        self.address = urljoin(self.page.url, "changes?branch=agent/fix")

    def open(self) -> None:
        self.page.goto(self.address, wait_until="commit")
        self.page.wait_for_function(IS_DRAWN, polling="raf")
        self.page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")

    def finish(self) -> None:
        """Lets the rest load, so that it counts towards the memory and doesn't slow the other side."""
        self.page.wait_for_selector("#more:empty", state="attached")
        self.page.locator("#tree a").last.click()
        self.page.wait_for_selector(".file:last-child .body > *")
        self.page.goto("about:blank")


def source(count: int, text: str) -> dict[str, str]:
    return {f"src/part{n // 50:02}/file{n:04}.rs": f"// File {n}\n{text}" for n in range(count)}


def compare(name: str, small: Change, large: Change) -> None:
    race = Race()
    for _ in range(RUNS + 1):
        race.run(small.open, large.open, untimed=(small.finish, large.finish))
    race.report(name, f"{peak_megabytes(large.server.process):.0f} MB")


def main() -> None:
    print(f"The review page's first screen, against that of {FEW} files\n\n{HEADING}")
    with scratch() as world, chromium() as browser:
        change = partial(Change, world, browser)
        small = change(source(FEW, PRICES), source(FEW, ROUNDED))
        compare(f"{MANY:,} files", small, change(source(MANY, PRICES), source(MANY, ROUNDED)))
        for megabytes in (5, 50):
            line = "call(1);" * (megabytes * 125_000)
            compare(f"one line of {megabytes} MB", small, change({"a.js": line}, {"a.js": line + "end();"}))


if __name__ == "__main__":
    main()
