//! How much a fault matters, to hosts in general or to one of them.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// A program that runs MCP servers for a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    VsCode,
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Codex,
    Gemini,
    OpenCode,
    Copilot,
}

impl Host {
    pub(super) const ALL: [Self; 8] = [
        Self::VsCode,
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::Cursor,
        Self::Codex,
        Self::Gemini,
        Self::OpenCode,
        Self::Copilot,
    ];
}

pub(super) enum Harm {
    BreaksSpecification,
    /// These hosts can't use the tool or the server. The others don't mind.
    Breaks(&'static [Host]),
    /// These hosts can't use the tool, and the others work around it.
    BreaksSomeAndTroublesAll(&'static [Host]),
    /// These hosts work, but less well. With none, it matters only away from a host, as in a pipeline.
    Troubles(&'static [Host]),
}

impl Harm {
    /// With no host given, an error is what breaks the specification or most hosts. `None` is of no concern to the host.
    pub fn severity(&self, host: Option<Host>) -> Option<Severity> {
        let (broken, troubled): (&[Host], &[Host]) = match *self {
            Self::BreaksSpecification => return Some(Severity::Error),
            Self::Breaks(hosts) => (hosts, &[]),
            Self::BreaksSomeAndTroublesAll(hosts) => (hosts, &Host::ALL),
            Self::Troubles(hosts) => (&[], hosts),
        };
        match host {
            None if broken.len() * 2 > Host::ALL.len() => Some(Severity::Error),
            None => Some(Severity::Warning),
            Some(host) if broken.contains(&host) => Some(Severity::Error),
            Some(host) => troubled.contains(&host).then_some(Severity::Warning),
        }
    }
}
