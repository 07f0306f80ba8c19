//! The flags of the commands that set a server to work, during which it may report and ask.

use std::sync::Arc;

use postern_app::error::Result;
use postern_probe::{Feature, LogLevel, Options, Root, Target};

use super::live_display::LiveDisplay;
use super::questions;
use super::server_flags::ServerFlags;

#[derive(clap::Args)]
#[group(skip)]
pub struct CallFlags {
    /// Tell the server that it may work in this folder; may be repeated
    #[arg(long = "root", value_name = "FOLDER")]
    roots: Vec<Root>,
    /// Show the server's log messages from this level up: debug, info, notice, warning, error, critical, alert or emergency
    #[arg(long, value_name = "LEVEL", default_value = "debug")]
    log_level: LogLevel,
    #[command(flatten)]
    server: ServerFlags,
}

impl CallFlags {
    pub fn target(&self) -> Result<Target> {
        self.server.target()
    }

    /// Returns options under which progress and log messages are shown.
    pub fn options_showing_progress(&self) -> Options {
        self.options_with_display(LiveDisplay::default())
    }

    /// As [`Self::options_showing_progress`], and questions are asked if there is a terminal to ask them at.
    pub fn options_asking_questions(&self) -> Options {
        let display = LiveDisplay::default();
        let options = self.options_with_display(display.clone());
        match questions::at_terminal(display) {
            Some(responder) => Options { features: Feature::ALL.into(), responder, ..options },
            None => options,
        }
    }

    fn options_with_display(&self, display: LiveDisplay) -> Options {
        let options = self.server.options();
        let server_observer = options.observer;
        Options {
            observer: Arc::new(move |event| {
                display.show(&event);
                server_observer(event);
            }),
            log_level: Some(self.log_level),
            roots: self.roots.clone(),
            ..options
        }
    }
}
