//! What is shared, and who may write where (invariants 1, 2 and 15).

use bytesize::ByteSize;
use postern_git::Branch;
use postern_text::list;
use serde::{Deserialize, Serialize};

use crate::branches::Branches;
use crate::error::{Code, Error, Problem, too_large};
use crate::fold::fold;
use crate::pattern::Pattern;
use crate::state;
use crate::tips::Tips;

/// The branches that agents may write, and any that they may only read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub write: Vec<Pattern>,
    pub read: Vec<Branch>,
    pub depth: Depth,
    /// Whether the tags that point into its history are shared too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tags: bool,
    /// The private bases whose tasks are shared too. Only the share as one of those tasks' tokens sees it has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private_bases: Vec<Branch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Depth {
    /// All of it, which Git clients need: they can't follow a boundary that moves.
    History,
    /// Nothing older than the tip as it was when first served.
    Tip,
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// The size of one submission.
    pub push: ByteSize,
    /// How many submissions one agent may have waiting for the owner.
    pub held: usize,
    /// How much LFS content one agent may have uploaded ahead of its commits. `None` if LFS isn't served.
    pub lfs: Option<ByteSize>,
}

impl Limits {
    /// Refuses a request that says that it is too large, before any of it is read.
    pub fn check_declared_size(self, size: Option<u64>) -> Result<(), Error> {
        if size.is_some_and(|size| size > self.push.0) { Err(too_large(self.push)) } else { Ok(()) }
    }
}

/// Who is asking.
#[derive(Clone, Debug)]
pub struct Agent {
    pub name: String,
    /// Narrows what the share lets agents write. `None` narrows nothing.
    pub write: Option<Vec<Pattern>>,
    /// The hash of the token that it came with. A new token of the same name is another one.
    pub(crate) token: Option<String>,
}

impl Agent {
    pub const STDIO: &str = "stdio";

    /// It differs from token to token, even under one name, and gives nothing away.
    pub fn token_id(&self) -> String {
        state::digest(&self.token)[..32].to_owned()
    }

    /// The one branch that its token may write, as a task's token does.
    pub(crate) fn only_branch(&self) -> Option<Branch> {
        Pattern::only_branch(self.write.as_deref()?)
    }

    /// One whose token isn't narrowed, and so reads just what every token can.
    pub fn ordinary() -> Self {
        Self { name: String::new(), write: None, token: None }
    }

    /// Whoever started the process, who needs no token.
    pub fn on_stdio() -> Self {
        Self { name: Self::STDIO.to_owned(), write: None, token: None }
    }
}

fn any_matches(patterns: &[Pattern], branch: &Branch) -> bool {
    patterns.iter().any(|pattern| pattern.matches(branch))
}

impl Share {
    /// These branches with their history, and no tags.
    pub fn of(write: Vec<Pattern>, read: Vec<Branch>) -> Self {
        Self { write, read, depth: Depth::History, tags: false, private_bases: Vec::new() }
    }

    /// Names the share's mirror.
    pub(crate) fn key(&self) -> String {
        let mut parts: Vec<_> =
            self.write.iter().map(|pattern| format!("write {pattern}")).collect();
        parts.extend(self.read.iter().map(|branch| format!("read {branch}")));
        parts.push(format!("depth {}", u8::from(self.depth == Depth::Tip)));
        if self.tags {
            parts.push("tags".to_owned());
        }
        parts.extend(self.private_bases.iter().map(|base| format!("tasks on {base}")));
        parts.sort();
        parts.dedup();
        state::digest(parts)[..16].to_owned()
    }

    pub fn is_writable(&self, branch: &Branch, branches: &Branches) -> bool {
        any_matches(&self.write, branch)
            && !self.read.contains(branch)
            && !branches.is_protected(branch)
    }

    /// Whether the share and the agent's token both allow it. A task on a private base is for its own tokens alone.
    pub fn lets_write(&self, agent: &Agent, branch: &Branch, branches: &Branches) -> bool {
        self.is_writable(branch, branches)
            && agent.write.as_deref().is_none_or(|own| any_matches(own, branch))
            && (agent.only_branch().is_some() || self.private_bases_of(branch, branches).is_empty())
    }

    /// The branches whose history a task has, and that are neither shared nor the default branch.
    pub fn private_bases_of(&self, task: &Branch, branches: &Branches) -> Vec<Branch> {
        let default = self.default_branch(branches);
        let bases = branches.bases.of(task).iter();
        bases.filter(|base| self.is_private(base, default.as_ref())).cloned().collect()
    }

    /// A share of one branch from its tip on has nothing to keep from the one agent that it serves.
    fn is_private(&self, base: &Branch, default: Option<&Branch>) -> bool {
        self.depth == Depth::History && Some(base) != default && !self.read.contains(base)
    }

    fn default_branch(&self, branches: &Branches) -> Option<Branch> {
        branches.default_branch(|branch| self.is_writable(branch, branches))
    }

    /// Whether a token that is limited to `pattern` could write any branch at all.
    pub fn has_room_for(&self, pattern: &Pattern, branches: &Branches) -> bool {
        match pattern.literal() {
            Some(branch) => self.is_writable(&branch, branches),
            None => self.write.iter().any(|shared| shared.overlaps(pattern)),
        }
    }

    /// Tells which branches agents may read. A pattern never exposes a protected branch: only naming it does.
    pub(crate) fn readable(&self, branches: &Branches) -> impl Fn(&Branch) -> bool {
        let default = self.default_branch(branches);
        move |branch| {
            let is_kept_back = |base: &Branch| {
                self.is_private(base, default.as_ref()) && !self.private_bases.contains(base)
            };
            self.read.contains(branch)
                || (self.is_writable(branch, branches)
                    && !branches.bases.of(branch).iter().any(is_kept_back))
        }
    }

    pub fn tips(&self, branches: &Branches) -> Tips {
        let is_readable = self.readable(branches);
        let shared = branches.tips.iter().filter(|(branch, _)| is_readable(branch));
        shared.map(|(branch, id)| (branch.clone(), *id)).collect()
    }

    /// As [`Self::tips`], with the tasks that only their own tokens can read.
    pub fn tips_for_any_token(&self, branches: &Branches) -> Tips {
        let mut tips = branches.tips.clone();
        tips.retain(|branch, _| self.read.contains(branch) || self.is_writable(branch, branches));
        tips
    }

    pub(crate) fn authorise(
        &self,
        agent: &Agent,
        branch: &Branch,
        branches: &Branches,
    ) -> Result<(), Problem> {
        let allowed = agent.write.as_deref().unwrap_or(&self.write);
        let refuse = |why: &str| {
            let mut hint = format!("send to a branch that matches {}", list(allowed));
            if allowed.iter().any(|own| !any_matches(&self.write, &own.example())) {
                hint = format!(
                    "a branch must match both this token's {} and the share's {}; the owner can change either",
                    list(allowed),
                    list(&self.write)
                );
            }
            Err(Code::Refused.problem(format!("{branch} {why}"), hint))
        };
        if self.write.is_empty() {
            return Err(Code::Refused
                .problem("this share is read-only", "ask the owner for a branch to write"));
        }
        if allowed.is_empty() {
            return Err(Code::Refused
                .problem("this token is read-only", "ask the owner for one that may write"));
        }
        if branches.is_protected(branch) {
            return refuse("is protected: no agent may write it");
        }
        if !self.lets_write(agent, branch, branches) || branches.aliases.contains(branch) {
            return refuse("is not a branch that you may write");
        }
        if branches.tips.contains_key(branch) {
            return Ok(());
        }
        // The owner will read this name, and paste it into a shell.
        if !branch.as_str().chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c)) {
            return refuse("can't be created: use only letters, digits and / . _ - + @");
        }
        let as_folder = |branch: &Branch| fold(branch.as_str()) + "/";
        let new = as_folder(branch);
        if branches
            .tips
            .keys()
            .chain(&branches.aliases)
            .map(as_folder)
            .any(|old| old.starts_with(&new) || new.starts_with(&old))
        {
            return refuse("can't be created: its name clashes with another branch's");
        }
        Ok(())
    }
}
