#!/usr/bin/env bash
# `postern run` with real coding agents and a scripted model. Started by ./run, as root.
# Name some cases, as in `codex opencode-anthropic gemini-ssh`, to run only those.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/interop/install.sh
source "$here/install.sh"
install_agents

python=$(python3 -c 'import sys; print(sys.executable)')
with_only_loopback PYTHONPATH="$here/.." "$python" "$here/agents/cases.py" "$@"
