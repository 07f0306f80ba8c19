#!/usr/bin/env bash
# `connect` through OpenSSH into a network namespace with Python 3.8, and the service's files. Started by ./run, as root.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/interop/install.sh
source "$here/install.sh"
install "$INTEROP_TOOLS/reach/node" @modelcontextprotocol/sdk@1.32.3
oldest=$INTEROP_TOOLS/reach/python
[ -x "$oldest/bin/python3" ] || micromamba create -q -y -p "$oldest" -c conda-forge python=3.8

export PYTHONPATH="$here/.."
python3 "$here/reach/sandbox.py"
python3 "$here/reach/service.py"
