#!/usr/bin/env bash
# The review page's tests, in the Chromium on PATH. Any arguments go to unittest, as in `-k draft`.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/interop/install.sh
source interop/install.sh
install "$INTEROP_TOOLS/page" playwright==1.66.1
install "$INTEROP_TOOLS/axe" axe-core@4.14.1
"$INTEROP_TOOLS/page/bin/python" -m unittest discover --start-directory page/tests --top-level-directory . "$@"
