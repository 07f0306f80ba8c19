//! A health check that needs no script and calls no tool.
//!
//! Each trial gets a connection of its own, so a program is started up to four times, one after another. A trial may
//! kill the server, and what the server says about rough treatment must not be held against it.

mod findings;
mod handshake;
mod rules;
mod schemas;
mod severity;
mod trials;

use self::findings::Findings;
pub use self::findings::{Criteria, Finding};
pub use self::rules::{Cure, RULES, Rule};
pub use self::severity::{Host, Severity};
use crate::options::MODERN_VERSION;
use crate::{
    Catalog, Connection, Error, Feature, Options, Output, Protocol, Result, Server, Target,
};

pub struct Report {
    /// An error means that the server could not be listed, so little else was tried.
    pub listing: Result<(Server, Catalog)>,
    /// Errors first.
    pub findings: Vec<Finding>,
    /// What the server wrote while it was treated well.
    pub output: Output,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// Whether the server could be listed, and has no error. If `is_strict`, it may have no warning either.
    pub fn has_passed(&self, is_strict: bool) -> bool {
        let has_faults =
            if is_strict { !self.findings.is_empty() } else { self.count(Severity::Error) > 0 };
        self.listing.is_ok() && !has_faults
    }
}

pub async fn run(target: &Target, options: &Options, criteria: Criteria) -> Result<Report> {
    let mut findings = Findings { criteria, all: Vec::new() };
    let as_a_host = Options { features: Feature::ALL.into(), ..options.clone() };
    let mut connection = Connection::start(target, as_a_host)?;
    let listing = async {
        let server = connection.handshake().await?;
        let catalog = connection.catalog(&server).await?;
        if !catalog.tools.is_empty() {
            // The catalog doesn't tell a null from a field that is left out.
            schemas::check_nulls(&connection.tool_pages().await?, &mut findings);
        }
        Ok::<_, Error>((server, catalog))
    }
    .await;
    let mut output = connection.close().await;

    if let Ok((server, catalog)) = &listing {
        let is_modern = server.protocol_version == MODERN_VERSION;
        introduction(server, catalog, options.protocol, &mut findings);
        for method in &catalog.null_lists {
            findings.add(&rules::NULL_LIST, method);
        }
        schemas::check(&catalog.tools, is_modern, &mut findings);
        let start = || Connection::start(target, options.clone());
        if findings.severity(&rules::MALFORMED_LINE).is_some() {
            trials::malformed_line(start()?, &mut findings).await?;
        }
        if matches!(target, Target::Program(_)) {
            let piped =
                trials::end_of_input(start()?, &server.protocol_version, &mut findings).await;
            // A server that buffers its stdout shows its noise only when it leaves in good order.
            if output.noise.is_empty() {
                output.noise = piped.noise;
            }
            let is_wanted = findings.severity(&rules::DISCOVERY).is_some();
            if is_wanted && options.protocol == Protocol::Auto && !is_modern {
                trials::discovery(start()?, &mut findings).await;
            }
        }
    }
    for line in std::mem::take(&mut output.noise) {
        findings.add(&rules::NOISE, line);
    }
    findings.all.sort_by_key(|finding| finding.severity);
    Ok(Report { listing, findings: findings.all, output })
}

fn introduction(server: &Server, catalog: &Catalog, protocol: Protocol, findings: &mut Findings) {
    if server.protocol_version != MODERN_VERSION {
        handshake::check(server, findings);
    } else if protocol == Protocol::Auto {
        findings.add(&rules::MODERN_ONLY, format!("it speaks only {MODERN_VERSION}"));
    }
    if !catalog.tools.is_empty() && !server.declares("tools") {
        findings.add(&rules::UNDECLARED_TOOLS, format!("capabilities is {}", server.capabilities));
    }
}
