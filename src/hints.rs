//! The next step after one of the libraries' errors, worded for an owner who is at a terminal.

use postern_relay::{Branch, OwnerHint};

pub const REMOVE_OR_ALLOW_SECRET: &str = "take it out of the commits, since a later commit that deletes it leaves it in the history.\n\
    To share it, answer the question that `postern run`, `share`, `connect` and `task add` ask on a terminal,\n\
    or, if it is in a file, list that in exempt_paths under [policy] in the settings";
const MERGE_ANYWAY: &str = "give --force to merge it anyway";

pub fn word(hint: OwnerHint) -> String {
    use OwnerHint::*;
    match hint {
        NameRepositoryFolder => "give --repo the folder of a Git checkout".into(),
        FindOrCreateRepository => {
            "run this in a checkout, give one with --repo, or make one with `git init`".into()
        }
        CompleteClone { remote, key } => format!(
            "complete it:\ngit config --unset remote.{remote}.partialclonefilter\n\
             git fetch --refetch {remote}\ngit config --unset {key}"
        ),
        MakeFirstCommit => "make the first one with `git commit`".into(),
        NameBranchesToShare => "give --write or --read".into(),
        ChooseOtherWritableBranches => {
            "choose other branches with --write, such as --write 'bots/*'".into()
        }
        GiveAgentsStartingPoint { wanted, example } => {
            let example = example.as_ref().map_or("BRANCH", Branch::as_str);
            format!(
                "make one from the branch whose history they may read: git branch {wanted} {example}\n\
                 or let them follow that branch, and start from it: postern share --read {example}"
            )
        }
        CreateBranch { branch } => format!("check the name, or make it: git branch {branch}"),
        GiveAgentsOwnBranch { protected } => format!(
            "give them a branch of their own, and merge it yourself: git branch agent/work {protected}"
        ),
        RemoveOrAllowSecret => REMOVE_OR_ALLOW_SECRET.into(),

        ListTokens => "see `postern token list`".into(),
        RenameOrRevokeToken { token } => {
            format!("choose another name, or run `postern token revoke {token}` first")
        }

        ListSubmissions => "`postern log` lists them".into(),
        NameSubmission => {
            "name a task, or a submission by its number; `postern status` and `postern log` list them".into()
        }
        LookUpSubmission => "`postern log` says what became of it".into(),
        ListHeldWork => "`postern status` shows what is held".into(),
        ReadSubmission { number } => {
            format!("nothing was changed; read it with `postern diff {number}`, then accept it")
        }
        MergeHeldWorkByHand { branch, held } => format!(
            "nothing was changed; on {branch}, run `git merge {held}`, then accept it again"
        ),
        TakeHeldWorkByHand { branch, held, own_commits } => format!(
            "nothing was changed; on {branch}, take its own commits with `git cherry-pick {held}~{own_commits}..{held}` \
             and reject it, or take everything with `git merge {held}` and accept it"
        ),
        UndoFirstSubmissionOfWork => {
            "it may be only a rebase; `postern log` shows the submission that first brought the work, so undo that".into()
        }
        RestoreFiles => {
            "mend that, or bring back what `git status` shows as deleted with `git restore`; then run `postern status`".into()
        }

        ListTasks { nearest: Some(nearest) } => {
            format!("did you mean {nearest}? `postern task list` shows them all")
        }
        ListTasks { nearest: None } => {
            "`postern task list` shows them, and `postern task add` makes one".into()
        }
        ChooseOtherTaskName { task } => {
            format!("choose another name; `postern task show {task}` shows what is there, and `postern run {task}`, with no title, goes on with it")
        }
        ClearEarlierTask { task } => {
            format!("run `postern prune`, after `postern task close {task}` if it wasn't merged")
        }
        MoveTitleIntoBody => "give the rest with --body or --body-file".into(),
        NameBase => "name the task's base with --base".into(),
        ChooseLocalBranch => {
            "`git branch` lists them; a remote's branch needs a local one that follows it".into()
        }
        BranchOffAgentsBranch { branch } => {
            format!("to build on its task, give --after {branch} instead")
        }
        ReplaceDeletedBase { task } => format!("give it another: postern task retarget {task} BRANCH"),
        ConfirmLostBase { task, base } => {
            format!("it was for {base}; to confirm that: postern task retarget {task} {base}")
        }
        GiveTaskBase { task } => format!("give it one: postern task retarget {task} BRANCH"),
        ReadConversation { task } => format!("`postern task show {task}` still has its conversation"),

        AcceptHeldWork { number } => format!(
            "its work is held: read it with `postern diff {number}`, then `postern accept {number}`"
        ),
        ReadBeforeMerging { task } => format!(
            "nothing was changed; read what is new with `postern diff {task} --new`, then merge it"
        ),
        ReadBeforeChecking { task } => format!(
            "nothing was run; read what is new with `postern diff {task} --new`, then check it"
        ),
        ReadLostWork { task } => {
            format!("nothing was changed; read them with `postern diff {task}`, or {MERGE_ANYWAY}")
        }
        RunChecks { task } => format!(
            "nothing was changed; `postern check {task}` runs the checks and shows their output, or {MERGE_ANYWAY}"
        ),
        ReopenTask { task } => format!("reopen it with `postern task reopen {task}`"),
        WaitOrClose { task } => {
            format!("wait for the agent, or drop it with `postern task close {task}`; add --merged if its work is in already")
        }
        PullBase { base } => {
            format!("nothing was changed; bring {base} up to date with `git pull`, or {MERGE_ANYWAY}")
        }
        AskAgentToRebase { task, base } => format!(
            "nothing was changed; a run wakes its agent to resolve it. If {base} is shared, another agent can too: \
             postern comment {task} 'Please rebase onto {base}'\n\
             to resolve it yourself: postern merge {task} --resolve"
        ),
        MergeParentFirst { task, parent } => {
            format!("nothing was changed; to merge both in order: postern merge {parent} {task}")
        }
        LeaveDroppedParent { task, base } => {
            format!("nothing was changed; to go on with only its own changes: postern task retarget {task} {base}")
        }
        BringStackUpToDate { task, parent } => {
            format!("nothing was run; have {parent} catch up with its base, and then {task} with {parent}")
        }
        CheckOutBase { base } => format!("nothing was changed; run `git switch {base}`, and try again"),
        RevertByHand { base } => format!("nothing was changed; on {base}, find its merge with `git log`, and use `git revert`"),
        LeaveOutInheritedCommits => {
            "nothing was changed; --squash or --rebase takes only the task's own changes".into()
        }
        AvoidMergeCommit => "nothing was changed; give --rebase or --squash, or change merge.ff".into(),
        RebaseToSign => {
            "nothing was changed; merge.verifySignatures asks for one. --rebase makes the commits again as yours".into()
        }

        PruneTask => "`postern prune` clears it away".into(),
        CloseWithoutDeleting => "nothing was changed; close it without --delete, and delete the branch with Git if you mean to".into(),
        DecideOnHeldWork { number } => format!("accept it, or drop it with `postern reject {number}`"),
        LookAtNewWork => "`postern status` shows it".into(),
        FinishInWorktree => "`git worktree list` shows where; finish there, and try again".into(),
    }
}
