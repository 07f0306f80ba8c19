"""Takes real coding agents through `postern run` with their built-in set-ups."""

import socket
import sys
import time
from dataclasses import replace

import ssh_box
import stories
from model_apis import ChatCompletions, Gemini, Messages, Responses
from stories import Setup

from harness import require, scratch

CODEX = Setup("codex", Responses(), ".codex/AGENTS.md")
GEMINI = Setup("gemini", Gemini(), ".gemini/GEMINI.md")
OPENCODE = Setup("opencode", Responses(), ".config/opencode/AGENTS.md")
COPILOT = Setup("copilot", Responses(), ".copilot/copilot-instructions.md")
# For a local server that lacks Responses.
COPILOT_ON_CHAT = '[agent.copilot]\nenv = { COPILOT_PROVIDER_WIRE_API = "completions" }\n'

WHOLE_CASES = {setup.agent: setup for setup in (CODEX, GEMINI, OPENCODE, COPILOT)}
SHORT_CASES = {
    "opencode-anthropic": replace(OPENCODE, api=Messages()),
    "copilot-anthropic": replace(COPILOT, api=Messages()),
    "copilot-chat": replace(COPILOT, api=ChatCompletions(), settings=COPILOT_ON_CHAT),
}
SETUPS = WHOLE_CASES | SHORT_CASES
# Any case can be named with -ssh after it.
USUAL_CASES = [*SETUPS, "codex-ssh"]


def run_case(case: str) -> None:
    name = case.removesuffix("-ssh")
    require(name in SETUPS, f"{case} is none of {list(SETUPS)}")
    setup = SETUPS[name]
    started_at = time.monotonic()
    with scratch() as world:
        way_in = ssh_box.way_in(world) if case.endswith("-ssh") else []
        run = stories.start(case, world, setup, way_in)
        if name in SHORT_CASES:
            stories.short_story(run)
        else:
            stories.whole_story(run)
            stories.refused_key(run, setup.agent)
    print(f"     {case} took {time.monotonic() - started_at:.0f} s", flush=True)


def main() -> None:
    require([name for _, name in socket.if_nameindex()] == ["lo"], "agents may run only where there is only loopback")
    for case in sys.argv[1:] or USUAL_CASES:
        run_case(case)


if __name__ == "__main__":
    main()
