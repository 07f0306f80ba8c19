#!/usr/bin/env bash
# Runs `postern mcp` against servers that other people wrote. Needs POSTERN, INTEROP_TOOLS, Node 22, Python 3.11 and jq.
set -euo pipefail

fixtures=$(cd "$(dirname "$0")/workbench" && pwd)
postern=$(realpath "${POSTERN:?}")
mkdir -p "$INTEROP_TOOLS/workbench"
tools=$(cd "$INTEROP_TOOLS/workbench" && pwd)

# shellcheck source=scripts/interop/install.sh
source "$fixtures/../install.sh"
install "$tools/node" @modelcontextprotocol/{server-everything@2026.8.31,sdk@1.32.3,conformance@0.2.0-alpha.12}
install "$tools/git" mcp-server-git==2026.10.19 mcp==2.4.1
install "$tools/fastmcp" mcp==1.30.0

scratch=$(mktemp -d)
servers=()
clean_up() {
    for server in "${servers[@]}"; do
        kill "$server" 2>/dev/null || true
        wait "$server" 2>/dev/null || true
    done
    rm -rf "$scratch"
}
trap clean_up EXIT
cd "$scratch"
isolated=(env -i "PATH=$PATH" "HOME=$scratch" PAINTER=Ada)

# says TEXT ARGUMENT...: `postern mcp ARGUMENT...` must succeed, and print TEXT.
says() {
    local text=$1 output
    shift
    if ! output=$("${isolated[@]}" "$postern" mcp "$@" 2>&1 </dev/null) || [[ $output != *"$text"* ]]; then
        printf 'FAIL postern mcp %s\nexpected success and: %s\n%s\n' "$*" "$text" "$output" >&2
        exit 1
    fi
    echo "ok   $subject: $1 says $text"
}

# typed INPUT TEXT ARGUMENT...: the same at a terminal, at which INPUT is typed.
typed() {
    local input=$1 text=$2 output
    shift 2
    output=$(printf '%b' "$input" | "${isolated[@]}" TERM=xterm script -qec "$(printf '%q ' "$postern" mcp "$@")" /dev/null) || true
    if [[ $output != *"$text"* ]]; then
        printf 'FAIL postern mcp %s at a terminal\nexpected: %s\n%s\n' "$*" "$text" "$output" >&2
        exit 1
    fi
    echo "ok   $subject: $2 at a terminal says $text"
}

# listen COMMAND...: starts a server that prints "port N", and sets `url`.
listen() {
    local log=$scratch/server${#servers[@]}.log port
    : >"$log"
    "${isolated[@]}" "$@" >"$log" 2>&1 &
    servers+=($!)
    for _ in {1..300}; do
        port=$(sed -n 's/^port //p' "$log")
        url=http://127.0.0.1:$port/mcp
        [ -z "$port" ] || return 0
        sleep 0.1
    done
    cat "$log" >&2
    exit 1
}

everything() {
    says 'location: "New York"' list "$@"
    says 'is 5.5' call get-sum a=2 b=3.5 "$@"
    says '5 steps passed' test "$fixtures/everything.toml" "$@"
    says 'ok: 1 warning' check "$@"
}
program=$tools/node/node_modules/@modelcontextprotocol/server-everything/dist/index.js
subject="server-everything on stdio"
everything -- node "$program" stdio
subject="server-everything on HTTP"
listen node --require "$fixtures/loopback.cjs" "$program" streamableHttp
everything --url "$url"

subject=mcp-server-git
"${isolated[@]}" git init --quiet
"${isolated[@]}" git -c user.name=Owner -c user.email=owner@example.invalid commit --quiet --allow-empty -m "First commit"
server=(-- "$tools/git/bin/mcp-server-git")
says 'files: string[]' list "${server[@]}"
says 'First commit' call git_log repo_path=. max_count=1 "${server[@]}"
says '2 steps passed' test "$fixtures/git.toml" "${server[@]}"
says 'git_log: inputSchema.start_timestamp' check "${server[@]}"

subject="FastMCP on mcp 1"
server=(-- "$tools/fastmcp/bin/python" "$fixtures/arithmetic.py")
says 'Subtract b from a' list "${server[@]}"
says '{"result":6}' call add a=2 b=4 --json "${server[@]}"
says '2 steps passed' test "$fixtures/arithmetic.toml" "${server[@]}"
says 'replies are lost when input ends' check "${server[@]}"

studio() {
    says '          width: number' list "$@"
    says '6 steps passed' test "$fixtures/studio.toml" "$@"
    says '[progress] 1 of 2  coat 1' call dry "$@"
    says 'the autumn palette' read studio://palettes/autumn "$@"
    says 'Criticise 007' prompt critique subject=007 "$@"
    says '/attic' call store --root attic "$@"
    typed 'y\nGrace\nmany\n3\n' '3 signed by Grace' call sign "$@"
    typed '' '█░' call dry "$@"
    typed 'Dawn\n' 'titled Dawn' call title "$@"
    typed 'cellar\n\n' '/cellar' call store "$@"
    # The check passes with warnings, and none of them is about the tool that follows their advice.
    "${isolated[@]}" "$postern" mcp check --json "$@" >check.json
    jq -e '[.findings[].evidence[]] | any(startswith("canvas.make")) and all(startswith("cured") | not)' check.json >/dev/null
    echo "ok   $subject: check only warns, and its cures work"
}
# from_editor COMMAND...: installs the server in VS Code's file, and runs that entry with an envFile.
from_editor() {
    "${isolated[@]}" "$postern" install vscode --name studio --replace -- "$@" >/dev/null
    echo PAINTER=Hilma >.env
    jq '.servers.studio.envFile = ".env"' .vscode/mcp.json >entries
    mv entries .vscode/mcp.json
    says Hilma call painter --server studio
}
python=("$tools/git/bin/python" "$fixtures/studio.py")
listen "${python[@]}" http
for protocol in 2025-11-25 2026-07-28; do
    subject="mcp 2 on stdio, $protocol"
    studio --protocol "$protocol" -- "${python[@]}"
    subject="mcp 2 on HTTP, $protocol"
    studio --protocol "$protocol" --url "$url"
done
says '1 step passed' test "$fixtures/updates.toml" --protocol modern --url "$url"
subject="mcp 2 on stdio, 2026-07-28"
says '1 step passed' test "$fixtures/updates.toml" --protocol modern -- "${python[@]}"
from_editor "${python[@]}"
subject="mcp 2 on stdio, 2024-11-05"
says Grace call painter -e PAINTER=Grace --protocol 2024-11-05 -- "${python[@]}"

# Beside the packages, so that its imports resolve.
cp "$fixtures/studio.mjs" "$tools/node"
typescript=(node "$tools/node/studio.mjs")
subject="TypeScript SDK on stdio"
studio -- "${typescript[@]}"
says Grace call painter -e PAINTER=Grace -- "${typescript[@]}"
says '1 step passed' test "$fixtures/updates.toml" -- "${typescript[@]}"
from_editor "${typescript[@]}"
subject="TypeScript SDK on HTTP"
listen "${typescript[@]}" http
studio --url "$url"
says '1 step passed' test "$fixtures/updates.toml" --url "$url"
says resumed call pause --url "$url"

# Each of the suite's client scenarios that needs no OAuth, in each revision that it lists.
conformance=(node --require "$fixtures/loopback.cjs" "$tools/node/node_modules/@modelcontextprotocol/conformance/dist/index.js")
"${conformance[@]}" list --client | sed -n 's/^  - \([^/ ]*\) \[\(.*\)\]$/\1 \2/p' >scenarios
[ -s scenarios ]
while read -r scenario revisions; do
    revisions=${revisions/extension/2026-07-28}
    for revision in ${revisions//,/ }; do
        results=$scratch/$scenario-$revision
        # Some check must have passed, since the suite is content when it has skipped them all.
        if ! "${isolated[@]}" "POSTERN=$postern" "${conformance[@]}" client --scenario "$scenario" --spec-version "$revision" \
            --force --command "python3 $fixtures/conformance_client.py" --output-dir "$results" >log 2>&1 </dev/null ||
            ! jq -e 'map(.status) | any(. == "SUCCESS") and all(. != "FAILURE" and . != "WARNING")' "$results"/*/checks.json >/dev/null; then
            cat log >&2
            exit 1
        fi
        echo "ok   conformance $revision $scenario"
    done
done <scenarios
