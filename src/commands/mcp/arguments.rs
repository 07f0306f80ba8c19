//! Arguments for a tool or a prompt, as they are typed or piped: `KEY=VALUE`, `KEY=@FILE`, or JSON on stdin.

use std::io::{self, IsTerminal};
use std::time::Duration;

use bytesize::ByteSize;
use postern_probe::Object;
use tokio::sync::oneshot;

use crate::error::{Context, Error, Result};
use crate::text::{self, Mark};

const INPUT_LIMIT: ByteSize = ByteSize::mib(64);
pub const STDIN: &str = "-";

/// A lone `-` is passed over.
pub async fn read_pairs(arguments: &[String], limit: Duration) -> Result<Vec<(String, String)>> {
    let reads_stdin = |argument: &&String| {
        *argument == STDIN || argument.split_once('=').is_some_and(|it| it.1 == "@-")
    };
    if arguments.iter().filter(reads_stdin).count() > 1 {
        return Err(
            Error::usage("two arguments read stdin").hint("put one in a file, and write KEY=@FILE")
        );
    }
    let mut pairs = Vec::new();
    for argument in arguments.iter().filter(|argument| *argument != STDIN) {
        let Some((name, value)) = argument.split_once('=').filter(|(name, _)| !name.is_empty())
        else {
            return Err(Error::usage(format!("{argument} is not KEY=VALUE"))
                .hint("write each argument as in a=2"));
        };
        let text = match value.strip_prefix('@') {
            Some(text) if text.starts_with('@') => text.to_owned(),
            Some(STDIN) => read_stdin(limit, Mark::Keep).await?,
            Some(path) => text::read(path.as_ref(), INPUT_LIMIT, Mark::Keep).map_err(|error| {
                error.hint(format!(
                    "name a text file, or write {name}=@@{path} for the text @{path}"
                ))
            })?,
            None => value.to_owned(),
        };
        pairs.push((name.to_owned(), text));
    }
    Ok(pairs)
}

pub async fn read_json(limit: Duration) -> Result<Object> {
    match read_stdin(limit, Mark::Decode).await?.trim() {
        "" => Ok(Object::new()),
        text => serde_json::from_str(text)
            .context("stdin is not a JSON object")
            .map_err(|error| error.hint(r#"send the arguments as in {"a": 2, "b": 3}"#)),
    }
}

async fn read_stdin(limit: Duration, mark: Mark) -> Result<String> {
    let (sender, text) = oneshot::channel();
    // A plain thread, since the runtime would wait at exit for a read that may never end.
    std::thread::spawn(move || sender.send(text::read_from(io::stdin().lock(), INPUT_LIMIT, mark)));
    // A person may take their time, but a pipe that was only inherited may never close.
    let limit = if io::stdin().is_terminal() { Duration::MAX } else { limit };
    match tokio::time::timeout(limit, text).await {
        Ok(Ok(text)) => text.context("cannot read stdin"),
        _ => Err(Error::usage(format!("stdin did not end within {limit:?}"))
            .hint("if no arguments are coming that way, add </dev/null")),
    }
}
