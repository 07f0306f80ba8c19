#compdef postern
# Completes postern's commands, flags, tasks and branches in zsh. Where it offers nothing, zsh offers files.

_postern() {
    local -a candidates
    candidates=(${(f)"$(command postern completions zsh -- "${(@Q)words[1,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
    if (( $#candidates )); then
        _describe -V postern candidates
    else
        compset -P '--*='
        _files
    fi
}

# From $fpath, this file runs at the first Tab. Otherwise it has been sourced.
if [[ $funcstack[1] == _postern ]]; then
    _postern "$@"
else
    compdef _postern postern
fi
