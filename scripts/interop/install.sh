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
