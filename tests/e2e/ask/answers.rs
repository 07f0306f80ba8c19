//! The loop and the check, which must behave alike in every wire format.

use std::net::TcpListener;
use std::sync::mpsc;

use serde_json::json;

use super::Step::{Calls, Say, Stop};
use super::{Scene, WIRES, Wire, july, open};

const GOOD: &str = "## Hecho\n\n- #1 (merged)\n\n## Pendiente\n\n- #3 (open)";

#[test]
fn the_answer_goes_to_stdout_and_the_calls_and_cost_to_stderr() {
    let [anthropic, openai, responses] =
        WIRES.map(|wire| Scene::new(wire, [july(), Say(GOOD)]).ask(&[]));
    insta::assert_snapshot!(anthropic, @r#"
    --- stdout
    ## Hecho

    - [#1](https://github.com/acme/shop/issues/1) (fusionado)

    ## Pendiente

    - [#3](https://github.com/acme/shop/issues/3) (abierto)
    --- stderr
    Using claude-sonnet-5-6 at 127.0.0.1
    Reading acme/shop
    > get_activity {"period":"2026-07"}
    2 turns, 2000 tokens in (800 cached), 200 out, about $0.0046
    Checked against the tracker: item numbers, links, and plainly worded states, authors and figures. Not checked: dates, descriptions, omissions and judgement.
    --- exit 0
    "#);
    for other in [openai, responses] {
        assert_eq!(other.stdout, anthropic.stdout);
        assert!(other.stderr.contains("\n2 turns, 2000 tokens in, 200 out\n"), "{other}");
    }
}

#[test]
fn json_has_the_answer_its_citations_the_calls_and_the_usage() {
    let all = Scene::new(Wire::OpenAi, [july(), Say(GOOD)]).ask(&["--json", "--model", "m"]).json();
    assert!(all["answer"].as_str().unwrap().starts_with("## Hecho"));
    assert_eq!(all["citations"][1]["state"], "open");
    assert_eq!(all["calls"], json!([{"tool": "get_activity", "arguments": {"period": "2026-07"}}]));
    assert_eq!((&all["model"], &all["usage"]["input_tokens"]), (&json!("m"), &json!(2000)));

    let failed = Scene::new(Wire::OpenAi, [july(), Say("#9")]).ask(&["--json"]).fails(1, "#9");
    let all: serde_json::Value = serde_json::from_str(&failed.stdout).unwrap();
    assert_eq!((&all["answer"], all["problems"].as_array().unwrap().len()), (&json!(null), 1));
}

#[test]
fn a_turns_calls_are_in_flight_together_and_answered_in_order() {
    for wire in WIRES {
        let calls = [1, 3].map(|number| ("get_issue", json!({"number": number})));
        let scene = Scene::new(wire, [Calls(calls.into()), Say(GOOD)]);
        let gate = TcpListener::bind("127.0.0.1:0").unwrap();
        let world = scene
            .world
            .clone()
            .with("GITHUB_API_URL", format!("http://{}", gate.local_addr().unwrap()));
        let github = scene.github.url.replace("http://", "");
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || pair_up(&gate, &github, &sender));
        let output = world.postern(&["ask", "acme/shop?"]).ok();
        let mut together = Vec::from_iter(requests.try_iter().skip(1).take(2));
        together.sort();
        assert_eq!(together, ["/repos/acme/shop/issues/1", "/repos/acme/shop/issues/3"]);
        let results = scene.model.results();
        for ((id, text, is_error), (call, item)) in results.iter().zip([("c1-0", 1), ("c1-1", 3)]) {
            assert!(id == call && !is_error && text.contains(&format!("Item {item}")), "{output}");
        }
        assert_eq!(results.len(), 2);
    }
}

/// A proxy that reports each connection's first path, and holds the second connection until a third comes.
/// The first is the scope's look-up. With one call at a time, the third would be a retry of the second.
fn pair_up(gate: &TcpListener, github: &str, paths: &mpsc::Sender<String>) {
    let mut waiting = Vec::new();
    for (count, client) in gate.incoming().enumerate() {
        let (client, mut start) = (client.unwrap(), [0; 100]);
        client.peek(&mut start).unwrap();
        let _ = paths.send(String::from_utf8_lossy(&start).split(' ').nth(1).unwrap().to_owned());
        waiting.push(client);
        for client in waiting.extract_if(.., |_| count != 1) {
            let server = std::net::TcpStream::connect(github).unwrap();
            let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            for (mut from, mut to) in [(client, server), back] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    }
}

#[test]
fn a_malformed_call_goes_back_to_the_model_as_an_error() {
    for wire in WIRES {
        let bad = vec![
            ("get_issue", json!("{\"number\": ")),
            ("get_issue", json!({"number": "one"})),
            ("run_shell\x1b[2J", json!({})),
        ];
        let scene = Scene::new(wire, [Calls(bad), july(), Say(GOOD)]);
        assert!(!scene.ask(&[]).ok().stderr.contains('\x1b'));
        let results = scene.model.results();
        for ((_, text, is_error), words) in
            results.iter().zip(["one JSON object", "number", "no such tool"])
        {
            assert!(*is_error && text.contains(words), "{text}");
        }
        assert_eq!(results.len(), 4);
    }
}

#[test]
fn a_cut_off_refused_or_empty_answer_is_a_failure() {
    for wire in WIRES {
        for (step, words) in [
            (Stop("max_tokens", "length"), "was cut off"),
            (Stop("refusal", "content_filter"), "refused"),
            (Stop("new_reason", "new_reason"), "before it had finished (new_reason)"),
            (Say(" \n"), "is empty"),
        ] {
            assert_eq!(Scene::new(wire, [july(), step]).ask(&[]).fails(1, words).stdout, "");
        }
    }
}

#[test]
fn an_endless_repeat_is_pointed_out_and_then_ended() {
    for wire in WIRES {
        let scene = Scene::new(wire, [open(3)]);
        scene.ask(&[]).fails(1, "keeps repeating the same call to get_issue");
        assert!(scene.model.results()[1].1.contains("already made"));
        assert_eq!(scene.github.requests(|it, _| it.path.ends_with("/issues/3")), 1);
        assert_eq!(scene.model.count(), 4);
    }
}

#[test]
fn the_limits_on_turns_and_tokens_end_a_run() {
    for (flags, words) in
        [(["--max-turns", "2"], "2 turns"), (["--max-tokens", "2000"], "2000 tokens")]
    {
        let scene = Scene::new(Wire::Anthropic, [open(1), open(2), open(3), Say(GOOD)]);
        scene.ask(&flags).fails(1, &format!("at the limit of {words}"));
        assert_eq!(scene.model.count(), 2);
    }
}

#[test]
fn a_false_claim_gets_one_chance_to_be_corrected() {
    for wire in WIRES {
        for (claim, words) in [
            ("Hecho: #999 (merged)", "#999 is not among the items"),
            ("Hecho: #2 (merged)", "#2 is called merged, but it is closed"),
        ] {
            let corrected = Scene::new(wire, [july(), Say(claim), Say(GOOD)]);
            assert!(corrected.ask(&[]).ok().stdout.starts_with("## Hecho"));
            assert!(corrected.model.last().1.to_string().contains(words));

            let stubborn = Scene::new(wire, [july(), Say(claim), Say(claim), Say(GOOD)]);
            let output = stubborn.ask(&[]).fails(1, &format!("doesn't support:\n  {words}"));
            assert_eq!((&*output.stdout, stubborn.model.count()), ("", 3));
        }
    }
}

#[test]
fn outside_links_images_and_terminal_controls_are_removed() {
    let text = "Ver [esto](https://e.test/?q=secret)![](https://e.test/i.png)\x07.";
    let output = Scene::new(Wire::OpenAi, [july(), Say(text)]).ask(&[]).ok();
    assert_eq!(output.stdout, "Ver esto.\n");
    assert!(output.stderr.contains("removed 2 links or images"), "{output}");
}

#[test]
fn an_answer_with_no_look_up_behind_it_has_a_warning() {
    Scene::new(Wire::OpenAi, [Say("No bugs.")])
        .ask(&[])
        .fails(0, "rests on no data")
        .fails(0, "Nothing in this answer was checked");
}
