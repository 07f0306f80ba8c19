//! A repository's database, its migrations, and the watcher that notices change.
