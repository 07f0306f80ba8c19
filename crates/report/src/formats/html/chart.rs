//! The period's activity as bars: what was finished above the line, what was opened below it.

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;

use crate::facts::Report;
use crate::language::say;
use crate::line::Line;
use crate::request::Request;
use crate::tasks::Outcome;

/// As many as fit on a phone.
const MAX_LABELS: usize = 5;

#[derive(Serialize)]
pub struct Chart {
    /// It says what one bar stands for.
    title: Line,
    /// What is said if no bar has any height.
    if_empty: Line,
    series: Vec<Series>,
    bars: Vec<Bar>,
    /// The tallest bar on each side of the line.
    above: usize,
    below: usize,
}

#[derive(Serialize)]
struct Series {
    class: &'static str,
    name: Line,
    total: usize,
    below: bool,
}

#[derive(Serialize)]
struct Bar {
    label: Line,
    /// Whether the axis has room for its label.
    ticked: bool,
    /// One for each series.
    counts: Vec<usize>,
}

impl Chart {
    pub fn new(Request { window, language, .. }: &Request, reports: &[Report]) -> Self {
        let (first, last) = window.days();
        let (title, step, label, origin) = match last.duration_since(first).as_hours() / 24 {
            ..45 => ("chart-by-day", 1.day(), "chart-day", first),
            45..280 => ("chart-by-week", 1.week(), "chart-day", first),
            280..1400 => ("chart-by-month", 1.month(), "chart-month", first.first_of_month()),
            _ => ("chart-by-year", 1.year(), "one-year", first.first_of_year()),
        };
        let starts: Vec<Date> = origin.series(step).take_while(|day| *day <= last).collect();
        let every = starts.len().div_ceil(MAX_LABELS).max(1);
        let bar = |(at, start): (usize, &Date)| Bar {
            label: say!(
                language,
                label,
                "day" = &start.day().to_string(),
                "month" = language.month("short-months", *start),
                "year" = &start.year().to_string()
            ),
            ticked: at % every == every / 2,
            counts: Vec::new(),
        };
        let mut bars: Vec<_> = starts.iter().enumerate().map(bar).collect();
        let mut series = Vec::new();
        for (class, instants) in events(reports) {
            let mut counts = vec![0; bars.len()];
            for day in instants.iter().map(|instant| window.day(*instant)) {
                counts[starts.partition_point(|start| *start <= day).saturating_sub(1)] += 1;
            }
            bars.iter_mut().zip(counts).for_each(|(bar, count)| bar.counts.push(count));
            let name = say!(language, &format!("chart-{class}"));
            series.push(Series { class, name, total: instants.len(), below: class == "opened" });
        }
        let tallest = |below| {
            let height = |bar: &Bar| {
                series
                    .iter()
                    .zip(&bar.counts)
                    .filter(|(it, _)| it.below == below)
                    .map(|(_, n)| n)
                    .sum()
            };
            bars.iter().map(height).max().unwrap_or(0)
        };
        let (title, if_empty) = (say!(language, title), say!(language, "chart-nothing"));
        Self { title, if_empty, above: tallest(false), below: tallest(true), series, bars }
    }
}

/// Each series: its class in the style sheet, and when its events happened.
fn events(reports: &[Report]) -> Vec<(&'static str, Vec<Timestamp>)> {
    let mut events = Vec::new();
    if reports.iter().any(|it| it.agents.is_some()) {
        let merged = reports.iter().flat_map(|report| report.tasks_with(Outcome::Merged));
        events.push(("tasks", merged.filter_map(|reported| reported.task.merged_at).collect()));
    }
    if reports.iter().any(|it| it.repository.is_some()) {
        let lists = || reports.iter().map(|it| &it.lists);
        let merged = lists().flat_map(|it| &it.pulls_merged).filter_map(|it| it.ended_at());
        let closed = lists().flat_map(|it| &it.issues_closed).filter_map(|it| it.ended_at());
        let opened = lists().flat_map(|it| it.pulls_opened.iter().chain(&it.issues_opened));
        events.insert(0, ("merged", merged.collect()));
        events.insert(1, ("closed", closed.collect()));
        events.push(("opened", opened.map(|it| it.created_at).collect()));
    }
    events
}
