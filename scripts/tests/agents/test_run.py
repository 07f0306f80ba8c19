"""Takes real coding agents through `postern run` with their built-in set-ups."""

from dataclasses import replace

import pytest

from postern_dev.model_apis import ChatCompletions, Gemini, Messages, Responses
from postern_dev.network import ssh_box

from . import stories
from .stories import Setup

pytestmark = pytest.mark.needs("bwrap")

CODEX = Setup("codex", Responses(), ".codex/AGENTS.md")
GEMINI = Setup("gemini", Gemini(), ".gemini/GEMINI.md")
OPENCODE = Setup("opencode", Responses(), ".config/opencode/AGENTS.md")
COPILOT = Setup("copilot", Responses(), ".copilot/copilot-instructions.md")
# For a local server that lacks Responses.
COPILOT_ON_CHAT = '[agent.copilot]\nenv = { COPILOT_PROVIDER_WIRE_API = "completions" }\n'


@pytest.mark.parametrize("setup", [CODEX, GEMINI, OPENCODE, COPILOT], ids=lambda setup: setup.agent)
def test_agent_takes_feedback_outlives_a_kill_and_stops_at_a_refused_key(agent_world, setup):
    with stories.started(agent_world, setup, way_in=[]) as run:
        stories.whole_story(run)
        stories.refused_key(run, setup.agent)


@pytest.mark.needs("ssh", "sshd")
def test_codex_does_the_same_through_openssh(agent_world):
    with stories.started(agent_world, CODEX, way_in=ssh_box(agent_world)) as run:
        stories.whole_story(run)
        stories.refused_key(run, CODEX.agent)


@pytest.mark.parametrize(
    "setup",
    [
        pytest.param(replace(OPENCODE, api=Messages()), id="opencode-anthropic"),
        pytest.param(replace(COPILOT, api=Messages()), id="copilot-anthropic"),
        pytest.param(replace(COPILOT, api=ChatCompletions(), settings=COPILOT_ON_CHAT), id="copilot-chat"),
    ],
)
def test_agent_does_a_task_through_another_api(agent_world, setup):
    with stories.started(agent_world, setup, way_in=[]) as run:
        stories.short_story(run)
