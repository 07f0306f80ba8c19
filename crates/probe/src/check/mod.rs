//! A health check that needs no script and calls no tool.
//!
//! A program is started up to three times, one after another, because a trial may kill it.

mod handshake;
mod rules;
mod schemas;
mod trials;

use serde::Serialize;

use self::rules::Rule;
use crate::options::MODERN_VERSION;
use crate::{Catalog, Connection, Error, Options, Output, Protocol, Result, Server, Target};

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It breaks a host.
    Error,
    Warning,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub rule: &'static Rule,
    /// Each place where the rule is broken, or what was seen.
    pub evidence: Vec<String>,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, rule: &'static Rule, evidence: impl ToString) {
        let evidence = evidence.to_string();
        match self.0.iter_mut().find(|finding| finding.rule.code == rule.code) {
            Some(finding) => finding.evidence.push(evidence),
            None => self.0.push(Finding { rule, evidence: vec![evidence] }),
        }
    }
}

pub struct Report {
    /// An error means that the server could not be listed, so little else was tried.
    pub listing: Result<(Server, Catalog)>,
    /// Errors first.
    pub findings: Vec<Finding>,
    pub output: Output,
}

pub async fn run(target: &Target, options: &Options) -> Result<Report> {
    let mut findings = Findings::default();
    let mut connection = Connection::start(target, options.clone())?;
    let listing = async {
        let server = connection.handshake().await?;
        let catalog = connection.catalog(&server).await?;
        if !catalog.tools.is_empty() {
            // The catalog doesn't tell a null from a field that is left out.
            schemas::check_nulls(&connection.pages("tools/list").await?, &mut findings);
        }
        trials::malformed_line(&connection, &mut findings).await;
        Ok::<_, Error>((server, catalog))
    }
    .await;
    let mut output = connection.close().await;

    if let Ok((server, catalog)) = &listing {
        // They are the server's proper answers to the malformed lines.
        output.strays.clear();
        introduction(server, catalog, options.protocol, &mut findings);
        schemas::check(&catalog.tools, &mut findings);
        if matches!(target, Target::Program(_)) {
            let start = || Connection::start(target, options.clone());
            let piped =
                trials::end_of_input(start()?, &server.protocol_version, &mut findings).await;
            // A server that buffers its stdout shows its noise only when it leaves in good order.
            if output.noise.is_empty() {
                output.noise = piped.noise;
            }
            if options.protocol == Protocol::Auto && server.protocol_version != MODERN_VERSION {
                output.stderr +=
                    &trials::discovery(start()?, &mut findings).await.unwrap_or_default();
            }
        }
    }
    for line in std::mem::take(&mut output.noise) {
        findings.add(&rules::NOISE, line);
    }
    findings.0.sort_by_key(|finding| finding.rule.severity);
    Ok(Report { listing, findings: findings.0, output })
}

fn introduction(server: &Server, catalog: &Catalog, protocol: Protocol, findings: &mut Findings) {
    if server.protocol_version != MODERN_VERSION {
        handshake::check(server, findings);
    } else if protocol == Protocol::Auto {
        findings.add(&rules::MODERN_ONLY, format!("it speaks only {MODERN_VERSION}"));
    }
    if !catalog.tools.is_empty() && server.capabilities.get("tools").is_none() {
        findings.add(&rules::UNDECLARED_TOOLS, format!("capabilities is {}", server.capabilities));
    }
}
