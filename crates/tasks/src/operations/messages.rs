//! The message and the author of the commit that merges a task.

use std::collections::HashSet;

use postern_git::{Author, Id, Node, Objects};
use postern_relay::redact;
use postern_text::{count, escape, escape_lines};

use super::Tasks;
use crate::comparison::subject_of;
use crate::error::Result;
use crate::task::Task;

/// How many commits a squash's message describes.
const MAX_COMMITS_DESCRIBED: usize = 50;
const MAX_TRAILERS: usize = 100;
/// How much of one commit's body a squash's message takes. The whole message must still fit in the editor.
const MAX_BODY_CHARS: usize = 10_000;
const MAX_TRAILER_CHARS: usize = 500;

impl Tasks<'_> {
    pub fn merge_message(&self, task: &Task) -> String {
        format!("Merge {}: {}", task.branch, escape(task.title()))
    }

    /// Writes a squash's message: the task's title and description, each commit's message, and their trailers. An
    /// issue's text stays out of it, since other people wrote that.
    pub fn squash_message(&self, task: &Task) -> Result<String> {
        let objects = &self.objects;
        let commits = task.span()?.commits(objects)?;
        let own_commits = without_merges(&commits);

        let mut trailers = Vec::new();
        if let Some(issue) = &task.record.issue {
            trailers.push(format!("Issue: {}", issue.name));
        }
        for node in &own_commits {
            trailers.extend(objects.commit(node.id)?.parts().trailers);
        }
        for author in self.authors(objects, task, &commits)?.iter().skip(1) {
            trailers.push(format!("Co-authored-by: {:.200} <{:.200}>", author.name, author.email));
        }

        let title = escape(task.title());
        let commit_list = describe_commits(objects, &own_commits, &title)?;
        let mut paragraphs =
            vec![title, escape_lines(&task.record.body), commit_list, trailer_block(&trailers)];
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        Ok(paragraphs.join("\n\n"))
    }

    /// Returns the distinct authors of the commits, without dates. The first is an agent, where the owner has made
    /// commits on the branch too.
    pub(super) fn authors(
        &self,
        objects: &Objects,
        task: &Task,
        commits: &[Node],
    ) -> Result<Vec<Author>> {
        let landed: HashSet<Id> =
            self.landings(task, None)?.iter().map(|landing| landing.tip).collect();
        let mut own_commits = without_merges(commits);
        own_commits.sort_by_key(|node| !landed.contains(&node.id));
        let mut authors = Vec::new();
        let mut seen = HashSet::new();
        for node in own_commits {
            let author = Author { date: None, ..objects.author(node.id)? };
            if seen.insert(author.email.to_lowercase()) {
                authors.push(author);
            }
        }
        Ok(authors)
    }
}

fn without_merges(commits: &[Node]) -> Vec<&Node> {
    commits.iter().filter(|node| node.parents.len() < 2).collect()
}

/// Lists each commit's subject and body. The subject of an only commit is left out if it repeats the `title`.
fn describe_commits(objects: &Objects, commits: &[&Node], title: &str) -> Result<String> {
    let mut text = String::new();
    for node in commits.iter().take(MAX_COMMITS_DESCRIBED) {
        let subject = escape(&subject_of(objects, node.id)?);
        if commits.len() > 1 || subject != title {
            text += &format!("* {subject}\n");
        }
        let body = objects.commit(node.id)?.parts().body;
        if !body.is_empty() {
            let body = escape_lines(&redact(&body.replace("\r\n", "\n")));
            text += &format!("\n{body:.MAX_BODY_CHARS$}\n\n");
        }
    }
    if commits.len() > MAX_COMMITS_DESCRIBED {
        text += &format!("* and {}", count(commits.len() - MAX_COMMITS_DESCRIBED, "more commit"));
    }
    Ok(text.trim_matches('\n').to_owned())
}

/// Puts each distinct trailer on a line of its own.
fn trailer_block(trailers: &[String]) -> String {
    let mut seen = HashSet::new();
    let mut lines = Vec::new();
    for trailer in trailers {
        if lines.len() < MAX_TRAILERS && seen.insert(trailer.to_lowercase()) {
            lines.push(format!("{:.MAX_TRAILER_CHARS$}", escape(&redact(trailer))));
        }
    }
    lines.join("\n")
}
