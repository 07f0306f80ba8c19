#!/usr/bin/env bash
# The review page's tests, in the chromium and firefox-esr on PATH, side by side. PAGE_BROWSER=chromium or firefox runs
# only that one. Any arguments go to unittest, as in `-k draft`. One test has a real agent, so they run as root, with only loopback.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/interop/install.sh
source interop/install.sh
install "$INTEROP_TOOLS/page" playwright==1.66.1
install "$INTEROP_TOOLS/axe" axe-core@4.14.1
install_agents

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# The original is kept, so that a changed patch applies too.
driver=$(echo "$INTEROP_TOOLS"/page/lib/python*/site-packages/playwright/driver/package/lib/coreBundle.js)
original=$driver.$(tr -dc '0-9.' <"$INTEROP_TOOLS/page/installed")
[ -e "$original" ] || cp "$driver" "$original"
patch --quiet --fuzz 0 --output "$work/driver" "$original" page/playwright.patch
cmp --quiet "$work/driver" "$driver" || cp "$work/driver" "$driver"

run_tests() {
    with_only_loopback PAGE_BROWSER="$1" PYTHONPATH=interop/agents \
        "$INTEROP_TOOLS/page/bin/python" -m unittest discover --start-directory page/tests --top-level-directory . "${@:2}"
}
if [ -n "${PAGE_BROWSER:-}" ]; then
    run_tests "$PAGE_BROWSER" "$@"
    exit
fi

# A pipeline, unlike a background job, ends on Ctrl-C.
status=0
echo "-- firefox"
run_tests chromium "$@" >"$work/chromium" 2>&1 | run_tests firefox "$@" 2>&1 || status=$?
echo "-- chromium"
cat "$work/chromium"
exit "$status"
