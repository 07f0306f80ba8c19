//! Running a check as the owner, with a cleared environment.
//!
//! It gets a new checkout each time. The sandbox's may hold what code that the owner has never read has left there.

use std::io::{self, PipeReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use postern_git::checkout::{CheckoutUpdate, Untracked};
use postern_git::files::At;
use postern_relay::CheckoutRequest;
use postern_sandbox::SandboxFolder;
use postern_system::process::{self, Child, Group};
use postern_system::shell;

use super::missing;
use super::supervising::{Supervised, Supervisor};
use crate::check::{Check, CheckReport};
use crate::error::Result;

/// What a check gets of Postern's own environment. Compilers find their toolchains by these.
const KEPT_VARIABLES: [&str; 7] =
    ["PATH", "HOME", "LANG", "USERPROFILE", "SYSTEMROOT", "COMSPEC", "PATHEXT"];
const TEMPORARY_FOLDER_VARIABLES: &[&str] =
    if cfg!(windows) { &["TMP", "TEMP"] } else { &["TMPDIR"] };
/// Runs `$1` beside a process that ends the whole group when stdin closes, as it does if Postern is killed.
const WITH_LIFELINE: &str = r#"exec 3<&0 </dev/null; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec /bin/sh -c "$1" 3<&-"#;

/// Runs a check under `scratch`. Of `folder`, it uses only what no sandbox can write.
pub fn run(
    check: &Check,
    request: &CheckoutRequest,
    folder: &SandboxFolder,
    neighbours: &[PathBuf],
    scratch: &Path,
    supervisor: &mut Supervisor,
) -> Result<CheckReport> {
    let source = request.gather(&folder.source(), neighbours)?;
    let update = CheckoutUpdate {
        checkout: scratch.join("checkout"),
        source: folder.source(),
        private: scratch.join("private"),
        repositories: source.repositories.clone(),
        spared: Vec::new(),
        spared_version: String::new(),
        missing_submodules: source.missing_submodules(),
        untracked: Untracked::Remove,
    };
    update.carry_out()?;
    let checkout = update.checkout;
    let temporary = scratch.join("tmp");
    std::fs::create_dir(&temporary).at(&temporary)?;
    let (mut child, output) = start(check, &checkout, &temporary).at(&checkout)?;
    let mut report = supervisor.supervise(&mut child, output, check.timeout)?;
    report.log = report
        .log
        .replace(&*checkout.to_string_lossy(), ".")
        .replace(&*scratch.to_string_lossy(), "..");
    report.log = report.log.replace(&*request.repository.root().to_string_lossy(), "REPOSITORY");
    report.lacks = missing::lacks(&source);
    Ok(report)
}

impl Supervised for Child {
    fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        Child::try_wait(self)
    }

    fn end(&mut self) {
        // The lifeline's process is still in the group, so the group's id can't have passed to another.
        let _ = self.kill();
    }
}

fn start(check: &Check, checkout: &Path, temporary: &Path) -> io::Result<(Child, PipeReader)> {
    let mut shell = shell_for(&check.run);
    let kept = KEPT_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    shell.current_dir(checkout).env_clear().envs(kept);
    for name in TEMPORARY_FOLDER_VARIABLES {
        shell.env(name, temporary);
    }
    let (reader, writer) = process::pipe()?;
    shell.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
    Ok((Child::spawn(shell, Group::Own)?, reader))
}

fn shell_for(line: &str) -> Command {
    if cfg!(windows) {
        return shell::command(line);
    }
    let mut shell = shell::command(WITH_LIFELINE);
    shell.args(["sh", line]);
    shell
}
