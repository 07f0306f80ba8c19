# shellcheck shell=sh
# What Postern does in an agent's clone, from inside its sandbox. The first argument is the task's branch.
# clone_commands.rs adds catch_up.sh to this, and a call of one function.

branch=$1
remote=$(git config "branch.$branch.remote") || remote=origin
export GIT_TERMINAL_PROMPT=0 GIT_EDITOR=true LC_ALL=C

is_in() {
    git merge-base --is-ancestor "$1" "$2" 2>/dev/null
}

has_ref() {
    git rev-parse --quiet --verify "$1" >/dev/null
}

# An agent may have gone on in a branch of its own, or may be looking at an old commit.
newest_work() {
    if has_ref "refs/heads/$branch" && ! is_in "refs/heads/$branch" HEAD; then
        git rev-parse --verify "refs/heads/$branch"
    else
        git rev-parse --verify HEAD
    fi
}

unfinished_operation() {
    if [ -d "$(git rev-parse --git-path rebase-merge)" ] || [ -d "$(git rev-parse --git-path rebase-apply)" ]; then
        echo "A rebase is under way: finish it, or abort it."
    elif has_ref MERGE_HEAD || has_ref CHERRY_PICK_HEAD; then
        echo "A merge or a cherry-pick is under way: finish it, or abort it."
    fi
}

# Lists all that a push of the commit $1 would leave behind.
leftovers() {
    unfinished_operation
    git log -5 --format="Checked out, but not on $branch: %h %s" HEAD --not "$1" --remotes
    git stash list -5 --format='Stashed: %gs'
    git status --porcelain --untracked-files=normal --ignore-submodules
}

# Prints the commit to send, a checksum of the leftovers, and the start of their list.
inspect() {
    work=$(newest_work) || return
    listing=$(leftovers "$work" 2>/dev/null) || return
    echo "$work"
    { printf %s "$listing" && git diff-index -p HEAD; } 2>/dev/null | cksum
    printf %s "$listing" | cut -c -200 | head -n 30
}

fetch() {
    git fetch --quiet --no-recurse-submodules "$remote"
}

# Replaces the owner's tip, $1, with the commit $2.
push() {
    ! unfinished_operation | grep . || return
    git push --quiet --recurse-submodules=no --no-follow-tags "--force-with-lease=refs/heads/$branch:$1" \
        "$remote" "$2:refs/heads/$branch"
}
