"""Fills a real Gitea with a small project, and checks what Postern makes of it."""

import html
import json
import re
from dataclasses import dataclass
from subprocess import CompletedProcess
from typing import Any

import pytest

from postern_dev.harness import World, postern, request, scratch

from .gitea import Gitea, eventually

pytestmark = pytest.mark.needs("micromamba")

REPO = "owner/shop"
OLD_NAME = "owner/store"
# More than one page of Gitea's lists.
CHORES = 55
BLOCKED, BLOCKER, ASSIGNED, MERGED, REJECTED, TROUBLED = range(CHORES + 1, CHORES + 7)
AWKWARD_TITLE = "Ask @reviewer about </details> a|b [x](y) $1$ #1 :tada:"


def fill(gitea: Gitea) -> None:
    api = gitea.api
    api("POST", "user/repos", name="store", private=True, auto_init=True, default_branch="main")
    api("PATCH", f"repos/{OLD_NAME}", name="shop")
    repo = f"repos/{REPO}"
    api("PUT", f"{repo}/collaborators/reviewer", permission="write")
    bug = api("POST", f"{repo}/labels", name="bug", color="#cc0000")["id"]
    api("POST", f"{repo}/labels", name="unused", color="#cccccc")
    # As the web form stores it: the day's last second in the server's zone, which is west of Greenwich.
    milestone = api("POST", f"{repo}/milestones", title="v1", due_on="2020-01-02T23:59:59-08:00")["id"]
    for number in range(1, CHORES + 1):
        api("POST", f"{repo}/issues", title=f"Chore {number}")
    api("PATCH", f"{repo}/issues/1", state="closed", milestone=milestone)
    api("POST", f"{repo}/issues", title="Refunds fail twice", body="Promise<string> if a<b", labels=[bug])
    api("POST", f"{repo}/issues", title="Renew the certificate", body="A promise has expired")
    api("POST", f"{repo}/issues", title="Move the database", assignees=["owner"], milestone=milestone)
    api("POST", f"{repo}/issues/{BLOCKED}/dependencies", owner="owner", repo="shop", index=BLOCKER)
    for number in range(1, 61):
        api("POST", f"{repo}/issues/{BLOCKED}/comments", body=f"Update {number}")
    for branch, title in (("merged", AWKWARD_TITLE), ("rejected", "Rewrite it all"), ("troubled", "Retry payments")):
        api("POST", f"{repo}/contents/{branch}.txt", content="eAo=", new_branch=branch)
        head = api("POST", f"{repo}/pulls", title=title, head=branch, base="main")["head"]["sha"]
    api("POST", f"{repo}/statuses/{head}", context="lint", state="failure")
    # These push the failure to a second page, to which Gitea gives no link.
    for number in range(CHORES):
        api("POST", f"{repo}/statuses/{head}", context=f"test {number}", state="success")
    on_line = {"path": "troubled.txt", "new_position": 1, "body": "Why x?"}
    api("POST", f"{repo}/pulls/{TROUBLED}/reviews", "reviewer", event="REQUEST_CHANGES", body="No", comments=[on_line])
    api("PATCH", f"{repo}/pulls/{REJECTED}", state="closed")
    eventually(lambda: api("POST", f"{repo}/pulls/{MERGED}/merge", Do="merge"))


@pytest.fixture(scope="module")
def gitea():
    with scratch() as world:
        gitea = Gitea(world)
        fill(gitea)
        yield gitea


@dataclass
class User:
    """Someone who runs Postern against Gitea, by default with the read-only token."""

    world: World
    gitea: Gitea

    def run(self, *arguments: str, token: str = "reader", stdin: bytes = b"") -> CompletedProcess[bytes]:
        self.world.env |= {"GITEA_URL": self.gitea.url, "GITEA_TOKEN": self.gitea.tokens[token]}
        return self.world.attempt(postern(), *arguments, stdin=stdin)

    def call(self, tool: str, **arguments: Any) -> Any:
        line = request("tools/call", {"name": tool, "arguments": {"repo": REPO, **arguments}})
        return json.loads(self.run("serve", "tracker", stdin=line).stdout)["result"]["structuredContent"]


@pytest.fixture
def user(world, gitea):
    return User(world, gitea)


def numbers(items: list[Any]) -> list[int]:
    return sorted(item["number"] for item in items)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("label:bug", [BLOCKED]),
        ("label:BUG is:open", [BLOCKED]),
        ("label:unknown", []),
        ("author:unknown", []),
        ("is:merged author:owner merged:>=2020-01-01", [MERGED]),
        ("is:pr is:closed is:unmerged", [REJECTED]),
        ("assignee:owner milestone:v1", [ASSIGNED]),
        # Words of the bodies only: Gitea also searches comments, where a posted report repeats the titles.
        ("promise", [BLOCKED, BLOCKER]),
        ("expired promise", [BLOCKER]),
        ('"expired promise"', []),
    ],
)
def test_search_applies_the_qualifier(user, query, expected):
    def search():
        assert numbers(user.call("search_issues", query=query)["items"]) == expected

    eventually(search)


def test_search_pages_through_both_kinds(user):
    seen = []
    cursor = ""
    while cursor is not None:
        page = user.call("search_issues", query="", limit=25, cursor=cursor)
        seen += page["items"]
        cursor = page.get("next_cursor")
    assert page["total_count"] == TROUBLED
    assert numbers(seen) == list(range(1, TROUBLED + 1))


def test_issue_comes_with_every_comment_under_an_old_name(user):
    issue = user.call("get_issue", repo=OLD_NAME, number=BLOCKED)
    assert issue["repo"] == REPO
    assert issue["body"] == "Promise<string> if a<b"
    assert len(issue["comments"]) == 60


def test_pull_request_comes_with_reviews_and_checks(user):
    pull = user.call("get_issue", number=TROUBLED)
    assert pull["reviews"]["changes_requested_by"] == ["reviewer"]
    assert pull["checks"] == {"state": "failing", "failing": ["lint"]}
    assert user.call("get_issue", number=MERGED)["checks"]["state"] == "none"


def test_pull_request_comes_with_what_its_reviewer_wrote(user):
    found = {}
    for comment in user.call("get_issue", number=TROUBLED)["review_comments"]:
        found[comment["body"]] = (comment["author"], comment.get("verdict"), comment.get("path"), comment.get("line"))
    assert found == {
        "No": ("reviewer", "changes_requested", None, None),
        "Why x?": ("reviewer", None, "troubled.txt", 1),
    }


def test_deadline_west_of_greenwich_keeps_its_day(user, gitea):
    assert user.call("get_issue", number=ASSIGNED)["milestone"]["due_on"] == "2020-01-02T23:59:59-08:00"
    page = user.run("report", f"{gitea.url}/{REPO}/milestones", "--milestone", "V1", "--tz", "UTC").stdout.decode()
    assert "1 of 2 closed (50%); due 2020-01-02." in page
    assert "overdue since 2020-01-02" in page


def test_hidden_blocker_is_counted(user, gitea):
    for name in ("open", "secret"):
        gitea.api("POST", "user/repos", name=name, private=name == "secret")
        gitea.api("POST", f"repos/owner/{name}/issues", title=f"The {name} plan")
    gitea.api("POST", "repos/owner/open/issues/1/dependencies", owner="owner", repo="secret", index=1)
    assert gitea.api("GET", "repos/owner/open/issues/1/dependencies", "reviewer")[0]["title"] == "HIDDEN"

    done = user.run("report", "owner/open", "--json", token="reviewer")
    assert done.returncode == 0, done.stderr
    assert [risk["reason"] for risk in json.loads(done.stdout)["risks"]] == ["blocked by 1 open item"]


@pytest.mark.parametrize(("label", "expected"), [("BUG", [BLOCKED]), ("unused", [])])
def test_report_is_narrowed_by_a_label(user, label, expected):
    assert numbers(json.loads(user.run("report", REPO, "--json", "--label", label).stdout)["pending"]) == expected


@pytest.mark.parametrize(
    ("flag", "typed", "nearest"),
    [("--label", "unusd", "unused"), ("--author", "onwer", "owner"), ("--milestone", "v11", "v1")],
)
def test_name_that_does_not_exist_is_refused_with_the_nearest(user, flag, typed, nearest):
    done = user.run("report", REPO, flag, typed)
    assert done.returncode == 2
    assert done.stderr.decode().splitlines()[-1] == f'hint: did you mean "{nearest}"?'


def test_activity_has_exact_counts(user):
    pulls = {"pulls_merged": 1, "pulls_closed_unmerged": 1, "pulls_opened": 3, "in_progress": 2}
    issues = {"issues_opened": CHORES + 3, "issues_closed": 1, "pending": CHORES + 1, "risks": 3}
    assert user.call("get_activity")["counts"] == pulls | issues


def test_report_has_evidence_for_each_risk(user):
    facts = json.loads(user.run("report", OLD_NAME, "--format", "json").stdout)
    assert facts["repo"] == REPO
    assert facts["complete"] is True
    assert numbers(facts["pulls_merged"]) == [MERGED]
    assert {risk["number"]: risk["reason"] for risk in facts["risks"]} == {
        BLOCKED: f"blocked by #{BLOCKER}",
        TROUBLED: "failing checks: lint; changes requested by reviewer",
        ASSIGNED: "milestone “v1” is overdue since 2020-01-02",
    }
    assert facts["risks"][0]["latest_comment"]["body"] == "Update 60"


def test_posting_twice_leaves_one_comment_that_pings_nobody(user, gitea):
    for verb in (b"Posted", b"Updated"):
        done = user.run("report", REPO, "--period", "2020..2099", "--post-to", "2", token="poster")
        assert done.returncode == 0, done.stderr
        assert done.stderr.split()[0] == verb
    (comment,) = gitea.api("GET", f"repos/{REPO}/issues/2/comments")
    markdown = {"Text": comment["body"], "Mode": "comment", "Context": f"{gitea.url}/{REPO}"}
    page = gitea.send("POST", "markdown", "owner", markdown)
    assert AWKWARD_TITLE in html.unescape(re.sub("<[^>]*>", "", page))

    # Notifications are sent in order, so once this one has arrived, one from the report would have too.
    gitea.api("POST", f"repos/{REPO}/issues/3/comments", body="@reviewer")

    def only_that_one_has_arrived():
        assert numbers(gitea.api("GET", f"repos/{REPO}/issues?type=issues&mentioned_by=reviewer")) == [3]

    eventually(only_that_one_has_arrived)


def test_read_only_token_cannot_post_and_is_told_why(user, gitea):
    done = user.run("report", REPO, "--post-to", "4")
    assert done.returncode == 1
    assert done.stdout == b""
    assert re.search(rb"(?s)cannot post to owner/shop#4.*denied permission.*hint: .*write:issue", done.stderr)
    assert gitea.api("GET", f"repos/{REPO}/issues/4/comments") == []
