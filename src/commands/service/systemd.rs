//! A systemd user unit.

use super::unit::{ARGUMENTS, Launch, NOTICE, SECONDS_BETWEEN_STARTS, SECONDS_TO_STOP, Unit};
use crate::environment;
use crate::error::{Error, Result};

pub fn unit() -> Result<Unit> {
    let folder = environment::folder("XDG_CONFIG_HOME", ".config")?.join("systemd/user");
    let systemctl = |words| format!("systemctl --user {words}");
    let linger = "loginctl enable-linger    # so that it runs while you are logged out".to_owned();
    Ok(Unit {
        path: folder.join("postern.service"),
        link: Some(folder.join("default.target.wants/postern.service")),
        start: vec![systemctl("daemon-reload"), systemctl("enable --now postern"), linger],
        restart: vec![systemctl("daemon-reload"), systemctl("restart postern")],
        stop: vec![systemctl("stop postern"), systemctl("daemon-reload")],
        read_log: "journalctl --user --unit postern --follow".to_owned(),
    })
}

pub fn text(Launch { program, variables }: &Launch) -> Result<String> {
    if program.contains(|c: char| c.is_control() || "\"'\\".contains(c)) {
        return Err(Error::failed(format!(
            "systemd won't run {program}, for the quote or the backslash in its path"
        ))
        .hint("move Postern to another folder"));
    }
    let line = |(name, value): &(&str, String)| {
        format!("Environment={}\n", quoted(&format!("{name}={value}")))
    };
    Ok(format!(
        "# {NOTICE}\n\
         # Add settings of your own with `systemctl --user edit postern`.\n\
         [Unit]\n\
         Description=Postern, sharing every saved repository with agents\n\
         \n\
         [Service]\n\
         ExecStart={} {}\n\
         {}\
         Restart=on-failure\n\
         RestartSec={SECONDS_BETWEEN_STARTS}\n\
         # Only Postern is asked to stop, so that the Git processes of a landing can finish.\n\
         KillMode=mixed\n\
         TimeoutStopSec={SECONDS_TO_STOP}\n\
         \n\
         [Install]\n\
         WantedBy=default.target\n",
        quoted(program),
        ARGUMENTS.join(" "),
        variables.iter().map(line).collect::<String>()
    ))
}

/// systemd reads C's escapes within quotes, and takes `%` for the start of a specifier.
fn quoted(word: &str) -> String {
    let escaped = word.chars().map(|it| match it {
        '%' => "%%".to_owned(),
        '"' | '\\' => format!("\\{it}"),
        _ if it.is_ascii_control() => format!("\\x{:02x}", u32::from(it)),
        _ => it.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
