//! From a shell to a link: starting the far end, telling it what to set up, and finding out whether bytes pass unchanged.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::time::timeout;

use super::error::LinkError;
use super::link::Link;
use super::messages::{self, Listening, SetupRequest};
use super::wire::{self, Encoding};

const START: &str = include_str!("far_end/start.sh");
/// Each imports only those before it.
const MODULES: [(&str, &str); 9] = [
    ("wire", include_str!("far_end/wire.py")),
    ("link", include_str!("far_end/link.py")),
    ("remote_error", include_str!("far_end/remote_error.py")),
    ("entrance", include_str!("far_end/entrance.py")),
    ("git", include_str!("far_end/git.py")),
    ("clone", include_str!("far_end/clone.py")),
    ("cautions", include_str!("far_end/cautions.py")),
    ("commands", include_str!("far_end/commands.py")),
    ("main", include_str!("far_end/main.py")),
];
/// It comes before each of the far end's messages, since login scripts may print anything first.
const MARKER: &str = "postern-link ";
const MAX_BANNER_SIZE: usize = 1 << 20;
/// Long enough for someone to answer a prompt, or for a sandbox to boot.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(300);

/// `input` and `output` are the shell's stdout and stdin. `on_banner` gets each line that isn't the far end's.
pub async fn open(
    input: impl AsyncRead + Send + Unpin + 'static,
    mut output: impl AsyncWrite + Send + Unpin + 'static,
    request: &SetupRequest,
    mut on_banner: impl FnMut(&str),
) -> Result<(Link, Listening), LinkError> {
    let mut input = BufReader::with_capacity(wire::CHUNK, input);
    let exchange = async {
        // A command that has failed at once takes no input, and its words are still to be read.
        let _ = send(&mut output, START.as_bytes()).await;
        // A shell reads ahead, so nothing more is sent until it has made way for Python.
        next_message::<()>(&mut input, &mut on_banner).await?;
        let lines = format!("{}\n{}\n", json!(MODULES), json!(request));
        send(&mut output, &[lines.into_bytes(), probe()].concat()).await?;
        let listening = next_message(&mut input, &mut on_banner).await?;
        let passes_unchanged = messages::read_line(&mut input).await? == probe();
        let encoding = if passes_unchanged { Encoding::Bytes } else { Encoding::Base64 };
        send(&mut output, encoding.announcement()).await?;
        Ok::<_, LinkError>((listening, encoding))
    };
    let (listening, encoding) =
        timeout(HANDSHAKE_TIMEOUT, exchange).await.map_err(|_| LinkError::Silent)??;
    Ok((Link::over(wire::join(input, output, encoding)), listening))
}

/// Returns one line with every byte in it, which the far end sends back as it arrived.
fn probe() -> Vec<u8> {
    (0..=u8::MAX).filter(|byte| !b"\r\n".contains(byte)).chain(*b"\r\n").collect()
}

async fn send(output: &mut (impl AsyncWrite + Unpin), bytes: &[u8]) -> Result<(), LinkError> {
    output.write_all(bytes).await?;
    Ok(output.flush().await?)
}

async fn next_message<T: DeserializeOwned>(
    input: &mut (impl AsyncBufRead + Unpin),
    on_banner: &mut impl FnMut(&str),
) -> Result<T, LinkError> {
    let mut banner_size = 0;
    while banner_size <= MAX_BANNER_SIZE {
        let line = messages::read_line(input).await?;
        if let Some(message) = line.strip_prefix(MARKER.as_bytes()) {
            return messages::decode(message);
        }
        banner_size += line.len();
        on_banner(&String::from_utf8_lossy(&line));
    }
    Err(LinkError::Garbled("it printed over 1 MiB before the shell answered".to_owned()))
}
