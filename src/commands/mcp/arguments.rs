//! Arguments for a tool or a prompt, as they are typed or piped: `KEY=VALUE`, `KEY=@FILE`, or JSON on stdin.

use std::io::{self, IsTerminal};
use std::time::Duration;

use bytesize::ByteSize;
use postern_app::error::{Context, Error, Result};
use postern_probe::Object;
use postern_system::text_file::{self, Mark};
use tokio::sync::oneshot;

const MAX_INPUT_SIZE: ByteSize = ByteSize::mib(64);
pub const STDIN: &str = "-";

/// Returns the name and text of each `KEY=VALUE`, with any file or stdin read.
pub async fn read_pairs(arguments: &[String], timeout: Duration) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for argument in arguments {
        let (name, value) = split_pair(argument)?;
        let text = read_value(name, value, timeout).await.map_err(Error::at_start_up)?;
        pairs.push((name.to_owned(), text));
    }
    Ok(pairs)
}

fn split_pair(argument: &str) -> Result<(&str, &str)> {
    match argument.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name, value)),
        _ => Err(Error::usage(format!("{argument} is not KEY=VALUE"))
            .hint("write each argument as in a=2")),
    }
}

pub fn refuse_two_readers_of_stdin(arguments: &[String]) -> Result<()> {
    let readers = arguments.iter().filter(|argument| reads_stdin(argument)).count();
    if readers > 1 {
        return Err(
            Error::usage("two arguments read stdin").hint("put one in a file, and write KEY=@FILE")
        );
    }
    Ok(())
}

fn reads_stdin(argument: &str) -> bool {
    argument == STDIN || argument.split_once('=').is_some_and(|(_, value)| value == "@-")
}

async fn read_value(name: &str, value: &str, timeout: Duration) -> Result<String> {
    match value.strip_prefix('@') {
        None => Ok(value.to_owned()),
        Some(text) if text.starts_with('@') => Ok(text.to_owned()),
        Some(STDIN) => read_stdin(timeout, Mark::Keep).await,
        Some(path) => text_file::read(path.as_ref(), MAX_INPUT_SIZE, Mark::Keep).map_err(|cause| {
            let hint = format!("name a text file, or write {name}=@@{path} for the text @{path}");
            Error::from(cause).hint(hint)
        }),
    }
}

/// Reads the JSON object on stdin. Empty input is an object with no fields.
pub async fn read_json(timeout: Duration) -> Result<Object> {
    match read_stdin(timeout, Mark::Decode).await?.trim() {
        "" => Ok(Object::new()),
        text => serde_json::from_str(text)
            .context("stdin is not a JSON object")
            .map_err(|error| error.hint(r#"send the arguments as in {"a": 2, "b": 3}"#)),
    }
}

async fn read_stdin(timeout: Duration, mark: Mark) -> Result<String> {
    let (sender, text) = oneshot::channel();
    // A plain thread, since the runtime would wait at exit for a read that may never end.
    std::thread::spawn(move || {
        sender.send(text_file::read_from(io::stdin().lock(), MAX_INPUT_SIZE, mark))
    });
    // A person may take their time, but a pipe that was only inherited may never close.
    let timeout = if io::stdin().is_terminal() { Duration::MAX } else { timeout };
    match tokio::time::timeout(timeout, text).await {
        Ok(Ok(text)) => text.context("cannot read stdin"),
        _ => Err(Error::usage(format!("stdin did not end within {timeout:?}"))
            .hint("if no arguments are coming that way, add </dev/null")),
    }
}
