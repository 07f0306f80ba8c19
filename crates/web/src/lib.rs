//! The owner's review page: the inbox, a task's conversation, change and agent, held work, and the log.
//!
//! It calls the same use cases as the commands, and keeps nothing of its own but the checks and merges that it has started. Pages
//! come from the templates in `templates/`. The scripts in `assets/` load files as they near the screen, send the
//! forms, and fetch a page again when there is news.
//!
//! Every form, draft and background job names its task by its serial, so none can pass to a later task of the same name.
//!
//! A GET changes nothing. Even a look is recorded by a POST, which the page sends once it is on the screen.
//!
//! Pages are rendered here, so that escaping happens in one place and the build needs no Node. A file's lines are asked
//! for by blob id, so a push can't alter what the owner is reading.

// The server: who may enter, and which function answers.
mod access;
mod logging;
mod routes;
mod server;

// What answers.
mod actions;
mod assets;
mod news;
mod pages;

// What that is done with.
mod diff;
mod failure;
mod hints;
mod html;
mod jobs;
mod markdown;
mod output;
mod site;
mod sites;
mod stamp;
mod templates;
mod views;

pub use failure::Failure;
pub use server::ReviewServer;
pub use sites::Subject;
