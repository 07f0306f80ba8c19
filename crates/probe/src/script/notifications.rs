//! The notifications that a step waits for. They are matched as they arrive, so a flood of others costs no memory.

use serde_json::{Value, json};

use super::Failure;
use super::matching::Expected;
use super::saved::Saved;
use crate::excerpt;

const OTHERS_KEPT: usize = 5;

#[derive(Default)]
pub(super) struct Awaited {
    missing: Vec<Expected>,
    /// The first that matched nothing.
    others: Vec<String>,
}

impl Awaited {
    /// Each is written as a method, or as a table with a `method` and perhaps `params`.
    pub fn new(written: &[Value], saved: &Saved) -> Result<Self, String> {
        let missing = written.iter().map(|written| match written {
            Value::String(method) => Expected::new(&json!({"method": method}), saved),
            Value::Object(fields) if written["method"].is_string() && fields.keys().all(|key| key == "method" || key == "params") => {
                Expected::new(written, saved)
            }
            _ => Err(r#"`notification` takes a method, as in "notifications/progress", or a table with a `method` and `params`"#.into()),
        });
        Ok(Self { missing: missing.collect::<Result<_, _>>()?, others: Vec::new() })
    }

    /// As a script would write them.
    pub fn written(&self) -> Vec<Value> {
        self.missing.iter().map(Expected::written).collect()
    }

    pub fn receive(&mut self, notification: &Value) {
        let before = self.missing.len();
        self.missing.retain(|expected| !expected.matches(notification));
        if before > 0 && self.missing.len() == before && self.others.len() < OTHERS_KEPT {
            self.others
                .push(excerpt(&format!("{} {}", notification["method"], notification["params"])));
        }
    }

    pub fn failure(&self) -> Option<Failure> {
        let wanted = self.missing.first()?.written();
        Some(Failure::NotNotified { wanted, others: self.others.clone() })
    }
}
