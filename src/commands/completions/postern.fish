# Completes postern's commands, flags, tasks and branches in fish. Where it offers nothing, fish offers files.

function __postern_has_candidates
    set -l earlier (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --tokenize)
    set -g __postern_candidates (command postern completions fish -- $earlier "$current" 2>/dev/null)
    set -q __postern_candidates[1]
end

complete --command postern --condition __postern_has_candidates --no-files --keep-order --arguments '$__postern_candidates'
