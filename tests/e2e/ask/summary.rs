//! `postern report --summary`.

use super::Step::{Say, Status, Stop};
use super::{Scene, WIRES, Wire, shop};
use crate::support::{Output, World};

fn report(world: &World, flags: &[&str]) -> Output {
    world.postern(&[&["report", "acme/shop", "--period", "2026-07"], flags].concat())
}

/// From the first heading on, which leaves out the time of the report.
fn sections(output: &Output) -> &str {
    output.stdout.split_once("\n## ").unwrap().1
}

#[test]
fn the_model_adds_one_paragraph_above_the_computed_sections() {
    for wire in WIRES {
        let scene =
            Scene::new(wire, [Say("#2 (merged)"), Say("# Good\n\nWe **shipped** #1 (merged).")]);
        let plain = report(&scene.world, &[]).ok();
        assert_eq!(scene.model.count(), 0);
        let summed_up = report(&scene.world, &["--summary"]).ok();
        let opening = sections(&summed_up).strip_suffix(sections(&plain)).unwrap();
        let expected =
            "Summary\n\nGood We shipped [#1](https://github.com/acme/shop/issues/1) (merged).\n\n";
        assert!(opening.starts_with(expected), "{opening}");
        assert_eq!(scene.model.last().1.get("tools"), None);
    }
}

#[test]
fn the_paragraph_stays_text_in_every_format_and_in_a_comment() {
    let run = |flags: &[&str]| {
        let scene = Scene::new(Wire::OpenAi, [Say("Ask @bob <script>x</script> about #3.")]);
        (report(&scene.world, &[&["--summary"], flags].concat()).ok(), scene)
    };
    assert_eq!(
        run(&["--json"]).0.json()["summary"],
        "Ask @bob <script>x</script> about #3 (open)."
    );
    let page = run(&["--format", "html"]).0.stdout;
    assert!(page.contains("Ask @bob &lt;script&gt;") && !page.contains("<script"), "{page}");
    let posted = run(&["--post-to", "3"]).1.github.data().comments[0]["body"].take();
    let expected = r"Ask `@bob` \<script\>x\</script\> about [#3](https://redirect.github.com/";
    assert!(posted.as_str().unwrap().contains(expected), "{posted}");
}

#[test]
fn when_the_model_fails_the_computed_report_is_printed_with_a_warning() {
    let github = shop();
    let plain = report(&github.world(), &[]).ok();
    let unset = report(&github.world(), &["--summary"]).fails(0, "warning: no model is set up");
    assert_eq!(sections(&unset), sections(&plain));
    for (step, words) in [
        (Say("#999 is done."), "warning: the answer makes claims"),
        (Stop("max_tokens", "length"), "warning: the model's answer was cut off"),
        (Status(401, vec![]), "warning: the model's server answered HTTP 401"),
    ] {
        let scene = Scene::new(Wire::Anthropic, [step]);
        assert_eq!(
            sections(&report(&scene.world, &["--summary"]).fails(0, words)),
            sections(&plain)
        );
    }
}

#[test]
fn a_model_flag_without_summary_is_bad_usage() {
    let github = shop();
    report(&github.world(), &["--model", "m"]).fails(2, "--summary");
}

#[test]
fn a_summary_cannot_contradict_the_counts_below_it() {
    let summary = |text| {
        let scene = Scene::new(Wire::Anthropic, [Say(text)]);
        report(&scene.world, &["--summary", "--json"]).json()["summary"].take()
    };
    assert_eq!(summary("In July 3 pull requests were merged."), serde_json::Value::Null);
    assert_eq!(summary("Pull requests merged: {count:pulls_merged}."), "Pull requests merged: 1.");
}

#[test]
fn the_summary_is_asked_for_and_printed_in_the_reports_language() {
    let scene = Scene::new(Wire::Anthropic, [Say("Lo principal es #1 (merged).")]);
    let page = report(&scene.world, &["--summary", "--lang", "es", "--format", "text"]).ok().stdout;
    assert!(page.contains("Resumen\nLo principal es #1 (fusionado).\n"), "{page}");
    assert!(scene.model.last().1["system"].as_str().unwrap().contains("in Spanish"));
}
