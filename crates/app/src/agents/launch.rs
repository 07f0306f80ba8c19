//! The command line and the variables that start an agent, wherever it runs.
//!
//! A variable or a file of its set-up may have these words in it. A variable that has one with no value is left unset.
//!
//! - `{home}`: the folder for its own files
//! - `{address}` and `{key}`: Postern's route to the model, and the stand-in for the key
//! - `{model}`: the model's name

use std::collections::BTreeMap;
use std::io::ErrorKind;

use bytesize::ByteSize;
use postern_relay::Repository;
use postern_sandbox::model::MODEL_PATH;
use postern_sandbox::{AgentLaunch, SharedFolder};
use postern_system::folders;
use postern_system::text_file::{self, FileError, Mark};

use super::choice::ChosenAgent;
use crate::error::{Context, Error, Result};

const SCRIPT: &str = include_str!("launch.sh");
/// A file goes as one argument, which Linux limits to 128 KiB.
const MAX_INSTRUCTIONS_SIZE: ByteSize = ByteSize::kib(80);

/// What an agent finds where it runs.
pub struct Placement<'a> {
    /// With none, it is left to the files that it has there.
    pub home: Option<&'a str>,
    /// The address of Postern's one port there, as in `http://127.0.0.1:7878`.
    pub site: &'a str,
    pub stand_in: Option<&'a str>,
}

#[derive(Default)]
pub struct Launch {
    /// What follows `sh -c`.
    pub words: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

impl ChosenAgent {
    pub fn launch(&self, placement: &Placement) -> Result<Launch> {
        let mut words = vec![SCRIPT.to_owned(), "sh".to_owned()];
        if let Some(home) = placement.home {
            for (path, text) in self.files(placement)? {
                words.extend([format!("{home}/{path}"), text]);
            }
        }
        words.push("--".to_owned());
        words.extend(self.kind.command.iter().filter_map(|word| self.fill_in(word, placement)));
        Ok(Launch { words, variables: self.variables(placement) })
    }

    fn variables(&self, placement: &Placement) -> BTreeMap<String, String> {
        let mut templates = self.kind.env.clone();
        if let Some(key) = &self.key {
            templates.insert(key.setup.api.address_variable().to_owned(), "{address}".to_owned());
            templates.insert(key.setup.api.key_variable().to_owned(), "{key}".to_owned());
            templates.extend(key.setup.env.clone());
        }
        templates.extend(self.kind.owners_env.clone());
        let fill_in =
            |(name, template): (String, String)| Some((name, self.fill_in(&template, placement)?));
        templates.into_iter().filter_map(fill_in).collect()
    }

    /// Returns each file's text, by its path in the home folder. One that the owner doesn't have is empty.
    fn files(&self, placement: &Placement) -> Result<BTreeMap<String, String>> {
        let mut files = BTreeMap::new();
        for path in &self.kind.instructions {
            let file = folders::home()?.join(path);
            let text = match text_file::read(&file, MAX_INSTRUCTIONS_SIZE, Mark::Decode) {
                Ok(text) => text,
                Err(FileError::Read { source, .. }) if source.kind() == ErrorKind::NotFound => {
                    String::new()
                }
                Err(cause) => {
                    return Err(Error::from(cause)
                        .hint("the agent is given that file, so mend it or move it"));
                }
            };
            files.insert(path.clone(), text);
        }
        for (path, template) in self.key.iter().flat_map(|key| &key.setup.files) {
            files.extend(self.fill_in(template, placement).map(|text| (path.clone(), text)));
        }
        Ok(files)
    }

    fn fill_in(&self, template: &str, placement: &Placement) -> Option<String> {
        let address = format!("{}{MODEL_PATH}", placement.site);
        let values = [
            ("{address}", Some(address.as_str())),
            ("{key}", placement.stand_in),
            ("{model}", self.model.as_deref()),
            ("{home}", placement.home),
        ];
        let mut text = template.to_owned();
        for (word, value) in values {
            if text.contains(word) {
                text = text.replace(word, value?);
            }
        }
        Some(text)
    }

    /// Describes a start in Postern's own sandbox. An agent that has no key gets the repository's login, and its hosts.
    pub fn in_own_sandbox(&self, launch: Launch, repository: &Repository) -> Result<AgentLaunch> {
        let mut inside = AgentLaunch {
            words: launch.words.into_iter().map(Into::into).collect(),
            variables: launch.variables.into_iter().collect(),
            files: Vec::new(),
            shared_folder: None,
            allowed_hosts: Vec::new(),
        };
        if self.key.is_none()
            && let Some(sign_in) = &self.kind.sign_in
        {
            let source = self.kind.login_folder(repository)?;
            folders::create_private(&source)
                .context(format!("cannot make {}", source.display()))?;
            inside.shared_folder =
                Some(SharedFolder { source, in_home: sign_in.folder_in_home().to_owned() });
            inside.allowed_hosts.clone_from(&sign_in.allow);
        }
        Ok(inside)
    }
}
