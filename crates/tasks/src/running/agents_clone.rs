//! Making an agent's clone, or opening it again.
//!
//! It is filled once, as a check's checkout is. From then on all of it is the agent's, and so is left alone. Its `source`
//! has the objects that it started with, and never changes either: whatever is newer comes through the gate.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use postern_git::checkout::pattern_for;
use postern_git::files::At;
use postern_relay::{CheckoutRequest, CheckoutSource};
use postern_sandbox::{Lack, Purpose, Sandbox, SandboxFolder, SandboxSettings};

use super::confined::{TaskSandbox, open_sandbox};
use super::missing;
use super::supervising::Supervisor;
use crate::check::CheckReport;
use crate::error::Result;

const SETUP_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct AgentsClone {
    pub sandbox: Sandbox,
    /// The tracked content that a new one lacks.
    pub lacks: Vec<Lack>,
    pub failed_setup: Option<CheckReport>,
    /// An ignore file for the copies of the owner's files, which are not the agent's to commit.
    pub copies_as_patterns: String,
}

/// It is there once an agent may have worked in the checkout.
fn marker_in(folder: &SandboxFolder) -> PathBuf {
    folder.private().with_file_name("cloned")
}

pub fn has_clone(folder: &SandboxFolder) -> bool {
    marker_in(folder).exists()
}

impl AgentsClone {
    pub(crate) fn open(
        purpose: Purpose,
        folder: SandboxFolder,
        request: &CheckoutRequest,
        neighbours: &[PathBuf],
        settings: &SandboxSettings,
        supervisor: &mut Supervisor,
    ) -> Result<Self> {
        let marker = marker_in(&folder);
        let is_new = !has_clone(&folder);
        let sandbox = open_sandbox(request.repository, folder, settings, purpose)?;
        let mut source = CheckoutSource::default();
        if is_new {
            source = request.gather(&sandbox.folder().source(), neighbours)?;
        } else if settings.setup().is_some() || settings.copied_paths().next().is_some() {
            source.files =
                request.quarantine.objects.files(request.tree, b"").collect::<Result<_, _>>()?;
        }
        let lacks = missing::lacks(&source);

        let mut prepared = TaskSandbox::new(sandbox, request.repository, settings, source);
        if is_new {
            prepared.check_out(request, supervisor)?;
        } else {
            prepared.update_copies(request)?;
        }
        let failed_setup = prepared.set_up(SETUP_TIMEOUT, supervisor)?;
        if is_new && failed_setup.is_none() {
            fs::File::create(&marker).at(&marker)?;
        }
        let patterns =
            prepared.copied_paths.iter().map(|path| pattern_for(path.as_bytes()).to_string());
        let copies_as_patterns = patterns.collect();
        Ok(Self { sandbox: prepared.sandbox, lacks, failed_setup, copies_as_patterns })
    }
}
