//! One inbox for several repositories, with a way into each.

use axum::response::Html;
use minijinja::value::Serde;
use minijinja::{Value, context};

use super::inbox::{Group, Inbox};
use crate::failure::Result;
use crate::site::Site;
use crate::sites::Sites;
use crate::stamp;

pub fn page(sites: &Sites) -> Result<Html<String>> {
    let (stamp, mut inboxes, mut repositories) = (stamp::of_all(sites), Vec::new(), Vec::new());
    for (name, site) in &sites.all {
        match site.clone().and_then(|site| read(&site)) {
            Ok((inbox, facts)) => {
                repositories.push(context! { name, ..facts });
                inboxes.push((name, inbox));
            }
            Err(failure) => repositories.push(context! { name, failure => Serde(failure) }),
        }
    }
    let group = |group: Group| {
        let parts =
            inboxes.iter().map(|(name, it)| context! { repository => *name, ..it.group(group) });
        let count: usize = inboxes.iter().map(|(_, it)| it.size_of(group)).sum();
        context! { name => Serde(group), count, parts => Value::from_iter(parts) }
    };
    // What is done stays in each repository's own inbox.
    let groups =
        Value::from_iter(Group::ALL.into_iter().filter(|it| *it != Group::Done).map(group));
    let waiting: usize = inboxes.iter().map(|(_, it)| it.waiting()).sum();
    let values = context! { groups, repositories, waiting, stamp };
    Ok(Html(sites.templates.get_template("overview.html")?.render(values)?))
}

fn read(site: &Site) -> Result<(Inbox, Value)> {
    let inbox = Inbox::read(site)?;
    let facts = context! {
        path => site.repository.root().to_string_lossy(),
        waiting => inbox.waiting(),
        is_disturbed => !inbox.disturbed.is_empty(),
        is_shared => !site.owner().running_shares()?.is_empty(),
        has_broken_settings => site.host.settings(&site.repository).is_err(),
    };
    Ok((inbox, facts))
}
