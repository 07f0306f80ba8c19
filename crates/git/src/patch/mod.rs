//! Reading what `git format-patch --stdout` writes. No I/O: bytes in, commits' parts out.
//!
//! `git am` guesses: it cuts a message at its first `---`, applies diffs that a message quotes, and places hunks
//! wherever they fit. Here nothing is guessed. Each file is checked against the hashes on its `index` line, and a mail
//! that can be read in two ways carries a [`Patch::doubt`] that only rebuilding its commit id can lift.

mod binary;
mod diff;
mod header;
mod mail;
mod pattern;

use std::borrow::Cow;

use bstr::ByteSlice;
use pattern::SEPARATOR;

pub use diff::{FileDiff, Side};
pub use header::Header;
pub use mail::{Patch, Reading};

/// Undoes what shells and Windows do to saved text: CRLF, and a lost last newline.
pub fn normalise(text: &[u8]) -> Cow<'_, [u8]> {
    let mut text = Cow::Borrowed(text);
    if text
        .trim_ascii_start()
        .lines_with_terminator()
        .next()
        .is_some_and(|first| first.ends_with(b"\r\n"))
    {
        text = Cow::Owned(text.replace("\r\n", "\n"));
    }
    if !text.ends_with(b"\n") {
        text.to_mut().push(b'\n');
    }
    text
}

/// The patches of a [`normalise`]d series, without its cover letter. The error says what is damaged.
pub fn parse(text: &[u8]) -> Result<Vec<Patch<'_>>, String> {
    let mut starts: Vec<usize> = SEPARATOR.find_iter(text).map(|found| found.start()).collect();
    if text.trim_ascii().is_empty() {
        return Err("the series is empty".to_owned());
    } else if starts.first().is_none_or(|&first| !text[..first].trim_ascii().is_empty()) {
        return Err("the text does not start as a series does, with `From <commit id> Mon Sep 17 00:00:00 2001`".to_owned());
    }
    // Where mails are signed, a separator that follows no signature is one that a message quotes.
    if mail::without_trailers(text).1 {
        let mut last = None;
        starts.retain(|&start| {
            last.replace(start).is_none_or(|last| mail::without_trailers(&text[last..start]).1)
        });
    }
    let ends = starts.iter().copied().skip(1).chain([text.len()]);
    let in_patch = |index: usize| move |fault| format!("patch {} of the text: {fault}", index + 1);
    let mails =
        starts.iter().zip(ends).enumerate().map(|(index, (&start, end))| {
            header::parse(&text[start..end]).map_err(in_patch(index))
        });
    let mails: Vec<_> = mails.collect::<Result<_, _>>()?;
    check_numbering(mails.iter().map(|(header, _)| header.place))?;

    // An unnumbered cover letter is known by bearing the id of the series' last commit.
    let ids = (
        mails.first().and_then(|(header, _)| header.id),
        mails.last().and_then(|(header, _)| header.id),
    );
    let unnumbered_cover = mails.len() > 1
        && ids.0.is_some()
        && ids.0 == ids.1
        && mails[0].0.subject != mails[mails.len() - 1].0.subject;
    let mails = mails.into_iter().enumerate().skip(usize::from(unnumbered_cover));
    let mails = mails.filter(|(_, (header, _))| !matches!(header.place, Some((0, _))));
    let patches: Vec<_> = mails
        .map(|(index, (header, body))| Patch::parse(header, body).map_err(in_patch(index)))
        .collect::<Result<_, _>>()?;
    if patches.is_empty() {
        Err("the series holds only a cover letter".to_owned())
    } else {
        Ok(patches)
    }
}

/// `[PATCH n/m]` reveals a series that was cut. Several whole series may follow one another.
fn check_numbering(places: impl Iterator<Item = Option<(u32, u32)>>) -> Result<(), String> {
    let mut awaited: Option<(u32, u32)> = None;
    for place in places.chain([None]) {
        let missing = match (awaited, place) {
            (Some(awaited), _) => (place != Some(awaited)).then_some(awaited),
            (None, Some((number, total))) => (number > 1).then_some((1, total)),
            (None, None) => None,
        };
        if let Some((number, total)) = missing {
            return Err(format!(
                "patch {number} of {total} is missing: the text was cut, or Git left out an empty commit"
            ));
        }
        awaited = place
            .filter(|(number, total)| number < total)
            .map(|(number, total)| (number + 1, total));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbering_must_run_from_the_first_to_the_last() {
        let is_whole =
            |places: &[(u32, u32)]| check_numbering(places.iter().copied().map(Some)).is_ok();
        assert!(is_whole(&[(0, 2), (1, 2), (2, 2), (1, 1)]));
        for cut in [
            &[(1, 2)][..],
            &[(2, 2)],
            &[(1, 3), (3, 3)],
            &[(0, 1)],
            &[(1, 2), (2, 3)],
            &[(2, 2), (1, 2)],
        ] {
            assert!(!is_whole(cut), "{cut:?}");
        }
    }

    #[test]
    fn crlf_is_undone_only_where_the_whole_text_has_it() {
        assert_eq!(*normalise(b"From x\r\n+a\r\r\n+b"), *b"From x\n+a\r\n+b\n");
        assert_eq!(*normalise(b"From x\n+a\r\n"), *b"From x\n+a\r\n");
    }
}
