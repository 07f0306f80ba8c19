//! Commits for an agent that has Git: by `git fetch`, or as a bundle.

use std::io::{self, Read, Write};

use bytesize::ByteSize;

use crate::error::{Code, Result};
use crate::git::{Command, Git, revisions};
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
        io::copy(&mut process.stdout, reply)?;
        // Git has told the client of a bad request itself.
        process.finish().map(drop)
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
            let hint = "add the commit that you cloned to `have`; if it is there, the owner has rewritten the branch, so clone again";
            return Err(Code::StaleHead
                .error("none of the commits that you have is in what is shared", hint));
        } else if git.count_commits(head, known.iter().copied())? == 0 {
            return Ok((head, None));
        }
        // The header is written here so that it names this very head, though the mirror may move on meanwhile.
        let hash = self.repository.hash;
        let mut header = if hash == gix_hash::Kind::Sha1 {
            "# v2 git bundle\n".to_owned()
        } else {
            format!("# v3 git bundle\n@object-format={hash}\n")
        };
        for commit in crate::git::Node::foundations(&git.commits(head, known.iter().copied())?) {
            header += &format!("-{commit}\n");
        }
        let mut data = format!("{header}{head} {}\n\n", branch.reference()).into_bytes();
        let command = git.command("pack-objects").args([
            "--revs",
            "--stdout",
            "--thin",
            "--delta-base-offset",
            "--quiet",
        ]);
        let mut process = command.input(revisions([head], known)).spawn()?;
        process.stdout.by_ref().take(limit.0 + 1).read_to_end(&mut data)?;
        if data.len() as u64 > limit.0 {
            let hint = "name newer commits in `have`, or start afresh with clone_tar, which can send in parts";
            return Err(Code::TooLarge.error(
                format!("the bundle is over {limit}, the most that fits in a reply"),
                hint,
            ));
        }
        process.finish()?.success()?;
        Ok((head, Some(data)))
    }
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
