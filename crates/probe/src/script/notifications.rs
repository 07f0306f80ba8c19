//! The notifications that a step waits for. They are matched as they arrive, so a flood of others costs no memory.

use serde_json::{Value, json};

use super::Failure;
use super::matching::Expected;
use super::variables::Variables;
use crate::{Object, excerpt};

const MAX_OTHERS_KEPT: usize = 5;

#[derive(Default)]
pub(super) struct AwaitedNotifications {
    expected: Vec<Expected>,
    /// For each expectation, the notification that has been assigned to it.
    assigned: Vec<Option<Arrival>>,
    /// The first notifications that no expectation needed.
    others: Vec<String>,
}

/// All that is kept of a notification.
#[derive(Clone)]
struct Arrival {
    /// The indexes of the expectations that it fits.
    fits: Vec<usize>,
}

impl AwaitedNotifications {
    /// Reads a step's `notification`. Each is written as a method, or as a table with a `method` and perhaps `params`.
    pub fn new(written: &[Value], variables: &Variables) -> Result<Self, String> {
        let mut expected = Vec::new();
        for notification in written {
            let table = match notification {
                Value::String(method) => json!({"method": method}),
                Value::Object(table) if is_notification_table(table) => notification.clone(),
                _ => return Err(r#"`notification` takes a method, as in "notifications/progress", or a table with a `method` and `params`"#.into()),
            };
            expected.push(Expected::new(&table, variables)?);
        }
        Ok(Self { expected, assigned: vec![None; written.len()], others: Vec::new() })
    }

    /// Returns the expectations as a script would write them.
    pub fn as_written(&self) -> Vec<Value> {
        self.expected.iter().map(Expected::as_written).collect()
    }

    pub fn receive(&mut self, notification: &Value) {
        if self.expected.is_empty() {
            return;
        }
        let fits = (0..self.expected.len())
            .filter(|&index| self.expected[index].matches(notification))
            .collect();
        let mut tried = vec![false; self.expected.len()];
        let is_needed = self.assign(&Arrival { fits }, &mut tried);
        if !is_needed && self.others.len() < MAX_OTHERS_KEPT {
            let text = format!("{} {}", notification["method"], notification["params"]);
            self.others.push(excerpt(&text));
        }
    }

    /// Gives a notification to an expectation that it fits, and returns whether there was room. An earlier notification
    /// moves to another expectation if that makes room, so the order in which they arrive doesn't matter.
    fn assign(&mut self, arrival: &Arrival, tried: &mut [bool]) -> bool {
        for &index in &arrival.fits {
            if tried[index] {
                continue;
            }
            tried[index] = true;
            let has_room = match self.assigned[index].clone() {
                None => true,
                Some(earlier) => self.assign(&earlier, tried),
            };
            if has_room {
                self.assigned[index] = Some(arrival.clone());
                return true;
            }
        }
        false
    }

    pub fn have_all_arrived(&self) -> bool {
        self.assigned.iter().all(Option::is_some)
    }

    /// Returns the failure for the first notification that has not arrived.
    pub fn missing(&self) -> Option<Failure> {
        let index = self.assigned.iter().position(Option::is_none)?;
        let wanted = self.expected[index].as_written();
        Some(Failure::NotNotified { wanted, others: self.others.clone() })
    }
}

fn is_notification_table(table: &Object) -> bool {
    table.get("method").is_some_and(Value::is_string)
        && table.keys().all(|key| key == "method" || key == "params")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any_log() -> Value {
        json!("log")
    }

    fn log(params: u8) -> Value {
        json!({"method": "log", "params": params})
    }

    fn is_met(written: &[Value], arrivals: &[Value]) -> bool {
        let mut awaited = AwaitedNotifications::new(written, &Variables::default()).unwrap();
        for notification in arrivals {
            awaited.receive(notification);
        }
        awaited.have_all_arrived()
    }

    #[test]
    fn each_expectation_needs_a_notification_of_its_own() {
        assert!(!is_met(&[any_log(), any_log()], &[log(1)]));
        assert!(!is_met(&[any_log(), log(1)], &[log(2), log(2)]));
    }

    #[test]
    fn notifications_may_arrive_in_any_order() {
        assert!(is_met(&[any_log(), log(1)], &[log(1), log(2)]));
        assert!(is_met(&[any_log(), log(1)], &[log(2), log(1)]));
    }
}
