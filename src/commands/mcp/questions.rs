//! A server's questions, put to the person at the terminal. They are shown on stderr and answered on stdin.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};

use postern_probe::{Answer, Form, Object, Parameter, Question, Responder, Root, Sampling};
use postern_text::{escape, escape_lines};
use serde_json::Value;
use tokio::sync::oneshot;

use super::live::Display;
use super::signature::describe;
use crate::terminal::{self, BOLD};

/// `None` if nobody is there.
pub fn at_terminal(display: Display) -> Option<Responder> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return None;
    }
    // Whoever holds this has the terminal.
    let display = Arc::new(Mutex::new(display));
    Some(Arc::new(move |question| {
        let (display, (sender, answer)) = (Arc::clone(&display), oneshot::channel());
        // A plain thread, since the runtime would wait at exit for a line that may never be typed.
        std::thread::spawn(move || {
            let Ok(display) = display.lock() else { return };
            display.set_asking(true);
            let answer = ask(&question);
            display.set_asking(false);
            drop(sender.send(answer));
        });
        Box::pin(async { answer.await.ok().flatten() })
    }))
}

fn ask(question: &Question) -> Option<Answer> {
    match question {
        Question::Form(form) => Some(fill_in(form).unwrap_or_else(Answer::cancel)),
        Question::Page { message, url } => {
            heading("The server asks you to open a page:", &format!("{message}\n{url}"));
            let agrees =
                confirm("Open it yourself if you trust it. Tell the server that you agree?", false);
            Some(agrees.map_or_else(Answer::cancel, |yes| {
                if yes { Answer::agree() } else { Answer::decline() }
            }))
        }
        Question::Sampling(sampling) => play_the_model(sampling),
        Question::Roots => Some(Answer::roots(&choose_roots())),
    }
}

/// `None` if the person ends their input.
fn fill_in(form: &Form) -> Option<Answer> {
    heading("The server asks:", &form.message);
    let fields = form.fields();
    let question = if fields.is_empty() { "Accept?" } else { "Fill in its form?" };
    if !confirm(question, !fields.is_empty())? {
        return Some(Answer::decline());
    }
    let mut values = Object::new();
    for field in &fields {
        values.extend(read_field(form, field)?.map(|value| (field.name.to_owned(), value)));
    }
    Some(form.accept(values))
}

/// The inner `None` leaves the field to its default, or out.
fn read_field(form: &Form, field: &Parameter) -> Option<Option<Value>> {
    terminal::note(describe(field));
    loop {
        let line = read_line("> ")?;
        if line.is_empty() && (!field.required || field.default.is_some()) {
            return Some(None);
        }
        match form.read(field, &line) {
            _ if line.is_empty() => {
                terminal::warn("this field is required; Ctrl-D cancels the form")
            }
            Ok(value) => return Some(Some(value)),
            Err(error) => terminal::warn(error),
        }
    }
}

fn play_the_model(sampling: &Sampling) -> Option<Answer> {
    let turns = sampling.conversation().into_iter().map(|(role, text)| format!("{role}: {text}"));
    heading("The server asks for a model's reply to this:", &Vec::from_iter(turns).join("\n"));
    terminal::note("Type the reply on one line. An empty line refuses.");
    read_line("> ").filter(|line| !line.is_empty()).map(|line| Answer::reply(&line))
}

fn choose_roots() -> Vec<Root> {
    heading(
        "The server asks which folders it may work in.",
        "Type one a line, and then an empty line.",
    );
    let lines = std::iter::from_fn(|| read_line("> ").filter(|line| !line.is_empty()));
    lines.filter_map(|line| line.parse().map_err(terminal::warn).ok()).collect()
}

/// The server's words are indented, so that they can't pass for Postern's.
fn heading(title: &str, text: &str) {
    terminal::note(format_args!(
        "{BOLD}{title}{BOLD:#}\n  {}",
        escape_lines(text.trim_end()).replace('\n', "\n  ")
    ));
}

fn confirm(question: &str, usual: bool) -> Option<bool> {
    loop {
        let line = read_line(&format!("{question} [{}] ", if usual { "Y/n" } else { "y/N" }))?;
        match line.trim().to_lowercase().as_str() {
            "" => return Some(usual),
            "y" | "yes" => return Some(true),
            "n" | "no" => return Some(false),
            other => {
                terminal::warn(format_args!("{} is not y or n; Ctrl-D cancels", escape(other)))
            }
        }
    }
}

/// `None` at the end of input.
fn read_line(prompt: &str) -> Option<String> {
    terminal::note_part(prompt);
    let line = io::stdin().lines().next().and_then(Result::ok);
    if line.is_none() {
        terminal::note("");
    }
    line
}
