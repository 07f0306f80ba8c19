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
use postern_system::process::{Child, Group};

use super::missing;
use super::supervising::{Supervised, Supervisor};
use crate::check::{Check, CheckReport};
use crate::error::Result;

/// What a check gets of Postern's own environment. Compilers find their toolchains by these.
const KEPT_VARIABLES: [&str; 5] = ["PATH", "HOME", "LANG", "USERPROFILE", "SYSTEMROOT"];
/// Runs `$1` beside a process that ends the whole group when stdin closes, as it does if Postern is killed.
#[cfg(unix)]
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

#[expect(clippy::disallowed_methods, reason = "this is the owner's own command, and not Git")]
fn start(check: &Check, checkout: &Path, temporary: &Path) -> io::Result<(Child, PipeReader)> {
    let mut shell = Command::new(if cfg!(unix) { "/bin/sh" } else { "cmd" });
    #[cfg(unix)]
    shell.args(["-c", WITH_LIFELINE, "sh"]);
    #[cfg(not(unix))]
    shell.arg("/C");
    let kept = KEPT_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    shell.arg(&check.run).current_dir(checkout).env_clear().envs(kept).env("TMPDIR", temporary);
    let (reader, writer) = io::pipe()?;
    shell.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
    Ok((Child::spawn(shell, Group::Own)?, reader))
}
