//! A systemd user unit.

use postern_system::folders;
use postern_text::quote;

use super::unit::{ARGUMENTS, Launch, NOTICE, SECONDS_BETWEEN_STARTS, SECONDS_TO_STOP, Unit};
use crate::error::{Error, Result};

/// systemd goes by its own `XDG_CONFIG_HOME`, which is seldom the shell's. So the unit is enabled by its path, which has
/// systemd link it into its own folder if it is elsewhere.
pub fn unit() -> Result<Unit> {
    let path = folders::config()?.join("systemd/user/postern.service");
    let mut links = Vec::new();
    for config in [folders::config()?, folders::home()?.join(".config")] {
        links.push(config.join("systemd/user/default.target.wants/postern.service"));
        links.push(config.join("systemd/user/postern.service"));
    }
    links.retain(|link| *link != path);

    let systemctl = |words: &str| format!("systemctl --user {words}");
    let enable = systemctl(&format!("enable {}", quote(&path.to_string_lossy())));
    let linger = "loginctl enable-linger    # so that it runs while you are logged out".to_owned();
    Ok(Unit {
        path,
        links,
        start: vec![enable, systemctl("start postern"), linger],
        restart: vec![systemctl("daemon-reload"), systemctl("restart postern")],
        stop: vec![systemctl("stop postern"), systemctl("daemon-reload")],
        read_log: "journalctl --user --unit postern --follow".to_owned(),
        set_variable: "`systemctl --user edit postern`",
    })
}

pub fn file_text(Launch { program, variables, .. }: &Launch) -> Result<String> {
    if program.contains(|character: char| character.is_control() || "\"'\\".contains(character)) {
        return Err(Error::failed(format!(
            "systemd won't run {program}, for the quote or the backslash in its path"
        ))
        .hint("move Postern to another folder"));
    }
    let mut environment = String::new();
    for (name, value) in variables {
        environment += &format!("Environment={}\n", quoted(&format!("{name}={value}")));
    }
    Ok(format!(
        "# {NOTICE}\n\
         # Add settings of your own with `systemctl --user edit postern`.\n\
         [Unit]\n\
         Description=Postern, sharing saved repositories and taking up runs\n\
         \n\
         [Service]\n\
         ExecStart={} {}\n\
         {environment}\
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
    ))
}

/// systemd reads C's escapes within quotes, and takes `%` for the start of a specifier.
fn quoted(word: &str) -> String {
    let mut escaped = String::new();
    for character in word.chars() {
        match character {
            '%' => escaped += "%%",
            '"' | '\\' => escaped.extend(['\\', character]),
            _ if character.is_ascii_control() => {
                escaped += &format!("\\x{:02x}", u32::from(character))
            }
            _ => escaped.push(character),
        }
    }
    format!("\"{escaped}\"")
}
