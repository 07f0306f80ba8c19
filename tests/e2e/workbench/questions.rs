//! Elicitation, sampling and roots, in both eras: answered from a script, or at a terminal.

use serde_json::{Value, json};

use super::{mcp, script, step_fails};
use crate::support::World;

const SERVER: [&str; 3] =
    ["--", "sh", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/workbench/asking.sh")];
const ERAS: [&str; 2] = ["legacy", "modern"];
const ASK: &str = "[[step]]\ncall = 'ask'\n";

fn asking(method: &str, params: Value) -> World {
    World::new().with("QUESTION", format!(r#""method":"{method}","params":{params}"#))
}

fn form() -> World {
    let colours =
        json!({"anyOf": [{"const": "red", "title": "Red"}, {"const": "blue", "title": "Blue"}]});
    let fields = json!({
        "name": {"type": "string", "minLength": 2},
        "copies": {"type": "integer", "default": 1},
        "framed": {"type": "boolean"},
        "colours": {"type": "array", "items": colours},
    });
    let schema = json!({"type": "object", "properties": fields, "required": ["name"]});
    asking("elicitation/create", json!({"message": "Who\u{1b}?", "requestedSchema": schema}))
}

fn page() -> World {
    asking(
        "elicitation/create",
        json!({"mode": "url", "message": "Pay", "url": "https://example.invalid/pay"}),
    )
}

fn sampling() -> World {
    let message = json!({"role": "user", "content": {"type": "text", "text": "Name it"}});
    asking("sampling/createMessage", json!({"messages": [message], "maxTokens": 5}))
}

fn roots() -> World {
    asking("roots/list", json!({}))
}

#[test]
fn script_answers_each_kind_of_question() {
    for (world, text) in [
        (
            form(),
            format!(
                "{ASK}elicitation.name = 'Ada'\nexpect.result = {{ action = 'accept', content = {{ name = 'Ada', copies = 1 }} }}"
            ),
        ),
        (form(), format!("{ASK}elicitation = 'cancel'\nexpect.result.action = 'cancel'")),
        (page(), format!("{ASK}elicitation = 'accept'\ncontains = '{{\"action\":\"accept\"}}'")),
        (
            sampling(),
            format!(
                "{ASK}sampling = 'Dusk'\nexpect.result = {{ role = 'assistant', content.text = 'Dusk' }}"
            ),
        ),
        (roots(), format!("roots = 'a/../b c'\n{ASK}matches = '^file:///[^.]*(\\.[^.]+)*/b%20c$'")),
    ] {
        for era in ERAS {
            script(&world, &text, &["--protocol", era], &SERVER).ok();
        }
    }
}

#[test]
fn question_without_an_answer_fails_even_a_step_that_expects_an_error() {
    for era in ERAS {
        for expectation in ["", "error = true"] {
            let output =
                script(&form(), &format!("{ASK}{expectation}"), &["--protocol", era], &SERVER);
            step_fails(
                output,
                r"no `elicitation` for: Who\u{1b}? (fields: name, copies, framed, colours)",
            );
        }
    }
}

#[test]
fn fields_of_a_form_are_no_answer_to_a_page() {
    step_fails(
        script(&page(), &format!("{ASK}elicitation.name = 'Ada'"), &[], &SERVER),
        "it wants https://",
    );
}

#[test]
fn answer_without_a_question_fails_and_a_misspelt_field_is_a_warning() {
    let output =
        script(&form(), &format!("{ASK}elicitation.nmae = 'Ada'\nsampling = 'Dusk'"), &[], &SERVER);
    assert!(output.stderr.contains("named nmae; did you mean name?"), "{output}");
    step_fails(output, "an answer in `sampling` that the server never asked for");
}

#[test]
fn server_is_offered_only_what_can_be_answered() {
    let world = sampling();
    let offered = || {
        let hello: Value =
            serde_json::from_slice(&std::fs::read(world.path().join("hello")).unwrap()).unwrap();
        Vec::from_iter(hello["params"]["capabilities"].as_object().unwrap().keys().cloned())
    };
    script(&world, &format!("{ASK}sampling = 'Dusk'"), &[], &SERVER).ok();
    assert_eq!(offered(), ["sampling"]);
    mcp(&world, &["call", "ask", "--root", "."], &SERVER).ok();
    assert_eq!(offered(), ["roots"]);
    mcp(&world, &["list"], &SERVER).ok();
    assert_eq!(offered(), ["elicitation", "sampling", "roots"]);
}

#[test]
fn question_with_nobody_to_answer_it_names_the_ways_to() {
    mcp(&form(), &["call", "ask", "--protocol", "modern"], &SERVER)
        .fails(1, "answer at a terminal, or in a script");
}

mod at_a_terminal {
    use std::io::{BufRead, BufReader, Read, Write};
    use std::time::Duration;

    use super::*;
    use crate::support::POSTERN;
    use crate::workbench::pty;

    /// The answer that the server got, and the screen. The typing starts `delay` after `cue` has been shown.
    fn answer(
        world: &World,
        flags: &[&str],
        cue: &str,
        delay: Duration,
        typed: &str,
    ) -> (Value, String) {
        let (keyboard, terminal) = pty::open();
        let args = [&["mcp", "call", "ask", "--json"], flags, &SERVER].concat();
        let child = world
            .command(POSTERN, &args)
            .stdin(terminal.try_clone().unwrap())
            .stderr(terminal)
            .spawn()
            .unwrap();
        let mut screen = BufReader::new(&keyboard);
        let mut shown = Vec::new();
        while !String::from_utf8_lossy(&shown).contains(cue) {
            screen.read_until(b'\n', &mut shown).unwrap();
        }
        std::thread::sleep(delay);
        (&keyboard).write_all(typed.as_bytes()).unwrap();
        // A terminal that every program has closed gives an error rather than an end.
        let _ = screen.read_to_end(&mut shown);
        let shown = String::from_utf8(shown).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{shown}");
        (serde_json::from_slice::<Value>(&output.stdout).unwrap()["result"].take(), shown)
    }

    #[test]
    fn form_is_asked_field_by_field_until_each_fits() {
        for era in ERAS {
            let typed = "\r\rA\rAda\r\ryes\rred, green\rred, blue\r";
            let (result, screen) =
                answer(&form(), &["--protocol", era], "server asks", Duration::ZERO, typed);
            let content =
                json!({"name": "Ada", "copies": 1, "framed": true, "colours": ["red", "blue"]});
            assert_eq!(result, json!({"action": "accept", "content": content}));
            for words in [
                r"Who\u{1b}?",
                "is required",
                "shorter than 2",
                r#""red"  Red"#,
                r#""green" is not one of the choices"#,
                r#"colours?: ("red" | "blue")[]"#,
            ] {
                assert!(screen.contains(words), "{words}: {screen}");
            }
        }
    }

    #[test]
    fn each_other_answer_reaches_the_server() {
        for (world, typed, pointer, expected) in [
            (form(), "n\r", "/action", "decline"),
            (form(), "y\r\x04", "/action", "cancel"),
            (page(), "\r", "/action", "decline"),
            (page(), "y\r", "/action", "accept"),
            (sampling(), "Dusk\r", "/content/text", "Dusk"),
            (roots(), "/srv/a\r/srv/b\r\r", "/roots/1/uri", "file:///srv/b"),
        ] {
            let (result, screen) = answer(&world, &[], "server asks", Duration::ZERO, typed);
            assert_eq!(result.pointer(pointer).unwrap(), expected, "{screen}");
        }
    }

    #[test]
    fn withdrawn_question_gives_way_to_the_next() {
        let world = sampling().with("WITHDRAWN", r#""method":"roots/list""#);
        let (result, screen) =
            answer(&world, &[], "An empty line refuses", Duration::ZERO, "Dusk\r");
        assert_eq!(result["content"]["text"], "Dusk");
        assert!(screen.contains("needs no answer any more"), "{screen}");
    }

    #[test]
    fn time_limit_waits_for_the_person() {
        let (result, _) = answer(
            &sampling(),
            &["--timeout", "2s"],
            "server asks",
            Duration::from_millis(2500),
            "Dusk\r",
        );
        assert_eq!(result["content"]["text"], "Dusk");
    }
}
