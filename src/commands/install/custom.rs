//! The entry for any server, from its URL or its command, and the headers and variables that it is given.

use std::collections::BTreeSet;
use std::env;

use postern_tracker::Url;

use super::{paths, secrets};
use crate::editors::{Client, NewEntry, Place, is_variable_name, references};
use crate::error::{Error, Result};
use crate::terminal;

/// Flags that are more likely to be meant for `install` than for a server. Missing one has effects that weren't wanted.
const OWN_FLAGS: [&str; 4] = ["--dry-run", "--no-check", "--replace", "--write-secret"];

/// These are checked here and not by clap, whose errors would quote a token that was given by mistake.
#[derive(clap::Args)]
#[command(next_help_heading = "Any server")]
#[group(id = "custom")]
pub struct Flags {
    /// The address of a Streamable HTTP server
    #[arg(long, group = "target")]
    url: Option<String>,
    /// Send the value of this environment variable as a bearer token
    #[arg(long, value_name = "VAR", conflicts_with_all = ["server", "command"])]
    token_env: Option<String>,
    /// Send a header, in which ${VAR} stands for an environment variable; may be repeated
    #[arg(long, short = 'H', value_name = "NAME: VALUE", conflicts_with_all = ["server", "command"])]
    header: Vec<String>,
    /// Set a variable for the server or, with no value, forward it by name; may be repeated
    #[arg(long, short, value_name = "KEY[=VALUE]", conflicts_with = "url")]
    env: Vec<String>,
    /// Write a value into the file even though it looks like a secret
    #[arg(long)]
    write_secret: bool,
    /// Write the command exactly as it is typed, with no path rewritten
    #[arg(long, conflicts_with_all = ["server", "url"])]
    verbatim: bool,
    /// After `--`: the command that starts the server on stdio
    #[arg(last = true, group = "target")]
    command: Vec<String>,
}

impl Flags {
    pub fn is_url(&self) -> bool {
        self.url.is_some()
    }

    /// The variables that these flags take from the host's environment.
    pub fn variables(&self) -> Vec<&str> {
        let texts = self.url.iter().chain(&self.header).chain(&self.env);
        let mentioned = texts.flat_map(|text| references(text)).map(|(_, name)| name);
        let names = BTreeSet::from_iter(self.named_variables().chain(mentioned));
        names.into_iter().collect()
    }

    fn named_variables(&self) -> impl Iterator<Item = &str> {
        let forwarded = self.env.iter().filter(|it| !it.contains('='));
        self.token_env.iter().chain(forwarded).map(String::as_str)
    }

    /// It comes before any other check, so that no later message can quote a secret.
    pub fn refuse_secrets(&self, place: &Place) -> Result<()> {
        let is_a_value = |name: &str| {
            secrets::has_known_token(name)
                || env::var_os(name).is_none() && env::vars_os().any(|(_, value)| value == name)
        };
        if self.named_variables().any(|name| !is_variable_name(name) || is_a_value(name)) {
            return Err(Error::usage("--token-env and -e take a variable's name, not its value")
                .hint("write the name with no `$`, as in --token-env POSTERN_TOKEN"));
        }
        let advice = match (place.client, self.is_url()) {
            (Client::ClaudeDesktop, _) => {
                "Claude Desktop cannot forward a variable, so have a script of your own set it and start the server"
            }
            (_, true) => "export it, and name the variable: --token-env VAR, or -H 'NAME: ${VAR}'",
            (_, false) => "export it, and forward the variable by name: -e VAR",
        };
        let mut texts = self.url.iter().chain(&self.header).chain(&self.env).chain(&self.command);
        if texts.any(|text| secrets::has_postern_token(text)) {
            return Err(Error::usage("a Postern token is never written to a file").hint(advice));
        }
        let position = |texts: &[String]| texts.iter().position(|it| secrets::is_in_value(it));
        let found = [
            ("--url", position(self.url.as_slice())),
            ("--header", position(&self.header)),
            ("-e", position(&self.env)),
        ];
        let found = found.into_iter().find_map(|(flag, index)| match index? {
            0 => Some(flag.to_owned()),
            index => Some(format!("{flag} number {}", index + 1)),
        });
        let word = || secrets::position_in_command(&self.command);
        let found = found.or_else(|| Some(format!("word {} of the command", word()? + 1)));
        let Some(what) = found.filter(|_| !self.write_secret) else { return Ok(()) };
        let risk = if place.is_project { ", which may be committed" } else { "" };
        let path = place.path.display();
        Err(Error::usage(format!(
            "{what} seems to hold a secret\nit would be written to {path}{risk}"
        ))
        .hint(format!("{advice}\nto write it all the same, add --write-secret")))
    }

    /// Whether the entry has this URL, or this command as it is typed or as it would be written.
    pub fn is_reached_by(&self, entry: &NewEntry, place: &Place) -> Result<bool> {
        if let Some(url) = &self.url {
            return Ok(entry.has_url(url));
        }
        let has = |words: &[String]| {
            words.split_first().is_some_and(|(program, args)| entry.has_command(program, args))
        };
        Ok(has(&self.command) || has(&self.command_for(place)?))
    }

    /// Sets the URL or the command.
    pub fn set_address(&self, place: &Place, entry: &mut NewEntry) -> Result<()> {
        if let Some(url) = &self.url {
            check_url(url)?;
            warn_of_dollars(place.client, "the URL", &without_references(url, ""));
            return entry.set_url(url);
        }
        let mut words = self.command_for(place)?;
        for (number, (typed, written)) in (1..).zip(self.command.iter().zip(&words)) {
            warn_of_dollars(place.client, &format!("word {number} of the command"), typed);
            if typed == written && !place.is_project && paths::is_plainly_relative(typed) {
                terminal::warn(format_args!(
                    "word {number} of the command is a relative path, and the host may start the server in another folder"
                ));
            }
        }
        for name in paths::container_variables(&self.command) {
            if !place.client.passes_environment()
                && !self.env.iter().any(|it| it.split('=').next() == Some(name))
            {
                terminal::warn(format_args!(
                    "{} does not pass on {name}, which the container wants; add -e {name} before the `--`",
                    place.client.title()
                ));
            }
        }
        entry.set_command(words.remove(0), words);
        Ok(())
    }

    /// The command as it is to be written. It is never empty.
    fn command_for(&self, place: &Place) -> Result<Vec<String>> {
        if self.command.first().is_none_or(String::is_empty) {
            return Err(Error::usage("the command is empty").hint("give it after `--`"));
        }
        if self.verbatim {
            return Ok(self.command.clone());
        }
        match self.command.iter().find(|word| OWN_FLAGS.contains(&word.as_str())) {
            Some(flag) => Err(Error::usage(format!(
                "{flag} comes after the `--`, so it would go to the server"
            ))
            .hint("put it before the `--`, or add --verbatim there if it is the server's")),
            None => paths::command(&self.command, place),
        }
    }

    /// Sets the headers and the variables, which Postern's own servers may have too.
    pub fn set_values(&self, place: &Place, entry: &mut NewEntry) -> Result<()> {
        let client = place.client;
        for header in &self.header {
            let (name, value) = split_header(header)?;
            if self.token_env.is_some() && name.eq_ignore_ascii_case("authorization") {
                return Err(Error::usage("--token-env sets the Authorization header too")
                    .hint("give only one of them"));
            }
            warn_of_dollars(client, &format!("the {name} header"), &without_references(value, ""));
            entry.set_header(name, value)?;
        }
        if let Some(variable) = &self.token_env {
            entry.set_header("Authorization", &format!("Bearer ${{env:{variable}}}"))?;
        }
        for variable in &self.env {
            match variable.split_once('=') {
                None => entry.forward(variable)?,
                Some((name, value)) if is_variable_name(name) => {
                    let what = format!("the value of {name}");
                    warn_of_dollars(client, &what, &without_references(value, ""));
                    let value = match paths::is_plainly_relative(value) && !self.verbatim {
                        true => paths::argument(value, place)?,
                        false => value.to_owned(),
                    };
                    entry.set_variable(name, &value)?;
                }
                Some(_) => {
                    return Err(Error::usage("-e needs a variable's name before the `=`")
                        .hint("use letters, digits and _, as in -e LOG_LEVEL=debug"));
                }
            }
        }
        Ok(())
    }
}

fn check_url(url: &str) -> Result<()> {
    // A variable at the start holds the scheme, so only the trial can tell.
    if url.starts_with("${") {
        return Ok(());
    }
    // A digit is valid anywhere in a URL, even as its port.
    let parsed = Url::parse(&without_references(url, "1")).ok();
    match parsed.filter(|url| matches!(url.scheme(), "http" | "https")) {
        None => Err(Error::usage("--url is not an http:// or https:// URL")
            .hint("write it as --url http://127.0.0.1:7878/mcp")),
        Some(url) if (url.username(), url.password()) != ("", None) => {
            Err(Error::usage("--url has a user name or a password, which most hosts refuse")
                .hint("leave that out, and use --token-env VAR or -H 'Authorization: ${VAR}'"))
        }
        Some(_) => Ok(()),
    }
}

fn split_header(header: &str) -> Result<(&str, &str)> {
    let is_sound = |(name, value): &(&str, &str)| {
        !name.is_empty()
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
            && !value.contains(char::is_control)
    };
    let parts = header.split_once(':').map(|(name, value)| (name.trim(), value.trim()));
    parts.filter(is_sound).ok_or_else(|| {
        Error::usage("--header needs a name, a colon and a value, on one line")
            .hint("write it as --header 'X-Api-Key: ${API_KEY}', in single quotes")
    })
}

fn without_references(text: &str, filler: &str) -> String {
    references(text).fold(text.to_owned(), |text, (written, _)| text.replace(written, filler))
}

/// `text` is written as it was typed, and no host has a way to escape a `$`.
fn warn_of_dollars(client: Client, what: &str, text: &str) {
    let title = client.title();
    match client.expands(text) {
        // The editors' forms, such as `${env:X}`, are never typed by accident.
        true if matches!(client, Client::Vscode | Client::Cursor) => {}
        true => terminal::warn(format_args!(
            "{title} takes the `$` in {what} for one of its own variables, and replaces it before the server sees it"
        )),
        false if text.contains("${") => terminal::warn(format_args!(
            "{title} does not fill in the `${{...}}` in {what}, so the server gets it as written"
        )),
        false => {}
    }
}
