//! A health check that needs no script and calls no tool.
//!
//! Each trial gets a connection of its own, so a program is started up to four times, one after another. A trial may
//! kill the server, and what the server says about rough treatment must not be held against it.

mod findings;
mod handshake;
mod rules;
mod schemas;
mod severity;
mod tools;
mod trials;

use self::findings::Findings;
pub use self::findings::{Criteria, Finding};
pub use self::rules::{RULES, Rule, SdkRemedy};
pub use self::severity::{Host, Severity};
use crate::protocol::MODERN_VERSION;
use crate::{Catalog, Connection, Feature, Options, Output, Protocol, Result, Server, Target};

pub struct Report {
    /// What the server is and offers. An error means that it could not be listed, so little else was tried.
    pub listing: Result<(Server, Catalog)>,
    /// The rules that are broken, errors first.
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

/// Checks the server at `target`. It fails only if the server can't be started, or can't be opened again for a trial.
pub async fn run(target: &Target, options: &Options, criteria: Criteria) -> Result<Report> {
    let mut findings = Findings { criteria, all: Vec::new() };
    // Hosts can answer questions, and some servers list a tool only for such a client.
    let host_options = Options { features: Feature::ALL.into(), ..options.clone() };
    let mut connection = Connection::start(target, host_options)?;
    let listing = list_server(&mut connection, &mut findings).await;
    let mut output = connection.close().await;
    let mut noise = std::mem::take(&mut output.noise);

    if let Ok((server, catalog)) = &listing {
        check_introduction(server, catalog, options.protocol, &mut findings);
        for method in &catalog.null_lists {
            findings.add(&rules::NULL_LIST, method);
        }
        tools::check(&catalog.tools, server.protocol_version == MODERN_VERSION, &mut findings);
        let piped_output = run_trials(target, options, server, &mut findings).await?;
        // A server that buffers its stdout shows its noise only when it leaves in good order.
        if noise.is_empty() {
            noise = piped_output.noise;
        }
    }
    for line in noise {
        findings.add(&rules::STDOUT_NOISE, line);
    }
    findings.all.sort_by_key(|finding| finding.severity);
    Ok(Report { listing, findings: findings.all, output })
}

async fn list_server(
    connection: &mut Connection,
    findings: &mut Findings,
) -> Result<(Server, Catalog)> {
    let server = connection.handshake().await?;
    let catalog = connection.catalog(&server).await?;
    if !catalog.tools.is_empty() {
        // The catalog doesn't tell a null from a field that is left out.
        tools::check_nulls(&connection.tool_pages().await?, findings);
    }
    Ok((server, catalog))
}

/// Runs the trials that apply to `server`, and returns what it wrote when its requests were piped to it.
async fn run_trials(
    target: &Target,
    options: &Options,
    server: &Server,
    findings: &mut Findings,
) -> Result<Output> {
    let connect = || Connection::start(target, options.clone());
    if findings.applies(&rules::MALFORMED_LINE) {
        trials::send_malformed_lines(connect()?, findings).await?;
    }
    if matches!(target, Target::Endpoint(_)) {
        return Ok(Output::default());
    }
    let version = &server.protocol_version;
    let piped_output = trials::pipe_requests(connect()?, version, findings).await;
    if findings.applies(&rules::DIES_ON_DISCOVER)
        && options.protocol == Protocol::Auto
        && version != MODERN_VERSION
    {
        trials::open_with_discover(connect()?, findings).await;
    }
    Ok(piped_output)
}

/// Checks what the server says about itself.
fn check_introduction(
    server: &Server,
    catalog: &Catalog,
    protocol: Protocol,
    findings: &mut Findings,
) {
    if server.protocol_version != MODERN_VERSION {
        handshake::check(server, findings);
    } else if protocol == Protocol::Auto {
        findings.add(&rules::MODERN_ONLY, format!("it speaks only {MODERN_VERSION}"));
    }
    if !catalog.tools.is_empty() && !server.declares("tools") {
        findings.add(&rules::UNDECLARED_TOOLS, format!("capabilities is {}", server.capabilities));
    }
}
