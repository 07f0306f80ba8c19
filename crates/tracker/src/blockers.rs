//! Reads which open items block another. A blocker that the token may not see is taken to be open.

use crate::error::empty_if_missing;
use crate::model::{Blocker, Blockers, Item, State};
use crate::{Forge, RepoName, Result, Tracker, wire};

impl Tracker {
    pub(crate) async fn blockers(&self, repo: &RepoName, item: &Item) -> Result<Blockers> {
        let mut blockers = Blockers::default();
        if self.forge == Forge::GitHub && item.open_blockers == 0 {
            return Ok(blockers);
        }
        let list = match self.forge {
            Forge::GitHub => "dependencies/blocked_by",
            Forge::Gitea => "dependencies",
        };
        let path = format!("repos/{repo}/issues/{}/{list}", item.number);
        let answer = self.http.unlinked_list::<Vec<wire::Blocker>>(&path, &[]).await;

        for listed in empty_if_missing(answer)? {
            let wire::Blocker::Shown(issue) = listed else {
                blockers.elsewhere += 1;
                continue;
            };
            let is_here = issue.is_in(repo);
            let blocker = Item::from(*issue);
            if blocker.state != State::Open {
                continue;
            }
            if is_here {
                blockers.here.push(Blocker { number: blocker.number, url: blocker.url });
            } else {
                blockers.elsewhere += 1;
            }
        }
        Ok(blockers)
    }
}
