//! What a task's agent is doing and has done.
//!
//! The page has only an outline of the turns, and the end of the newest. Its script asks for the rest as the owner opens
//! it, and for what is new as it comes, so a long record costs no more than a short one.

use std::ops::RangeInclusive;

use axum::response::Html;
use postern_app::views::{RunRecord, TurnView};
use postern_git::{Branch, Id};
use postern_tasks::RunAction;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};
use crate::site::Site;
use crate::templates::{Layout, Template};
use crate::views::run::AgentOption;
use crate::views::task::TaskFrame;

/// How many actions come with the page, and how many with each request for more.
const FIRST_ACTIONS: u64 = 40;
const MORE_ACTIONS: u64 = 200;

#[derive(Deserialize)]
pub struct AgentQuery {
    branch: Branch,
    serial: Option<i64>,
    /// Show the turns up to this action, and not the newest.
    up_to: Option<u64>,
    /// An open page asks for itself again with these two.
    shown: Option<Id>,
    #[serde(default)]
    is_update: bool,
}

#[derive(Serialize)]
struct AgentPage {
    layout: Layout,
    task: TaskFrame,
    record: Option<RecordView>,
    up_to: Option<u64>,
    /// Empty while an agent is running.
    agents: Vec<AgentOption>,
    /// Why Postern can't start an agent in a sandbox of its own.
    no_sandbox: Option<Failure>,
}

impl Template for AgentPage {
    const FILE: &str = "agent.html";
}

#[derive(Serialize)]
struct RecordView {
    turns: Vec<TurnRow>,
    earlier: Option<u64>,
    plan: Option<RunAction>,
    max_tokens: u64,
    refused_hosts: Vec<String>,
    line_to_allow: String,
}

#[derive(Serialize)]
struct TurnRow {
    start: Option<RunAction>,
    /// The numbers of its first action and of its last. A turn that has only just begun has none.
    first: u64,
    last: u64,
    /// `None` if the script is to ask for them.
    actions: Option<ActionsFragment>,
}

impl RecordView {
    fn of(record: RunRecord) -> Self {
        let row_of = |TurnView { start, actions }| TurnRow {
            start,
            first: *actions.start(),
            last: *actions.end(),
            actions: None,
        };
        Self {
            turns: record.turns.into_iter().map(row_of).collect(),
            earlier: record.earlier,
            plan: record.plan,
            max_tokens: record.max_tokens,
            refused_hosts: record.refused_hosts,
            line_to_allow: record.line_to_allow,
        }
    }
}

pub fn page(site: &Site, query: AgentQuery) -> Result<Html<String>> {
    let layout = site.layout();
    let task = site.workspace.read_task(&query.branch, query.serial)?;
    let view = &task.view;
    let mut record = None;
    if let Some(serial) = view.serial
        && let Some(run) = &view.run
    {
        let mut outline = RecordView::of(site.workspace.run_record(serial, run, query.up_to)?);
        if !query.is_update
            && let Some(newest) = outline.turns.first_mut()
        {
            newest.actions = Some(ActionsFragment::read(
                site,
                serial,
                newest.first..=newest.last,
                FIRST_ACTIONS,
            )?);
        }
        record = Some(outline);
    }
    let shown = if query.is_update { query.shown } else { view.head };
    let is_running = view.run.as_ref().is_some_and(|run| run.is_live);
    let page = AgentPage {
        layout: Layout { task: view.serial, ..layout },
        task: TaskFrame::of(site, &task, shown)?,
        record,
        up_to: query.up_to,
        agents: if is_running { Vec::new() } else { AgentOption::all(&site.workspace, None) },
        no_sandbox: site.workspace.require_sandbox_for_agent().err().map(Failure::from),
    };
    site.templates.render(&page).map(Html)
}

#[derive(Deserialize)]
pub struct ActionsQuery {
    serial: i64,
    first: u32,
    last: u32,
}

/// The end of a stretch of the record.
#[derive(Serialize)]
struct ActionsFragment {
    actions: Vec<RunAction>,
    /// The numbers of the first and the last action that are left out before them.
    left_out: Option<[u64; 2]>,
}

impl Template for ActionsFragment {
    const FILE: &str = "actions.html";
}

impl ActionsFragment {
    fn read(site: &Site, serial: i64, numbers: RangeInclusive<u64>, limit: u64) -> Result<Self> {
        let (first, last) = numbers.into_inner();
        let first_shown = first.max((last + 1).saturating_sub(limit));
        let actions = site.workspace.run_actions(serial, first_shown..=last)?;
        let has_earlier = first_shown > first && !actions.is_empty();
        Ok(Self {
            actions,
            left_out: if has_earlier { Some([first, first_shown - 1]) } else { None },
        })
    }
}

pub fn actions(
    site: &Site,
    ActionsQuery { serial, first, last }: ActionsQuery,
) -> Result<Html<String>> {
    let fragment = ActionsFragment::read(site, serial, first.into()..=last.into(), MORE_ACTIONS)?;
    site.templates.render(&fragment).map(Html)
}
