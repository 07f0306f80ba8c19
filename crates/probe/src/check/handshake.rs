//! Answers to `initialize` that hosts on the TypeScript SDK refuse.

use serde_json::Value;

use super::findings::Findings;
use super::rules::HANDSHAKE;
use crate::Server;
use crate::options::LEGACY_VERSIONS;

const OPTIONAL_INFO: [&str; 4] = ["title", "description", "icons", "websiteUrl"];
const CAPABILITIES: [&str; 6] =
    ["tools", "resources", "prompts", "logging", "completions", "experimental"];
/// The SDK takes an array for these, which is how PHP writes an empty object.
const MAY_BE_ARRAYS: [&str; 2] = ["logging", "completions"];
const FLAGS: [(&str, &str); 4] = [
    ("tools", "listChanged"),
    ("resources", "listChanged"),
    ("resources", "subscribe"),
    ("prompts", "listChanged"),
];

pub(super) fn check(server: &Server, findings: &mut Findings) {
    let Server { protocol_version, server_info, capabilities, instructions } = server;
    let is_known = LEGACY_VERSIONS.contains(&protocol_version.as_str());
    for (is_sound, evidence) in [
        (is_known, "protocolVersion is not a known revision"),
        (capabilities.is_object(), "capabilities is missing"),
        (server_info["name"].is_string(), "serverInfo.name is missing"),
        (server_info["version"].is_string(), "serverInfo.version is missing"),
        (instructions.iter().all(Value::is_string), "instructions is not a string"),
    ] {
        if !is_sound {
            findings.add(&HANDSHAKE, evidence);
        }
    }
    for name in OPTIONAL_INFO {
        if server_info.get(name).is_some_and(Value::is_null) {
            findings.add(&HANDSHAKE, format!("serverInfo.{name} is null"));
        }
    }
    for name in CAPABILITIES {
        let is_sound =
            |it: &Value| it.is_object() || (it.is_array() && MAY_BE_ARRAYS.contains(&name));
        if let Some(value) = capabilities.get(name).filter(|it| !is_sound(it)) {
            findings.add(&HANDSHAKE, format!("capabilities.{name} is {value}, not an object"));
        }
    }
    for (name, flag) in FLAGS {
        if let Some(value) = capabilities[name].get(flag).filter(|it| !it.is_boolean()) {
            let evidence = format!("capabilities.{name}.{flag} is {value}, not true or false");
            findings.add(&HANDSHAKE, evidence);
        }
    }
}
