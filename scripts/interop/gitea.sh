#!/usr/bin/env bash
# Starts a real Gitea on loopback, and runs gitea.py against it.
# Needs POSTERN (the binary), INTEROP_TOOLS (a folder for installs), micromamba and Python 3.11.
set -euo pipefail

version=1.25.5
here=$(cd "$(dirname "$0")" && pwd)
postern=$(realpath "${POSTERN:?set it to the postern binary}")
tools=$(realpath -m "${INTEROP_TOOLS:?set it to a folder for installs}")/gitea-$version
[ -x "$tools/bin/gitea" ] || micromamba create -q -y -p "$tools" -c conda-forge "gitea=$version"

top=$(mktemp -d)
server=
stop() {
    [ -z "$server" ] || { kill "$server" && wait "$server"; } || true
    rm -rf "$top"
}
trap stop EXIT

# Gitea refuses to run as root, and the user that stands in may be unable to reach INTEROP_TOOLS.
cp "$tools/bin/gitea" "$top/gitea"
user=$(id -un)
as_user=()
if [ "$(id -u)" = 0 ]; then
    user=nobody
    as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
fi
gitea=("${as_user[@]}" env -i PATH=/usr/local/bin:/usr/bin:/bin HOME="$top" USER="$user" TZ=America/Los_Angeles
    "$top/gitea" --work-path "$top" --config "$top/app.ini")

port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
cat >"$top/app.ini" <<EOF
RUN_USER = $user
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $port
ROOT_URL = http://127.0.0.1:$port/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
EOF
chown -R "$user" "$top"
cd "$top"

set_up() {
    "${gitea[@]}" migrate || return
    for name in owner reviewer; do
        "${gitea[@]}" admin user create --username $name --email $name@example.invalid \
            --random-password --must-change-password=false || return
    done
}
set_up >log 2>&1 || { cat log >&2 && exit 1; }
token() {
    "${gitea[@]}" admin user generate-access-token --username "$1" --token-name "$2" --scopes "$3" --raw
}
owner=$(token owner all all)
reviewer=$(token reviewer all all)
reader=$(token owner reader read:repository,read:issue)
poster=$(token owner poster read:repository,write:issue,read:user)

"${gitea[@]}" web >log 2>&1 &
server=$!
env -i PATH="$PATH" POSTERN="$postern" GITEA_URL="http://127.0.0.1:$port" \
    OWNER_TOKEN="$owner" REVIEWER_TOKEN="$reviewer" READER_TOKEN="$reader" POSTER_TOKEN="$poster" \
    "$(python3 -c 'import sys; print(sys.executable)')" -B "$here/gitea.py" || { tail -n 20 log >&2 && exit 1; }
