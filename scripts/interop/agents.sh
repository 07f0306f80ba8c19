#!/usr/bin/env bash
# `postern run` with real coding agents and a scripted model. Started by ./run, as root.
# Name some cases, as in `codex opencode-anthropic gemini-ssh`, to run only those.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/interop/install.sh
source "$here/install.sh"
install "$INTEROP_TOOLS/agents" @openai/codex@0.177.4 @agentclientprotocol/codex-acp@2.14.1 @google/gemini-cli@0.72.0 \
    opencode-ai@1.19.5 @github/copilot@1.0.102

# From here on there is only loopback, and none of this machine's keys or proxies.
python=$(python3 -c 'import sys; print(sys.executable)')
exec env -i PATH="$INTEROP_TOOLS/agents/node_modules/.bin:$INTEROP_TOOLS/node/bin:/usr/bin:/bin:/usr/sbin" \
    POSTERN="$POSTERN" PYTHONPATH="$here/.." PYTHONDONTWRITEBYTECODE=1 \
    unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$python" "$here/agents/cases.py" "$@"
