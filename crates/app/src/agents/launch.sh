# shellcheck shell=sh
# Starts an agent, inside its sandbox. The arguments are pairs of a path and its text, then `--`, then the command.
# A file with no text is removed.
while [ "$1" != -- ]; do
    mkdir -p "${1%/*}" && rm -f "$1" || exit
    [ -z "$2" ] || printf %s "$2" >"$1" || exit
    shift 2
done
shift
# Postern is on the loopback, which no proxy could reach.
no_proxy=127.0.0.1,${no_proxy:-${NO_PROXY:-localhost}}
export no_proxy NO_PROXY="$no_proxy" PWD
exec "$@"
