//! A limit on how much work runs at once, shared out so that no token can keep another waiting. A turn is the right
//! to run one piece of work.
//!
//! One token alone can have half of the turns, a second token half of the rest, and so on. The rule is that a token
//! gets another turn while more are free than it holds. A token that holds none always gets one.

use std::collections::HashMap;
use std::sync::Arc;

use postern_relay::Agent;
use tokio::sync::{Mutex, watch};

#[derive(Clone)]
pub struct Turns {
    total: usize,
    tokens: Arc<watch::Sender<HashMap<String, Usage>>>,
}

#[derive(Default)]
struct Usage {
    taken: usize,
    /// Keeps one token's requests in order.
    queue: Arc<Mutex<()>>,
}

/// Dropping it frees the turn.
pub struct Turn {
    turns: Turns,
    name: String,
}

impl Turns {
    pub fn new(total: usize) -> Self {
        Self { total, tokens: Arc::default() }
    }

    pub async fn take(&self, agent: &Agent) -> Turn {
        let name = &agent.name;
        let mut queue = Arc::default();
        self.tokens.send_if_modified(|tokens| {
            queue = Arc::clone(&tokens.entry(name.clone()).or_default().queue);
            false
        });
        let _first_in_line = queue.lock().await;
        let mut changes = self.tokens.subscribe();
        while !self.tokens.send_if_modified(|tokens| self.take_if_allowed(tokens, name)) {
            let _ = changes.changed().await;
        }
        Turn { turns: self.clone(), name: name.clone() }
    }

    fn take_if_allowed(&self, tokens: &mut HashMap<String, Usage>, name: &str) -> bool {
        let free = self.total.saturating_sub(tokens.values().map(|usage| usage.taken).sum());
        let Some(usage) = tokens.get_mut(name) else { return false };
        if usage.taken >= free.max(1) {
            return false;
        }
        usage.taken += 1;
        true
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.turns.tokens.send_modify(|tokens| {
            tokens.entry(self.name.clone()).and_modify(|usage| usage.taken -= 1);
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn take_all(turns: &Turns, name: &str) -> Vec<Turn> {
        let mut agent = Agent::on_stdio();
        agent.name = name.to_owned();
        std::iter::from_fn(|| turns.take(&agent).now_or_never()).collect()
    }

    #[test]
    fn each_greedy_token_gets_half_of_what_is_left_and_never_none() {
        let turns = Turns::new(16);
        let taken = ["a", "b", "c", "d", "e", "f"].map(|name| take_all(&turns, name));
        assert_eq!(taken.each_ref().map(Vec::len), [8, 4, 2, 1, 1, 1]);
        drop(taken);
        assert_eq!(take_all(&turns, "f").len(), 8);
    }
}
