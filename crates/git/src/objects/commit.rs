//! Reading a commit.

use bstr::{BString, ByteSlice};
use encoding_rs::{Encoding, UTF_8};
use gix_actor::SignatureRef;
use gix_object::commit::message::BodyRef;

use super::Objects;
use crate::error::{Error, Result};
use crate::names::Id;
use crate::program::{Author, LogEntry, LogStyle};

/// A larger commit is left to Git, which streams its message.
const MAX_DESCRIBED_SIZE: usize = 8 * 1024;
/// What Git takes for white space.
const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

pub struct Commit {
    pub tree: Id,
    pub parents: Vec<Id>,
    pub committed_at: i64,
    /// As it is stored, in any encoding.
    pub message: BString,
    encoding: Option<&'static Encoding>,
}

/// What follows a message's subject.
pub struct MessageParts {
    pub body: String,
    /// The lines such as `Co-authored-by: NAME` that end it.
    pub trailers: Vec<String>,
}

impl Commit {
    /// The whole message, as text.
    pub fn text(&self) -> String {
        decode(&self.message, self.encoding)
    }

    /// The first line of the message.
    pub fn subject(&self) -> String {
        decode(self.message.split_str("\n").next().unwrap_or_default(), self.encoding)
    }

    pub fn parts(&self) -> MessageParts {
        let text = self.text();
        let rest = text.split_once('\n').map_or("", |(_, rest)| rest).trim_end();
        let body = BodyRef::from_bytes(rest.as_bytes());
        let trailers =
            body.trailers().map(|trailer| format!("{}: {}", trailer.token, trailer.value));
        MessageParts {
            body: body.without_trailer().to_str_lossy().trim_matches(['\r', '\n']).to_owned(),
            trailers: trailers.collect(),
        }
    }
}

/// Text in the encoding that its commit names, which is UTF-8 if it names none.
fn decode(bytes: &[u8], encoding: Option<&'static Encoding>) -> String {
    encoding.unwrap_or(UTF_8).decode_without_bom_handling(bytes).0.into_owned()
}

/// A commit's text, read as forgivingly as Git reads it: old histories have commits that strict parsers refuse.
struct Text<'a> {
    headers: &'a [u8],
    message: &'a [u8],
}

impl<'a> Text<'a> {
    fn of(data: &'a [u8]) -> Self {
        let (headers, message) = data.split_once_str("\n\n").unwrap_or((data, b""));
        Self { headers, message }
    }

    fn header(&self, name: &str) -> Option<&'a [u8]> {
        self.headers.split_str("\n").find_map(|line| line.strip_prefix(name.as_bytes()))
    }

    fn encoding(&self) -> Option<&'static Encoding> {
        // Git takes `latin-1` for a name of ISO-8859-1, and browsers don't.
        let label = self.header("encoding ")?.to_ascii_lowercase().replace("latin-", "latin");
        Encoding::for_label_no_replacement(&label)
    }

    fn person(&self, role: &str) -> Option<SignatureRef<'a>> {
        SignatureRef::from_bytes(self.header(role)?).ok()
    }
}

/// What a rebase keeps of a commit: its message, and its author with their date.
#[derive(PartialEq, Eq, Hash)]
pub struct CommitIdentity {
    message: BString,
    author: Option<Author>,
}

impl Objects {
    pub fn commit(&self, id: Id) -> Result<Commit> {
        self.peel_to_commit(id).map(|(_, commit)| commit)
    }

    /// The commit that `id` is or that it tags, with its own id.
    pub(super) fn peel_to_commit(&self, mut id: Id) -> Result<(Id, Commit)> {
        let mut data = self.read(id)?;
        while let Some(tagged) =
            data.lines().next().and_then(|line| Id::from_hex(line.strip_prefix(b"object ")?))
        {
            (id, data) = (tagged, self.read(tagged)?);
        }
        let text = Text::of(&data);
        let mut lines = text.headers.split_str("\n");
        let tree = lines.next().and_then(|line| Id::from_hex(line.strip_prefix(b"tree ")?));
        let time = |person: &[u8]| person.rsplit_str(" ").nth(1)?.to_str().ok()?.parse().ok();
        let commit = Commit {
            tree: tree.ok_or_else(|| Error::unreadable(format!("{id} is not a commit")))?,
            // To Git, a line of this form anywhere further down is no parent.
            parents: lines.map_while(|line| Id::from_hex(line.strip_prefix(b"parent ")?)).collect(),
            committed_at: text.header("committer ").and_then(time).unwrap_or_default(),
            message: text.message.into(),
            encoding: text.encoding(),
        };
        Ok((id, commit))
    }

    pub fn author(&self, id: Id) -> Result<Author> {
        let data = self.read(id)?;
        let text = Text::of(&data);
        let nameless = || Error::unreadable(format!("commit {id} has no author"));
        let SignatureRef { name, email, time } = text.person("author ").ok_or_else(nameless)?;
        Ok(Author {
            name: decode(name, text.encoding()),
            email: decode(email, text.encoding()),
            date: Some(time.to_owned()),
        })
    }

    pub fn identity(&self, id: Id) -> Result<CommitIdentity> {
        Ok(CommitIdentity { message: self.commit(id)?.message, author: self.author(id).ok() })
    }

    /// One commit as [`crate::Git::log`] gives it. Git is started only for an unusual one.
    pub fn log_entry(&self, id: Id, style: LogStyle) -> Result<LogEntry> {
        if !style.is_abbreviation_configured
            && let Some(data) =
                self.read_in_process(id)?.filter(|bytes| bytes.len() <= MAX_DESCRIBED_SIZE)
            && let Some(entry) = self.describe(id, &data, style)
        {
            return Ok(entry);
        }
        self.git().log(id, 0..1, None)?.pop().ok_or(Error::Missing(id))
    }

    fn describe(&self, id: Id, data: &[u8], style: LogStyle) -> Option<LogEntry> {
        let text = Text::of(data);
        if text.header("encoding ").is_some() {
            return None;
        }
        let author = text.person("author ")?;
        let time = text.person("committer ")?.time().ok()?;
        let offset = jiff::tz::Offset::from_seconds(time.offset).ok()?;
        let time = jiff::Timestamp::from_second(time.seconds).ok()?.display_with_offset(offset);
        let zero = if style.writes_utc_as_z { "Z" } else { "+00:00" };

        let message = text.message.to_str().ok().filter(|message| !message.contains('\0'))?;
        let is_blank = |line: &&str| line.trim_end_matches(SPACE).is_empty();
        let mut lines = message.split_inclusive('\n').skip_while(is_blank);
        let subject = lines
            .by_ref()
            .take_while(|line| !is_blank(line))
            .map(|line| line.trim_end_matches(SPACE));
        Some(LogEntry {
            id,
            short: self.abbreviate(id)?,
            author_name: author.name.to_str_lossy().trim_end_matches(SPACE).to_owned(),
            author_email: author.email.to_string(),
            committed_at: time.to_string().replace("+00:00", zero),
            subject: subject.collect::<Vec<_>>().join(" "),
            body: lines.skip_while(is_blank).collect::<String>().trim_end().to_owned(),
        })
    }

    /// As Git does by default: seven digits at least, more in a large repository, and enough to be unique.
    fn abbreviate(&self, id: Id) -> Option<String> {
        let counts = self.store.folders.iter().map(|folder| folder.count_packed().ok());
        let bits = u64::BITS - counts.sum::<Option<u64>>()?.leading_zeros();
        let hex = id.to_string();
        let mut starts =
            (bits.div_ceil(2).max(7) as usize..=hex.len()).map(|length| &hex[..length]);
        let is_unique =
            |start: &&str| self.store.ids_starting_with(start).is_ok_and(|ids| ids.len() == 1);
        starts.find(is_unique).map(str::to_owned)
    }
}
