//! A launchd agent.

use std::path::PathBuf;

use postern_system::folders;
use postern_system::text_file::path_as_text;
use postern_text::quote;
use quick_xml::escape::escape;

use super::unit::{ARGUMENTS, Launch, NOTICE, SECONDS_BETWEEN_STARTS, SECONDS_TO_STOP, Unit};
use crate::error::Result;

const LABEL: &str = "local.postern";

fn log_file() -> Result<PathBuf> {
    Ok(folders::home()?.join("Library/Logs/postern.log"))
}

pub fn unit() -> Result<Unit> {
    let path = folders::home()?.join(format!("Library/LaunchAgents/{LABEL}.plist"));
    let start = format!("launchctl bootstrap gui/$(id -u) {}", quote(&path.to_string_lossy()));
    let job = format!("gui/$(id -u)/{LABEL}");
    let stop = format!("launchctl bootout {job}");
    // `bootout` returns while the job is still ending, and `bootstrap` fails until it has gone.
    let wait = format!("while launchctl print {job} >/dev/null 2>&1; do sleep 1; done");
    Ok(Unit {
        path,
        links: Vec::new(),
        restart: vec![stop.clone(), wait, start.clone()],
        start: vec![start],
        stop: vec![stop],
        read_log: format!("tail -f {}", quote(&log_file()?.to_string_lossy())),
        set_variable: "`launchctl setenv NAME VALUE`, before you start it",
    })
}

/// Any `ProcessType` but `Interactive`, and none, has launchd throttle the job's CPU and disk while agents wait for it.
pub fn file_text(Launch { program, variables, .. }: &Launch) -> Result<String> {
    let string = |text: &str| format!("<string>{}</string>", escape(text));
    let arguments: String = [program.as_str()].into_iter().chain(ARGUMENTS).map(string).collect();
    let mut environment = String::new();
    for (name, value) in variables {
        environment += &format!("\n    <key>{name}</key>{}", string(value));
    }
    let log = string(&path_as_text(&log_file()?)?);
    Ok(format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {NOTICE} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>EnvironmentVariables</key>
  <dict>{environment}
  </dict>
  <key>ProcessType</key><string>Interactive</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>{SECONDS_BETWEEN_STARTS}</integer>
  <key>ExitTimeOut</key><integer>{SECONDS_TO_STOP}</integer>
  <key>StandardOutPath</key>{log}
  <key>StandardErrorPath</key>{log}
</dict>
</plist>
"#
    ))
}
