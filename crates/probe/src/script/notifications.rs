//! The notifications that a step waits for. They are matched as they arrive, so a flood of others costs no memory.

use serde_json::{Value, json};

use super::Failure;
use super::matching::Expected;
use super::saved::Saved;
use crate::excerpt;

const OTHERS_KEPT: usize = 5;

#[derive(Default)]
pub(super) struct Awaited {
    expected: Vec<Expected>,
    /// For each expectation that has a notification of its own: all the expectations which that notification fits.
    taken: Vec<Option<Vec<usize>>>,
    /// The first that matched nothing.
    others: Vec<String>,
}

impl Awaited {
    /// Each is written as a method, or as a table with a `method` and perhaps `params`.
    pub fn new(written: &[Value], saved: &Saved) -> Result<Self, String> {
        let expected = written.iter().map(|written| match written {
            Value::String(method) => Expected::new(&json!({"method": method}), saved),
            Value::Object(fields) if written["method"].is_string() && fields.keys().all(|key| key == "method" || key == "params") => {
                Expected::new(written, saved)
            }
            _ => Err(r#"`notification` takes a method, as in "notifications/progress", or a table with a `method` and `params`"#.into()),
        });
        let expected = expected.collect::<Result<_, _>>()?;
        Ok(Self { expected, taken: vec![None; written.len()], others: Vec::new() })
    }

    /// As a script would write them.
    pub fn written(&self) -> Vec<Value> {
        self.expected.iter().map(Expected::written).collect()
    }

    pub fn receive(&mut self, notification: &Value) {
        let fits =
            (0..self.expected.len()).filter(|index| self.expected[*index].matches(notification));
        let is_used = self.assign(fits.collect(), &mut vec![false; self.expected.len()]);
        if !is_used && !self.expected.is_empty() && self.others.len() < OTHERS_KEPT {
            self.others
                .push(excerpt(&format!("{} {}", notification["method"], notification["params"])));
        }
    }

    /// Gives a notification to one of the expectations that it `fits`. An earlier notification moves to another of its
    /// own if that makes room, so the order in which they arrive doesn't matter.
    fn assign(&mut self, fits: Vec<usize>, tried: &mut [bool]) -> bool {
        let free = fits.iter().copied().find(|&index| {
            !std::mem::replace(&mut tried[index], true)
                && self.taken[index].clone().is_none_or(|earlier| self.assign(earlier, tried))
        });
        free.map(|index| self.taken[index] = Some(fits)).is_some()
    }

    pub fn failure(&self) -> Option<Failure> {
        let wanted = self.expected[self.taken.iter().position(Option::is_none)?].written();
        Some(Failure::NotNotified { wanted, others: self.others.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_expectation_needs_a_notification_of_its_own_in_any_order() {
        let (any, first) = (json!("log"), json!({"method": "log", "params": 1}));
        let is_met = |written: &[Value], arrivals: &[u8]| {
            let mut awaited = Awaited::new(written, &Saved::new([])).unwrap();
            arrivals.iter().for_each(|n| awaited.receive(&json!({"method": "log", "params": n})));
            awaited.failure().is_none()
        };
        assert!(!is_met(&[any.clone(), any.clone()], &[1]));
        assert!(!is_met(&[any.clone(), first.clone()], &[2, 2]));
        assert!(is_met(&[any.clone(), first.clone()], &[1, 2]));
        assert!(is_met(&[any, first], &[2, 1]));
    }
}
