//! A planned change to a host's file.

use postern_probe::Target;
use postern_system::folders;
use serde_json::Value;

use super::{obstacles, secrets};
use crate::config::ConfigFile;
use crate::error::Result;
use crate::warning::Warning;

pub struct Installation {
    /// The entry's name.
    pub name: String,
    /// The file as it was read.
    pub old: ConfigFile,
    /// The file as it is to be written.
    pub new: ConfigFile,
}

impl Installation {
    pub fn changes_nothing(&self) -> bool {
        self.new.text == self.old.text
    }

    /// Returns `text` without the secrets that the file holds. A diff shows other servers' lines too.
    pub fn hide_secrets(&self, text: &str) -> String {
        secrets::hide(text, [&self.old.root, &self.new.root])
    }

    /// Says why the host may not load the entry, even if its server works.
    pub fn obstacle(&self) -> Option<Warning> {
        obstacles::first(&self.name, &self.new)
    }

    /// Returns the server as its host would start it, but without the variables that the editor would ask the user for.
    /// Most servers start without them.
    pub fn trial_target(&self, warnings: &mut Vec<Warning>) -> Result<Target> {
        let mut entry = self.new.entry_to_run(&self.name).unwrap_or_default();
        if let Some(Value::Object(variables)) = entry.get_mut("env") {
            variables.retain(|_, value| !value.as_str().unwrap_or_default().contains("${input:"));
        }
        let mut target = self.new.target_of(&self.name, &entry, warnings)?;
        if self.new.location.host.launch.is_outside_shell
            && let Target::Program(program) = &mut target
        {
            // The host knows no project, so a server that starts only in this one must not pass.
            program.folder = folders::home().ok().filter(|home| home.is_dir());
        }
        Ok(target)
    }

    /// Replaces the file, unless it has been changed since it was read.
    pub fn write(&self) -> Result<()> {
        self.new.replace(&self.old)
    }
}
