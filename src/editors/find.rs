//! Looks for a server by name in every configuration file that applies to a folder.

use std::collections::BTreeSet;
use std::path::Path;

use postern_probe::Target;
use postern_text::{escape, nearest, some_of};

use super::{Client, Config, Place};
use crate::error::{Error, Result};
use crate::terminal;

/// The first server called `name`, as its host would start it. `only` limits the search to one host.
pub fn find(name: &str, only: Option<Client>, folder: Option<&Path>) -> Result<Target> {
    let (mut searched, mut unreadable) = (Vec::new(), None);
    for place in
        Place::all(folder)?.into_iter().filter(|it| only.is_none_or(|only| only == it.client))
    {
        match Config::read(place) {
            Ok(config) if config.entry(name).is_some() => {
                let path = config.place.path.display();
                terminal::note(escape(&format!("Using {name} from {path}")));
                config.host_fault().iter().for_each(terminal::report_as_warning);
                return config.target(name);
            }
            Ok(config) => searched.push(config),
            // Another editor's broken file matters only if the server may be in it.
            Err(error) => unreadable = unreadable.or(Some(error)),
        }
    }
    let misplaced = || searched.iter().flat_map(Config::misplaced);
    if let Some((error, _)) = misplaced().find(|(_, entries)| entries.contains_key(name)) {
        return Err(error);
    }
    misplaced().for_each(|(warning, _)| terminal::report_as_warning(&warning));
    let known = BTreeSet::from_iter(searched.iter().flat_map(Config::names));
    let hint = match nearest(name, known.iter().map(String::as_str)) {
        Some(name) => format!("did you mean {name}?"),
        None if known.is_empty() => {
            "add one with `postern install`, or give the server as -- COMMAND".to_owned()
        }
        None => format!("choose from {}", some_of(&known)),
    };
    let whose = only.map_or("any editor", Client::title);
    Err(unreadable.unwrap_or(
        Error::failed(format!("no server named {name} is set up for {whose} here")).hint(hint),
    ))
}
