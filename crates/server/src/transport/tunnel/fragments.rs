//! A limit on *fragments*: frames that carry only a few bytes.
//!
//! yamux bounds the bytes that wait to be read, but keeps each frame's in an allocation of its own. Sent one at a time,
//! they would take sixty times the memory that it allows for.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};

const HEADER_SIZE: usize = 12;
const DATA_FRAME: u8 = 0;
/// A frame of this size or more costs at most half as much again.
const MIN_WHOLE_FRAME_SIZE: usize = 128;
/// An honest far end sends about one for each request. If it ever gets here, the link is made again.
const MAX_FRAGMENTS: usize = 200_000;

/// Passes frames on unchanged, and fails once too many have been fragments.
pub struct FragmentLimit<R> {
    input: R,
    header: Vec<u8>,
    body_left: usize,
    fragments: usize,
}

impl<R> FragmentLimit<R> {
    pub fn new(input: R) -> Self {
        Self { input, header: Vec::new(), body_left: 0, fragments: 0 }
    }

    fn count(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let of_body = self.body_left.min(bytes.len());
            let of_header = (HEADER_SIZE - self.header.len()).min(bytes.len() - of_body);
            self.body_left -= of_body;
            self.header.extend(&bytes[of_body..][..of_header]);
            bytes = &bytes[of_body + of_header..];
            // Its version, type, flags, stream and length. Only in a data frame is that the length of a body.
            if let [_, kind, _, _, _, _, _, _, a, b, c, d] = self.header[..] {
                if kind == DATA_FRAME {
                    self.body_left = u32::from_be_bytes([a, b, c, d]) as usize;
                    self.fragments +=
                        usize::from((1..MIN_WHOLE_FRAME_SIZE).contains(&self.body_left));
                }
                self.header.clear();
            }
        }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for FragmentLimit<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        if self.fragments > MAX_FRAGMENTS {
            let message = format!("it sent over {MAX_FRAGMENTS} tiny frames");
            return Poll::Ready(Err(io::Error::new(io::ErrorKind::InvalidData, message)));
        }
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.input).poll_read(context, buffer))?;
        self.count(&buffer.filled()[start..]);
        Poll::Ready(Ok(()))
    }
}
