//! Entry points for `scripts/fuzz.sh`: each parser that reads an agent's bytes. None may panic or hang.

use crate::protocol::Push;
use crate::{bundle, pack, patch};

pub fn series(data: &[u8]) {
    let text = patch::normalise(data);
    for patch in patch::parse(&text).into_iter().flatten() {
        assert!(patch.readings().iter().all(|reading| !reading.author.contains(&b'\n')));
        for file in &patch.files {
            let new = file.apply(b"a\nb\nc\nd\n", 1 << 20, |_| true);
            assert!(new.is_err() || new.is_ok_and(|new| new.len() <= (1 << 20) + 2 * text.len()));
        }
    }
}

/// A push and a bundle are each a header and then a pack.
pub fn packs(mut data: &[u8]) {
    let weigh = |mut pack: &[u8]| pack::weigh(&mut pack, gix_hash::Kind::Sha1, 1 << 20).is_ok();
    if let Ok(Ok(bundle)) = "agent/work".parse().map(|branch| bundle::parse(data, &branch)) {
        weigh(bundle.pack);
    } else if Push::read(&mut data, gix_hash::Kind::Sha1).is_ok() {
        weigh(data);
    }
}
