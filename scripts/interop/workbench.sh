#!/usr/bin/env bash
# Runs `postern mcp` against servers that other people wrote. Needs POSTERN, INTEROP_TOOLS, Node 22 and Python 3.11.
set -euo pipefail

fixtures=$(cd "$(dirname "$0")/workbench" && pwd)
postern=$(realpath "${POSTERN:?}")
mkdir -p "$INTEROP_TOOLS/workbench"
tools=$(cd "$INTEROP_TOOLS/workbench" && pwd)

# shellcheck source=scripts/interop/install.sh
source "$fixtures/../install.sh"
install "$tools/node" @modelcontextprotocol/server-everything@2026.8.31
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
isolated=(env -i "PATH=$PATH" "HOME=$scratch")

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

modern() {
    says 'protocol 2026-07-28' list --protocol modern "$@"
    says 'Hello, 007' call greet name=007 --protocol modern "$@"
    says 'Hello, 007' call greet name=007 --protocol 2024-11-05 "$@"
    says 'ok: ' check --protocol modern "$@"
}
subject="mcp 2 on stdio"
modern -- "$tools/git/bin/python" "$fixtures/modern.py"
subject="mcp 2 on HTTP"
listen "$tools/git/bin/python" "$fixtures/modern.py" http
modern --url "$url"
