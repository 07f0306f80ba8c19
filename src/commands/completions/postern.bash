# Completes postern's commands, flags, tasks and branches in bash. Where it offers nothing, bash offers files.

_postern() {
    local word
    COMPREPLY=()
    while IFS= read -r word; do
        COMPREPLY+=("$word")
    done < <(command postern completions bash -- "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
}

complete -o bashdefault -o default -F _postern postern
