# shellcheck shell=bash
# install FOLDER PACKAGE...: pinned npm packages (NAME@VERSION) or Python ones, unless these very ones are there.
install() {
    local folder=$1
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ] || return 0
    if [[ $1 == *@* ]]; then
        npm install --silent --no-audit --no-fund --prefix "$folder" "$@"
    else
        python3 -m venv "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
    fi
    echo "$*" >"$folder/installed"
}

# The real coding agents. Their programs are then in "$INTEROP_TOOLS/agents/node_modules/.bin".
install_agents() {
    install "$INTEROP_TOOLS/agents" @openai/codex@0.177.4 @agentclientprotocol/codex-acp@2.14.1 @google/gemini-cli@0.72.0 \
        opencode-ai@1.19.5 @github/copilot@1.0.102
}

# with_only_loopback [NAME=VALUE...] COMMAND...: as root, with the agents on the PATH and none of this machine's keys or proxies.
with_only_loopback() {
    env -i PATH="$INTEROP_TOOLS/agents/node_modules/.bin:$INTEROP_TOOLS/node/bin:/usr/bin:/bin:/usr/sbin" \
        POSTERN="$POSTERN" INTEROP_TOOLS="$INTEROP_TOOLS" PYTHONDONTWRITEBYTECODE=1 \
        unshare --net sh -c 'ip link set lo up && exec env "$@"' sh "$@"
}
