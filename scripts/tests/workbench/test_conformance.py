"""`postern mcp` as the client in each of the conformance suite's scenarios that needs no OAuth."""

import json
import re
import sys
from pathlib import Path

import pytest

from postern_dev.harness import postern

HERE = Path(__file__).parent
# Each with the revisions that it is run in. The first test holds this to the suite's own list.
SCENARIOS = {
    "initialize": ["2025-06-18", "2025-11-25"],
    "tools_call": ["2025-06-18", "2025-11-25", "2026-07-28"],
    "elicitation-sep1034-client-defaults": ["2025-11-25"],
    "sse-retry": ["2025-11-25"],
    "request-metadata": ["2026-07-28"],
    "sep-2322-client-request-state": ["2026-07-28"],
    "http-standard-headers": ["2026-07-28"],
    "http-custom-headers": ["2026-07-28"],
    "http-invalid-tool-headers": ["2026-07-28"],
    "json-schema-ref-no-deref": ["2026-07-28"],
    "json-schema-2020-12-preservation": ["2025-11-25", "2026-07-28"],
    "sep-2640-client-no-prefetch": ["2026-07-28"],
    "sep-2640-client-verify-digest": ["2026-07-28"],
    "sep-2640-client-verify-size": ["2026-07-28"],
    "sep-2640-client-verify-frontmatter": ["2026-07-28"],
}
RUNS = [(scenario, revision) for scenario, revisions in SCENARIOS.items() for revision in revisions]


@pytest.fixture
def suite(node):
    program = node.packages / "@modelcontextprotocol/conformance/dist/index.js"
    return ["node", "--require", HERE / "loopback.cjs", program]


def test_no_scenario_is_left_out(world, suite):
    listing = world.run(*suite, "list", "--client").decode()
    listed = {}
    # The names of those that need OAuth begin with "auth/".
    for scenario, revisions in re.findall(r"^  - ([^/ ]*) \[(.*)\]$", listing, re.MULTILINE):
        listed[scenario] = revisions.replace("extension", "2026-07-28").replace(",", " ").split()
    assert listed == SCENARIOS


@pytest.mark.parametrize(("scenario", "revision"), RUNS)
def test_client_passes_the_scenario(world, suite, scenario, revision):
    world.env["POSTERN"] = postern()
    results = world.folder()
    client = f"{sys.executable} {HERE / 'conformance_client.py'}"
    choice = ["--scenario", scenario, "--spec-version", revision, "--force"]
    world.run(*suite, "client", *choice, "--command", client, "--output-dir", results)

    (report,) = results.glob("*/checks.json")
    checks = json.loads(report.read_text())
    assert [check for check in checks if check["status"] in ("FAILURE", "WARNING")] == []
    # The suite is content when it has skipped every check.
    assert "SUCCESS" in [check["status"] for check in checks]
