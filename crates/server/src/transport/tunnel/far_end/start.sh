# shellcheck shell=sh
# Checks what the sandbox has, and makes way for Python. It is one command, so the shell reads all of it before it answers.
{
    # The marker is in two parts, since a terminal would echo this script.
    say() { printf '\npostern-%s %s\n' link "$1"; }
    works() { "$@" </dev/null >/dev/null 2>&1; }
    if [ -t 0 ] || [ -t 1 ]; then
        say '{"Err": {"terminal": {}}}'
        exit
    fi
    lacks_git=true lacks_python=true
    works git --version && lacks_git=false
    for python in python3 python python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 python3.8; do
        works "$python" -I -c 'import json, sys; sys.exit(sys.version_info < (3, 8))' && lacks_python=false && break
    done
    if "$lacks_git" || "$lacks_python"; then
        say '{"Err": {"missing": {"git": '$lacks_git', "python": '$lacks_python'}}}'
        exit
    fi
    say '{"Ok": null}'
    exec "$python" -I -B -c '# The far end of postern connect
import json, signal, sys, types
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.alarm(20)
for name, source in json.loads(sys.stdin.buffer.readline()):
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, name + ".py", "exec"), vars(module))
module.main()'
}
