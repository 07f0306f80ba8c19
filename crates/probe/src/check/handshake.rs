//! Answers to `initialize` that hosts on the TypeScript SDK refuse.

use serde_json::Value;

use super::findings::Findings;
use super::rules::HANDSHAKE;
use crate::Server;
use crate::protocol::LEGACY_VERSIONS;

const OPTIONAL_INFO: [&str; 4] = ["title", "description", "icons", "websiteUrl"];
const CAPABILITIES: [&str; 6] =
    ["tools", "resources", "prompts", "logging", "completions", "experimental"];
/// The capabilities for which the SDK takes an array, which is how PHP writes an empty object.
const MAY_BE_ARRAYS: [&str; 2] = ["logging", "completions"];
/// Each capability that has a boolean field, with that field's name.
const FLAGS: [(&str, &str); 4] = [
    ("tools", "listChanged"),
    ("resources", "listChanged"),
    ("resources", "subscribe"),
    ("prompts", "listChanged"),
];

pub(super) fn check(server: &Server, findings: &mut Findings) {
    if !LEGACY_VERSIONS.contains(&server.protocol_version.as_str()) {
        findings.add(&HANDSHAKE, "protocolVersion is not a known revision");
    }
    check_capabilities(&server.capabilities, findings);
    check_server_info(&server.server_info, findings);
    if server.instructions.as_ref().is_some_and(|instructions| !instructions.is_string()) {
        findings.add(&HANDSHAKE, "instructions is not a string");
    }
}

fn check_server_info(server_info: &Value, findings: &mut Findings) {
    for name in ["name", "version"] {
        if !server_info[name].is_string() {
            findings.add(&HANDSHAKE, format!("serverInfo.{name} is missing"));
        }
    }
    for name in OPTIONAL_INFO {
        if server_info.get(name).is_some_and(Value::is_null) {
            findings.add(&HANDSHAKE, format!("serverInfo.{name} is null"));
        }
    }
}

fn check_capabilities(capabilities: &Value, findings: &mut Findings) {
    if !capabilities.is_object() {
        findings.add(&HANDSHAKE, "capabilities is missing");
    }
    for name in CAPABILITIES {
        let Some(value) = capabilities.get(name) else {
            continue;
        };
        let is_tolerated_array = value.is_array() && MAY_BE_ARRAYS.contains(&name);
        if !value.is_object() && !is_tolerated_array {
            findings.add(&HANDSHAKE, format!("capabilities.{name} is {value}, not an object"));
        }
    }
    for (name, flag) in FLAGS {
        if let Some(value) = capabilities[name].get(flag)
            && !value.is_boolean()
        {
            let evidence = format!("capabilities.{name}.{flag} is {value}, not true or false");
            findings.add(&HANDSHAKE, evidence);
        }
    }
}
