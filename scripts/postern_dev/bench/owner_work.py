"""The owner's commands, and the same through the review page, against what the owner would type in plain Git."""

import html
import json
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import count
from statistics import median
from urllib.parse import urlencode, urlsplit

from postern_dev.bench.measure import Race
from postern_dev.bench.relay_work import read_file
from postern_dev.bench.repositories import EDITED, invented
from postern_dev.harness import Json, Repo, Share, World, postern, require

SIZES = (40, 4000)
TASKS_IN_STATUS = 7
COMMITS_IN_TASK = 3
# Longer than a request takes to arrive and begin its wait. It varies, so that no run falls in step with a poll.
PAUSES_BEFORE_COMMENT = (0.30, 0.37, 0.44, 0.33, 0.41)


class ReviewPage:
    """A running `postern review`, signed in to, with no browser."""

    def __init__(self, owner: Repo) -> None:
        process = owner.world.start(postern(), "review", "--no-open", "--json", cwd=owner.path)
        assert process.stdout
        url = urlsplit(json.loads(process.stdout.readline())["url"])
        self.address = url.netloc
        with closing(HTTPConnection(self.address)) as connection:
            connection.request("GET", f"/?{url.query}")
            entry = connection.getresponse()
            self.root = entry.headers["Location"].removesuffix("/inbox")
            self.cookie = entry.headers["Set-Cookie"].split(";")[0]

    def ask(self, method: str, path: str) -> str:
        with closing(HTTPConnection(self.address, timeout=300)) as connection:
            headers = {"Cookie": self.cookie, "Origin": f"http://{self.address}"}
            connection.request(method, f"{self.root}/{path}", headers=headers)
            reply = connection.getresponse()
            require(reply.status == 200, f"{path} gave {reply.status}")
            return reply.read().decode()

    def open_changes(self, branch: str) -> str:
        """The page, and the lines of each file, which a browser asks for next."""
        page = self.ask("GET", f"changes?{urlencode({'branch': branch})}")
        [span] = re.findall(r'data-span="([^"]+)"', page)
        for versions in re.findall(r'data-versions="([^"]+)"', page):
            page += self.ask("GET", html.unescape(f"file?{span}&{versions}"))
        return page

    def fields_of(self, task: Json) -> str:
        """Returns how the buttons of the task's page name it and its tip."""
        page = self.ask("GET", f"task?{urlencode({'branch': task['branch']})}")
        serial = re.findall(r"serial=(\d+)", page)[0]
        return urlencode({"branch": task["branch"], "serial": serial, "shown": task["head"]})

    def squash(self, fields: str) -> None:
        self.ask("POST", f"merge?{fields}&method=squash")


class Workshop:
    """An owner's repository with a share, in which agents do tasks."""

    def __init__(self, owner: Repo) -> None:
        self.owner = owner
        self.share: Share = owner.share("--read", "main")
        self.names: Iterator[str] = (f"task-{number}" for number in count())

    def send(self, task: Json, files: dict[str, str]) -> None:
        """Lands one commit, and moves the task's `head`."""
        changes = [{"path": path, "content": content} for path, content in files.items()]
        arguments = {"branch": task["branch"], "baseCommit": task["head"], "message": "Work", "changes": changes}
        self.share.call("commit_files", arguments)
        task["head"] = self.owner.id(task["branch"])

    def finished_task(self, first_note: int) -> Json:
        """Each commit adds a line to one of the notes, and adds a file."""
        name = next(self.names)
        task = self.owner.add_task(name, f"Work on {name}")
        for step in range(COMMITS_IN_TASK):
            note = f"{EDITED}/{(first_note + step) % 20}.txt"
            longer_note = self.owner.git("show", f"{task['head']}:{note}") + f"\nFrom {name}\n"
            self.send(task, {note: longer_note, f"{EDITED}/{name}-{step}.txt": f"Step {step} of {name}\n" * 40})
        self.share.call("update_task", {"branch": task["branch"], "ready": True})
        return task

    def move_base(self) -> None:
        self.owner.commit("Go on", {"later.txt": f"After {self.owner.id()}\n"})


def status(shop: Workshop, runs: int) -> None:
    owner = shop.owner
    branches = [shop.finished_task(COMMITS_IN_TASK * number)["branch"] for number in range(TASKS_IN_STATUS)]

    def with_git() -> None:
        for branch in branches:
            owner.raw("merge-tree", "--write-tree", "main", branch)
            owner.raw("diff", "--shortstat", f"main...{branch}")

    race = Race()
    for _ in range(runs + 1):
        shop.move_base()
        race.run(with_git, partial(owner.postern, "status"))
    tasks = json.loads(owner.postern("status", "--json"))["tasks"]
    require(sum(task["state"] == "ready" for task in tasks) == TASKS_IN_STATUS, "the tasks are not all ready")
    race.report(f"`status`, {TASKS_IN_STATUS} tasks, after the base moves")


def diff(shop: Workshop, page: ReviewPage, runs: int) -> None:
    task = shop.finished_task(0)
    shop.move_base()
    with_git = partial(shop.owner.git, "diff", "--stat", "-p", f"main...{task['branch']}")
    with_command = partial(shop.owner.postern, "diff", task["name"])
    with_page = partial(page.open_changes, task["branch"])
    require(with_git() in with_command(), "the diffs differ")
    require(f"Step 0 of {task['name']}" in with_page(), "the page lacks the change")
    for name, work in (("`diff NAME`", with_command), ("opening a task's changes on the page", with_page)):
        race = Race()
        for _ in range(runs * 3):
            race.run(with_git, work)
        race.report(name)
    # A look at something new is synced to disk, which a second look at the same version need not be.
    race = Race()
    for run in range(runs * 3):
        shop.send(task, {f"{EDITED}/{task['name']}-0.txt": f"Version {run}\n" * 40})
        shop.owner.postern("status")
        race.run(with_git, with_command)
    race.report("`diff NAME`, with new work to read")


def squash_with_git(plain: Repo, tip: str) -> None:
    plain.raw("merge", "-q", "--squash", tip)
    plain.raw("commit", "-q", "-m", "Work")


def merge(shop: Workshop, page: ReviewPage, runs: int) -> None:
    """The base has moved since the task began, and is checked out on both sides."""
    owner = shop.owner
    plain = owner.world.clone(owner.path)
    for name, is_on_page in (("`merge --squash`", False), ("squashing on the page", True)):
        race = Race()
        for run in range(runs + 1):
            task = shop.finished_task(run)
            shop.move_base()
            owner.postern("diff", task["name"])
            plain.git("fetch", "-q")
            plain.git("reset", "-q", "--hard", "origin/main")
            with_command = partial(owner.postern, "merge", task["name"], "--squash", "-m", "Work")
            with_page = partial(page.squash, page.fields_of(task))
            race.run(partial(squash_with_git, plain, task["head"]), with_page if is_on_page else with_command)
            require(owner.id("main^{tree}") == plain.id("HEAD^{tree}"), "the merges differ")
        race.report(name)


def add(shop: Workshop, runs: int) -> None:
    race = Race()
    for _ in range(runs * 2):
        name = next(shop.names)
        race.run(
            partial(shop.owner.git, "branch", f"plain/{name}", "main"),
            partial(shop.owner.postern, "task", "add", name, "Some work"),
        )
        require(shop.owner.id(f"agent/{name}") == shop.owner.id(f"plain/{name}"), "the branches differ")
    race.report("`task add`")


def time_of_news(share: Share, branch: str, cursor: str) -> float:
    """Waits for news of a task, and returns when it came."""
    news = share.call("get_task", {"branch": branch, "after": cursor, "wait": 30})
    woke_at = time.perf_counter()
    require(news["comments"], "the wait ended with no comment")
    return woke_at


def wait_for_news(shop: Workshop, runs: int) -> None:
    """From the start of `postern comment` until a waiting agent has the comment. Git has nothing to compare."""
    task = shop.finished_task(0)
    delays = []
    with ThreadPoolExecutor(max_workers=1) as agent:
        for run in range(runs + 1):
            cursor = shop.share.call("get_task", {"branch": task["branch"]})["cursor"]
            woke_at = agent.submit(time_of_news, shop.share, task["branch"], cursor)
            time.sleep(PAUSES_BEFORE_COMMENT[run % len(PAUSES_BEFORE_COMMENT)])
            started = time.perf_counter()
            shop.owner.postern("comment", task["name"], f"Comment {run}")
            delays.append(woke_at.result() - started)
    print(f"| a wait for news, from the comment to waking | | {median(delays[1:]) * 1000:,.1f} ms | | |", flush=True)


def measure(world: World, files: int, runs: int) -> None:
    owner = invented(world, files)
    read_file(owner, runs)
    world.close_servers()
    shop = Workshop(owner)
    status(shop, runs)
    wait_for_news(shop, runs)
    page = ReviewPage(owner)
    diff(shop, page, runs)
    merge(shop, page, runs)
    add(shop, runs)
