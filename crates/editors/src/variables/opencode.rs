//! OpenCode's placeholders: `{env:NAME}` for a variable, and `{file:PATH}` for the text of a file.

use std::convert::Infallible;
use std::fs::File;
use std::path::Path;

use bytesize::ByteSize;
use postern_system::folders;
use postern_system::text_file::{self, Mark};
use serde_json::Value;

use crate::fault::EntryFault;

const VARIABLE: &str = "{env:";
const FILE: &str = "{file:";
const MAX_FILE_SIZE: ByteSize = ByteSize::mib(1);

pub fn has_placeholder(text: &str) -> bool {
    text.contains(VARIABLE) || text.contains(FILE)
}

/// Replaces the variables and then the files, so that a file's path may hold a variable.
pub fn expand(
    text: &str,
    mut environment: impl FnMut(&str) -> Option<String>,
) -> Result<String, EntryFault> {
    let text = replace(text, VARIABLE, |name| Ok(environment(name).unwrap_or_default()))?;
    replace(&text, FILE, read_file)
}

/// Makes the relative paths of an entry's `{file:PATH}`s start from `folder`, where the entry's own file is.
pub fn anchor_files(value: &mut Value, folder: &Path) {
    match value {
        Value::String(text) => {
            let Ok(anchored) = replace::<Infallible>(text, FILE, |path| {
                if path.starts_with("~/") || path.starts_with(VARIABLE) {
                    return Ok(format!("{FILE}{path}}}"));
                }
                Ok(format!("{FILE}{}}}", folder.join(path).display()))
            });
            *text = anchored;
        }
        Value::Array(items) => {
            for item in items {
                anchor_files(item, folder);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                anchor_files(field, folder);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Replaces each placeholder that starts with `opening` by the `value_of` what it holds.
fn replace<E>(
    text: &str,
    opening: &str,
    mut value_of: impl FnMut(&str) -> Result<String, E>,
) -> Result<String, E> {
    let mut replaced = String::new();
    let mut rest = text;
    while let Some((before, after_opening)) = rest.split_once(opening) {
        replaced += before;
        if let Some((inside, after)) = after_opening.split_once('}')
            && !inside.is_empty()
        {
            replaced += &value_of(inside)?;
            rest = after;
        } else {
            replaced += opening;
            rest = after_opening;
        }
    }
    Ok(replaced + rest)
}

fn read_file(written_path: &str) -> Result<String, EntryFault> {
    let path = match (written_path.strip_prefix("~/"), folders::home()) {
        (Some(within_home), Ok(home)) => home.join(within_home),
        _ => written_path.into(),
    };
    let text = File::open(&path)
        .and_then(|file| text_file::read_from(file, MAX_FILE_SIZE, Mark::Keep))
        .map_err(|cause| EntryFault::UnreadableFile { path, cause })?;
    // JavaScript takes a byte order mark for space.
    Ok(text.trim_start_matches('\u{feff}').trim().to_owned())
}
