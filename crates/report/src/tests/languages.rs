//! Reports in languages other than English.

use postern_tracker::Activity;

use super::samples::*;
use crate::Language;

/// Returns the full and the brief report, with every kind of line that they can have.
fn both_texts(language: Language) -> String {
    let activity = Activity { look_ups_wanted: 9, ..busy_week() };
    with_everything(language, &activity, |report| {
        format!("{}\n{}", full(report).text(), brief(report).text())
    })
}

#[test]
fn a_report_in_spanish() {
    let text = with_everything("es".parse().unwrap(), &busy_week(), |report| full(report).text());
    insta::assert_snapshot!(text);
}

#[test]
fn no_line_of_english_is_left_in_another_language() {
    let english = both_texts(Language::default());
    let english_lines: Vec<&str> = english.lines().collect();
    for language in Language::all().skip(1) {
        let text = both_texts(language);
        let worded = text.lines().filter(|line| line.contains(char::is_alphabetic));
        let untranslated: Vec<&str> = worded.filter(|line| english_lines.contains(line)).collect();
        // This line holds only other people's words.
        assert_eq!(untranslated, ["    changes CI"], "{}", language.tag());
    }
}

#[test]
fn the_page_and_its_chart_are_in_the_reports_language() {
    for language in Language::all().skip(1) {
        let page = with_everything(language, &busy_week(), |report| full(report).html().unwrap());
        assert!(page.contains(&format!("<html lang=\"{}\">", language.tag())), "{page}");
        assert!(!page.contains("Activity"), "{page}");
    }
}
