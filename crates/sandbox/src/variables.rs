//! The variables that a command gets, besides those of the toolchains.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use crate::hosts::PROXY_ADDRESS;
use crate::instruction::Streams;
use crate::settings::SandboxSettings;
use crate::surroundings::Surroundings;

const ALWAYS_PASSED: [&str; 6] = ["PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER"];
pub const PASSED_WITH_A_TERMINAL: [&str; 3] = ["TERM", "COLORTERM", "SHELL"];
const PROXY_VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
const OWN_HOSTS: &str = "localhost,127.0.0.1,::1";
const FIXED: [(&str, &str); 4] = [
    ("TMPDIR", "/tmp"),
    ("no_proxy", OWN_HOSTS),
    ("NO_PROXY", OWN_HOSTS),
    // npm would ask its registry for news, which would be among the refusals of every failure.
    ("npm_config_update_notifier", "false"),
];

pub fn for_command(
    surroundings: &Surroundings,
    settings: &SandboxSettings,
    streams: Streams,
) -> BTreeMap<OsString, OsString> {
    let mut passed = Vec::from(ALWAYS_PASSED);
    passed.extend(settings.variable_names());
    if streams == Streams::Terminal {
        passed.extend(PASSED_WITH_A_TERMINAL);
    }
    let mut variables = BTreeMap::new();
    for name in passed {
        if let Some(value) = surroundings.variables.get(OsStr::new(name)) {
            variables.insert(name.into(), value.clone());
        }
    }

    variables.insert("HOME".into(), surroundings.home.clone().into());
    for (name, value) in FIXED {
        variables.insert(name.into(), value.into());
    }
    for name in PROXY_VARIABLES {
        variables.insert(name.into(), format!("http://{}", PROXY_ADDRESS).into());
    }
    if !settings.allowed_hosts().is_empty() {
        // Node's `fetch` needs this, but some versions then print a warning at every start.
        variables.insert("NODE_USE_ENV_PROXY".into(), "1".into());
    }
    variables
}
