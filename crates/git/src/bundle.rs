//! A bundle: a header that names its tip and what it builds on, then a pack.

use bstr::ByteSlice;

use crate::names::{Branch, Id};

pub struct Bundle<'a> {
    pub tip: Id,
    /// The commits that the receiver must have.
    pub prerequisites: Vec<Id>,
    pub pack: &'a [u8],
}

/// Of several tips, the one that is named after `branch` counts. The error says what is wrong.
pub fn parse<'a>(data: &'a [u8], branch: &Branch) -> Result<Bundle<'a>, &'static str> {
    const MALFORMED: &str = "its header is malformed";
    let (header, pack) = data.split_once_str("\n\n").ok_or(MALFORMED)?;
    let mut lines = header.lines();
    if !matches!(lines.next(), Some(b"# v2 git bundle" | b"# v3 git bundle")) {
        return Err(MALFORMED);
    }
    let mut prerequisites = Vec::new();
    let mut tips = Vec::new();
    for line in lines.filter(|line| !line.starts_with(b"@object-format=")) {
        let (id, name) = line.split_once_str(" ").unwrap_or((line, b""));
        match id.strip_prefix(b"-") {
            Some(id) => prerequisites.push(Id::from_hex(id).ok_or(MALFORMED)?),
            None => tips.push((Id::from_hex(id).ok_or(MALFORMED)?, name)),
        }
    }
    let only = tips.first().filter(|(first, _)| tips.iter().all(|(id, _)| id == first));
    let named = tips.iter().find(|(_, name)| Branch::from_reference(name).as_ref() == Some(branch));
    let (tip, _) = only.or(named).ok_or("it should have one tip, or one named after the branch")?;
    Ok(Bundle { tip: *tip, prerequisites, pack })
}

/// `git bundle` would name the branch's head as it is by then, which may not be `tip`.
pub fn header(prerequisites: &[Id], tip: Id, branch: &Branch) -> String {
    let version = match tip.hash() {
        gix_hash::Kind::Sha1 => "# v2 git bundle\n".to_owned(),
        hash => format!("# v3 git bundle\n@object-format={hash}\n"),
    };
    let prerequisites: String = prerequisites.iter().map(|commit| format!("-{commit}\n")).collect();
    format!("{version}{prerequisites}{tip} {}\n\n", branch.reference())
}
