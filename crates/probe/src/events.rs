//! What happens on a connection besides answers, for whoever is watching it.

use std::str::FromStr;

use serde_json::Value;

pub enum Event<'a> {
    /// A line that went to the server.
    Sent(&'a str),
    /// A line that came from the server.
    Received(&'a str),
    /// A line on the server's stderr.
    Stderr(&'a str),
    /// Any notification, whole. A log message or progress is then reported again, as itself.
    Notification(&'a Value),
    Log {
        level: &'a str,
        logger: Option<&'a str>,
        data: &'a Value,
    },
    Progress(Progress<'a>),
    /// A call, which may have reported progress, is over.
    CallFinished,
    /// An HTTP server has ended its session, and a new one is about to be started.
    SessionEnded,
}

pub struct Progress<'a> {
    pub done: f64,
    pub total: Option<f64>,
    pub message: Option<&'a str>,
}

impl<'a> Event<'a> {
    /// Returns the log message or progress that a notification carries.
    pub(crate) fn from_notification(
        notification: &'a Value,
        min_level: Option<LogLevel>,
    ) -> Option<Self> {
        let params = &notification["params"];
        match notification["method"].as_str()? {
            "notifications/message" => {
                let level = params["level"].as_str()?;
                // A server need not keep to the level that was asked for.
                if let Some(min_level) = min_level
                    && level.parse::<LogLevel>().is_ok_and(|level| level < min_level)
                {
                    return None;
                }
                Some(Self::Log { level, logger: params["logger"].as_str(), data: &params["data"] })
            }
            "notifications/progress" => Some(Self::Progress(Progress {
                done: params["progress"].as_f64()?,
                total: params["total"].as_f64().filter(|total| *total > 0.0),
                message: params["message"].as_str(),
            })),
            _ => None,
        }
    }
}

/// One of MCP's levels, which are ordered from the least severe.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct LogLevel(usize);

impl LogLevel {
    const NAMES: [&str; 8] =
        ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self.0]
    }
}

impl FromStr for LogLevel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rank = Self::NAMES.iter().position(|name| *name == text);
        rank.map(Self).ok_or_else(|| format!("use {}", Self::NAMES.join(", ")))
    }
}
