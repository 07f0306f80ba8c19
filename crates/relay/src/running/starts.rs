//! How each kind of share was last started, so that `--review` lasts, and the owner hears of any other flag that they have
//! forgotten.

use std::collections::BTreeMap;

use postern_git::Branch;
use postern_store::Database;

use super::{Reach, Running};
use crate::columns::{from_json, to_json};
use crate::error::Result;
use crate::pattern::Pattern;
use crate::share::{Depth, Share};
use crate::tips::Tips;

/// There is one share over HTTP, and for each branch one on stdio and one through a tunnel.
const OVER_HTTP: &str = "share";
const TUNNEL_PREFIX: &str = "tunnel ";
const RELAY_PREFIX: &str = "relay ";

/// How a share guards less than it did when it was last started.
pub struct Weakening {
    pub drops_review: bool,
    /// Branches that were read-only, and now are not shared or can be written.
    pub dropped_read: Vec<Branch>,
    /// Patterns that reach beyond last time's, which are in `last_write`.
    pub wider_write: Vec<Pattern>,
    pub last_write: Vec<Pattern>,
}

/// What the owner has said this time about holding every submission.
#[derive(Clone, Copy)]
pub struct ReviewChoice {
    /// `--review`, `--no-review`, or neither.
    pub flag: Option<bool>,
    pub is_configured: bool,
}

/// A share as it starts, after comparing it with last time.
pub struct Start {
    pub running: Running,
    /// It holds everything only because it was, or may have been, given `--review` at an earlier start.
    pub has_kept_review: bool,
    pub weakening: Option<Weakening>,
}

/// The last start of each kind. It is `None` where that was lost with an earlier database.
struct LastStarts(BTreeMap<String, Option<Running>>);

impl LastStarts {
    fn load(database: &Database) -> Result<Self> {
        let query = "SELECT kind, json FROM share_starts";
        Ok(Self(database.rows(query, [], |row| Ok((row.get(0)?, from_json(row, 1)?)))?))
    }

    fn get(&self, kind: &str) -> Option<&Running> {
        self.0.get(kind)?.as_ref()
    }

    /// Returns the last of `--review` and `--no-review` that a kind was given. A start that was lost may have had `--review`.
    fn review_flag(&self, kind: &str) -> Option<bool> {
        let Some(last) = self.0.get(kind)? else {
            return Some(true);
        };
        if last.review && !last.is_review_inherited {
            Some(true)
        } else if last.declines_review {
            Some(false)
        } else {
            None
        }
    }
}

fn kind_of(share: &Share, reach: &Reach) -> String {
    match (share.depth, &reach.tunnel_for) {
        (Depth::History, None) => OVER_HTTP.to_owned(),
        (Depth::History, Some(branch)) => format!("{TUNNEL_PREFIX}{branch}"),
        (Depth::Tip, _) => format!("{RELAY_PREFIX}{}", postern_text::list(&share.write)),
    }
}

pub fn has_been_started(database: &Database) -> Result<bool> {
    Ok(!LastStarts::load(database)?.0.is_empty())
}

/// Returns each kind of share, as it was last started. A tunnel says nothing of which branches are tasks, and is left out.
pub fn last_started(database: &Database) -> Result<Vec<Running>> {
    let starts = LastStarts::load(database)?.0.into_values().flatten();
    Ok(starts.filter(|last| last.reach.tunnel_for.is_none()).collect())
}

/// Records that nothing is known of how any share of these branches was started.
pub fn note_forgotten_starts(database: &Database, tips: &Tips) -> Result<()> {
    let statement = "INSERT OR IGNORE INTO share_starts VALUES (?, NULL)";
    database.execute(statement, [OVER_HTTP])?;
    for branch in tips.keys() {
        database.execute(statement, [format!("{TUNNEL_PREFIX}{branch}")])?;
        database.execute(statement, [format!("{RELAY_PREFIX}{branch}")])?;
    }
    Ok(())
}

/// Records how a share is being started, and compares that with last time. A task's first tunnel is compared with the
/// share over HTTP, and any tunnel that has had no flag about review follows that share's.
pub fn note_start(
    database: &Database,
    tips: &Tips,
    share: Share,
    reach: Reach,
    choice: ReviewChoice,
) -> Result<Start> {
    database.write(|| {
        forget_tunnels_of_deleted_branches(database, tips)?;
        let starts = LastStarts::load(database)?;
        let kind = kind_of(&share, &reach);
        let own_flag = choice.flag.or(starts.review_flag(&kind));
        let mut flag = own_flag;
        let mut last = starts.get(&kind);
        if reach.tunnel_for.is_some() {
            flag = flag.or(starts.review_flag(OVER_HTTP));
            last = last.or(starts.get(OVER_HTTP));
        }

        let is_flagged = flag == Some(true);
        let review = choice.flag.unwrap_or(choice.is_configured || is_flagged);
        let running = Running {
            share,
            review,
            is_review_inherited: review && own_flag != Some(true),
            declines_review: own_flag == Some(false),
            reach,
        };
        let changed_rows = database.execute(
            "INSERT INTO share_starts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET json = ?2 WHERE json IS NOT ?2",
            [kind, to_json(&running)?],
        )?;
        if review && changed_rows > 0 {
            database.mark_as_guard();
        }
        Ok(Start {
            has_kept_review: is_flagged && choice.flag.is_none() && !choice.is_configured,
            weakening: last.and_then(|last| find_weakening(last, &running, choice)),
            running,
        })
    })
}

fn forget_tunnels_of_deleted_branches(database: &Database, tips: &Tips) -> Result<()> {
    for kind in LastStarts::load(database)?.0.keys() {
        if let Some(name) = kind.strip_prefix(TUNNEL_PREFIX)
            && name.parse().is_ok_and(|branch: Branch| !tips.contains_key(&branch))
        {
            database.execute("DELETE FROM share_starts WHERE kind = ?", [kind])?;
        }
    }
    Ok(())
}

fn find_weakening(last: &Running, now: &Running, choice: ReviewChoice) -> Option<Weakening> {
    let drops_review = last.review && !now.review && choice.flag.is_none();
    let mut dropped_read = last.share.read.clone();
    dropped_read.retain(|branch| !now.share.read.contains(branch));
    let last_write = last.share.write.clone();
    let mut wider_write = now.share.write.clone();
    wider_write.retain(|pattern| !last_write.iter().any(|earlier| earlier.covers(pattern)));

    if !drops_review && dropped_read.is_empty() && wider_write.is_empty() {
        return None;
    }
    Some(Weakening { drops_review, dropped_read, wider_write, last_write })
}
