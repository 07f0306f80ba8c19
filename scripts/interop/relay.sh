#!/usr/bin/env bash
# The relay with real MCP and Git clients, and through real proxies. Started by ./run.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/interop/install.sh
source "$here/install.sh"
install "$INTEROP_TOOLS/relay/node" \
    @modelcontextprotocol/{sdk@1.32.3,inspector@2.12.0,conformance@0.2.0-alpha.12} mcp-proxy@6.7.19 \
    isomorphic-git@1.45.16
install "$INTEROP_TOOLS/relay/python" mcp==2.4.1 pygit2==1.21.1 dulwich==1.2.22

export PYTHONPATH="$here/.."
"$INTEROP_TOOLS/relay/python/bin/python" "$here/relay/clients.py"
"$INTEROP_TOOLS/relay/python/bin/python" "$here/relay/task_lives.py"
"$INTEROP_TOOLS/relay/python/bin/python" "$here/relay/git_clients.py"
python3 "$here/relay/remote.py"
