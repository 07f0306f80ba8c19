//! The agents' part of a report.

use super::samples::*;
use crate::{Journal, Language, Report, Request, Task, TaskNeed};

fn journal_of(tasks: Vec<Task>) -> Journal {
    Journal { name: "shop".into(), tasks, ..Journal::default() }
}

fn brief_text(journal: &Journal, period: &str) -> String {
    brief(&Report::new(None, Some(journal), &request(period))).text()
}

fn busy_journal() -> Journal {
    let mut tasks = tasks();
    let held = task("ci", "Speed up the build", "08-02");
    tasks.push(Task { needs: Some(TaskNeed::HeldWork), held: vec![4], ..held });
    Journal { tasks, ..journal() }
}

#[test]
fn each_task_has_one_line_under_its_outcome() {
    let journal = busy_journal();
    let request = request("2026-07");
    insta::assert_snapshot!(full(&Report::new(None, Some(&journal), &request)).markdown());
}

#[test]
fn a_brief_report_has_the_same_lines_in_each_language() {
    let journal = busy_journal();
    let mut texts = Vec::new();
    for language in Language::all() {
        let request = Request { language, ..request("2026-07") };
        texts.push(brief(&Report::new(None, Some(&journal), &request)).text());
    }
    insta::assert_snapshot!(texts.join("\n\n-----\n\n"));
}

#[test]
fn what_is_zero_is_left_out() {
    let size = Some(crate::TaskSize { files: 0, additions: 0, deletions: 0 });
    let journal = journal_of(vec![Task { size, tokens: Some(0), ..task("tax", "Tax", "07-02") }]);
    let text = brief_text(&journal, "2026-07");
    assert!(text.ends_with("Task tax: Tax (in progress)"), "{text}");
}

#[test]
fn only_the_latest_rejections_are_worded_and_a_long_reason_is_cut() {
    let turned_down = (1..=5).map(|number| rejected(number, &"no ".repeat(500))).collect();
    let journal = journal_of(vec![Task { turned_down, ..task("tax", "Tax", "07-02") }]);
    let text = brief_text(&journal, "2026-07");
    assert!(text.contains("(in progress; submission 4 rejected"), "{text}");
    assert!(text.ends_with("…”; 3 more rejected or undone)"), "{text}");
}

#[test]
fn held_work_of_a_task_that_ended_in_the_period_has_a_line_of_its_own() {
    let dropped = Task {
        dropped_at: Some(at("07-03")),
        needs: Some(TaskNeed::HeldWork),
        held: vec![4],
        ..task("tax", "Tax", "07-02")
    };
    let text = brief_text(&Journal { tasks: vec![dropped], ..journal() }, "2026-07");
    assert!(text.contains("1 task dropped; 1 submission held."), "{text}");
    assert!(text.ends_with("Submission 4: Ask @\u{200b}owner # about <b> (changes CI)"), "{text}");
}

#[test]
fn held_work_is_reported_when_the_tasks_cannot_be_read() {
    let text = brief_text(&Journal { are_tasks_unreadable: true, ..journal() }, "2026-07");
    assert!(text.contains("(changes CI)"), "{text}");
    assert!(text.contains("The tasks could not be read"), "{text}");
}

#[test]
fn unreadable_tasks_are_not_taken_for_a_quiet_period() {
    let journal = Journal { are_tasks_unreadable: true, ..journal_of(Vec::new()) };
    let text = brief_text(&journal, "2026-07");
    assert!(!text.contains("No agent worked"), "{text}");
}

#[test]
fn a_period_is_quiet_unless_a_task_ended_or_was_worked_on_in_it() {
    let waiting = Task { needs: Some(TaskNeed::Review), ..task("vat", "VAT", "04-02") };
    let dropped = Task { dropped_at: Some(at("07-03")), ..task("tax", "Tax", "05-02") };
    let journal = journal_of(vec![waiting, dropped]);
    let is_quiet = |period| Report::new(None, Some(&journal), &request(period)).is_quiet();
    assert!(!is_quiet("2026-05"));
    assert!(is_quiet("2026-06"));
    assert!(!is_quiet("2026-07"));
}

#[test]
fn a_report_with_nothing_in_it_has_no_section_and_no_chart() {
    let journal = journal_of(Vec::new());
    let request = request("7d");
    let report = Report::new(None, Some(&journal), &request);
    let page = full(&report).html().unwrap();
    assert!(page.contains("No agent worked on a task"), "{page}");
    assert!(!page.contains("<section>"), "{page}");
    assert!(!page.contains("<figure>"), "{page}");
}

#[test]
fn titles_and_reasons_stay_text() {
    let text = "<script> @ana\n# [a](b)";
    let journal = journal_of(vec![Task {
        dropped_at: Some(at("07-03")),
        dropped_because: Some(text.into()),
        turned_down: vec![rejected(1, text)],
        ..task("tax", text, "07-02")
    }]);
    let request = request("2026-07");
    let report = Report::new(None, Some(&journal), &request);
    let document = full(&report);
    assert_eq!(document.markdown().matches(r"\<script\> `@ana` # \[a\](b)").count(), 3);
    assert_eq!(document.slack().matches("&lt;script&gt; `@\u{200b}ana`").count(), 3);
    assert_eq!(document.html().unwrap().matches("&lt;script&gt;").count(), 3);
}
