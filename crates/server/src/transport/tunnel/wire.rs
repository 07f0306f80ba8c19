//! The two pipes as one stream of bytes, which fails if the far end falls silent.

use std::io;
use std::time::Duration;

use axum::body::Bytes;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use futures_util::{SinkExt, StreamExt, future};
use tokio::io::{AsyncRead, AsyncWrite, BufWriter};
use tokio_io_timeout::TimeoutReader;
use tokio_util::codec::{FramedRead, FramedWrite, LinesCodec, LinesCodecError};
use tokio_util::io::{CopyToBytes, SinkWriter, StreamReader};

/// The most that either end sends in one frame, and what a pipe usually holds.
pub const CHUNK: usize = 64 << 10;
/// Each end sends something every few seconds, and gives up on the other after this long.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(20);

pub enum Encoding {
    Bytes,
    /// Lines of it, for a way in that decodes what it carries as text.
    Base64,
}

impl Encoding {
    /// Returns the line that tells the far end to use this encoding.
    pub fn announcement(&self) -> &'static [u8] {
        match self {
            Self::Bytes => b"bytes\n",
            Self::Base64 => b"base64\n",
        }
    }
}

pub trait Wire: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Wire for T {}

pub fn join(
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
    encoding: Encoding,
) -> Box<dyn Wire> {
    let mut input = TimeoutReader::new(input);
    input.set_timeout(Some(SILENCE_TIMEOUT));
    let input = Box::pin(input);
    let output = BufWriter::new(output);
    match encoding {
        Encoding::Bytes => Box::new(tokio::io::join(input, output)),
        Encoding::Base64 => Box::new(tokio::io::join(decoded(input), encoded(output))),
    }
}

fn decoded(input: impl AsyncRead) -> impl AsyncRead {
    let lines = FramedRead::new(input, LinesCodec::new_with_max_length(2 * CHUNK));
    StreamReader::new(
        lines.map(|line| BASE64.decode(line.map_err(io_error)?).map(Bytes::from).map_err(invalid)),
    )
}

fn encoded(output: impl AsyncWrite) -> impl AsyncWrite {
    let lines =
        SinkExt::<String>::sink_map_err(FramedWrite::new(output, LinesCodec::new()), io_error);
    let encode = |bytes: Bytes| future::ready(io::Result::Ok(BASE64.encode(bytes)));
    SinkWriter::new(CopyToBytes::new(lines.with(encode)))
}

fn io_error(error: LinesCodecError) -> io::Error {
    match error {
        LinesCodecError::Io(error) => error,
        too_long => invalid(too_long),
    }
}

fn invalid(error: impl std::error::Error + Send + Sync + 'static) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error)
}
