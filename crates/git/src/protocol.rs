//! The parts of Git's smart protocol that Postern speaks itself: the receiving half of a push.
//!
//! `git receive-pack` would move refs by itself, so only the pack is left to Git.

use std::io::{self, Read};

use bstr::ByteSlice;
use gix_packetline::blocking_io::{StreamingPeekableIter, encode};
use gix_packetline::{Channel, PacketLineRef};

use crate::names::Id;

/// The most that the refs and options at the start of a push may come to.
const MAX_LIST_SIZE: usize = 1 << 20;
/// A side band's line holds this much beside its length and its channel.
const BAND_SIZE: usize = 65_515;

/// What a client asks for before it sends its pack.
pub struct Push {
    pub updates: Vec<Update>,
    /// What `git push -o` was given.
    pub options: Vec<String>,
    can_show_messages: bool,
}

/// One ref that the client wants moved.
pub struct Update {
    /// It starts with `refs/`, and is otherwise unchecked.
    pub reference: String,
    pub old: Option<Id>,
    /// `None` asks for the ref to be deleted.
    pub new: Option<Id>,
}

#[derive(Debug, PartialEq)]
pub enum PushFault {
    Malformed,
    TooManyRefs,
}

/// The first section of a reply to `info/refs`.
pub(crate) fn service_header(service: &str) -> io::Result<Vec<u8>> {
    let mut reply = Vec::new();
    encode::text_to_write(format!("# service={service}").as_bytes(), &mut reply)?;
    encode::flush_to_write(&mut reply).map(|_| reply)
}

/// Each of `refs` is a full name with its id. The client leaves out of its pack whatever these reach, or `also_known`.
///
/// Deletion is offered only so that the client sends it, and can be told why it is refused.
pub fn advertise_for_push(
    hash: gix_hash::Kind,
    refs: &[(String, Id)],
    also_known: &[Id],
) -> io::Result<Vec<u8>> {
    let named = refs.iter().map(|(name, id)| format!("{id} {name}"));
    let mut refs = named.chain(also_known.iter().map(|id| format!("{id} .have")));
    let first = refs.next().unwrap_or_else(|| format!("{} capabilities^{{}}", hash.null()));
    // libgit2 1.9 can't push if `object-format` comes last.
    let first = format!(
        "{first}\0object-format={hash} report-status delete-refs side-band-64k ofs-delta push-options agent=postern"
    );
    let mut reply = service_header("git-receive-pack")?;
    for line in [first].into_iter().chain(refs) {
        encode::text_to_write(line.as_bytes(), &mut reply)?;
    }
    encode::flush_to_write(&mut reply).map(|_| reply)
}

impl Push {
    /// Reads up to the pack, which stays in `body`.
    pub fn read(body: &mut dyn Read, hash: gix_hash::Kind) -> Result<Self, PushFault> {
        let mut size = 0;
        let mut has_options = false;
        let mut push = Self { updates: Vec::new(), options: Vec::new(), can_show_messages: false };
        for line in read_section(body, &mut size)? {
            let (order, capabilities) = line.split_once_str("\0").unwrap_or((&line, b""));
            push.can_show_messages |= capabilities.fields().any(|name| name == b"side-band-64k");
            has_options |= capabilities.fields().any(|name| name == b"push-options");
            // Where the client's history stops doesn't matter: the receiver must have all of it.
            if !order.starts_with(b"shallow ") {
                push.updates.push(Update::parse(order, hash).ok_or(PushFault::Malformed)?);
            }
        }
        if has_options {
            let options = read_section(body, &mut size)?;
            push.options =
                options.iter().map(|option| option.trim_end().to_str_lossy().into()).collect();
        }
        Ok(push)
    }

    /// The reply. `refusals` has an item for each update: why it was refused, in one line, or `None` if it wasn't.
    pub fn report(&self, refusals: &[Option<String>], messages: &str) -> io::Result<Vec<u8>> {
        let mut status = Vec::new();
        encode::text_to_write(b"unpack ok", &mut status)?;
        for (Update { reference, .. }, refusal) in self.updates.iter().zip(refusals) {
            let line = match refusal {
                None => format!("ok {reference}"),
                Some(reason) => format!("ng {reference} {reason}"),
            };
            encode::text_to_write(line.as_bytes(), &mut status)?;
        }
        encode::flush_to_write(&mut status)?;
        if !self.can_show_messages {
            return Ok(status);
        }
        let messages = messages.replace(|c: char| c.is_control() && c != '\n', "?");
        let mut reply = Vec::new();
        for (channel, data) in [(Channel::Progress, messages.as_bytes()), (Channel::Data, &status)]
        {
            for chunk in data.chunks(BAND_SIZE) {
                encode::band_to_write(channel, chunk, &mut reply)?;
            }
        }
        encode::flush_to_write(&mut reply).map(|_| reply)
    }
}

/// The lines up to a flush. `size` counts the bytes of all sections.
fn read_section(body: &mut dyn Read, size: &mut usize) -> Result<Vec<Vec<u8>>, PushFault> {
    let mut lines = StreamingPeekableIter::new(body, &[PacketLineRef::Flush], false);
    let mut section = Vec::new();
    while let Some(line) = lines.read_line() {
        let Ok(Ok(PacketLineRef::Data(line))) = line else { return Err(PushFault::Malformed) };
        *size += line.len() + 4;
        if *size > MAX_LIST_SIZE {
            return Err(PushFault::TooManyRefs);
        }
        section.push(line.to_vec());
    }
    Ok(section)
}

impl Update {
    fn parse(order: &[u8], hash: gix_hash::Kind) -> Option<Self> {
        let [old, new, name] = order.trim_ascii_end().split_str(" ").collect::<Vec<_>>()[..] else {
            return None;
        };
        let id = |hex| Id::from_hex(hex).filter(|id| id.hash() == hash).map(Id::unless_null);
        let name =
            name.to_str().ok().filter(|name| name.starts_with("refs/") && name.len() <= 1024)?;
        Some(Self { reference: name.to_owned(), old: id(old)?, new: id(new)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(order: &str) -> Vec<u8> {
        format!("{:04x}{order}0000PACK", order.len() + 4).into_bytes()
    }

    #[test]
    fn reading_stops_where_the_pack_starts() {
        let order = format!("{} {} refs/heads/a\0 side-band-64k", "0".repeat(40), "1".repeat(40));
        let mut body = &request(&order)[..];
        let push = Push::read(&mut body, gix_hash::Kind::Sha1).unwrap();
        assert_eq!(body, b"PACK");
        assert_eq!((push.updates[0].old, &*push.updates[0].reference), (None, "refs/heads/a"));
    }

    #[test]
    fn anything_but_a_list_of_updates_is_malformed() {
        let longest = [&b"ffff"[..], &[b'x'; 70_000]].concat();
        for body in
            [&b""[..], b"00", b"0001", b"0003", b"0004", b"zzzz", &request("a b c"), &longest]
        {
            let read = Push::read(&mut &*body, gix_hash::Kind::Sha1);
            assert_eq!(read.err(), Some(PushFault::Malformed), "{:.20?}", body.as_bstr());
        }
    }
}
