//! The message and the author of the commit that merges a task.

use std::collections::HashSet;

use postern_git::{Author, Id, MessageParts, Node, Objects};
use postern_relay::redact;
use postern_text::{count, escape, escape_lines};

use super::Tasks;
use crate::comparison::subject_of;
use crate::error::Result;
use crate::task::Task;

/// How many commits a squash's message describes.
const MAX_DESCRIBED: usize = 50;
const MAX_TRAILERS: usize = 100;
/// In characters. The whole message must still fit in the editor.
const MAX_BODY: usize = 10_000;
const MAX_TRAILER: usize = 500;

impl Tasks<'_> {
    pub fn merge_message(&self, task: &Task) -> String {
        format!("Merge {}: {}", task.branch, escape(task.title()))
    }

    /// The task's title and description, each commit's message, and their trailers. An issue's text stays out of it,
    /// since other people wrote that.
    pub fn squash_message(&self, task: &Task) -> Result<String> {
        let objects = self.repository.objects();
        let commits = task.span()?.commits(&objects)?;
        let own: Vec<&Node> = commits.iter().filter(|node| node.parents.len() < 2).collect();
        let title = escape(task.title());

        let mut described = String::new();
        let mut trailers: Vec<String> =
            task.record.issue.iter().map(|issue| format!("Issue: {}", issue.name)).collect();
        for (place, node) in own.iter().enumerate() {
            let MessageParts { body, trailers: its_trailers } = objects.commit(node.id)?.parts();
            trailers.extend(its_trailers);
            if place >= MAX_DESCRIBED {
                continue;
            }
            let subject = escape(&subject_of(&objects, node.id)?);
            if own.len() > 1 || subject != title {
                described += &format!("* {subject}\n");
            }
            if !body.is_empty() {
                described += &format!(
                    "\n{:.MAX_BODY$}\n\n",
                    escape_lines(&redact(&body.replace("\r\n", "\n")))
                );
            }
        }
        if own.len() > MAX_DESCRIBED {
            described += &format!("* and {}", count(own.len() - MAX_DESCRIBED, "more commit"));
        }
        for author in self.authors(&objects, task, &commits)?.iter().skip(1) {
            trailers.push(format!("Co-authored-by: {:.200} <{:.200}>", author.name, author.email));
        }

        let description = escape_lines(&task.record.body);
        let parts = [&title, &description, described.trim_matches('\n'), &trailer_block(trailers)];
        Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    /// The distinct authors of the commits, with no date. The first is an agent's, where the owner has made commits on
    /// the branch too.
    pub(super) fn authors(
        &self,
        objects: &Objects,
        task: &Task,
        commits: &[Node],
    ) -> Result<Vec<Author>> {
        let landed: HashSet<Id> =
            self.landings(task, None)?.iter().map(|landing| landing.tip).collect();
        let mut own: Vec<&Node> = commits.iter().filter(|node| node.parents.len() < 2).collect();
        own.sort_by_key(|node| !landed.contains(&node.id));
        let mut authors = Vec::new();
        let mut seen = HashSet::new();
        for node in own {
            let author = Author { date: None, ..objects.author(node.id)? };
            if seen.insert(author.email.to_lowercase()) {
                authors.push(author);
            }
        }
        Ok(authors)
    }
}

/// Each once, on a line of its own.
fn trailer_block(mut trailers: Vec<String>) -> String {
    let mut seen = HashSet::new();
    trailers.retain(|trailer| seen.insert(trailer.to_lowercase()));
    let line = |trailer: &String| format!("{:.MAX_TRAILER$}", escape(&redact(trailer)));
    trailers.iter().take(MAX_TRAILERS).map(line).collect::<Vec<_>>().join("\n")
}
