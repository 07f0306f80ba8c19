#!/bin/sh
# Stands in for Claude Code. It records how it was started, and answers the Nth message with the file `replyN`.
# PATH holds only this folder, so it uses nothing but the shell's own commands.
here=${0%/*}
printf '%s\n' "$@" >"$here/args"
echo "memory off: $CLAUDE_CODE_DISABLE_AUTO_MEMORY, files:" ./* >"$here/place"
export -p >"$here/environment"
previous=
for argument; do
    if [ "$previous" = --settings ]; then
        read -r settings <"$argument"
        printf '%s' "$settings" >"$here/settings"
    fi
    previous=$argument
done
turn=0
while read -r message; do
    turn=$((turn + 1))
    printf '%s\n' "$message" >>"$here/input"
    if [ ! -f "$here/reply$turn" ]; then
        echo "Not signed in" >&2
        exit 1
    fi
    while read -r event; do printf '%s\n' "$event"; done <"$here/reply$turn"
done
