use super::*;

/// A Wednesday.
const TODAY: Date = jiff::civil::date(2026, 8, 19);

#[test]
fn case_spaces_and_separators_do_not_matter() {
    let cases: &[(&str, &[&str])] = &[
        (
            "2026-07-01 2026-07-31",
            &[
                "2026-07",
                "2026/7",
                " 07.2026 ",
                "202607",
                "2026 - 07",
                "JULY",
                "Last_Month",
                "lastmonth",
            ],
        ),
        ("2022-10-01 2022-10-31", &["October 2022", "oct-2022", "2022 OCT", "october2022"]),
        ("2025-09-01 2025-09-30", &["Sept"]),
        (
            "2026-08-10 2026-08-16",
            &["2026-W33", "2026w33", "week 33 of 2026", "last-week", "Last Week"],
        ),
        ("2025-12-29 2026-01-04", &["2026-W01"]),
        ("2026-12-28 2027-01-03", &["2026-W53"]),
        ("2026-04-01 2026-06-30", &["2026-Q2", "q2 2026", "last quarter", "2026-04..2026-06"]),
        ("2022-05-01 2022-07-31", &["May to July 2022"]),
        (
            "2026-08-13 2026-08-19",
            &["7d", "7 D", "last 7 days", "1w", "2026-08-13..", "2026-08-13..today"],
        ),
        (
            "2026-07-01 2026-07-15",
            &[
                "2026-07-01..2026-07-15",
                "2026/07/01 to 2026/07/15",
                "20260701 - 20260715",
                "2026-07-01/2026-07-15",
            ],
        ),
        ("2026-04-13 2026-04-13", &["13/04/2026", "04/13/2026", "April 13th, 2026", "13 apr 2026"]),
        (
            "2022-10-01 2022-10-31",
            &["octubre de 2022", "Octubre 2022", "2022年10月", "２０２２年１０月", "2022年十月份"],
        ),
        (
            "2026-07-01 2026-07-31",
            &["el mes pasado", "julio", "7月", "先月", "上个月", "上月", "今年7月"],
        ),
        ("2025-10-01 2025-10-31", &["去年10月"]),
        (
            "2026-04-01 2026-06-30",
            &[
                "Q2",
                "T2",
                "2Q 2026",
                "2nd quarter",
                "2.º trimestre de 2026",
                "segundo trimestre",
                "2026年第2四半期",
                "第二季度",
            ],
        ),
        ("2025-10-01 2025-12-31", &["Q4"]),
        (
            "2026-08-10 2026-08-16",
            &["W33", "semana 33", "la semana pasada", "第33週", "2026年第33周", "先週", "上周"],
        ),
        (
            "2026-08-13 2026-08-19",
            &["últimos 7 días", "ultimos siete dias", "過去7日間", "過去7日", "最近7天", "近一周"],
        ),
        ("2026-05-20 2026-08-19", &["3m", "3ヶ月", "最近3个月", "últimos tres meses"]),
        (
            "2026-07-01 2026-08-19",
            &[
                "since 2026-07-01",
                "since July",
                "since July 1st",
                "desde el 1 de julio",
                "2026年7月1日以降",
                "自2026年7月1日起",
                "7月至今",
            ],
        ),
        ("2025-08-25 2026-08-19", &["since August 25"]),
        (
            "2026-07-01 2026-07-15",
            &[
                "1-15 July 2026",
                "1–15 July",
                "July 1-15, 2026",
                "July 1 to July 15",
                "1st to 15th of July 2026",
                "2026-07-01..15",
                "del 1 al 15 de julio de 2026",
                "desde el 1 hasta el 15 de julio",
                "2026年7月1日から15日まで",
                "2026年7月1日～7月15日",
                "7月1日至15日",
                "01/07/2026..15/07/2026",
                "07/01/2026 - 07/15/2026",
                "1/7-15/7/2026",
                "01-07-2026 to 15-07-2026",
                "2026-07-01 - 2026-07-15",
            ],
        ),
        ("2026-04-13 2026-04-20", &["13/04/2026..04/20/2026"]),
        ("2026-08-01 2026-08-31", &["1-31 August", "this month", "este mes", "今月"]),
        ("2025-11-01 2026-02-28", &["November to February", "Nov-Feb 2026", "nov 2025 to feb"]),
        ("2026-01-01 2026-06-30", &["Q1-Q2", "Q1..Q2 2026"]),
        ("2026-07-04 2026-07-04", &["July 4", "4 de julio", "7月4日"]),
        ("2026-04-01 2026-06-30", &["2026年4-6月", "4-6月", "4〜6月", "2026年4月到6月为止"]),
        ("2025-07-01 2026-05-31", &["July to May"]),
        ("2025-08-25 2025-08-31", &["25-31 August"]),
        (
            "2026-07-01 2026-08-05",
            &[
                "2026-07-01..08-05",
                "2026/7/1〜8/5",
                "between July 1 and August 5",
                "entre el 1 de julio y el 5 de agosto",
            ],
        ),
        ("2026-07-01 2026-08-19", &["a partir de julio"]),
        ("2025-07-01 2025-07-31", &["julio del año pasado", "July last year"]),
        ("2026-07-15 2026-07-15", &["七月十五日", "15th 07 2026", "2026-07-15th"]),
        ("2024-02-01 2024-02-29", &["2024-02"]),
        ("2025-01-01 2025-12-31", &["2025", "last-year"]),
    ];
    for (expected, texts) in cases {
        for text in *texts {
            let days = parse(text, TODAY).unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(
                format!("{} {}", days.start, days.end.yesterday().unwrap()),
                *expected,
                "{text}"
            );
        }
    }
}

#[test]
fn what_could_mean_two_things_says_so() {
    let message = |text| parse(text, TODAY).unwrap_err().to_string();
    assert_eq!(
        message("03/04/2026"),
        r#""03/04/2026" is ambiguous: it could be 2026-04-03 or 2026-03-04"#
    );
    assert!(
        message("01/02/2026..03/04/2026")
            .ends_with("2026-02-01..2026-04-03 or 2026-01-02..2026-03-04")
    );
    for text in [
        "01.02.2026..2026-03-01",
        "26-07",
        "03/04/26",
        "Oct 22",
        "Oct-22",
        "15-July-26",
        "1/7..15/7",
        "since 03/04/2026",
    ] {
        assert!(message(text).contains("is ambiguous"), "{text}");
    }
}

#[test]
fn impossible_periods_are_told_apart_from_unknown_ones() {
    for text in [
        "2026-13",
        "2026-02-30",
        "2025-W53",
        "2026-Q5",
        "2026-Q0",
        "Q5",
        "W54",
        "13月",
        "1-31 June 2026",
        "1900",
        "9999y",
    ] {
        assert!(matches!(parse(text, TODAY), Err(PeriodError::NoSuchDate(_))), "{text}");
    }
    for text in [
        "",
        "soon",
        "0d",
        "7",
        "..2026-07",
        "last decade",
        "since",
        "days ago",
        "a day",
        "15 to July",
        "7、9月",
        "周五",
        "周一到周五",
        "S1 2026",
        "7月15日まで",
        "until July",
        "前年",
        "两个季度",
        "Q1 and Q3",
    ] {
        assert!(matches!(parse(text, TODAY), Err(PeriodError::Unknown(_))), "{text}");
    }
    for text in [
        "2026-07..2026-06",
        "2026-07-15..07-01",
        "15-1 July 2026",
        "15 July to 1 July",
        "since 2027",
    ] {
        assert!(matches!(parse(text, TODAY), Err(PeriodError::Backwards(_))), "{text}");
    }
}

proptest::proptest! {
    #[test]
    fn any_text_is_refused_or_has_a_day(text in r"([0-9]{1,9}|[qwdy ./٣é年月日第先-]|last|may|since| to |\.\.){0,7}") {
        assert!(parse(&text, TODAY).ok().is_none_or(|days| days.start < days.end));
    }
}
