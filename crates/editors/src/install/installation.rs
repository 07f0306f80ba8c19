//! A planned change to a host's file.

use postern_probe::Target;
use postern_system::folders;
use serde_json::Value;

use super::secrets;
use crate::config::ConfigFile;
use crate::error::Result;
use crate::location::ConfigLocation;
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
        self.new
            .syntax_warning()
            .or_else(|| self.new.malformed_entry_warning())
            .or_else(|| self.turned_off_warning())
            .or_else(|| self.overridden_warning())
    }

    fn turned_off_warning(&self) -> Option<Warning> {
        let entry = self.new.entry(&self.name)?;
        let field = if entry["enabled"] == false {
            "enabled"
        } else if entry["disabled"] == true {
            "disabled"
        } else {
            return None;
        };
        let path = self.new.location.path.clone();
        Some(Warning::TurnedOff { name: self.name.clone(), path, field })
    }

    /// A project's entry comes before the one in the user's file.
    fn overridden_warning(&self) -> Option<Warning> {
        let location = &self.new.location;
        let in_project = ConfigLocation::in_project(location.host, &location.workspace)?;
        if in_project.path == location.path {
            return None;
        }
        let project_file = ConfigFile::read(in_project).ok()?;
        project_file.entry(&self.name)?;
        let path = project_file.location.path;
        Some(Warning::OverriddenByProject { name: self.name.clone(), path })
    }

    /// Returns the server as its host would start it, but without the variables that the editor would ask the user for.
    /// Most servers start without them.
    pub fn trial_target(&self, warnings: &mut Vec<Warning>) -> Result<Target> {
        let mut entry = self.new.entry(&self.name).cloned().unwrap_or_default();
        if let Some(Value::Object(variables)) = entry.get_mut("env") {
            variables.retain(|_, value| !value.as_str().unwrap_or_default().contains("${input:"));
        }
        let mut target = self.new.target_of(&self.name, &entry, warnings)?;
        if self.new.location.host.starts_outside_shell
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
