//! The period's activity as bars: what was finished above the line, what was opened below it.

use jiff::civil::Date;
use jiff::{Span, Timestamp, ToSpan};
use serde::Serialize;

use crate::language::{Language, say};
use crate::line::Line;
use crate::report::Report;
use crate::request::Request;
use crate::tasks::Outcome;
use crate::window::Window;

/// How many bars are labelled on the axis. No more fit on a phone.
const MAX_LABELS: usize = 5;

#[derive(Serialize)]
pub struct Chart {
    /// The title says what one bar stands for.
    title: Line,
    /// What is said if no bar has any height.
    if_empty: Line,
    series: Vec<Series>,
    bars: Vec<Bar>,
    /// The height of the tallest bar above the line.
    above: usize,
    /// The height of the tallest bar below the line.
    below: usize,
}

/// One kind of event.
#[derive(Serialize)]
struct Series {
    /// The class that gives the series its colour in the style sheet.
    class: &'static str,
    name: Line,
    total: usize,
    below: bool,
    #[serde(skip)]
    instants: Vec<Timestamp>,
}

#[derive(Serialize)]
struct Bar {
    label: Line,
    /// Whether the axis has room for the label.
    ticked: bool,
    /// How many events of each series the bar has.
    counts: Vec<usize>,
    #[serde(skip)]
    first_day: Date,
}

/// How much time one bar stands for.
struct Scale {
    title_id: &'static str,
    label_id: &'static str,
    origin: Date,
    step: Span,
}

impl Chart {
    pub fn new(request: &Request, reports: &[Report]) -> Self {
        let language = request.language;
        let window = &request.window;
        let scale = Scale::of(window);
        let all_series = all_series(language, reports);

        let mut bars = scale.empty_bars(language, window, all_series.len());
        for (series_index, series) in all_series.iter().enumerate() {
            for instant in &series.instants {
                let day = window.day(*instant);
                let begun_count = bars.partition_point(|bar| bar.first_day <= day);
                bars[begun_count.saturating_sub(1)].counts[series_index] += 1;
            }
        }

        let mut tallest_above = 0;
        let mut tallest_below = 0;
        for bar in &bars {
            let mut above = 0;
            let mut below = 0;
            for (series, count) in all_series.iter().zip(&bar.counts) {
                if series.below {
                    below += count;
                } else {
                    above += count;
                }
            }
            tallest_above = above.max(tallest_above);
            tallest_below = below.max(tallest_below);
        }

        Self {
            title: say!(language, scale.title_id),
            if_empty: say!(language, "chart-nothing"),
            series: all_series,
            bars,
            above: tallest_above,
            below: tallest_below,
        }
    }
}

impl Scale {
    fn of(window: &Window) -> Self {
        let first_day = window.first_day();
        match window.day_count() {
            ..=45 => Self {
                title_id: "chart-by-day",
                label_id: "chart-day",
                origin: first_day,
                step: 1.day(),
            },
            46..=280 => Self {
                title_id: "chart-by-week",
                label_id: "chart-day",
                origin: first_day,
                step: 1.week(),
            },
            281..=1400 => Self {
                title_id: "chart-by-month",
                label_id: "chart-month",
                origin: first_day.first_of_month(),
                step: 1.month(),
            },
            _ => Self {
                title_id: "chart-by-year",
                label_id: "one-year",
                origin: first_day.first_of_year(),
                step: 1.year(),
            },
        }
    }

    fn empty_bars(&self, language: Language, window: &Window, series_count: usize) -> Vec<Bar> {
        let last_day = window.last_day();
        let first_days: Vec<Date> =
            self.origin.series(self.step).take_while(|day| *day <= last_day).collect();
        let bars_per_label = first_days.len().div_ceil(MAX_LABELS).max(1);

        let mut bars = Vec::new();
        for (index, first_day) in first_days.into_iter().enumerate() {
            let label = say!(
                language,
                self.label_id,
                "day" = &first_day.day().to_string(),
                "month" = language.month("short-months", first_day),
                "year" = &first_day.year().to_string(),
            );
            let ticked = index % bars_per_label == bars_per_label / 2;
            bars.push(Bar { label, ticked, counts: vec![0; series_count], first_day });
        }
        bars
    }
}

impl Series {
    fn new(language: Language, class: &'static str, instants: Vec<Timestamp>) -> Self {
        let name = say!(language, &format!("chart-{class}"));
        Self { class, name, total: instants.len(), below: class == "opened", instants }
    }
}

/// Returns the series that the reports have a source for, in the order in which they are stacked.
fn all_series(language: Language, reports: &[Report]) -> Vec<Series> {
    let mut pulls_merged = Vec::new();
    let mut issues_closed = Vec::new();
    let mut tasks_merged = Vec::new();
    let mut opened = Vec::new();
    for report in reports {
        let lists = &report.lists;
        pulls_merged.extend(lists.pulls_merged.iter().filter_map(|pull| pull.ended_at()));
        issues_closed.extend(lists.issues_closed.iter().filter_map(|issue| issue.ended_at()));
        opened.extend(lists.pulls_opened.iter().map(|pull| pull.created_at));
        opened.extend(lists.issues_opened.iter().map(|issue| issue.created_at));
        for reported in report.tasks_with(Outcome::Merged) {
            tasks_merged.extend(reported.task.merged_at);
        }
    }

    let has_tracker = reports.iter().any(|report| report.repository.is_some());
    let has_agents = reports.iter().any(|report| report.agents.is_some());
    let mut series = Vec::new();
    if has_tracker {
        series.push(Series::new(language, "merged", pulls_merged));
        series.push(Series::new(language, "closed", issues_closed));
    }
    if has_agents {
        series.push(Series::new(language, "tasks", tasks_merged));
    }
    if has_tracker {
        series.push(Series::new(language, "opened", opened));
    }
    series
}
