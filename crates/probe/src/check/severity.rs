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

/// What breaking a rule does, and to whom.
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
    /// Returns the severity for `host`, or `None` if the fault doesn't concern it.
    /// With no host given, an error is what breaks the specification or most hosts.
    pub fn severity(&self, host: Option<Host>) -> Option<Severity> {
        match host {
            Some(host) if self.breaks(host) => Some(Severity::Error),
            Some(host) if self.troubles(host) => Some(Severity::Warning),
            Some(_) => None,
            None => Some(self.general_severity()),
        }
    }

    pub fn general_severity(&self) -> Severity {
        let broken_hosts = Host::ALL.into_iter().filter(|host| self.breaks(*host)).count();
        if broken_hosts * 2 > Host::ALL.len() { Severity::Error } else { Severity::Warning }
    }

    fn breaks(&self, host: Host) -> bool {
        match self {
            Self::BreaksSpecification => true,
            Self::Breaks(hosts) | Self::BreaksSomeAndTroublesAll(hosts) => hosts.contains(&host),
            Self::Troubles(_) => false,
        }
    }

    fn troubles(&self, host: Host) -> bool {
        match self {
            Self::BreaksSpecification | Self::Breaks(_) => false,
            Self::BreaksSomeAndTroublesAll(_) => true,
            Self::Troubles(hosts) => hosts.contains(&host),
        }
    }
}
