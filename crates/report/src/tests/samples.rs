//! Invented items, and the reports that are made of them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use postern_tracker::{
    Activity, Blocker, Blockers, Comment, Completion, Forge, Item, Kind, LookUp, Milestone,
    PullStatus, Repository, State,
};

use crate::{
    Document, Filter, Journal, Language, Line, MilestoneProgress, Report, Request, Submission,
    Task, TaskCheck, TaskNeed, TaskSize, TurnedDown, Window, time_zone,
};

const NOW: &str = "08-03T09:00:00";

/// Returns a time in 2026, in UTC. A day with no time stands for its noon.
pub fn at(time: &str) -> Timestamp {
    let noon = if time.contains('T') { "" } else { "T12:00:00" };
    format!("2026-{time}{noon}Z").parse().unwrap()
}

pub fn issue(number: u64, title: &str, opened: &str) -> Item {
    Item {
        number,
        title: title.into(),
        url: format!("https://github.com/acme/shop/issues/{number}"),
        author: "dev".into(),
        created_at: at(opened),
        updated_at: at(opened),
        ..Item::default()
    }
}

pub fn pull(number: u64, title: &str, opened: &str) -> Item {
    Item { kind: Kind::PullRequest, ..issue(number, title, opened) }
}

pub fn closed(item: Item, time: &str) -> Item {
    Item { state: State::Closed, closed_at: Some(at(time)), ..item }
}

pub fn merged(item: Item, time: &str) -> Item {
    Item { state: State::Merged, merged_at: Some(at(time)), ..closed(item, time) }
}

pub fn activity(items: impl IntoIterator<Item = Item>) -> Activity {
    let repository = Repository {
        name: "acme/shop".parse().unwrap(),
        url: "https://github.com/acme/shop".into(),
        forge: Forge::GitHub,
        upstream: None,
    };
    Activity {
        repository,
        items: items.into_iter().collect(),
        look_ups: BTreeMap::new(),
        look_ups_wanted: 0,
    }
}

pub fn request(period: &str) -> Request {
    Request::new(Window::new(period, time_zone("UTC").unwrap(), at(NOW)).unwrap(), at(NOW))
}

pub fn report<'a>(activity: &'a Activity, period: &str) -> Report<'a> {
    Report::new(Some(activity), None, Box::leak(Box::new(request(period))))
}

pub fn full<'a>(report: &'a Report) -> Document<'a> {
    Document { request: report.request, reports: std::slice::from_ref(report), is_brief: false }
}

pub fn brief<'a>(report: &'a Report) -> Document<'a> {
    Document { is_brief: true, ..full(report) }
}

pub fn milestone(title: &str, due: &str) -> Option<Milestone> {
    Some(Milestone { id: 1, title: title.into(), due_on: due.parse().ok() })
}

pub fn numbers(items: &[&Item]) -> Vec<u64> {
    items.iter().map(|item| item.number).collect()
}

/// Returns last week, with something in every list.
pub fn busy_week() -> Activity {
    let milestone = milestone("v2", "2026-07-20T12:00:00Z");
    let mut activity = activity([
        merged(pull(1, "Round totals in `Cart`", "07-20"), "07-28"),
        merged(
            Item { bot: true, author: "updater[bot]".into(), ..pull(2, "Bump", "07-28") },
            "07-28",
        ),
        closed(pull(3, "Try a rewrite", "07-01"), "07-29"),
        closed(issue(4, "Totals are off", "07-01"), "07-28"),
        closed(
            Item { state_reason: Some("not_planned".into()), ..issue(5, "Add fax", "07-01") },
            "07-30",
        ),
        Item { assignees: vec!["ops".into()], milestone, ..issue(6, "Move the database", "07-02") },
        Item { labels: vec!["blocked".into()], open_blockers: 2, ..issue(7, "Refunds", "07-27") },
        pull(8, "Retry payments", "07-29"),
        pull(9, "Translate receipts", "07-10"),
        merged(pull(10, "Cache prices", "08-02"), "08-03T08:00:00"),
    ]);

    let blocker = Blocker { number: 6, url: activity.items[5].url.clone() };
    let latest_comment = Comment {
        author: "ops".into(),
        created_at: at("08-01"),
        body: "> Any news?\r\n\r\nWaiting on @bank".into(),
        ..Comment::default()
    };
    let blocked = LookUp {
        blockers: Blockers { here: vec![blocker], elsewhere: 1 },
        latest_comment: Some(latest_comment),
        pull: None,
    };
    let mut failing = PullStatus::default();
    failing.checks.failing.push("lint".into());
    failing.reviews.changes_requested_by.push("lead".into());
    let unreviewed = PullStatus::default();

    activity.look_ups.insert(7, blocked);
    activity.look_ups.insert(8, LookUp { pull: Some(failing), ..LookUp::default() });
    activity.look_ups.insert(9, LookUp { pull: Some(unreviewed), ..LookUp::default() });
    activity
}

pub fn journal() -> Journal {
    let sent = |number, agent: &str, day| Submission {
        number,
        agent: agent.into(),
        branch: "agent/work".into(),
        at: at(day),
        commits: number as usize,
        subject: "Ask @owner\x1b\n# about <b>".into(),
        reason: None,
    };
    Journal {
        name: "shop".into(),
        landed: vec![
            sent(1, "coder", "06-30"),
            sent(2, "coder", "07-01"),
            sent(3, "tester", "07-09"),
        ],
        held: vec![Submission { reason: Some("changes CI".into()), ..sent(4, "coder", "08-02") }],
        ..Journal::default()
    }
}

/// Returns a task that the agent of its own name worked on that day.
pub fn task(name: &str, title: &str, day: &str) -> Task {
    Task {
        name: name.into(),
        title: title.into(),
        agent: Some(name.into()),
        active_at: Some(at(day)),
        worked_at: vec![at(day)],
        ..Task::default()
    }
}

pub fn rejected(number: u64, reason: &str) -> TurnedDown {
    TurnedDown { number, at: at("07-20"), undone: false, reason: Some(reason.into()) }
}

/// Returns tasks with every outcome in July, and every fact.
pub fn tasks() -> Vec<Task> {
    let check = |name: &str, passed| TaskCheck { name: name.into(), passed };
    vec![
        Task {
            merged_at: Some(at("07-30")),
            size: Some(TaskSize { files: 3, additions: 41, deletions: 7 }),
            review_rounds: 2,
            checks: vec![check("lint", true), check("tests", true)],
            tokens: Some(48_200),
            turned_down: vec![rejected(5, "Leave CI alone")],
            ..task("tax", "Add tax", "07-29")
        },
        Task {
            dropped_at: Some(at("07-12")),
            dropped_because: Some("We bought one".into()),
            size: Some(TaskSize { files: 1, additions: 9, deletions: 0 }),
            ..task("search", "Write a search engine", "07-10")
        },
        Task {
            agent: Some("coder".into()),
            review_rounds: 1,
            turned_down: vec![TurnedDown { undone: true, reason: None, ..rejected(6, "") }],
            ..task("work", "Tidy the cart", "07-21")
        },
        Task { merged_at: Some(at("08-01")), ..task("tips", "Allow tips", "07-31") },
        Task {
            needs: Some(TaskNeed::Review),
            checks: vec![check("lint", true), check("tests", false)],
            ..task("basket", "Save the basket", "08-02")
        },
        Task { needs: Some(TaskNeed::Question), ..task("vat", "Show VAT", "06-03") },
        Task { needs: Some(TaskNeed::StuckRun), ..task("logs", "Rotate logs", "06-02") },
        Task { merged_at: Some(at("06-05")), ..task("old", "Open the shop", "06-04") },
    ]
}

/// Has `read` look at a report on July, with every line that a report can have above its lists.
pub fn with_everything<T>(
    language: Language,
    activity: &Activity,
    read: impl Fn(&Report) -> T,
) -> T {
    let filter = Filter {
        labels: vec!["cart".into()],
        milestone: Some("v2".into()),
        authors: vec!["dev".into()],
    };
    let plain = request("2026-07");
    let request = Request { language, filter, previous: plain.window.previous().ok(), ..plain };
    let journal = Journal { tasks: tasks(), ..journal() };
    let mut report = Report::new(Some(activity), Some(&journal), &request);
    report.summary = Some(Line::from("…"));
    report.milestone = milestone("v2", "2026-07-20T12:00:00Z").map(|milestone| MilestoneProgress {
        milestone,
        completion: Completion { closed: 2, total: 3 },
    });
    read(&report)
}
