//! The versions that the owner has chosen with mise. The files that say so also hold variables, which may be secrets, so
//! a sandbox gets one file that has only the versions.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::Search;
use crate::files;

const FILE_INSIDE: &str = "/run/postern/mise.toml";
const SETTINGS_FOLDERS: [&str; 3] = ["$MISE_CONFIG_DIR", "$XDG_CONFIG_HOME/mise", "~/.config/mise"];
const NAMES_IN_ANY_FOLDER: [&str; 3] = ["mise.toml", ".mise.toml", "mise.local.toml"];

impl Search<'_> {
    pub(super) fn add_mise_settings(&mut self, root: &Path) {
        if !self.found.report.managers.contains_key("mise") {
            return;
        }
        let mut tools = Table::new();
        let mut settings = Table::new();
        for path in self.mise_files(root) {
            let file: Table =
                fs::read_to_string(path).unwrap_or_default().parse().unwrap_or_default();
            let table =
                |name: &str| file.get(name).and_then(Value::as_table).cloned().unwrap_or_default();
            tools.extend(
                table("tools").into_iter().map(|(tool, choice)| (tool, only_versions(choice))),
            );
            settings.extend(
                table("settings")
                    .into_iter()
                    .filter(|(key, _)| key.starts_with("idiomatic_version_file")),
            );
        }
        let file = Table::from_iter([
            ("tools".to_owned(), tools.into()),
            ("settings".to_owned(), settings.into()),
        ]);
        self.found.own_files.push((FILE_INSIDE.into(), file.to_string()));
        let variables = &mut self.found.variables;
        variables.insert("MISE_GLOBAL_CONFIG_FILE".into(), FILE_INSIDE.into());
        variables.insert("MISE_TRUSTED_CONFIG_PATHS".into(), root.into());
        // Its installations are read-only, so `latest` can only mean the newest of them.
        variables.insert("MISE_OFFLINE".into(), "1".into());
    }

    /// Returns the files that apply in the folder above `root`. Each overrides those before it.
    fn mise_files(&self, root: &Path) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        if let Some(folder) = self.first_folder(&SETTINGS_FOLDERS) {
            paths.extend(files::children(&folder.join("conf.d")));
            paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
            paths.sort();
            paths.push(folder.join("config.toml"));
        }
        paths.extend(self.surroundings.expand("$MISE_GLOBAL_CONFIG_FILE"));
        let above: Vec<&Path> = root.ancestors().skip(1).collect();
        for folder in above.into_iter().rev() {
            paths.extend(NAMES_IN_ANY_FOLDER.map(|name| folder.join(name)));
        }
        paths
    }
}

/// A choice is a version, a table with a `version` among its options, or a list of those.
fn only_versions(choice: Value) -> Value {
    match choice {
        Value::Array(choices) => Value::Array(choices.into_iter().map(only_versions).collect()),
        Value::Table(mut options) => options.remove("version").unwrap_or_else(|| "latest".into()),
        version => version,
    }
}
