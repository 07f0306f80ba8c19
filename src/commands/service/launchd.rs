//! A launchd agent.

use std::path::PathBuf;

use postern_text::quote;
use quick_xml::escape::escape;

use super::unit::{ARGUMENTS, Launch, NOTICE, SECONDS_BETWEEN_STARTS, SECONDS_TO_STOP, Unit};
use crate::error::Result;
use crate::{environment, text};

const LABEL: &str = "local.postern";

fn log_file() -> Result<PathBuf> {
    Ok(environment::home()?.join("Library/Logs/postern.log"))
}

pub fn unit() -> Result<Unit> {
    let path = environment::home()?.join(format!("Library/LaunchAgents/{LABEL}.plist"));
    let start = format!("launchctl bootstrap gui/$(id -u) {}", quote(&path.to_string_lossy()));
    let stop = format!("launchctl bootout gui/$(id -u)/{LABEL}");
    Ok(Unit {
        path,
        link: None,
        restart: vec![stop.clone(), start.clone()],
        start: vec![start],
        stop: vec![stop],
        read_log: format!("tail -f {}", quote(&log_file()?.to_string_lossy())),
    })
}

pub fn text(Launch { program, variables }: &Launch) -> Result<String> {
    let string = |text: &str| format!("<string>{}</string>", escape(text));
    let arguments: String = [program.as_str()].into_iter().chain(ARGUMENTS).map(string).collect();
    let variable =
        |(name, value): &(&str, String)| format!("\n    <key>{name}</key>{}", string(value));
    let (variables, log) =
        (variables.iter().map(variable).collect::<String>(), string(&text::of_path(&log_file()?)?));
    Ok(format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {NOTICE} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>EnvironmentVariables</key>
  <dict>{variables}
  </dict>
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
