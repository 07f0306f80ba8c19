//! `postern share --all`: every saved repository on one port. It follows the list as that changes.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use postern_text::escape;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

use super::keeper::{Keeper, Site, changed_at};
use super::serving;
use crate::endpoint::{Bound, Endpoint};
use crate::error::{Error, Result};
use crate::label::Label;
use crate::settings::saved::{self, List, Saved};
use crate::terminal::{self, BOLD};
use crate::{invitation, signals};

const LIST_CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// The start goes on without the repositories that are still opening, once none has finished for this long.
const OPENING_PATIENCE: Duration = Duration::from_secs(5);

/// Everything up to the banner. What it returns serves until it is interrupted.
pub async fn start(
    flags: Endpoint,
    is_saving: bool,
    json: bool,
) -> Result<impl Future<Output = Result<()>>> {
    let list_file = List::path()?;
    let (read_at, list) = (changed_at(&list_file), List::load()?);
    let (repositories, endpoint) = (list.at_least_one()?, flags.clone().or(list.endpoint()?));
    let has_public_url = endpoint.public_url.is_some();
    let Bound { server, listener, address, base_url } = endpoint.bind()?;
    if is_saving {
        saved::save_endpoint(&flags)?;
    }
    let served_mark = saved::mark_as_served();
    signals::listen()?;

    let site =
        Site { roster: server.roster(), base_url, has_public_url, in_use: watch::Sender::new(()) };
    let (mut keepers, outcomes) = open_all(&site, &repositories).await;
    let (shared, left_out): (Vec<_>, Vec<_>) =
        repositories.iter().partition(|it| outcomes[&it.name].is_none());
    let git_url = |it: &Saved| invitation::address(&site.base_url, &it.name).git_url;
    let mcp_url = invitation::address(&site.base_url, "").mcp_url;
    if json {
        let described = |it: &Saved, key: &str, value: Value| json!({"name": it.name, "path": it.path.to_string_lossy(), key: value});
        terminal::print_json(&json!({
            "mcpUrl": mcp_url,
            "listen": address,
            "repositories": Value::from_iter(shared.iter().map(|it| described(it, "gitUrl", git_url(it).into()))),
            "unavailable": Value::from_iter(left_out.iter().map(|it| described(it, "error", json!(outcomes[&it.name])))),
        }))?;
    } else {
        let width = repositories.iter().map(|it| it.name.len()).max().unwrap_or_default();
        let row = |it: &Saved, words: &str| format!("\n  {:width$}  {}", it.name, escape(words));
        let rows = shared.iter().map(|it| row(it, &git_url(it)));
        let rows: String = rows
            .chain(left_out.iter().map(|it| row(it, "not shared yet: see the warning")))
            .collect();
        terminal::print(format_args!(
            "{BOLD}Sharing {} of {} saved{BOLD:#} on {address}{rows}\n\
             MCP is at {mcp_url}, where the token picks the repository.\nWaiting for submissions. Ctrl-C stops.",
            shared.len(),
            repositories.len(),
        ))?;
    }
    Ok(async move {
        tokio::select! {
            stopped = serving::until_stopped(server, listener) => stopped?,
            () = follow_list(&site, &mut keepers, &list_file, read_at) => {}
        }
        drop((keepers, served_mark));
        tokio::select! {
            () = site.in_use.closed() => Ok(()),
            () = signals::insisted() => Err(Error::failed("interrupted before every notice was sent")),
        }
    })
}

/// With the keepers comes, for each name, why that repository isn't being served, if it isn't.
async fn open_all(
    site: &Site,
    repositories: &[Saved],
) -> (Vec<Keeper>, BTreeMap<String, Option<String>>) {
    let (sender, mut first_outcomes) = mpsc::unbounded_channel();
    let start = |it: &Saved| Keeper::start(site.clone(), it.clone(), Some(sender.clone()));
    let (keepers, mut outcomes) = (repositories.iter().map(start).collect(), BTreeMap::new());
    drop(sender);
    while let Ok(Some((name, problem))) = timeout(OPENING_PATIENCE, first_outcomes.recv()).await {
        outcomes.insert(name, problem);
    }
    for Saved { name, .. } in repositories {
        outcomes.entry(name.clone()).or_insert_with(|| {
            let problem = "it is slow to open, and will be shared once it has opened";
            Label::of(name).warn(problem);
            Some(problem.to_owned())
        });
    }
    (keepers, outcomes)
}

/// It never returns. While the list is broken, the repositories that are being served stay.
async fn follow_list(
    site: &Site,
    keepers: &mut Vec<Keeper>,
    file: &Path,
    mut read_at: Option<SystemTime>,
) {
    loop {
        tokio::time::sleep(LIST_CHECK_INTERVAL).await;
        if std::mem::replace(&mut read_at, changed_at(file)) == read_at {
            continue;
        }
        let Ok(list) = List::load().inspect_err(terminal::report_as_warning) else { continue };
        let mut wanted = list.repositories();
        for keeper in keepers.extract_if(.., |it| !wanted.contains(&it.saved)) {
            let label = Label::of(&keeper.saved.name);
            keeper.withdraw();
            label.note("it is off the list, and no longer shared");
        }
        keepers.iter().for_each(Keeper::wake);
        wanted.retain(|saved| keepers.iter().all(|it| it.saved != *saved));
        keepers.extend(wanted.into_iter().map(|it| Keeper::start(site.clone(), it, None)));
    }
}
