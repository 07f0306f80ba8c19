"""Fills the Gitea that gitea.sh started with a small project, and checks what Postern makes of it."""

import html
import json
import os
import re
import subprocess
import tempfile
import time
import unittest
import urllib.request
from collections.abc import Callable
from typing import Any

URL = os.environ["GITEA_URL"]
REPO, OLD_NAME = "owner/shop", "owner/store"
# More than one page of Gitea's lists.
CHORES = 55
BLOCKED, BLOCKER, ASSIGNED, MERGED, REJECTED, TROUBLED = range(CHORES + 1, CHORES + 7)
AWKWARD_TITLE = "Ask @reviewer about </details> a|b [x](y) $1$ #1 :tada:"


def send(method: str, path: str, who: str, fields: dict[str, Any]) -> str:
    headers = {"Authorization": f"Bearer {os.environ[f'{who}_TOKEN']}", "Content-Type": "application/json"}
    body = json.dumps(fields).encode() if fields else None
    request = urllib.request.Request(f"{URL}/api/v1/{path}", body, headers, method=method)
    with urllib.request.urlopen(request, timeout=60) as response:
        return str(response.read().decode())


def api(method: str, path: str, who: str = "OWNER", /, **fields: Any) -> Any:
    return json.loads(send(method, path, who, fields) or "null")


def eventually(attempt: Callable[[], object]) -> None:
    """Gitea starts, indexes and tests for conflicts in the background."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            attempt()
            return
        except (OSError, AssertionError):
            time.sleep(0.25)
    attempt()


def setUpModule() -> None:
    eventually(lambda: api("GET", "version"))
    api("POST", "user/repos", name="store", private=True, auto_init=True, default_branch="main")
    api("PATCH", f"repos/{OLD_NAME}", name="shop")
    repo = f"repos/{REPO}"
    api("PUT", f"{repo}/collaborators/reviewer", permission="write")
    bug = api("POST", f"{repo}/labels", name="bug", color="#cc0000")["id"]
    api("POST", f"{repo}/labels", name="unused", color="#cccccc")
    # As the web form stores it: the day's last second in the server's zone, which gitea.sh puts west of Greenwich.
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
    api("POST", f"{repo}/pulls/{TROUBLED}/reviews", "REVIEWER", event="REQUEST_CHANGES", body="No", comments=[on_line])
    api("PATCH", f"{repo}/pulls/{REJECTED}", state="closed")
    eventually(lambda: api("POST", f"{repo}/pulls/{MERGED}/merge", Do="merge"))


def postern(*args: str, who: str = "READER", stdin: str = "") -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "GITEA_URL": URL, "GITEA_TOKEN": os.environ[f"{who}_TOKEN"]}
        command = [os.environ["POSTERN"], *args]
        return subprocess.run(command, cwd=home, env=env, input=stdin, capture_output=True, text=True, check=False)


def call(tool: str, **arguments: Any) -> Any:
    params = {"name": tool, "arguments": {"repo": REPO, **arguments}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    return json.loads(postern("serve", "tracker", stdin=request).stdout)["result"]["structuredContent"]


def numbers(items: list[Any]) -> list[int]:
    return sorted(item["number"] for item in items)


class Gitea(unittest.TestCase):
    def test_search_applies_each_qualifier(self) -> None:
        for query, expected in {
            "label:bug": [BLOCKED],
            "label:BUG is:open": [BLOCKED],
            "label:unknown": [],
            "author:unknown": [],
            "is:merged author:owner merged:>=2020-01-01": [MERGED],
            "is:pr is:closed is:unmerged": [REJECTED],
            "assignee:owner milestone:v1": [ASSIGNED],
            # Words of the bodies only: Gitea also searches comments, where a posted report repeats the titles.
            "promise": [BLOCKED, BLOCKER],
            "expired promise": [BLOCKER],
            '"expired promise"': [],
        }.items():
            with self.subTest(query):
                eventually(lambda: self.assertEqual(numbers(call("search_issues", query=query)["items"]), expected))  # noqa: B023

    def test_search_pages_through_both_kinds(self) -> None:
        seen, cursor = [], ""
        while cursor is not None:
            page = call("search_issues", query="", limit=25, cursor=cursor)
            seen += page["items"]
            cursor = page.get("next_cursor")
        self.assertEqual((page["total_count"], numbers(seen)), (TROUBLED, list(range(1, TROUBLED + 1))))

    def test_an_issue_comes_with_every_comment_under_an_old_name(self) -> None:
        issue = call("get_issue", repo=OLD_NAME, number=BLOCKED)
        self.assertEqual((issue["repo"], issue["body"], len(issue["comments"])), (REPO, "Promise<string> if a<b", 60))

    def test_a_pull_request_comes_with_reviews_and_checks(self) -> None:
        pull = call("get_issue", number=TROUBLED)
        self.assertEqual(pull["reviews"]["changes_requested_by"], ["reviewer"])
        self.assertEqual(pull["checks"], {"state": "failing", "failing": ["lint"]})
        self.assertEqual(call("get_issue", number=MERGED)["checks"]["state"], "none")

    def test_a_pull_request_comes_with_what_its_reviewer_wrote(self) -> None:
        written = call("get_issue", number=TROUBLED)["review_comments"]
        found = {it["body"]: (it["author"], it.get("verdict"), it.get("path"), it.get("line")) for it in written}
        expected = {
            "No": ("reviewer", "changes_requested", None, None),
            "Why x?": ("reviewer", None, "troubled.txt", 1),
        }
        self.assertEqual(found, expected)

    def test_a_deadline_west_of_greenwich_keeps_its_day(self) -> None:
        self.assertEqual(call("get_issue", number=ASSIGNED)["milestone"]["due_on"], "2020-01-02T23:59:59-08:00")
        page = postern("report", f"{URL}/{REPO}/milestones", "--milestone", "V1", "--tz", "UTC").stdout
        self.assertIn("1 of 2 closed (50%); due 2020-01-02.", page)
        self.assertIn("overdue since 2020-01-02", page)

    def test_a_hidden_blocker_is_counted(self) -> None:
        for name in ("open", "secret"):
            api("POST", "user/repos", name=name, private=name == "secret")
            api("POST", f"repos/owner/{name}/issues", title=f"The {name} plan")
        api("POST", "repos/owner/open/issues/1/dependencies", owner="owner", repo="secret", index=1)
        self.assertEqual(api("GET", "repos/owner/open/issues/1/dependencies", "REVIEWER")[0]["title"], "HIDDEN")
        done = postern("report", "owner/open", "--json", who="REVIEWER")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual([risk["reason"] for risk in json.loads(done.stdout)["risks"]], ["blocked by 1 open item"])

    def test_a_report_is_narrowed_only_by_names_that_exist(self) -> None:
        for flags, expected in {("--label", "BUG"): [BLOCKED], ("--label", "unused"): []}.items():
            self.assertEqual(numbers(json.loads(postern("report", REPO, "--json", *flags).stdout)["pending"]), expected)
        for flag, typed, nearest in (
            ("label", "unusd", "unused"),
            ("author", "onwer", "owner"),
            ("milestone", "v11", "v1"),
        ):
            done = postern("report", REPO, f"--{flag}", typed)
            self.assertEqual((done.returncode, done.stderr.splitlines()[-1]), (2, f'hint: did you mean "{nearest}"?'))

    def test_activity_has_exact_counts(self) -> None:
        pulls = {"pulls_merged": 1, "pulls_closed_unmerged": 1, "pulls_opened": 3, "in_progress": 2}
        issues = {"issues_opened": CHORES + 3, "issues_closed": 1, "pending": CHORES + 1, "risks": 3}
        self.assertEqual(call("get_activity")["counts"], pulls | issues)

    def test_a_report_has_evidence_for_each_risk(self) -> None:
        facts = json.loads(postern("report", OLD_NAME, "--format", "json").stdout)
        self.assertEqual((facts["repo"], facts["complete"], numbers(facts["pulls_merged"])), (REPO, True, [MERGED]))
        reasons = {
            BLOCKED: f"blocked by #{BLOCKER}",
            TROUBLED: "failing checks: lint; changes requested by reviewer",
            ASSIGNED: "milestone “v1” is overdue since 2020-01-02",
        }
        self.assertEqual({risk["number"]: risk["reason"] for risk in facts["risks"]}, reasons)
        self.assertEqual(facts["risks"][0]["latest_comment"]["body"], "Update 60")

    def test_posting_twice_leaves_one_comment_that_pings_nobody(self) -> None:
        for verb in ("Posted", "Updated"):
            done = postern("report", REPO, "--period", "2020..2099", "--post-to", "2", who="POSTER")
            self.assertEqual((done.returncode, done.stderr.split()[0]), (0, verb), done.stderr)
        (comment,) = api("GET", f"repos/{REPO}/issues/2/comments")
        page = send(
            "POST", "markdown", "OWNER", {"Text": comment["body"], "Mode": "comment", "Context": f"{URL}/{REPO}"}
        )
        self.assertIn(AWKWARD_TITLE, html.unescape(re.sub("<[^>]*>", "", page)))
        # Notifications are sent in order, so once this one has arrived, one from the report would have too.
        api("POST", f"repos/{REPO}/issues/3/comments", body="@reviewer")
        mentions = f"repos/{REPO}/issues?type=issues&mentioned_by=reviewer"
        eventually(lambda: self.assertIn(3, numbers(api("GET", mentions))))
        self.assertEqual(numbers(api("GET", mentions)), [3])

    def test_a_read_only_token_cannot_post_and_is_told_why(self) -> None:
        done = postern("report", REPO, "--post-to", "4")
        self.assertEqual((done.returncode, done.stdout, api("GET", f"repos/{REPO}/issues/4/comments")), (1, "", []))
        self.assertRegex(done.stderr, r"(?s)cannot post to owner/shop#4.*denied permission.*hint: .*write:issue")


if __name__ == "__main__":
    unittest.main()
