//! A server's questions, put to the person at the terminal. They are shown on stderr and answered on stdin.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use postern_probe::{Answer, Form, Object, Parameter, Question, Responder, Root, Sampling};
use postern_text::{escape, escape_indented};
use serde_json::Value;
use tokio::sync::Mutex;

use super::keyboard::Keyboard;
use super::live_display::LiveDisplay;
use super::signature::describe;
use crate::terminal::{self, BOLD};

/// Returns a responder that asks at the terminal, or `None` if nobody is there.
pub fn at_terminal(display: LiveDisplay) -> Option<Responder> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return None;
    }
    // Whoever holds this has the terminal.
    let keyboard = Arc::new(Mutex::new(Keyboard::default()));
    Some(Arc::new(move |question| {
        let keyboard = Arc::clone(&keyboard);
        let display = display.clone();
        Box::pin(async move {
            let mut keyboard = keyboard.lock().await;
            keyboard.forget_stale_line();
            display.set_asking(true);
            let _guard = WithdrawOnDrop(display.clone());
            let answer = ask(&mut keyboard, &question).await;
            display.set_asking(false);
            answer
        })
    }))
}

/// Takes a question off the screen if its future is dropped, as when the server withdraws it.
struct WithdrawOnDrop(LiveDisplay);

impl Drop for WithdrawOnDrop {
    fn drop(&mut self) {
        self.0.withdraw_question();
    }
}

async fn ask(keyboard: &mut Keyboard, question: &Question) -> Option<Answer> {
    match question {
        Question::Form(form) => Some(fill_in(keyboard, form).await.unwrap_or_else(Answer::cancel)),
        Question::Page { message, url } => {
            show_question("The server asks you to open a page:", &format!("{message}\n{url}"));
            let question = "Open it yourself if you trust it. Tell the server that you agree?";
            Some(match keyboard.confirm(question, false).await {
                Some(true) => Answer::agree(),
                Some(false) => Answer::decline(),
                None => Answer::cancel(),
            })
        }
        Question::Sampling(sampling) => play_the_model(keyboard, sampling).await,
        Question::Roots => Some(Answer::roots(&choose_roots(keyboard).await)),
    }
}

/// Asks for each field of the form. Returns `None` if the person ends their input.
async fn fill_in(keyboard: &mut Keyboard, form: &Form) -> Option<Answer> {
    show_question("The server asks:", &form.message);
    let fields = form.fields();
    let question = if fields.is_empty() { "Accept?" } else { "Fill in its form?" };
    if !keyboard.confirm(question, !fields.is_empty()).await? {
        return Some(Answer::decline());
    }
    let mut values = Object::new();
    for field in &fields {
        match read_field(keyboard, form, field).await {
            FieldInput::Given(value) => {
                values.insert(field.name.to_owned(), value);
            }
            FieldInput::Skipped => {}
            FieldInput::Ended => return None,
        }
    }
    Some(form.accept(values))
}

enum FieldInput {
    Given(Value),
    /// The field is left to its default, or out.
    Skipped,
    /// The person has ended their input.
    Ended,
}

async fn read_field(keyboard: &mut Keyboard, form: &Form, field: &Parameter<'_>) -> FieldInput {
    terminal::note(describe(field));
    for (choice, title) in field.titled_choices() {
        terminal::note(escape(&format!("  {choice}  {title}")));
    }
    loop {
        let Some(line) = keyboard.line("> ").await else {
            return FieldInput::Ended;
        };
        if line.is_empty() && (!field.required || field.default.is_some()) {
            return FieldInput::Skipped;
        }
        if line.is_empty() {
            terminal::warn("this field is required; Ctrl-D cancels the form");
            continue;
        }
        match form.read(field, &line) {
            Ok(value) => return FieldInput::Given(value),
            Err(error) => terminal::warn(error),
        }
    }
}

async fn play_the_model(keyboard: &mut Keyboard, sampling: &Sampling) -> Option<Answer> {
    let turns: Vec<String> =
        sampling.conversation().iter().map(|(role, text)| format!("{role}: {text}")).collect();
    show_question("The server asks for a model's reply to this:", &turns.join("\n"));
    terminal::note("Type the reply on one line. An empty line refuses.");
    let reply = keyboard.nonempty_line("> ").await?;
    Some(Answer::reply(&reply))
}

async fn choose_roots(keyboard: &mut Keyboard) -> Vec<Root> {
    show_question(
        "The server asks which folders it may work in.",
        "Type one a line, and then an empty line.",
    );
    let mut roots = Vec::new();
    while let Some(line) = keyboard.nonempty_line("> ").await {
        match line.parse() {
            Ok(root) => roots.push(root),
            Err(error) => terminal::warn(error),
        }
    }
    roots
}

/// Shows `text` under a title. The server's words are indented, so that they can't pass for Postern's.
fn show_question(title: &str, text: &str) {
    terminal::note(format_args!("{BOLD}{title}{BOLD:#}\n  {}", escape_indented(text)));
}
