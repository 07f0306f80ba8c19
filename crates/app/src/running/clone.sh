# shellcheck shell=sh
# What Postern does in an agent's clone, from inside its sandbox. The arguments are the task's branch, one of the functions
# below, and that function's own. The last line of the output is the exit code.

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
    git status --porcelain --untracked-files=normal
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

# Whether the agent's work has the commit $1, or has had it and was then rewritten.
has_ever_had() {
    git cat-file -e "$1" 2>/dev/null || return
    # shellcheck disable=SC2046
    test -z "$(git rev-list -1 "$1" --not "$work" $(git rev-list -g -200 "refs/heads/$branch" 2>/dev/null))"
}

is_at_rest_on_work() {
    git symbolic-ref --quiet HEAD >/dev/null && [ "$(git rev-parse HEAD)" = "$work" ] && [ -z "$(unfinished_operation)" ]
}

# Moves the agent's commits that come after the old tip onto the new one.
move_work() {
    is_at_rest_on_work || return
    if [ "$work" = "$old_tip" ]; then
        git reset --quiet --keep "$tip"
    elif ! git rebase --quiet --rebase-merges --no-autostash --onto "$tip" "$old_tip"; then
        git rebase --abort
        return 1
    fi
}

# Copies onto the agent's work the commits that the owner has added since the old tip, unless it has copies already.
copy_owners_commits() {
    is_at_rest_on_work && is_in "$old_tip" "$tip" && [ -z "$(git rev-list --merges "$old_tip..$tip")" ] || return
    missing=$(git cherry "$work" "$tip" "$old_tip" | sed -n 's/^+ //p')
    # shellcheck disable=SC2086
    if [ -n "$missing" ] && ! { git diff --quiet HEAD && git cherry-pick $missing; }; then
        git cherry-pick --abort
        return 1
    fi
}

ask_agent_to() {
    echo "The owner has changed $branch, and your work must take that in first."
    echo "Commit, run 'git $1', and resolve any conflict so that the owner's change stays."
    return 1
}

# Sees to it that the agent's work has all that the owner did to the branch. Only then may a push replace the owner's tip.
# The arguments are that tip, and then earlier tips that this clone may have had, newest first.
catch_up() {
    tip=$1
    shift
    git cat-file -e "$tip" 2>/dev/null || fetch || return
    work=$(newest_work) || return
    old_tip=
    for earlier in "$@"; do
        if has_ever_had "$earlier"; then
            old_tip=$earlier
            break
        fi
    done
    [ "$old_tip" != "$tip" ] || return 0
    # The agent may have pulled by itself since then.
    fork=$(git merge-base "$work" "$tip")
    if [ -z "$old_tip" ] || is_in "$old_tip" "$fork"; then
        old_tip=$fork
    fi

    if ! is_in "$old_tip" "$work"; then
        # The agent has rewritten what it had sent.
        has_ever_had "$tip" || copy_owners_commits >/dev/null 2>&1 || ask_agent_to "merge $tip"
    elif is_in "$old_tip" "$tip" && has_ever_had "$tip"; then
        return 0
    elif is_in "$tip" "$work" && ! is_in "$tip" "$old_tip"; then
        # The agent has merged the owner's rewrite.
        return 0
    else
        move_work >/dev/null 2>&1 || ask_agent_to "rebase --onto $tip $old_tip"
    fi
}

# Replaces the owner's tip, $1, with the commit $2.
push() {
    git push --quiet --recurse-submodules=no --no-follow-tags "--force-with-lease=refs/heads/$branch:$1" \
        "$remote" "$2:refs/heads/$branch"
}

shift
"$@" </dev/null 2>&1
printf '\n%s\n' "$?"
