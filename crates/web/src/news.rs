//! Telling an open page that something has changed, whichever process changed it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use postern_relay::now;
use postern_tasks::Tasks;
use serde::Serialize;

use crate::failure::Result;
use crate::pages::inbox;
use crate::site::Site;

const LONGEST_WAIT: Duration = Duration::from_secs(25);
const INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default, Serialize)]
pub struct News {
    stamp: String,
    /// How many things need the owner.
    waiting: usize,
}

/// A value that changes whenever a page might. Take it before reading what the page shows.
pub fn stamp(site: &Site) -> String {
    let (repository, mut hasher) = (&site.repository, DefaultHasher::new());
    Tasks::changed_at(repository).hash(&mut hasher);
    repository.branches().ok().map(|branches| branches.tips).hash(&mut hasher);
    for name in ["config.toml", "tokens.json"] {
        let file = repository.state_folder().join(name);
        file.metadata().and_then(|it| it.modified()).ok().hash(&mut hasher);
    }
    site.runs.changes().hash(&mut hasher);
    // Ages move on, and a check that was killed leaves no other trace.
    (now().as_second() / 60).hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// Waits until the stamp is no longer `after`, or a while has passed.
pub async fn wait(site: &Arc<Site>, after: Option<String>) -> News {
    let started = Instant::now();
    while after.is_some() && started.elapsed() < LONGEST_WAIT && !site.stopping.is_cancelled() {
        let asked = Instant::now();
        let is_same = site.run(|site| Ok(stamp(site))).await.ok() == after;
        // With very many branches a look takes a while, so the looks are made rarer.
        tokio::time::sleep(if is_same { INTERVAL.max(asked.elapsed() * 20) } else { INTERVAL / 5 })
            .await;
        if !is_same {
            break;
        }
    }
    let news = |site: &Arc<Site>| -> Result<News> {
        Ok(News { stamp: stamp(site), waiting: inbox::count_waiting(site).unwrap_or_default() })
    };
    site.run(news).await.unwrap_or_default()
}
