# shellcheck shell=sh
# What Postern does in an agent's clone, from inside its sandbox. The arguments are the task's branch, one of the functions
# below, and that function's own. The last line of the output is the exit code.

branch=$1
remote=$(git config "branch.$branch.remote") || remote=origin
export GIT_TERMINAL_PROMPT=0 GIT_EDITOR=true LC_ALL=C
# The owner's tip of the branch, when this clone last had all of it.
synced=refs/postern/synced

is_in() {
    git merge-base --is-ancestor "$1" "$2" 2>/dev/null
}

# Only this script writes that ref, so a lock on it is one that a kill has left.
note_synced() {
    rm -f "$(git rev-parse --git-path "$synced").lock"
    git update-ref "$synced" "$1"
}

# An agent may have gone on in a branch of its own, or may be looking at an old commit.
newest_work() {
    if git show-ref --quiet --verify "refs/heads/$branch" && ! is_in "refs/heads/$branch" HEAD; then
        git rev-parse --verify "refs/heads/$branch"
    else
        git rev-parse --verify HEAD
    fi
}

# Prints the commit to send, a checksum of what is uncommitted, and the start of a list of that.
inspect() {
    newest_work || return
    changes=$(git status --porcelain --untracked-files=normal 2>/dev/null) || return
    { printf %s "$changes" && git diff-index -p HEAD; } 2>/dev/null | cksum
    printf %s "$changes" | cut -c -200 | head -n 30
}

fetch() {
    git fetch --quiet --no-recurse-submodules "$remote"
}

has_ever_had() {
    # shellcheck disable=SC2046
    test -z "$(git rev-list -1 "$1" --not "$work" $(git rev-list -g -200 "refs/heads/$branch" 2>/dev/null))"
}

# Moves the agent's own commits, which come after $1, onto $2.
move_work() {
    if [ "$(git rev-parse HEAD)" = "$1" ] && git symbolic-ref --quiet HEAD >/dev/null; then
        git reset --quiet --keep "$2"
        return
    fi
    if ! git symbolic-ref --quiet HEAD >/dev/null || git rev-parse --quiet --verify MERGE_HEAD >/dev/null; then
        return 1
    fi
    git rebase --quiet --rebase-merges --no-autostash --onto "$2" "$1" >/dev/null 2>&1 && return
    git rebase --abort 2>/dev/null
    return 1
}

# Sees to it that the agent's work builds on the owner's tip, $1. Only then may a push replace that tip.
catch_up() {
    last=$(git rev-parse --quiet --verify "$synced")
    [ "$last" != "$1" ] || return 0
    git cat-file -e "$1" 2>/dev/null || fetch || return
    work=$(newest_work) || return
    was_taken_back=false
    if [ -n "$last" ] && is_in "$1" "$last" && is_in "$last" "$work"; then
        was_taken_back=true
    fi
    if "$was_taken_back" || ! has_ever_had "$1"; then
        # The agent may have pushed by itself since then.
        fork=$(git merge-base "$work" "$1")
        if [ -z "$last" ] || ! is_in "$fork" "$last"; then
            last=$fork
        fi
        if ! is_in "$last" HEAD || ! move_work "$last" "$1"; then
            echo "The branch has changed at the owner's, and that can't be combined with your work by itself."
            echo "Commit, run 'git pull --rebase $remote $branch', and resolve any conflict."
            return 1
        fi
    fi
    note_synced "$1"
}

# Replaces the owner's tip, $1, with the commit $2.
push() {
    git push --quiet --recurse-submodules=no --no-follow-tags "--force-with-lease=refs/heads/$branch:$1" \
        "$remote" "$2:refs/heads/$branch" && note_synced "$2"
}

shift
"$@" </dev/null 2>&1
printf '\n%s\n' "$?"
