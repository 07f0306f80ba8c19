//! A mail's headers, decoded to the very bytes that Git encoded. Mail libraries trim and transcode, which loses ids.

use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use regex::bytes::{Captures, Regex};

use super::pattern::regex;
use crate::names::Id;

pub struct Header {
    /// The id of the agent's commit.
    pub id: Option<Id>,
    /// `Name <address>`.
    pub person: BString,
    pub seconds: i64,
    /// As Git stores it: `+0900`.
    pub zone: String,
    pub subject: BString,
    /// The subject if a first `[...]` was wrongly taken, or not taken, for Git's own.
    pub other_subject: Option<BString>,
    /// `n` of `m`.
    pub place: Option<(u32, u32)>,
    /// The message's encoding, where it isn't UTF-8.
    pub encoding: Option<String>,
}

/// The headers, and the body after them.
pub fn parse(mail: &[u8]) -> Result<(Header, &[u8]), String> {
    static FOLD: LazyLock<Regex> = LazyLock::new(|| regex(r"\n[ \t]"));
    static PREFIX: LazyLock<Regex> =
        LazyLock::new(|| regex(r"^\[([^\]]*?)(?:([0-9]{1,6})/([0-9]{1,6}))?\] ?"));
    static CHARSET: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)charset=([a-z0-9_-]+)"));

    let (head, body) = mail.split_once_str("\n\n").unwrap_or((mail, b""));
    let head = FOLD.replace_all(head, b" ");
    let field = |name: &str| {
        let value =
            head.lines().find_map(|line| line.strip_prefix(name.as_bytes())?.strip_prefix(b":"))?;
        Some(value.strip_prefix(b" ").unwrap_or(value))
    };
    let required = |name| field(name).ok_or(format!("it has no {name} header"));
    let content_type = field("Content-Type").unwrap_or(b"text/plain");
    if !content_type.starts_with(b"text/plain")
        || !matches!(field("Content-Transfer-Encoding"), None | Some(b"7bit" | b"8bit"))
    {
        return Err("it is an attachment or is encoded for mail; leave out --attach and --inline"
            .to_owned());
    }
    let encoding = CHARSET.captures(content_type).map(|found| found[1].to_str_lossy().into_owned());

    let whole = decode_words(required("Subject")?);
    let mut subject = whole.clone();
    let mut other_subject = None;
    let mut place = None;
    if let Some(prefix) = PREFIX.captures(&whole) {
        let number = |group| prefix.get(group)?.as_bytes().to_str().ok()?.parse::<u32>().ok();
        place = number(2).zip(number(3));
        let rest = BString::from(&whole[prefix[0].len()..]);
        let is_gits =
            place.is_some() || prefix[1].contains_str("PATCH") || prefix[1].contains_str("RFC");
        other_subject = Some(if is_gits { std::mem::replace(&mut subject, rest) } else { rest });
    }
    let (seconds, zone) = date(required("Date")?).ok_or("its Date header is not a date")?;
    let header = Header {
        id: head.fields().nth(1).and_then(Id::from_hex).and_then(Id::unless_null),
        person: person(required("From")?).ok_or("its From header is not a name and an address")?,
        seconds,
        zone,
        subject,
        other_subject,
        place,
        encoding: encoding.filter(|name| !name.eq_ignore_ascii_case("utf-8")),
    };
    Ok((header, body))
}

/// RFC 2047 words, in the one form that Git writes.
fn decode_words(text: &[u8]) -> BString {
    static RUN: LazyLock<Regex> =
        LazyLock::new(|| regex(r"=\?[^? ]+\?[qQ]\?[^? ]*\?=(?: =\?[^? ]+\?[qQ]\?[^? ]*\?=)*"));
    static SYNTAX: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?:^|\?= )=\?[^? ]+\?[qQ]\?|\?=$|=([0-9A-Fa-f]{2})"));
    let byte = |found: &Captures| {
        found.get(1).and_then(|digits| hex::decode(digits.as_bytes()).ok()).unwrap_or_default()
    };
    RUN.replace_all(text, |run: &Captures| SYNTAX.replace_all(&run[0], byte).into_owned())
        .into_owned()
        .into()
}

pub fn person(text: &[u8]) -> Option<BString> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| regex(r"\\(.)"));
    let (name, address) = text.trim_ascii_end().strip_suffix(b">")?.rsplit_once_str("<")?;
    let name = match name.trim_ascii() {
        [b'"', quoted @ .., b'"'] => ESCAPE.replace_all(quoted, b"$1").into_owned().into(),
        name => decode_words(name),
    };
    // These would end the field, or the line, in the commit.
    let is_plain = |part: &[u8]| part.find_byteset(b"<>\n\0").is_none();
    (is_plain(&name) && is_plain(address))
        .then(|| bstr::concat([&name, &b" <"[..], address, b">"]).into())
}

/// The zone is kept as text, since Git allows ones that no calendar has.
fn date(text: &[u8]) -> Option<(i64, String)> {
    let (local, zone) = text.trim_ascii().to_str().ok()?.rsplit_once(' ')?;
    let digits = zone
        .strip_prefix(['+', '-'])
        .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    let clock = i64::from(digits.parse::<u32>().ok()?);
    let offset =
        (clock / 100 * 3600 + clock % 100 * 60) * if zone.starts_with('-') { -1 } else { 1 };
    let seconds =
        jiff::fmt::rfc2822::parse(&format!("{local} +0000")).ok()?.timestamp().as_second() - offset;
    (seconds >= 0).then(|| (seconds, zone.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encoded_words_join_without_the_space_between_them() {
        assert_eq!(
            decode_words(b"[PATCH] =?UTF-8?q?caf=C3=A9=20a=3F?= =?UTF-8?q?=3Db?= c"),
            "[PATCH] café a?=b c"
        );
    }

    #[test]
    fn names_are_unquoted_and_cannot_add_a_line_to_the_commit() {
        assert_eq!(
            person(br#""Doe, \"J\"" <j@example.invalid>"#).unwrap(),
            r#"Doe, "J" <j@example.invalid>"#
        );
        assert_eq!(person(b"=?UTF-8?q?a=0Aparent?= <j@example.invalid>"), None);
    }

    #[test]
    fn dates_keep_their_zone() {
        assert_eq!(date(b"Thu, 1 Jan 1970 00:00:10 -0130"), Some((5410, "-0130".to_owned())));
        assert_eq!(date(b"Fri, 1 Jan 1970 00:00:10 +0000"), None);
    }
}
