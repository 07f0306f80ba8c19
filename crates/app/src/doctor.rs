//! Whether this machine has what Postern needs, and how to mend what it lacks.

use std::io::Read;
use std::path::Path;

use postern_git::Git;
use postern_relay::{OLDEST_GIT, Repository};
use postern_sandbox::{
    Bubblewrap, Keeping, OwnersProject, Purpose, Sandbox, SandboxFolder, SandboxSettings, Streams,
    ToolchainReport,
};
use postern_system::folders;
use serde::Serialize;

use crate::agents::{AgentKind, ChosenAgent, Venue, only_installed};
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::workspace::Workspace;

/// The programs that are tried in a sandbox if the owner has them, each with the word that makes it print its version.
const PROGRAMS: [(&str, &str); 9] = [
    ("cargo", "--version"),
    ("python3", "--version"),
    ("uv", "--version"),
    ("node", "--version"),
    ("npm", "--version"),
    ("go", "version"),
    ("java", "--version"),
    ("ruby", "--version"),
    ("git-lfs", "version"),
];
const MAX_VERSION_SIZE: u64 = 4096;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkup {
    pub git: Finding,
    pub sandbox: Finding,
    /// Each as it ran in a sandbox.
    pub programs: Vec<Finding>,
    /// Those that are installed, each with what it lacks.
    pub agents: Vec<Finding>,
    pub toolchains: ToolchainReport,
    /// Only in a repository.
    pub disk: Option<DiskUse>,
    #[serde(skip)]
    needs_sandbox: bool,
}

#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    pub cure: Option<String>,
}

/// What the sandboxes of one repository take.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DiskUse {
    pub folder: String,
    pub sandboxes: usize,
    pub bytes: u64,
    pub max_bytes: u64,
}

impl Finding {
    fn good(name: &str, detail: impl ToString) -> Self {
        Self { name: name.to_owned(), ok: true, detail: detail.to_string(), cure: None }
    }

    fn bad(name: &str, detail: impl ToString, cure: impl ToString) -> Self {
        Self {
            name: name.to_owned(),
            ok: false,
            detail: detail.to_string(),
            cure: Some(cure.to_string()),
        }
    }
}

impl Checkup {
    /// In a repository, the sandbox is tried under its settings.
    pub fn run(workspace: Option<&Workspace>) -> Result<Self> {
        let cache = folders::postern_cache().unwrap_or_else(std::env::temp_dir);
        let scratch = postern_relay::Scratch::new(&cache.join("checks"))?;
        let mut project =
            OwnersProject { root: "/run/postern/project".into(), private: Vec::new() };
        let mut disk = None;
        let settings = match workspace {
            None => Settings::default().with_users_own().with_whole_sandbox()?,
            Some(workspace) => {
                let settings = workspace.settings()?.with_whole_sandbox()?;
                let sandboxes = workspace.tasks_under(&settings)?.sandbox_store();
                let repository = workspace.repository();
                project = OwnersProject {
                    root: repository.root().to_owned(),
                    private: repository.private_folders(),
                };
                disk = Some(DiskUse {
                    folder: sandboxes.path().display().to_string(),
                    sandboxes: sandboxes.names().len(),
                    bytes: sandboxes.size().0,
                    max_bytes: settings.sandbox.max_disk().0,
                });
                settings
            }
        };

        let git = examine_git(scratch.path());
        let agents = if postern_sandbox::IS_SUPPORTED {
            examine_agents(&settings, workspace.map(|workspace| &**workspace.repository()))?
        } else {
            vec![Finding::good("agents", "none is needed here, since each runs beyond a way in")]
        };
        let needs_sandbox =
            postern_sandbox::IS_SUPPORTED || settings.checks.iter().any(|check| check.is_sandboxed);
        let (finding, mut sandbox) =
            match try_sandbox(&scratch.path().join("sandbox"), &project, settings.sandbox) {
                Ok(working) => working,
                Err(error) => {
                    let sandbox = lack_of_sandbox(&error);
                    return Ok(Self {
                        git,
                        sandbox,
                        programs: Vec::new(),
                        agents,
                        toolchains: ToolchainReport::default(),
                        disk,
                        needs_sandbox,
                    });
                }
            };
        let mut programs = Vec::new();
        for (name, flag) in PROGRAMS {
            if which::which(name).is_ok() {
                programs.push(
                    try_program(&mut sandbox, name, flag)
                        .context(format!("cannot try {name} in a sandbox"))?,
                );
            }
        }
        let toolchains = sandbox.toolchains().clone();
        sandbox.into_folder().remove().context("cannot remove a sandbox")?;
        Ok(Self { git, sandbox: finding, programs, agents, toolchains, disk, needs_sandbox })
    }

    /// A program that fails in a sandbox may be one that no check needs, and an agent one that is never run. A system
    /// that can have no sandbox is ready without one, unless a check asks for it.
    pub fn is_healthy(&self) -> bool {
        self.git.ok && (self.sandbox.ok || !self.needs_sandbox)
    }
}

fn lack_of_sandbox(error: &postern_sandbox::Error) -> Finding {
    use postern_sandbox::Error::{NotInstalled, Refused, Unsupported};

    let for_checks = format!("to run checks, {}", Purpose::Check.way_out());
    let cure = match error {
        Unsupported => format!("to run an agent, {}\n{for_checks}", error.cure(Purpose::Agent)),
        NotInstalled | Refused(_) => format!("{}\nand {for_checks}", error.cure(Purpose::Agent)),
        _ => error.cure(Purpose::Check),
    };
    Finding::bad("sandbox", error, cure)
}

fn examine_git(folder: &Path) -> Finding {
    let cure = format!("install Git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
    match Git::owners(folder).version() {
        Ok(Some((major, minor))) if (major, minor) < OLDEST_GIT => {
            Finding::bad("Git", format!("{major}.{minor} is too old"), cure)
        }
        Ok(Some((major, minor))) => Finding::good("Git", format!("{major}.{minor}")),
        Ok(None) => Finding::bad("Git", "it gives no version", cure),
        Err(error) => Finding::bad("Git", error, cure),
    }
}

/// It starts none of them, and says what `run` would.
fn examine_agents(settings: &Settings, repository: Option<&Repository>) -> Result<Vec<Finding>> {
    let venue = Venue::OwnSandbox(repository);
    let bad = |name: &str, error: Error| {
        Finding::bad(name, &error, error.hint.clone().unwrap_or_default())
    };
    let mut findings = Vec::new();
    for (name, kind) in AgentKind::all(settings)? {
        let is_named =
            settings.agents.contains_key(&name) || settings.run.agent.as_ref() == Some(&name);
        if kind.is_installed() || is_named {
            findings.push(match ChosenAgent::ready(kind, None, venue) {
                Ok(agent) => Finding::good(&name, agent.describe()),
                Err(error) => bad(&name, error),
            });
        }
    }
    if findings.is_empty() {
        findings.extend(only_installed(settings, venue).err().map(|error| bad("agents", error)));
    }
    Ok(findings)
}

fn try_sandbox(
    path: &Path,
    project: &OwnersProject,
    settings: SandboxSettings,
) -> postern_sandbox::Result<(Finding, Sandbox)> {
    let bubblewrap = Bubblewrap::find(&project.private)?;
    let folder = SandboxFolder::try_lock(path, Keeping::Cache)?
        .ok_or(std::io::Error::from(std::io::ErrorKind::ResourceBusy))?;
    let sandbox = Sandbox::open(folder, project, settings)?;
    let overlays = if sandbox.has_overlays() {
        "with overlays"
    } else {
        "without overlays, so `copy` makes real copies"
    };
    let detail = format!(
        "bubblewrap {} at {}, {overlays}",
        bubblewrap.version()?,
        bubblewrap.path().display()
    );
    Ok((Finding::good("sandbox", detail), sandbox))
}

fn try_program(
    sandbox: &mut Sandbox,
    name: &'static str,
    flag: &str,
) -> postern_sandbox::Result<Finding> {
    let mut process =
        sandbox.start(vec![format!("timeout 20 {name} {flag}").into()], Streams::Logged)?;
    let mut printed = Vec::new();
    if let Some(output) = process.take_output() {
        output.take(MAX_VERSION_SIZE).read_to_end(&mut printed)?;
    }
    let printed = String::from_utf8_lossy(&printed);
    let first_line = printed.lines().next().unwrap_or_default();
    if process.wait()?.success() {
        return Ok(Finding::good(name, first_line));
    }
    Ok(Finding::bad(
        name,
        first_line,
        "if a check needs it, name its folders in `read`, and its variables in `env`, under [sandbox]",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn system_with_no_sandbox_is_told_what_run_and_check_would_say() {
        let error = postern_sandbox::Error::Unsupported;
        let cure = lack_of_sandbox(&error).cure.unwrap();
        assert!(cure.contains(&error.cure(Purpose::Agent)), "{cure}");
        assert!(cure.contains(&error.cure(Purpose::Check)), "{cure}");
    }
}
