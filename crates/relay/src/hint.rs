//! The next step after an error.
//!
//! The same error can reach the terminal, the review page and an agent, and each of those takes the step in its own way.
//! So wherever a step would name a command, a flag or a tool, it is a variant here, and each front end has the words.

use postern_git::{Branch, Id, RefName};

#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    /// Words that hold for any reader.
    Text(String),
    /// A step that only the owner can take.
    Owner(Box<OwnerHint>),

    // The rest are steps for an agent.
    /// Get the branch's new commits, rebase onto them, and send again.
    Rebase,
    /// Read the files at the branch's head, and make the changes there.
    ReadFilesAgain,
    /// Ask for the same merge again, with each file in conflict resolved.
    SendResolution {
        their_commit: Box<Id>,
    },
    /// Ask for the merge with nothing resolved, to learn how it conflicts now.
    AskForConflicts,
    FindPath,
    ListFolder,
    /// Ask for the branch's head, in place of a commit that isn't shared.
    ReadHead,
    /// Say which shared commit the clone started from, or clone again.
    NameClonedCommit,
    /// Say which newer commits the clone has, or clone again.
    NameNewerCommits,
    SendWholeSeries,
    /// The commits hold a merge, which patches can't carry.
    SendAsBundle,
    /// Make the bundle again, and send it unchanged.
    SendWholeBundle,
    /// Say which tree the series should give.
    NameExpectedTree,
    /// Fetch and push a file that is too large for the tools.
    UseGitForLargeFile,
    /// Work without LFS files, or with only their pointers.
    DoWithoutLfs,
    /// Look for damaged LFS content in the clone.
    CheckLfsContent,
    /// Ask the owner to download LFS content that they lack.
    AskOwnerForLfsContent,
    /// Ask the owner why their commits aren't shared yet.
    AskOwnerToShare,
}

/// A step for the owner. A `task` is the name that the owner types for it, and a `number` is a submission's.
#[derive(Clone, Debug, PartialEq)]
pub enum OwnerHint {
    // Opening a repository, and sharing it.
    NameRepositoryFolder,
    FindOrCreateRepository,
    /// Fetch what a partial clone lacks. `key` is the one in Git's configuration that makes it partial.
    CompleteClone {
        remote: String,
        key: String,
    },
    MakeFirstCommit,
    NameBranchesToShare,
    ChooseOtherWritableBranches,
    /// Make `wanted` from a branch such as `example`, or let agents read that one.
    GiveAgentsStartingPoint {
        wanted: Branch,
        example: Option<Branch>,
    },
    CreateBranch {
        branch: Branch,
    },
    GiveAgentsOwnBranch {
        protected: Branch,
    },
    RemoveOrAllowSecret,

    // Tokens.
    ListTokens,
    RenameOrRevokeToken {
        token: String,
    },

    // Submissions.
    ListSubmissions,
    NameSubmission,
    LookUpSubmission,
    ListHeldWork,
    /// Read the submission, and then accept it again.
    ReadSubmission {
        number: u64,
    },
    /// Resolve a conflict between the held work and its branch with Git.
    MergeHeldWorkByHand {
        branch: Branch,
        held: RefName,
    },
    /// Take only the last `own_commits` of the held work, or also what it would bring back.
    TakeHeldWorkByHand {
        branch: Branch,
        held: RefName,
        own_commits: usize,
    },
    UndoFirstSubmissionOfWork,
    /// Bring back the files of a landing that could not be rolled back.
    RestoreFiles,

    // Finding a task, and giving it a name and a base.
    ListTasks {
        nearest: Option<String>,
    },
    ChooseOtherTaskName {
        task: String,
    },
    ClearEarlierTask {
        task: String,
    },
    MoveTitleIntoBody,
    NameBase,
    ChooseLocalBranch,
    /// Make a base from a branch that agents may write.
    BranchOffAgentsBranch {
        branch: Branch,
    },
    ReplaceDeletedBase {
        task: String,
    },
    ConfirmLostBase {
        task: String,
        base: Branch,
    },
    GiveTaskBase {
        task: String,
    },
    ReadConversation {
        task: String,
    },

    // Checking and merging a task.
    /// Read and accept the held work, which is all that the task has.
    AcceptHeldWork {
        number: u64,
    },
    ReadBeforeMerging {
        task: String,
    },
    ReadBeforeChecking {
        task: String,
    },
    /// Read the changes that were merged before, and that a merge would bring back.
    ReadLostWork {
        task: String,
    },
    RunChecks {
        task: String,
    },
    ReopenTask {
        task: String,
    },
    WaitOrClose {
        task: String,
    },
    PullBase {
        base: Branch,
    },
    AskAgentToRebase {
        task: String,
        base: Branch,
    },
    /// Merge the `parent` that the task comes after.
    MergeParentFirst {
        task: String,
        parent: String,
    },
    /// Bring back the dropped parent, or go on without its work.
    LeaveDroppedParent {
        task: String,
        base: Branch,
    },
    /// Have the task, or the `parent` that it comes after, catch up.
    BringStackUpToDate {
        task: String,
        parent: String,
    },
    CheckOutBase {
        base: Branch,
    },
    /// Squash or rebase, so as to leave out the commits that the task got from another base.
    LeaveOutInheritedCommits,
    /// Squash or rebase, since Git is configured to make no merge commit.
    AvoidMergeCommit,
    /// Rebase, so that the commits are the owner's and need no agent's signature.
    RebaseToSign,

    /// Take a merge back with Git.
    RevertByHand {
        base: Branch,
    },

    // Clearing a task away.
    PruneTask,
    /// Close the task and leave its branch.
    CloseWithoutDeleting,
    DecideOnHeldWork {
        number: u64,
    },
    LookAtNewWork,
    FinishInWorktree,
}

impl From<OwnerHint> for Hint {
    fn from(hint: OwnerHint) -> Self {
        Self::Owner(Box::new(hint))
    }
}

impl From<String> for Hint {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Hint {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
