//! Recovering a commit's id from its patch (invariant 6).
//!
//! A patch leaves out the committer and the time of committing. For an ordinary commit they are the author's; for an
//! amended or rebased one the time is a little later, and can be searched for. A matching id proves the patch whole.
//!
//! No id is recovered for a commit that is signed, has a committer who isn't its author, has a subject of several lines, or
//! was committed more than a day from both its authoring and the present. It lands with a new id, and then only the agent's
//! `expectedTree` can show that `git format-patch` left out a merge, or that `diff.relative` changed the paths.

use std::io::Write;

use postern_git::patch::{Patch, Reading};
use postern_git::{HashKind, Id};
use sha2::Digest;

use crate::quarantine::commit_start;
use crate::submission::now;

const DAY: i64 = 24 * 3600;
/// How far ahead of the owner's a sandbox's clock may run.
const CLOCK_SKEW: i64 = 600;

/// A commit in which only the time of committing is open.
pub struct Template {
    before: Vec<u8>,
    after: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// The author's time and the parent's.
    Glance,
    /// Also every second of the day after authoring, and of the day up to now.
    Search,
}

impl Template {
    pub fn new(patch: &Patch, reading: &Reading, tree: Id, parent: Id) -> Self {
        let header = &patch.header;
        let start = commit_start(tree, &[parent]);
        let date = format!(" {} {}\n", header.seconds, header.zone);
        let encoding =
            header.encoding.as_ref().map(|name| format!("encoding {name}\n")).unwrap_or_default();
        Self {
            before: [
                start.as_bytes(),
                b"author ",
                &reading.author,
                date.as_bytes(),
                b"committer ",
                &reading.committer,
                b" ",
            ]
            .concat(),
            after: [format!(" {}\n{encoding}\n", header.zone).as_bytes(), &reading.message]
                .concat(),
        }
    }

    pub fn at(&self, time: i64) -> Vec<u8> {
        [&self.before, time.to_string().as_bytes(), &self.after].concat()
    }

    fn find_time(&self, id: Id, times: impl Iterator<Item = i64>) -> Option<i64> {
        match id.hash() {
            HashKind::Sha1 => self.find_time_with::<sha1::Sha1>(id, times),
            _ => self.find_time_with::<sha2::Sha256>(id, times),
        }
    }

    /// What comes before the time is hashed once.
    fn find_time_with<Hasher: Digest + Clone>(
        &self,
        id: Id,
        mut times: impl Iterator<Item = i64>,
    ) -> Option<i64> {
        let mut digits = Vec::new();
        let mut width = 0;
        let mut start = Hasher::new();
        times.find(|time| {
            digits.clear();
            let _ = write!(digits, "{time}");
            if std::mem::replace(&mut width, digits.len()) != digits.len() {
                let size = self.before.len() + width + self.after.len();
                start = Hasher::new()
                    .chain_update(format!("commit {size}\0"))
                    .chain_update(&self.before);
            }
            *start.clone().chain_update(&digits).chain_update(&self.after).finalize()
                == *id.as_bytes()
        })
    }
}

/// The agent's own commit and its time, if one of `readings` on this tree and parent gives its id.
pub fn recover(
    patch: &Patch,
    readings: &[Reading],
    tree: Id,
    (parent, parent_time): (Id, i64),
    effort: Effort,
) -> Option<(Vec<u8>, i64)> {
    let id = patch.header.id?;
    let authored = patch.header.seconds;
    let templates: Vec<_> =
        readings.iter().map(|reading| Template::new(patch, reading, tree, parent)).collect();
    let found = |template: &Template, time: i64| (template.at(time), time);
    let glance = templates.iter().find_map(|template| {
        Some(found(template, template.find_time(id, [authored, parent_time].into_iter())?))
    });
    if glance.is_some() || effort == Effort::Glance {
        return glance;
    }
    let latest = now().as_second() + CLOCK_SKEW;
    let onwards = authored.max(parent_time.min(latest));
    let outwards = (0..DAY)
        .flat_map(|step| [onwards + step, latest - step])
        .filter(|time| *time <= latest.max(authored + CLOCK_SKEW));
    let mut likely = templates.iter().zip(readings).filter(|(_, reading)| reading.is_likely);
    // A long message makes each try slow, so it gets fewer.
    likely.find_map(|(template, _)| {
        Some(found(
            template,
            template.find_time(id, outwards.clone().take((256 << 20) / template.after.len()))?,
        ))
    })
}
