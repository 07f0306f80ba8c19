"""Has real coding agents load what `postern install` wrote, and call the servers' tools for a scripted model."""

import json
import tomllib
from dataclasses import dataclass

import pytest

from postern_dev.harness import PROJECT, Repo, World, postern
from postern_dev.model_apis import Api, Gemini, Responses, ToolCall
from postern_dev.scripted_model import KEY, ScriptedModel, Step

PROMPT = "Try each server"
TITLE = "Round prices half up"
# It starts only if the agent has found it by its relative path, and has forwarded the variable.
GUARDED_SERVER = f'test "$NOTES_KEY" = sesame && exec "{postern()}" serve starter\n'


@dataclass
class Agent:
    name: str
    api: Api
    # Runs one prompt, which follows it, and asks nothing.
    command: list[str]
    # What it calls a server's tool.
    tool_name: str


AGENTS = [
    Agent("codex", Responses(), ["codex", "exec", "--sandbox", "danger-full-access"], "mcp__{server}__{tool}"),
    Agent("gemini", Gemini(), ["gemini", "--yolo", "--prompt"], "mcp_{server}_{tool}"),
    Agent("opencode", Responses(), ["opencode", "run"], "{server}_{tool}"),
    Agent("copilot", Responses(), ["copilot", "--prompt"], "{server}-{tool}"),
]


def set_up(world: World, agent: Agent, model: ScriptedModel) -> None:
    """Applies the set-up that `postern run` has for the agent. It names the model, and turns off telemetry and updates."""
    built_in = tomllib.loads((PROJECT / "crates/app/src/agents/built_in.toml").read_text())[agent.name]
    with_key = built_in["with_key"][0]
    world.env |= model.variables()
    words = {
        "{home}": str(world.top),
        "{address}": world.env[agent.api.address_variable],
        "{key}": KEY,
        "{model}": with_key.get("model", ""),
    }

    def filled_in(text: str) -> str:
        for word, value in words.items():
            text = text.replace(word, value)
        return text

    for name, value in (built_in["env"] | with_key["env"]).items():
        world.env[name] = filled_in(value)
    for name, text in with_key.get("files", {}).items():
        (world.top / name).parent.mkdir(parents=True, exist_ok=True)
        (world.top / name).write_text(filled_in(text))


def install_servers(project: Repo, agent: Agent) -> None:
    """Installs the starter, a command that needs a variable, and a URL that needs a token."""
    project.world.env["NOTES_KEY"] = "sesame"
    project.world.env["POSTERN_TOKEN"] = project.add_task("fix", TITLE)["token"]
    url = project.share().mcp_url
    project.postern("install", agent.name, "starter")
    project.postern("install", agent.name, "--name", "guarded", "-e", "NOTES_KEY", "--", "sh", "guarded.sh")
    project.postern("install", agent.name, "--name", "fix", "--url", url, "--token-env", "POSTERN_TOKEN")


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_agent_calls_the_servers_that_install_wrote(agent_world, agent):
    def step(server, tool, **arguments):
        return Step(PROMPT, ToolCall(agent.tool_name.format(server=server, tool=tool), arguments), "That is all.")

    steps = [
        step("starter", "add", a=27182818, b=31415926),
        step("guarded", "subtract", a=31415926, b=16180339),
        step("fix", "list_tasks"),
    ]
    model = ScriptedModel(agent.api, steps)
    set_up(agent_world, agent, model)
    project = agent_world.repository({"guarded.sh": GUARDED_SERVER})
    install_servers(project, agent)

    done = agent_world.attempt("timeout", "120", *agent.command, PROMPT, cwd=project.path)
    # pytest shows it only beside a failure.
    print((done.stdout + done.stderr).decode(errors="replace"))
    assert done.returncode == 0

    # Only a server could have told the model any of these.
    conversation = json.dumps(model.conversation)
    assert "58598744" in conversation, "the starter's sum comes back"
    assert "15235587" in conversation, "a command gets its forwarded variable"
    assert TITLE in conversation, "a URL gets its token"
