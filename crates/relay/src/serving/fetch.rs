//! Commits for an agent that has Git: by `git fetch`, or as a bundle.

use std::io::{self, Read, Write};

use bytesize::ByteSize;

use crate::error::{Code, Result};
use crate::git::{Command, Git, Node, cut_at, revisions};
use crate::names::{Branch, Id};
use crate::{Relay, pkt};

impl Relay {
    pub fn advertise_for_fetch(&self, version_2: bool) -> Result<Vec<u8>> {
        let view = self.mirror.view(&self.repository)?;
        let refs = upload_pack(&view.store.git, version_2).args(["--advertise-refs", "."]).run()?;
        Ok(if version_2 {
            refs
        } else {
            [&pkt::line("# service=git-upload-pack\n"), pkt::FLUSH, &refs].concat()
        })
    }

    /// One round of a fetch. The pack streams to `reply` as Git makes it.
    pub fn answer_fetch(
        &self,
        version_2: bool,
        request: Vec<u8>,
        reply: &mut dyn Write,
    ) -> Result<()> {
        let view = self.mirror.view(&self.repository)?;
        let mut process = upload_pack(&view.store.git, version_2)
            .arg(".")
            .input(request)
            .long_running()
            .spawn()?;
        // A client that is sent a damaged pack hangs up.
        io::copy(&mut process.stdout, reply).inspect_err(|_| self.mirror.doubt())?;
        // Git has told the client what went wrong.
        if process.finish()?.status != Some(0) {
            self.mirror.doubt();
        }
        Ok(())
    }

    /// The branch's head, and a bundle of what it has beyond `have`: `None` if that is nothing.
    pub fn bundle(
        &self,
        branch: &Branch,
        have: &[Id],
        limit: ByteSize,
    ) -> Result<(Id, Option<Vec<u8>>)> {
        let view = self.mirror.view(&self.repository)?;
        let (head, git) = (view.tip(branch)?, &view.store.git);
        let (mut objects, mut known) = (git.objects()?, Vec::new());
        for &commit in have {
            known.extend(objects.has_commit(commit)?.then_some(commit));
        }
        if known.is_empty() && view.store.is_shallow() {
            let hint = "add the commit that you cloned to `have`; if it is there, or you have none, clone again with clone_tar";
            return Err(Code::StaleHead
                .error("none of the commits that you have is in what is shared", hint));
        }
        let new = git.commits(head, known.iter().copied())?;
        if new.is_empty() {
            return Ok((head, None));
        }
        let foundations = Node::foundations(&new);
        let make = |prerequisites: &[Id], boundaries: &[Id]| -> Result<Option<Vec<u8>>> {
            let mut data = header(self.repository.hash, prerequisites, head, branch).into_bytes();
            let command = git.command("pack-objects").args([
                "--revs",
                "--stdout",
                "--thin",
                "--delta-base-offset",
                "--quiet",
            ]);
            let mut process = command
                .input(cut_at(boundaries) + &revisions([head], prerequisites.iter().copied()))
                .spawn()?;
            process.stdout.by_ref().take(limit.0 + 1).read_to_end(&mut data)?;
            if data.len() as u64 > limit.0 {
                Ok(None)
            } else {
                process.finish()?.success().map(|_| Some(data))
            }
        };
        // The merge of an old fork builds on a commit that a clone of depth 1 lacks, so its history is sent if that fits.
        let needs_older =
            !foundations.iter().all(|commit| known.contains(commit)) && !view.store.is_shallow();
        if needs_older && let bundle @ Some(_) = make(&known, &known)? {
            return Ok((head, bundle));
        }
        let hint =
            "name newer commits in `have`, or start afresh with clone_tar, which can send in parts";
        let too_large = || {
            Code::TooLarge
                .error(format!("the bundle is over {limit}, the most that fits in a reply"), hint)
        };
        Ok((head, Some(make(&foundations, &[])?.ok_or_else(too_large)?)))
    }
}

/// `git bundle` would name the branch's head as it is by then, which may not be this one.
fn header(hash: gix_hash::Kind, prerequisites: &[Id], head: Id, branch: &Branch) -> String {
    let version = match hash {
        gix_hash::Kind::Sha1 => "# v2 git bundle\n".to_owned(),
        _ => format!("# v3 git bundle\n@object-format={hash}\n"),
    };
    let prerequisites: String = prerequisites.iter().map(|commit| format!("-{commit}\n")).collect();
    format!("{version}{prerequisites}{head} {}\n\n", branch.reference())
}

/// Any object of the mirror may be asked for: a tip can move between two requests, and a partial clone wants blobs.
fn upload_pack(git: &Git, version_2: bool) -> Command {
    let git = git
        .clone()
        .with_setting("uploadpack.allowAnySHA1InWant", "true")
        .with_setting("uploadpack.allowFilter", "true");
    git.command("upload-pack")
        .arg("--stateless-rpc")
        .env("GIT_PROTOCOL", if version_2 { "version=2" } else { "version=0" })
}
