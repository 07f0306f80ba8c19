//! The period's activity as bars: what was finished above the line, what was opened below it.

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;

use crate::Report;

/// As many as fit on a phone.
const MAX_LABELS: usize = 5;

#[derive(Serialize)]
pub struct Chart {
    /// What one bar stands for.
    unit: &'static str,
    series: Vec<Series>,
    bars: Vec<Bar>,
    /// The tallest bar on each side of the line.
    above: usize,
    below: usize,
}

#[derive(Serialize)]
struct Series {
    class: &'static str,
    name: &'static str,
    total: usize,
    below: bool,
}

#[derive(Serialize)]
struct Bar {
    label: String,
    /// Whether the axis has room for its label.
    ticked: bool,
    /// One for each series.
    counts: Vec<usize>,
}

impl Chart {
    pub fn new(report: &Report) -> Self {
        let (first, last) = report.window.days();
        let (unit, step, format, origin) = match last.duration_since(first).as_hours() / 24 {
            ..45 => ("day", 1.day(), "%-d %b", first),
            45..280 => ("week", 1.week(), "%-d %b", first),
            280..1400 => ("month", 1.month(), "%b %Y", first.first_of_month()),
            _ => ("year", 1.year(), "%Y", first.first_of_year()),
        };
        let starts: Vec<Date> = origin.series(step).take_while(|day| *day <= last).collect();
        let every = starts.len().div_ceil(MAX_LABELS).max(1);
        let bar = |(at, start): (usize, &Date)| Bar {
            label: start.strftime(format).to_string(),
            ticked: at % every == every / 2,
            counts: Vec::new(),
        };
        let mut bars: Vec<_> = starts.iter().enumerate().map(bar).collect();
        let mut series = Vec::new();
        for (class, name, instants) in events(report) {
            let mut counts = vec![0; bars.len()];
            for day in instants.iter().map(|instant| report.window.day(*instant)) {
                counts[starts.partition_point(|start| *start <= day).saturating_sub(1)] += 1;
            }
            bars.iter_mut().zip(counts).for_each(|(bar, count)| bar.counts.push(count));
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
        Self { unit, above: tallest(false), below: tallest(true), series, bars }
    }
}

/// Each series: its class in the style sheet, its name, and when its events happened.
fn events(report: &Report) -> Vec<(&'static str, &'static str, Vec<Timestamp>)> {
    let mut events = Vec::new();
    if let Some(agents) = &report.agents {
        let landed = agents.iter().flat_map(|agent| &agent.landed);
        events.push(("landed", "landed by agents", landed.map(|it| it.at).collect()));
    }
    if report.repository.is_some() {
        let lists = &report.lists;
        let merged = lists.pulls_merged.iter().filter_map(|it| it.ended_at());
        let closed = lists.issues_closed.iter().filter_map(|it| it.ended_at());
        let opened = lists.pulls_opened.iter().chain(&lists.issues_opened).map(|it| it.created_at);
        events.insert(0, ("merged", "pull requests merged", merged.collect()));
        events.insert(1, ("closed", "issues closed", closed.collect()));
        events.push(("opened", "issues and pull requests opened", opened.collect()));
    }
    events
}
