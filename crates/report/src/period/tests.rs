use super::*;

/// A Wednesday.
const TODAY: Date = jiff::civil::date(2026, 8, 19);

/// Checks that each of `texts` means the `expected` days, with both ends included.
#[track_caller]
fn assert_means(expected: &str, texts: &[&str]) {
    for text in texts {
        let days = parse(text, TODAY).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(write_unambiguously(days), expected, "{text}");
    }
}

/// Checks that each of `texts` is refused with a message that has `words`.
#[track_caller]
fn assert_refused(words: &str, texts: &[&str]) {
    for text in texts {
        let message = parse(text, TODAY).expect_err(text).to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn case_spaces_and_separators_do_not_matter() {
    let july = "2026-07-01..2026-07-31";
    assert_means(july, &["2026-07", "2026/7", " 07.2026 ", "202607", "2026 - 07"]);
    assert_means(july, &["JULY", "Last_Month", "lastmonth"]);
}

#[test]
fn a_day_is_understood_in_any_order_that_leaves_no_doubt() {
    assert_means("2026-04-13", &["13/04/2026", "04/13/2026", "April 13th, 2026", "13 apr 2026"]);
    assert_means("2026-07-04", &["July 4", "4 de julio", "7月4日"]);
    assert_means("2026-07-15", &["七月十五日", "15th 07 2026", "2026-07-15th"]);
}

#[test]
fn a_week_runs_from_monday_to_sunday() {
    let week = "2026-08-10..2026-08-16";
    assert_means(week, &["2026-W33", "2026w33", "week 33 of 2026", "W33", "semana 33"]);
    assert_means(week, &["第33週", "2026年第33周"]);
    assert_means(week, &["last-week", "Last Week", "la semana pasada", "先週", "上周"]);
    assert_means("2025-12-29..2026-01-04", &["2026-W01"]);
    assert_means("2026-12-28..2027-01-03", &["2026-W53"]);
}

#[test]
fn a_month_is_understood_in_every_language() {
    let october = "2022-10-01..2022-10-31";
    assert_means(october, &["October 2022", "oct-2022", "2022 OCT", "october2022"]);
    assert_means(october, &["octubre de 2022", "Octubre 2022"]);
    assert_means(october, &["2022年10月", "２０２２年１０月", "2022年十月份"]);
    assert_means("2024-02-01..2024-02-29", &["2024-02"]);
}

#[test]
fn a_quarter_is_understood_in_every_language() {
    let second = "2026-04-01..2026-06-30";
    assert_means(second, &["2026-Q2", "q2 2026", "Q2", "2Q 2026", "2nd quarter", "last quarter"]);
    assert_means(second, &["T2", "2.º trimestre de 2026", "segundo trimestre"]);
    assert_means(second, &["2026年第2四半期", "第二季度"]);
}

#[test]
fn this_and_last_count_from_today() {
    assert_means("2026-08-01..2026-08-31", &["this month", "este mes", "今月"]);
    assert_means("2026-07-01..2026-07-31", &["el mes pasado", "先月", "上个月", "上月", "今年7月"]);
    assert_means("2025-07-01..2025-07-31", &["julio del año pasado", "July last year"]);
    assert_means("2025-10-01..2025-10-31", &["去年10月"]);
    assert_means("2025-01-01..2025-12-31", &["last-year", "2025"]);
}

#[test]
fn a_period_with_no_year_is_the_latest_that_has_begun() {
    assert_means("2026-07-01..2026-07-31", &["julio", "7月"]);
    assert_means("2025-09-01..2025-09-30", &["Sept"]);
    assert_means("2025-10-01..2025-12-31", &["Q4"]);
    assert_means("2026-08-01..2026-08-31", &["1-31 August"]);
    assert_means("2025-08-25..2025-08-31", &["25-31 August"]);
    assert_means("2025-07-01..2026-05-31", &["July to May"]);
}

#[test]
fn a_length_ends_with_today() {
    let week = "2026-08-13..2026-08-19";
    assert_means(week, &["7d", "7 D", "last 7 days", "1w"]);
    assert_means(week, &["últimos 7 días", "ultimos siete dias"]);
    assert_means(week, &["過去7日間", "過去7日", "最近7天", "近一周"]);
    assert_means("2026-05-20..2026-08-19", &["3m", "3ヶ月", "最近3个月", "últimos tres meses"]);
}

#[test]
fn a_range_with_no_end_ends_with_today() {
    let since_july = "2026-07-01..2026-08-19";
    assert_means(since_july, &["since 2026-07-01", "since July", "since July 1st"]);
    assert_means(since_july, &["desde el 1 de julio", "a partir de julio"]);
    assert_means(since_july, &["2026年7月1日以降", "自2026年7月1日起", "7月至今"]);
    assert_means("2026-08-13..2026-08-19", &["2026-08-13..", "2026-08-13..today"]);
    assert_means("2025-08-25..2026-08-19", &["since August 25"]);
}

#[test]
fn a_range_includes_both_ends_whatever_joins_them() {
    let half = "2026-07-01..2026-07-15";
    assert_means(half, &["2026-07-01..2026-07-15", "2026/07/01 to 2026/07/15"]);
    assert_means(half, &["20260701 - 20260715", "2026-07-01 - 2026-07-15"]);
    assert_means(half, &["2026-07-01/2026-07-15", "July 1 to July 15"]);
    let to_august = "2026-07-01..2026-08-05";
    assert_means(to_august, &["between July 1 and August 5"]);
    assert_means(to_august, &["entre el 1 de julio y el 5 de agosto"]);
    assert_means("2026-04-01..2026-06-30", &["2026-04..2026-06"]);
}

#[test]
fn an_end_with_no_month_takes_the_others() {
    let half = "2026-07-01..2026-07-15";
    assert_means(half, &["1-15 July 2026", "1–15 July", "July 1-15, 2026", "2026-07-01..15"]);
    assert_means(half, &["1st to 15th of July 2026"]);
    assert_means(half, &["del 1 al 15 de julio de 2026", "desde el 1 hasta el 15 de julio"]);
    assert_means(half, &["2026年7月1日から15日まで", "7月1日至15日"]);
}

#[test]
fn an_end_with_no_year_makes_the_range_shortest() {
    assert_means("2026-07-01..2026-07-15", &["2026年7月1日～7月15日"]);
    assert_means("2026-07-01..2026-08-05", &["2026-07-01..08-05", "2026/7/1〜8/5"]);
    assert_means("2022-05-01..2022-07-31", &["May to July 2022"]);
    assert_means("2026-01-01..2026-06-30", &["Q1-Q2", "Q1..Q2 2026"]);
    let winter = "2025-11-01..2026-02-28";
    assert_means(winter, &["November to February", "Nov-Feb 2026", "nov 2025 to feb"]);
    let spring = "2026-04-01..2026-06-30";
    assert_means(spring, &["2026年4-6月", "4-6月", "4〜6月", "2026年4月到6月为止"]);
}

#[test]
fn one_clear_end_settles_the_order_of_day_and_month() {
    let half = "2026-07-01..2026-07-15";
    assert_means(half, &["01/07/2026..15/07/2026", "07/01/2026 - 07/15/2026"]);
    assert_means(half, &["1/7-15/7/2026", "01-07-2026 to 15-07-2026"]);
    assert_means("2026-04-13..2026-04-20", &["13/04/2026..04/20/2026"]);
}

#[test]
fn a_date_with_two_readings_is_refused_with_both() {
    assert_refused("is ambiguous: it could be 2026-04-03 or 2026-03-04", &["03/04/2026"]);
    assert_refused("2026-02-01..2026-04-03 or 2026-01-02..2026-03-04", &["01/02/2026..03/04/2026"]);
    assert_refused("it could be", &["01.02.2026..2026-03-01", "since 03/04/2026"]);
}

#[test]
fn a_number_that_could_be_a_short_year_is_refused() {
    assert_refused(
        "is ambiguous: it needs a year of four digits",
        &["26-07", "03/04/26", "Oct 22", "Oct-22", "15-July-26", "1/7..15/7"],
    );
}

#[test]
fn a_date_that_does_not_exist_is_refused() {
    let words = "is not in the calendar";
    assert_refused(words, &["2026-13", "13月", "2026-02-30", "1-31 June 2026"]);
    assert_refused(words, &["2025-W53", "W54", "2026-Q5", "2026-Q0", "Q5"]);
    assert_refused(words, &["1900", "9999y"]);
}

#[test]
fn words_that_are_no_period_are_refused() {
    let words = "is not a period";
    assert_refused(words, &["", "soon", "0d", "7", "last decade", "days ago", "a day", "S1 2026"]);
    assert_refused(words, &["since", "..2026-07", "until July", "7月15日まで", "15 to July"]);
    assert_refused(words, &["Q1 and Q3", "7、9月", "周五", "周一到周五", "前年", "两个季度"]);
}

#[test]
fn a_range_that_runs_backwards_is_refused() {
    let words = "ends before it starts";
    assert_refused(words, &["2026-07..2026-06", "2026-07-15..07-01", "since 2027"]);
    assert_refused(words, &["15-1 July 2026", "15 July to 1 July"]);
}

proptest::proptest! {
    #[test]
    fn any_text_is_refused_or_has_a_day(text in r"([0-9]{1,9}|[qwdy ./٣é年月日第先-]|last|may|since| to |\.\.){0,7}") {
        if let Ok(days) = parse(&text, TODAY) {
            assert!(days.start < days.end);
        }
    }
}
