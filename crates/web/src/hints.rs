//! The next step after one of the libraries' errors, worded for an owner who is on the page.
//!
//! A hint names the page's own buttons. It gives a command only for what the page can't do, and never a flag.

use postern_relay::OwnerHint;

pub const REMOVE_OR_ALLOW_SECRET: &str = "take it out of the commits, since a later commit that deletes it leaves it in the history. \
    To share it, run `postern task add` in a terminal, which asks you, \
    or list its file in exempt_paths under [policy] in the settings";

pub fn word(hint: OwnerHint) -> String {
    use OwnerHint::*;
    match hint {
        NameRepositoryFolder | FindOrCreateRepository => {
            "move the repository back, or start Postern again where it is now".into()
        }
        CompleteClone { .. }
        | NameBranchesToShare
        | ChooseOtherWritableBranches
        | GiveAgentsStartingPoint { .. }
        | GiveAgentsOwnBranch { .. } => {
            "run `postern share` in the repository, which says how to mend this".into()
        }
        MakeFirstCommit => "make the first one with `git commit`".into(),
        CreateBranch { branch } => format!("check the name, or make it with `git branch {branch}`"),
        RemoveOrAllowSecret => REMOVE_OR_ALLOW_SECRET.into(),

        ListTokens => "the Activity page lists them".into(),
        RenameOrRevokeToken { token } => {
            format!("choose another name, or first revoke {token} on the Activity page")
        }

        ListSubmissions | NameSubmission => "the Activity page lists the submissions".into(),
        LookUpSubmission => "the Activity page says what became of it".into(),
        ListHeldWork => "the inbox shows what is held".into(),
        ReadSubmission { number } => {
            format!("nothing was changed; open submission {number} and read it, then accept it")
        }
        MergeHeldWorkByHand { branch, held } => format!(
            "nothing was changed; in a terminal, on {branch}, run `git merge {held}`, then accept it again"
        ),
        TakeHeldWorkByHand { branch, held, own_commits } => format!(
            "nothing was changed; in a terminal, on {branch}, take its own commits with \
             `git cherry-pick {held}~{own_commits}..{held}` and reject it, \
             or take everything with `git merge {held}` and accept it"
        ),
        UndoFirstSubmissionOfWork => {
            "it may be only a rebase; on the Activity page, undo the submission that first brought the work".into()
        }
        RestoreFiles => {
            "mend that, or bring back what `git status` shows as deleted with `git restore`; then reload this page".into()
        }

        ListTasks { nearest: Some(nearest) } => {
            format!("did you mean {nearest}? The Tasks page lists them all")
        }
        ListTasks { nearest: None } => "the Tasks page lists them all".into(),
        ChooseOtherTaskName { .. } => "choose another name".into(),
        ClearEarlierTask { task } => format!(
            "choose another name, or first drop {task} or clear it away, on its page"
        ),
        MoveTitleIntoBody => "put the rest in the description".into(),
        NameBase => "choose the task's base in the form".into(),
        ChooseLocalBranch => "reload this page, and choose one of the bases that it offers".into(),
        BranchOffAgentsBranch { branch } => {
            format!("choose another base, or make one of your own with `git branch NAME {branch}`")
        }
        ReplaceDeletedBase { task } | GiveTaskBase { task } => {
            format!("give it a base with `postern task retarget {task} BRANCH`")
        }
        ConfirmLostBase { task, base } => {
            format!("it was for {base}; confirm that with `postern task retarget {task} {base}`")
        }
        ReadConversation { .. } => "the task's page still has its conversation".into(),

        AcceptHeldWork { number } => {
            format!("open submission {number} from the task's page, read it, and accept it")
        }
        ReadBeforeMerging { .. } => {
            "nothing was changed; read what is new in its changes, then merge it".into()
        }
        ReadBeforeChecking { .. } => {
            "nothing was run; read what is new in its changes, then run the checks".into()
        }
        ReadLostWork { .. } => "nothing was changed; read its changes, then merge it".into(),
        RunChecks { .. } => {
            "have the agent mend it, press \"Run checks\" to try again, or tick \"Merge although a check has not passed\"".into()
        }
        ReopenTask { .. } => "press \"Reopen\" on the task's page first".into(),
        WaitOrClose { .. } => "wait for the agent, or press \"Drop the task\" on its page".into(),
        PullBase { base } => format!("nothing was changed; bring {base} up to date with `git pull`"),
        AskAgentToRebase { base, .. } => {
            format!("nothing was changed; if {base} is shared, ask the agent in a comment to rebase onto it")
        }
        MergeParentFirst { parent, .. } => format!("nothing was changed; merge {parent} first"),
        LeaveDroppedParent { .. } => "press \"Go on without it\" on the task's page".into(),
        BringStackUpToDate { task, parent } => {
            format!("nothing was run; have {parent} catch up with its base, and then {task} with {parent}")
        }
        CheckOutBase { base } => format!("switch to {base} with `git switch`"),
        RevertByHand { base } => format!("nothing was changed; in a terminal, on {base}, use `git revert`"),
        LeaveOutInheritedCommits => {
            "nothing was changed; choose Squash or Rebase, which take only the task's own changes".into()
        }
        AvoidMergeCommit => {
            "nothing was changed; choose Squash or Rebase, or change merge.ff in Git's configuration".into()
        }
        RebaseToSign => {
            "nothing was changed; merge.verifySignatures asks for one. Choose Rebase, which makes the commits again as yours".into()
        }

        PruneTask => "press \"Clear it away\" on the task's page".into(),
        CloseWithoutDeleting => "press \"Only close it\", and delete its branch with Git".into(),
        DecideOnHeldWork { number } => format!("open submission {number}, and accept or reject it"),
        LookAtNewWork => "the task's page shows it".into(),
        FinishInWorktree => "`git worktree list` shows where; finish there, and try again".into(),
    }
}
