"""The review page's first screen in Chromium, for large tasks against small ones, and its memory."""

from collections.abc import Mapping
from functools import partial
from urllib.parse import urljoin

from playwright.sync_api import Browser, Page

from postern_dev.bench.measure import HEADING, Race
from postern_dev.harness import PROJECT, Repo, World, peak_megabytes, scratch, wait_until
from postern_dev.page import puppet
from postern_dev.page.browser import chromium, review
from postern_dev.page.puppet import Puppet, command, words
from postern_dev.page.shop import PRICES, ROUNDED

FEW = 20
MANY = 2000
RUNS = 15
MANY_ACTIONS = 10_000
PAINTED = "new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))"
HAS_COMMAND = "() => document.querySelector('.action.ran') !== null"
# True once every file that is on the screen shows its lines, or says why it doesn't.
IS_DRAWN = """() => {
    const isOnScreen = (file) => file.getBoundingClientRect().top < innerHeight;
    const files = [...document.querySelectorAll(".file:nth-child(-n+20)")].filter(isOnScreen);
    return files.length > 0 && files.every((file) => file.querySelector(".body > *"));
}"""


class Screen:
    """A screen to time, with a server and a browser window of its own. `is_drawn` is a function in JavaScript."""

    def __init__(self, browser: Browser, owner: Repo, path: str, is_drawn: str) -> None:
        self.server = review(owner)
        self.page: Page = browser.new_page(viewport={"width": 1440, "height": 900})
        self.page.goto(self.server.url)
        self.address = urljoin(self.page.url, path)
        self.is_drawn = is_drawn

    def open(self) -> None:
        self.page.goto(self.address, wait_until="commit")
        self.page.wait_for_function(self.is_drawn, polling="raf")
        self.page.evaluate(PAINTED)


class Change(Screen):
    """A task that turns `before` into `after`."""

    def __init__(self, world: World, browser: Browser, before: dict[str, str], after: dict[str, str]) -> None:
        owner = world.repository(before)
        owner.git("switch", "-qc", "agent/fix")
        owner.commit("Work", after)
        owner.git("switch", "-q", "main")
        super().__init__(browser, owner, "changes?branch=agent/fix", IS_DRAWN)

    def finish(self) -> None:
        """Lets the rest load, so that it counts towards the memory and doesn't slow the other side."""
        self.page.wait_for_selector("#more:empty", state="attached")
        self.page.locator("#tree a").last.click()
        self.page.wait_for_selector(".file:last-child .body > *")
        self.page.goto("about:blank")


def run_agent(owner: Repo, name: str, actions: int, turns: int) -> None:
    """Makes a task whose agent says or runs this many things, and is then stopped."""
    owner.configure(puppet.SETTINGS)
    agent = Puppet(owner)
    owner.postern("run", name, "Round prices half up", "--agent", puppet.NAME, "--detach")
    for turn in range(1, turns + 1):
        updates = []
        for number in range(0, actions // turns, 2):
            updates += [
                words(f"Step {number}. " + "I will read `total` again. " * 10),
                command(f"rg total src/{number}"),
            ]
        agent.report(*updates)
        agent.end_turn(f"That was turn {turn}.")
        wait_until(lambda: owner.task(name)["run"]["state"] == "waiting", "the turn has ended")
        if turn < turns:
            owner.postern("comment", name, "Go on")
            wait_until(lambda: owner.task(name)["run"]["state"] == "working", "the next turn has begun")
    owner.postern("stop", name)


class Record(Screen):
    """A task whose run has a record."""

    def __init__(self, world: World, browser: Browser, actions: int, turns: int) -> None:
        owner = world.repository({"a": ""})
        run_agent(owner, "fix", actions, turns)
        super().__init__(browser, owner, "agent?branch=agent/fix", HAS_COMMAND)

    def finish(self) -> None:
        self.page.wait_for_load_state()
        self.page.goto("about:blank")


def source(count: int, text: str) -> dict[str, str]:
    return {f"src/part{n // 50:02}/file{n:04}.rs": f"// File {n}\n{text}" for n in range(count)}


def compare(name: str, small: Change | Record, large: Change | Record) -> None:
    race = Race()
    for _ in range(RUNS + 1):
        race.run(small.open, large.open, untimed=(small.finish, large.finish))
    race.report(name, f"{peak_megabytes(large.server.process):.0f} MB")


def sources_in_many_languages() -> dict[str, str | bytes]:
    """Some of Postern's own files of each kind, and its scripts again as TypeScript, whose grammar is the largest."""
    files: dict[str, str | bytes] = {}
    for ending in ["rs", "py", "js", "css", "html", "md", "sh", "toml", "sql"]:
        paths = [
            path for folder in ["crates", "docs", "scripts"] for path in sorted((PROJECT / folder).rglob(f"*.{ending}"))
        ]
        for number, path in enumerate(paths[:12]):
            files[f"{ending}/{number}.{ending}"] = path.read_bytes()
            if ending == "js":
                files[f"ts/{number}.ts"] = files[f"tsx/{number}.tsx"] = path.read_bytes()
    return files


def measure_several(world: World, browser: Browser) -> None:
    """One server, with a tab open on each of six large tasks. Every tab is loaded three times."""
    owner = world.repository(source(5 * MANY, PRICES))
    changes: dict[str, Mapping[str, str | bytes]] = {
        "many": source(MANY, ROUNDED),
        "most": source(5 * MANY, ROUNDED),
        "long-line": {"a.js": "call(1);" * 625_000},
        "long-files": {f"long{number}.rs": f"// {number}\n" + PRICES * 500 for number in range(3)},
        "languages": sources_in_many_languages(),
    }
    for name, files in changes.items():
        owner.git("switch", "-qc", f"agent/{name}", "main")
        owner.commit("Work", files)
    owner.git("switch", "-q", "main")
    run_agent(owner, "busy", MANY_ACTIONS, turns=1)
    server = review(owner)
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        record = context.new_page()
        record.goto(server.url)
        inbox = record.url
        tabs = {name: context.new_page() for name in changes}
        for _ in range(3):
            record.goto(urljoin(inbox, "agent?branch=agent/busy"))
            for name, tab in tabs.items():
                tab.goto(urljoin(inbox, f"changes?branch=agent/{name}"))
            for name, tab in tabs.items():
                tab.wait_for_selector("#more:empty", state="attached", timeout=0)
                tab.wait_for_selector("#total > *", timeout=0)
                if name not in ("many", "most"):
                    tab.wait_for_function("() => !document.querySelector('.body:empty')", timeout=0)
                    tab.evaluate("document.querySelectorAll('[data-unfolds]').forEach((button) => button.click())")
                    tab.wait_for_function("() => !document.querySelector('[data-unfolds]')", timeout=0)
    print(f"\nSix large tasks in one server: {peak_megabytes(server.process):.0f} MB at the most")


def main() -> None:
    print(f"The review page's first screen, against that of {FEW} files or actions\n\n{HEADING}")
    with scratch() as world, chromium() as browser:
        change = partial(Change, world, browser)
        small = change(source(FEW, PRICES), source(FEW, ROUNDED))
        compare(f"{MANY:,} files", small, change(source(MANY, PRICES), source(MANY, ROUNDED)))
        for megabytes in (5, 50):
            line = "call(1);" * (megabytes * 125_000)
            compare(f"one line of {megabytes} MB", small, change({"a.js": line}, {"a.js": line + "end();"}))
        short = Record(world, browser, FEW, turns=1)
        for turns in (1, 20):
            compare(f"{MANY_ACTIONS:,} actions, turns: {turns}", short, Record(world, browser, MANY_ACTIONS, turns))
        measure_several(world, browser)


if __name__ == "__main__":
    main()
