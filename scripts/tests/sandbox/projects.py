"""Small projects that each add a tax of 20% to a price, and the way to see them pass and fail as checks."""

import re
import shutil
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from postern_dev.harness import Repo, World

# Of one length, so that a build tool can't tell them apart by a file's size.
GOOD_RATE = "120"
BAD_RATE = "210"


@dataclass
class Project:
    kind: str
    files: Mapping[str, str]
    source: str
    """The file that has the rate."""
    passed: str
    """What its test runner prints when the test has run and passed."""
    failed: str
    """What it prints when the test has run and got the wrong price."""

    def check_out(self, world: World, further_files: Mapping[str, str] | None = None) -> Repo:
        return world.repository({**self.files, **(further_files or {})}, world.top / "work/shop")

    def with_rate(self, rate: str) -> dict[str, str]:
        return {self.source: self.files[self.source].replace(GOOD_RATE, rate) + "\n"}


RUST = Project(
    kind="Cargo",
    files={
        ".gitignore": "/target\n",
        "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"\n[dependencies]\nitoa = "1"\n',
        "src/lib.rs": "pub fn gross(net: u32) -> String { itoa::Buffer::new().format(net * 120 / 100).into() }\n",
        "tests/prices.rs": '#[test]\nfn adds_tax() { assert_eq!(shop::gross(50), "60"); }\n',
    },
    source="src/lib.rs",
    passed="test adds_tax ... ok",
    failed='left: "105"',
)

PYTHON = Project(
    kind="Python",
    files={
        ".gitignore": ".venv\n__pycache__\n",
        "pyproject.toml": """\
[project]
name = "shop"
version = "1"
description = ""
requires-python = ">=3.12"
[dependency-groups]
dev = ["pytest"]
[build-system]
requires = ["flit-core"]
build-backend = "flit_core.buildapi"
""",
        "src/shop/__init__.py": "def gross(net):\n    return net * 120 // 100\n",
        "tests/test_prices.py": "from shop import gross\ndef test_adds_tax():\n    assert gross(50) == 60\n",
    },
    source="src/shop/__init__.py",
    passed="1 passed",
    failed="assert 105 == 60",
)

NODE = Project(
    kind="Node",
    files={
        ".gitignore": "node_modules\n",
        "package.json": '{"name": "shop", "scripts": {"test": "node --test --test-reporter=tap"}}\n',
        "index.js": 'exports.gross = (net) => (require("is-number")(net) ? (net * 120) / 100 : null);\n',
        "prices.test.js": 'require("node:test")("adds tax", (t) => t.assert.strictEqual(require(".").gross(50), 60));\n',
    },
    source="index.js",
    passed="# pass 1",
    failed="105 !== 60",
)

GO = Project(
    kind="Go",
    files={
        "go.mod": "module example.invalid/shop\n\ngo 1.22\n\nrequire example.invalid/percent v1.0.0\n",
        "shop.go": """\
package shop
import "example.invalid/percent"
func Gross(net int) int { return percent.Of(net, 120) }
""",
        "shop_test.go": """\
package shop
import "testing"
func TestAddsTax(t *testing.T) {
    if got := Gross(50); got != 60 { t.Fatalf("got %d", got) }
}
""",
    },
    source="shop.go",
    passed="example.invalid/shop",
    failed="got 105",
)


def take_offer(owner: Repo, project: Project) -> None:
    """Makes the lines that `postern check` offers the whole of the settings."""
    said = owner.try_postern("check").stderr.decode()
    offer = re.search(rf"a {project.kind} project, so add to \S+:\n((?:  .*\n)+)", said)
    assert offer, said
    owner.configure(textwrap.dedent(offer[1]))


def commit_to_task(owner: Repo, task: str, files: Mapping[str, str]) -> None:
    """Leaves the owner's checkout as it is, with the good code."""
    agent = owner.world.clone(owner.path, "--branch", f"agent/{task}")
    agent.commit("Change the rate", files)
    agent.git("push", "-q")
    shutil.rmtree(agent.path)


def check_ends(owner: Repo, task: str, state: str, text: str) -> None:
    """Runs the task's check, which must end in `state` and print `text`."""
    done = owner.try_postern("check", task)
    output = (done.stdout + done.stderr).decode(errors="replace")
    assert [result["state"] for result in owner.task(task)["checks"]] == [state], output
    assert done.returncode == (0 if state == "passed" else 1), output
    assert text in output


def good_task_passes(owner: Repo, project: Project) -> None:
    owner.add_task("good", "Keep the rate")
    commit_to_task(owner, "good", project.with_rate(GOOD_RATE))
    check_ends(owner, "good", "passed", project.passed)


def bad_task_fails(owner: Repo, project: Project) -> None:
    """It must, though the owner's code is good."""
    owner.add_task("bad", "Spoil the rate")
    commit_to_task(owner, "bad", project.with_rate(BAD_RATE))
    check_ends(owner, "bad", "failed", project.failed)


def changes_are_noticed(owner: Repo, project: Project) -> None:
    """Each comes at once after a check of the good task, whose sandbox has the last one's build output."""
    commit_to_task(owner, "good", project.with_rate(BAD_RATE))
    check_ends(owner, "good", "failed", project.failed)
    commit_to_task(owner, "good", project.with_rate(GOOD_RATE) | {"NOTES": "Mended\n"})
    check_ends(owner, "good", "passed", project.passed)
