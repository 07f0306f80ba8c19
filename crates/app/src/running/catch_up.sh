# shellcheck shell=sh disable=SC2154
# Bringing what the owner has done to the task's branch into the agent's work. It follows clone.sh.
#
#   work      the agent's newest commit
#   old_tip   the branch's tip when that work last took all of it into account
#   tip       the branch's tip now
#
# The owner's change is whatever leads from `old_tip` to `tip`: a commit, an amend, a reset, or a reset taken back.

# It holds `old_tip`, after the id of the conversation's newest landing at that time.
synced=branch.$branch.posternSynced
# It holds the last change for which the agent was asked to rebase.
asked=branch.$branch.posternAsked

# Whether the agent's work has the commit $1, or has had it and was then rewritten.
has_ever_had() {
    git cat-file -e "$1" 2>/dev/null || return
    # shellcheck disable=SC2046
    test -z "$(git rev-list -1 "$1" --not "$work" $(git rev-list -g -200 "refs/heads/$branch" 2>/dev/null))"
}

# Prints the newest of the landings in its arguments that this clone has sent since it was in step, or else the tip of then.
find_old_tip() {
    last=$(git config "$synced") || last=0:
    for landing in "$@"; do
        if [ "${landing%:*}" -gt "${last%:*}" ] && has_ever_had "${landing#*:}"; then
            echo "${landing#*:}"
            return
        fi
    done
    git rev-parse --quiet --verify "${last#*:}^{commit}"
}

is_at_rest_on_work() {
    git symbolic-ref --quiet HEAD && [ "$(git rev-parse HEAD)" = "$work" ] && [ -z "$(unfinished_operation)" ]
}

rebase_work() {
    is_at_rest_on_work || return
    if [ "$work" = "$old_tip" ]; then
        git reset --keep "$tip"
    elif ! git rebase --no-autostash --onto "$tip" "$old_tip"; then
        git rebase --abort
        return 1
    fi
}

merge_tip() {
    is_at_rest_on_work && git diff --quiet --ignore-submodules HEAD || return
    git merge --no-edit --no-verify "$tip" && return
    git merge --abort
    return 1
}

# Prints a commit that makes the owner's whole change. It is the same one each time.
change_as_commit() {
    date=$(git log -1 --format=%cI "$tip")
    GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date \
        git commit-tree --no-gpg-sign -p "$old_tip" -m "Take in the owner's change" -m "$old_tip..$tip" "$tip^{tree}"
}

# It adds nothing to work that has the change already.
apply_change() {
    is_at_rest_on_work && git diff --quiet --ignore-submodules HEAD || return
    if ! git cherry-pick --no-commit "$1"; then
        git reset --merge
        return 1
    fi
    git diff --quiet --cached || git commit --no-verify --reuse-message "$1"
}

ask_agent_to() {
    echo "The owner has changed $branch, and your work must take that in first."
    echo "Commit, run 'git $1', and resolve any conflict so that the owner's change stays."
    return 1
}

# Its way of resolving a conflict may look like neither side, so that is not judged.
has_done_as_asked() {
    if [ "$(git config "$asked")" = "$old_tip..$tip" ] && is_in "$tip" "$work" && ! is_in "$old_tip" "$work"; then
        return 0
    fi
    test -n "$(git rev-list -1 --fixed-strings --grep "$old_tip..$tip" "$work" --not "$tip")"
}

take_in_change() {
    if [ "$old_tip" = "$tip" ] || has_done_as_asked; then
        return 0
    elif is_in "$old_tip" "$work" && [ -z "$(git rev-list -1 --merges "$old_tip..$work")" ]; then
        rebase_work >/dev/null 2>&1 && return
        git config "$asked" "$old_tip..$tip"
        ask_agent_to "rebase --onto $tip $old_tip"
    elif is_in "$old_tip" "$work" && is_in "$old_tip" "$tip"; then
        # A rebase would make the agent's merges afresh, without the edits that are in them.
        merge_tip >/dev/null 2>&1 || ask_agent_to "merge $tip"
    else
        change=$(change_as_commit) || return
        apply_change "$change" >/dev/null 2>&1 || ask_agent_to "cherry-pick $change"
    fi
}

# Only when this has succeeded may a push replace the owner's tip. The arguments are that tip, and then the latest landings,
# newest first, each as ID:COMMIT.
catch_up() {
    tip=$1
    shift
    newest_landing=${1:-0:}
    newest_landing=${newest_landing%:*}
    [ "$(git rev-parse --quiet --verify "refs/remotes/$remote/$branch")" = "$tip" ] || fetch
    if ! git cat-file -e "$tip" 2>/dev/null; then
        echo "The owner's latest commit on $branch can't be fetched just now."
        return 1
    fi
    work=$(newest_work) || return
    old_tip=$(find_old_tip "$@")
    # The agent may have pulled by itself since then.
    fork=$(git merge-base "$work" "$tip")
    if [ -z "$old_tip" ] || is_in "$old_tip" "$fork"; then
        old_tip=$fork
    fi
    take_in_change && git config "$synced" "$newest_landing:$tip"
}
